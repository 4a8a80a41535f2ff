"""What a file of signals shows of its settings, and what only its owner knows.

The file is read as a run would read it. Each ambiguity becomes a question, and its likeliest answer
is assumed just long enough to meet the next.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.cli.init.text import Setting
from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Ambiguity, Cells, Column, name_key, read_cells
from ambang_pipelines.signals.cleaning import FIELDS, ReadSignals, clean_signals, match_signals
from ambang_pipelines.signals.values import (
    bare_scores,
    directions,
    evident_scale,
    is_chance_of_a_move,
    is_word,
)
from ambang_pipelines.signals.warnings import chance_note, rejection_warnings
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count, listing

UNKNOWN = "..."
_MOST_ROUNDS = 20
_MOST_WORDS = 8
# A log often holds what came of each call, which would look like perfect skill.
_OUTCOME = re.compile("actual|reali[sz]ed|true|outcome|result|correct")

# What a column looks like when it holds a field under a name that is not a common one.
_RESEMBLES: dict[str, Callable[[Column], pd.Series]] = {
    "posted_at": lambda column: column.text.str.contains(r"\d[-/.]\d\d?[-/.]\d|^1\d{9}(?:\d{3})?$"),
    "symbol": lambda column: (
        column.text.str.fullmatch(r"\$?[A-Z]{1,5}([.-][A-Z]{1,2})?")
        & ~_RESEMBLES["direction"](column)
    ),
    "direction": lambda column: directions(column, {"0": "NEUTRAL"}).values.notna(),
    "confidence": lambda column: column.text.str.fullmatch(r"-?(\d{1,2}|100|0?[.,]\d+) ?%?"),
}


@dataclass
class Inference:
    """`settings` includes the answers that are only assumed. `read` is None if none got through."""

    settings: dict[str, Any]
    lines: list[Setting] = field(default_factory=list)
    read: ReadSignals | None = None
    used: set[str] = field(default_factory=set)

    def add(self, line: Setting) -> None:
        """TOML takes a key once, so a line about the same key is joined to the one before it."""
        for key, value in line.values.items():
            if isinstance(value, dict):
                value = self.settings.get(key, {}) | value
            self.settings[key] = value
            if earlier := next((each for each in self.lines if key in each.values), None):
                self.lines.remove(earlier)
                kind = "question" if "question" in (earlier.kind, line.kind) else line.kind
                line = Setting(kind, f"{earlier.comment} {line.comment}", {key: value})
        self.lines.append(line)

    def ask(self, error: Ambiguity) -> None:
        self.add(Setting("question", f"{error.problem} {error.question}.", error.setting))


def infer_signals(folder: Path, path: str, exchange_zone: str) -> Inference:
    inference = Inference({})
    inference.add(Setting("found", "", {"path": path}))
    for _ in range(_MOST_ROUNDS):
        before = dict(inference.settings)
        try:
            _infer_next(folder, inference, exchange_zone)
        except Ambiguity as error:
            inference.ask(error)
        if (
            inference.settings == before
            or UNKNOWN in inference.settings.get("columns", {}).values()
        ):
            break
    return inference


def _infer_next(folder: Path, inference: Inference, exchange_zone: str) -> None:
    """Add the next setting that the file needs; or, if it needs none, what it holds."""
    settings = SignalSettings(**inference.settings)
    cells = _cells(folder, settings)
    if not len(cells):
        raise InputError(f"{cells.name} has no rows.", "Give it one row for each signal.")
    found = cells.match(FIELDS)
    if (
        line := _nesting(folder, cells, settings)
        or _sign(found, settings)
        or _absent(cells, found, settings)
        or _chance(cells, found, settings)
    ):
        return inference.add(line)
    found = match_signals(cells, settings)
    read = clean_signals(cells, settings, exchange_zone)
    if line := _scale(found["confidence"], settings) or _words(read.rejected, found, settings):
        return inference.add(line)

    inference.read = read
    inference.used = {name for column in found.values() for name in column.sources}
    renamed = [f'{name} from "{each.name}"' for name, each in found.items() if each.name != name]
    comment = count(len(cells), "row") + (f", with {listing(renamed)}." if renamed else ".")
    inference.lines[0] = Setting("found", comment, inference.lines[0].values)
    inference.lines += [*_unreadable(read), _key(found)]
    inference.lines.append(Setting("option", "To keep some rows only:", {"where": "model = 'a'"}))
    return None


def _cells(folder: Path, settings: SignalSettings) -> Cells:
    return read_cells(folder, str(settings.path), settings, "signals", keep_faults=True)


def _nesting(folder: Path, cells: Cells, settings: SignalSettings) -> Setting | None:
    """The nested list with the most fields of a signal, if that is more than the rows have."""
    if settings.records or (own := _fields_in(cells)) == len(_RESEMBLES):
        return None
    nested = [name for name, text in cells.frame.items() if text.str.match(r"\[\s*\{|\{").any()]
    # An object for each ticker has been spread into dotted columns.
    nested += {name.rsplit(".", 2)[0] for name in cells.frame if name.count(".") > 1}
    merits = {}
    for name in nested:
        inner = _cells(folder, settings.model_copy(update={"records": name}))
        if len(inner) and _fields_in(inner) > own:
            merits[name] = _fields_in(inner), len(inner)
    if not merits:
        return None
    best = max(merits, key=lambda name: merits[name])
    others = [f'"{name}"' for name in merits if name != best and merits[name][0] == merits[best][0]]
    also = f" Signals are also in {listing(others)}." if others else ""
    return Setting(
        "found", f"One signal for each item of this nested list.{also}", {"records": best}
    )


def _fields_in(cells: Cells) -> int:
    def present(name: str) -> bool:
        try:
            return bool(cells.match({name: FIELDS[name]}))
        except InputError:
            return True

    return sum(map(present, _RESEMBLES))


def _sign(found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    if "confidence" not in found or (settings.signed and "direction" not in found):
        return None
    name = found["confidence"].name
    if not settings.signed and (found["confidence"].numbers().values < 0).mean() > 0.05:
        comment = f'"{name}" has a sign. Its size is the confidence.'
        return Setting("found", comment, {"signed": True})
    if settings.signed and "direction" not in settings.columns:
        comment = f'The direction comes from this column. Without it, from the sign of "{name}".'
        return Setting("found", comment, {"columns": {"direction": found["direction"].name}})
    return None


def _absent(cells: Cells, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """A question about the first field that no column is named for."""
    needed = (name for name in _RESEMBLES if not (name == "direction" and settings.signed))
    name = next((name for name in needed if name not in found), None)
    if name is None:
        return None
    likely = _candidates(cells, found, name)
    if name == "symbol" and not likely:
        comment = "No column holds a ticker. Name the one that these signals are about."
        return Setting("question", comment, {"constants": {"symbol": "TICKER"}})
    hint = "Confirm or change this one." if likely else "Name it."
    if name == "confidence" and likely and _is_chance(cells.column(likely[0]), found):
        hint, likely = chance_note(likely[0]), []
    setting = {"columns": {name: next(iter(likely), UNKNOWN)}}
    return Setting("question", f"{cells.missing(name).problem} {hint}", setting)


def _chance(cells: Cells, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """A question about a column that has a confidence's name, and the values of something else."""
    if "confidence" in settings.columns or not _is_chance(found["confidence"], found):
        return None
    others = _candidates(cells, found, "confidence")
    name = next((each for each in others if not _is_chance(cells.column(each), found)), None)
    values = {"columns": {"confidence": name or UNKNOWN}}
    return Setting("question", chance_note(found["confidence"].name), values)


