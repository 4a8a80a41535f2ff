"""The settings of a new study, as a commented `ambang.toml` and as a listing."""

import textwrap
from collections.abc import Iterable, Sequence

from ambang_pipelines.display.text_table import text_table
from ambang_pipelines.proposing.proposal import Sections, Setting, flat, nested
from ambang_pipelines.reading import as_toml
from ambang_pipelines.study.to_do import NOTICE, TO_DO
from ambang_pipelines.wording import sentences

_WIDTH = 98


def setting_text(setting: Setting) -> str:
    is_open = setting.kind in ("question", "repeat")
    comment = f"{TO_DO}: {setting.comment}" if is_open else setting.comment
    printable = "".join(c if c.isprintable() else " " for c in comment)
    lines = [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]
    prefix = "" if setting.in_force else "# "
    return "\n".join(lines + [prefix + as_toml({k: v}) for k, v in setting.values.items()])


def settings_text(sections: Sections) -> str:
    """A section with nothing in force is commented out as a whole."""
    blocks = [
        f"# An Ambang study. Paths are relative to this file: a file, a folder or a glob.\n{NOTICE}"
    ]
    for name, lines in sections.items():
        prefix = "" if any(line.in_force for line in lines) else "# "
        header = "[[monitor]]" if name == "monitor" else f"[{name}]"
        blocks.append(f"{prefix}{header}\n" + "\n\n".join(map(setting_text, joined(lines))))
    return "\n\n".join(blocks) + "\n"


def joined(lines: Iterable[Setting]) -> list[Setting]:
    """TOML takes a key once, so the lines about one table, such as `columns`, become one."""
    kept: list[Setting] = []
    for line in lines:
        same = [earlier for earlier in kept if earlier.values.keys() & line.values.keys()]
        if same:
            kept[kept.index(same[0])] = _as_one([*same, line])
            kept = [earlier for earlier in kept if earlier not in same[1:]]
        else:
            kept.append(line)
    return kept


def _as_one(lines: Sequence[Setting]) -> Setting:
    kinds = [line.kind for line in lines]
    kind = next(kind for kind in ("question", "given", kinds[-1]) if kind in kinds)
    values = {key: value for line in lines for key, value in flat(line.values).items()}
    return Setting(kind, sentences(*(line.comment for line in lines)), nested(values))


def settings_listing(settings: Iterable[tuple[str, Setting]]) -> str:
    """Returns each setting beside its section, ready to be copied, with its comment under it."""
    rows = []
    for section, setting in settings:
        lines = textwrap.wrap(setting.comment, 86, break_on_hyphens=False, break_long_words=False)
        if setting.values and setting.kind != "note":
            lines = [
                textwrap.shorten(as_toml(setting.values), 300),
                *(f"  {line}" for line in lines),
            ]
        rows += [("" if n else f"  [{section}]", line) for n, line in enumerate(lines)]
    return text_table(rows)


def found_listing(sections: Sections) -> str:
    """Returns what the files showed. What the user said needs no telling."""

    def is_news(line: Setting) -> bool:
        return line.kind in ("found", "note") or (line.kind == "given" and bool(line.comment))

    news = {name: joined(filter(is_news, lines)) for name, lines in sections.items()}
    return settings_listing((name, line) for name, lines in news.items() for line in lines)
