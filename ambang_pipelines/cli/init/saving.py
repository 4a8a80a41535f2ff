"""Writing a proposed `ambang.toml`, and proposing again without losing a line of the user's.

A hidden file keeps the text of each line that was proposed. One that still stands word for word
may be replaced. All the rest is the user's, and changes only where they say so.
"""

import json
import os
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from rich.console import Console

from ambang_pipelines.cli.init.text import joined, setting_text, settings_text
from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing.new_study import BARS, WHERE, Plan, both, own_values, plan_again
from ambang_pipelines.proposing.proposal import Key, Sections, Setting, Values, flat, nested
from ambang_pipelines.reading import as_toml
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.study import SETTINGS_FILE, Study
from ambang_pipelines.study.inputs import log_setting
from ambang_pipelines.study.to_do import open_questions, without_questions
from ambang_pipelines.study.toml import load_toml, parse_toml, read_toml_text
from ambang_pipelines.study.trust import approve, database_destinations
from ambang_pipelines.wording import printable

_PROPOSED = ".proposed.json"


@dataclass(frozen=True)
class Revision(Plan):
    """A plan for a study that exists. `text` is its new `ambang.toml`."""

    text: str = ""


def require_new(folder: Path) -> None:
    file = folder / SETTINGS_FILE
    if os.path.lexists(file):
        raise InputError(f"{file} exists already.", "Edit it, or move it away and start again.")


def log_and_bars(log: str, bars: str | None) -> dict[Key, Any]:
    """Returns the settings for the log and the bars, as they were typed."""
    return log_setting(log) | ({BARS: bars} if bars else {})


def approve_databases(folder: Path, console: Console) -> None:
    """Approves the databases of a study that was just made, as the user named them, and says so."""
    named = database_destinations(load_toml(folder / SETTINGS_FILE, Study))
    if named:
        approve(folder, named)
    for destination in named:
        console.print(printable(f"Approved for this study: {destination}"))


def save(plans: list[Plan]) -> None:
    """Writes each plan's ambang.toml. None is written unless all can be."""
    texts = [plan.text if isinstance(plan, Revision) else _new_text(plan) for plan in plans]
    for text in texts:
        parse_toml(text, Path(SETTINGS_FILE), Study)
    for plan, text in zip(plans, texts, strict=True):
        lines = {name: line for name, line in _proposed(plan.sections) if line in text}
        write_atomically(plan.folder / SETTINGS_FILE, text.encode())
        if plan.sections:
            proposed = json.dumps({"rows": plan.rows, "lines": lines})
            write_atomically(plan.folder / _PROPOSED, proposed.encode())


def revise(folder: Path, given: Values) -> Revision | None:
    """Returns the study with what is `given`, and what follows from that. None if it has it all."""
    file, proposed = folder / SETTINGS_FILE, _load_proposed(folder)
    text, values, rows = read_toml_text(file), dict(own_values(folder, given)), proposed["rows"]
    parse_toml(text, file, Study)
    if WHERE in values:
        values[WHERE] = both(rows, values[WHERE])
    held = flat(tomllib.loads(text))
    changed = {key for key, value in values.items() if held.get(key) != value}
    if not open_questions(text) and not any(map(_shapes_others, changed)):
        return Revision(folder, {}, rows, _with_values(text, values)) if changed else None

    standing = {name: line for name, line in proposed["lines"].items() if line in text}
    own = {key: v for key, v in held.items() if ".".join(key[:2]) not in standing}
    # A proposed setting that the user took out stays out.
    gone = (tuple(name.split(".")) for name in proposed["lines"].keys() - standing.keys())
    own |= {key: None for key in gone if all(present[:2] != key for present in (*held, *values))}
    # What was true of other bars, such as their being adjusted, says nothing of these.
    outdated = [key for key in own if key[0] == "bars" and BARS in changed]
    own = {key: value for key, value in own.items() if key not in outdated}
    sections = plan_again(folder, own | values, rows)

    lines = {".".join((name, *line.values)): line for name, line in _in_force(sections)}
    for name, line in standing.items():
        text = text.replace(line, f"\n{setting_text(lines[name])}\n" if name in lines else "", 1)
    wanted = dict.fromkeys([*outdated, *values])
    for name, line in _in_force(sections):
        wanted |= flat({name: line.values})
    return Revision(folder, sections, rows, _with_values(without_questions(text), wanted))


def _shapes_others(key: Key) -> bool:
    return key[0] in ("signals", "bars") or key == ("audit", "calendar")


def _new_text(plan: Plan) -> str:
    require_new(plan.folder)
    return settings_text(plan.sections)


def _in_force(sections: Sections) -> Iterator[tuple[str, Setting]]:
    for name, lines in sections.items():
        yield from ((name, line) for line in joined(lines) if line.in_force)


def _proposed(sections: Sections) -> Iterator[tuple[str, str]]:
    for name, line in _in_force(sections):
        if line.kind == "found" and "path" not in line.values:
            yield ".".join((name, *line.values)), f"\n{setting_text(line)}\n"


def _load_proposed(folder: Path) -> dict[str, Any]:
    """Returns what was proposed for the study. Without that file, every line is the user's."""
    try:
        return json.loads((folder / _PROPOSED).read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {"rows": None, "lines": {}}


def _with_values(text: str, values: Values) -> str:
    """Only the lines whose values differ are touched."""
    document, held = tomlkit.parse(text), tomllib.loads(text)
    before = flat(held)
    changed = {key: v for key, v in values.items() if before.get(key) != v}
    after = nested(before | changed)
    for section, name in dict.fromkeys(key[:2] for key in changed):
        table = document.setdefault(section, tomlkit.table())
        if name in after.get(section, {}):
            table[name] = tomlkit.parse(as_toml({name: after[section][name]}))[name]
        else:
            del table[name]
    return tomlkit.dumps(document)