def _candidates(cells: Cells, found: dict[str, Column], name: str) -> list[str]:
    """The free columns that look like a field, the likeliest first."""
    taken = {column.name for column in found.values()}
    free = [cells.column(each) for each in cells.frame if each not in taken]
    words = [name_key(word) for word in f"{name} {FIELDS[name][0]}".split() if len(word) > 3]

    def doubts(column: Column) -> tuple[bool, ...]:
        key = name_key(column.name)
        chance = name == "confidence" and _is_chance(column, found)
        return bool(_OUTCOME.search(key)), chance, not any(word in key for word in words)

    likely = [column for column in free if _RESEMBLES[name](column).mean() > 0.8]
    return [column.name for column in sorted(likely, key=doubts)]


def _is_chance(column: Column, found: dict[str, Column]) -> bool:
    scores = column.numbers().values
    if "direction" not in found or (scores < 0).any():
        return False
    sides = directions(found["direction"], {"0": "BEARISH"}).values
    return is_chance_of_a_move(column.name, scores / (evident_scale(scores) or 1), sides)


def _scale(column: Column, settings: SignalSettings) -> Setting | None:
    """The scale is written down even where it is evident, so that new rows can't change it."""
    bare = bare_scores(column, settings).abs()
    if settings.confidence_scale or bare.empty or not (scale := evident_scale(bare)):
        return None
    comment = f'Full confidence. "{column.name}" runs from {bare.min():g} to {bare.max():g}.'
    return Setting("found", comment, {"confidence_scale": scale})


def _words(
    rejected: pd.DataFrame, found: dict[str, Column], settings: SignalSettings
) -> Setting | None:
    """A question about the few words, in a direction or a confidence, that mean nothing yet."""
    cases = {
        "directions": ("is not a known direction", '"BULLISH", "BEARISH" or "NEUTRAL"', "NEUTRAL"),
        "confidences": ("is not a number", "a value from 0 to 1", 0.5),
    }
    for key, (reason, answers, example) in cases.items():
        rows = rejected[rejected["reason"] == reason]
        words = sorted(
            set(filter(is_word, rows["value"].str.lower())) - set(getattr(settings, key))
        )
        if 0 < len(words) <= _MOST_WORDS and len(rows) > 0.01 * len(found["symbol"].text):
            comment = f'Give each of these words of "{rows["field"].iloc[0]}" {answers}.'
            return Setting("question", comment, {key: dict.fromkeys(words, example)})
    return None


def _unreadable(read: ReadSignals) -> list[Setting]:
    rows = len(read.raw) + len(read.rejected)
    try:
        notes = rejection_warnings(read.rejected, rows, AuditSettings().max_rejected, "signals")
    except InputError as error:
        return [Setting("question", " ".join(str(error).split()))]
    return [Setting("note", note) for note in notes]


def _key(found: dict[str, Column]) -> Setting:
    same = "platform and post_external_id" if "post_external_id" in found else "every column"
    comment = f"Rows that agree in {same} are one signal. To go by other columns:"
    return Setting("option", comment, {"key": ["posted_at", "symbol"]})
