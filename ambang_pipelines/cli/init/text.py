"""The settings of a new study, as a commented `ambang.toml` and as a listing."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from ambang_pipelines.display.text_table import text_table
from ambang_pipelines.reading import as_toml

TO_DO = "TO DO"
_WIDTH = 98


@dataclass(frozen=True)
class Setting:
    """A comment and the setting under it.

    What was "found" is in force. The others are commented out, so that no run rests on a guess.
    A "question" needs an answer, a "note" is worth knowing, and an "option" is only offered.
    """

    kind: Literal["found", "option", "note", "question"]
    comment: str
    values: dict[str, Any] = field(default_factory=dict)

    def text(self) -> str:
        comment = f"{TO_DO}: {self.comment}" if self.kind == "question" else self.comment
        printable = "".join(c if c.isprintable() else " " for c in comment)
        lines = [f"# {line}" for line in textwrap.wrap(printable, _WIDTH, break_on_hyphens=False)]
        prefix = "" if self.kind == "found" else "# "
        return "\n".join(lines + [prefix + as_toml({k: v}) for k, v in self.values.items()])


def settings_text(sections: dict[str, list[Setting]]) -> str:
    """A section with nothing in force is commented out as a whole."""
    blocks = ["# An Ambang study. Paths are relative to this file: a file, a folder or a glob."]
    for name, lines in sections.items():
        prefix = "" if any(line.kind == "found" for line in lines) else "# "
        blocks.append(f"{prefix}[{name}]\n" + "\n\n".join(line.text() for line in lines))
    return "\n\n".join(blocks) + "\n"


def settings_listing(settings: Iterable[tuple[str, Setting]]) -> str:
    """Each setting beside its section, ready to be copied, with its comment under it."""
    rows = []
    for section, each in settings:
        lines = textwrap.wrap(each.comment, 86, break_on_hyphens=False, break_long_words=False)
        if each.values and each.kind != "note":
            lines = [as_toml(each.values), *(f"  {line}" for line in lines)]
        rows += [("" if n else f"  [{section}]", line) for n, line in enumerate(lines)]
    return text_table(rows)
