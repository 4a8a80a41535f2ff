"""Where a call goes in a study's log, so that a run reads it as meant, and the rest as before.

The log is JSON Lines, or CSV with commas and one header. Its columns are found as the reader finds
them, from its first rows. Where that leaves a doubt, the call is refused.
"""

import csv
import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import name_key
from ambang_pipelines.signals.logbook.arguments import CLOCKS, Call, Cell
from ambang_pipelines.signals.logbook.settings import LOG, LogSettings, settings_of
from ambang_pipelines.signals.logbook.terms import require_terms_read
from ambang_pipelines.signals.vocabulary import (
    FIELDS,
    OPENS_A_SHORT,
    USUAL_COLUMNS,
    closed_by,
    side_of,
    stated_words,
    word_key,
)
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import match_files, shown
from ambang_pipelines.wording import listing

Sample = Sequence[Mapping[str, object]]

_SAMPLE_BYTES = 2**14
_OWN = ("posted_at", "symbol", "direction", "confidence")
_JSON_LINES = (".jsonl", ".ndjson")
_ELSEWHERE = "Log to a new folder instead, which starts a study there."
_OR_ELSEWHERE = "Or log to a new folder, which starts a study there."
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f]")
_MIDNIGHT = re.compile(r"[T ]00:00(:00(\.0+)?)?(?![:.\d])")


@dataclass(frozen=True, eq=False)
class Layout:
    """The log's `file`, from the study's folder, and what a line of it holds.

    `columns` has the column of each field, and `always` those that every line has. `taken` has, by
    their keys, the names under which a further field would be read as one of those fields.
    `has_confidence` is None while no call has shown whether the log states one.
    """

    file: str
    settings: LogSettings
    columns: Mapping[str, str]
    always: Sequence[str]
    taken: Mapping[str, str]
    has_confidence: bool | None
    is_out_of_one: bool

    @property
    def signals(self) -> SignalSettings:
        assert self.settings.signals
        return self.settings.signals

    def cells_of(self, call: Call) -> dict[str, Cell]:
        """Returns the call's line by column, with a blank for its time."""
        self._require_readable(call)
        require_terms_read(call, self.signals)
        confidence: Cell = call.confidence
        if call.confidence is not None and not self.is_out_of_one:
            # Per cent is read as such on any scale.
            confidence = f"{100 * call.confidence:.12g}%"
        stated = {"symbol": call.symbol, "direction": call.side}
        cells: dict[str, Cell] = dict.fromkeys(self.always)
        for field, value in (stated | {"confidence": confidence, "source": call.source}).items():
            if value is None:
                continue
            if field not in self.columns:
                raise InputError(
                    f"{self.file} has no column for the {field}.",
                    f"Leave it out, or add one to every row. {_OR_ELSEWHERE}",
                )
            cells[self.columns[field]] = value
        for name, value in call.fields.items():
            is_named = name in self.signals.columns and name in self.columns and name not in _OWN
            column = self.columns[name] if is_named else self._further_column(name, cells)
            if cells.get(column) is not None:
                raise InputError(f'Two fields of the call are both "{column}".', "Rename one.")
            cells[column] = value
        if is_csv(self.file) and any(_CONTROL.search(str(cell)) for cell in cells.values()):
            raise InputError(f"{self.file} can't hold a control character.", "Remove it.")
        return cells

    def _further_column(self, name: str, cells: Mapping[str, Cell]) -> str:
        if name_key(name) in self.taken:
            field = self.taken[name_key(name)].replace("direction", "side")
            raise InputError(
                f'In {self.file}, the field "{name}" would be read as the call\'s {field}.',
                "Give it another name, or leave it out.",
            )
        column = _spelt(name, list(cells))
        if column is None and is_csv(self.file):
            raise InputError(
                f'{self.file} has no column "{name}". It has {listing(self.always, most=20)}.',
                f"Leave the field out, or add its column to every row. {_OR_ELSEWHERE}",
            )
        return column or name

    def _require_readable(self, call: Call) -> None:
        """Stops at a call that a run would reject, or for which it would reject the others."""
        side, named = logged_side(call.side, self.signals), self.signals.columns
        if side is None:
            raise InputError(
                f'side can\'t be "{call.side}".',
                'Give a word such as "buy", "sell", "hold" or "close", or give this one its '
                "meaning in directions under [signals].",
            )
        is_call = side in ("BULLISH", "BEARISH")
        states_one = call.confidence is not None
        if self.has_confidence is (not states_one) and (is_call or states_one):
            raise InputError(
                f"The calls in {self.file} state {'no' if states_one else 'a'} confidence, and "
                f"this one {'does' if states_one else 'does not'}.",
                f"Give one with every buy and sell, or with none. {_OR_ELSEWHERE}",
            )
        needed = ["horizon"] if self.signals.optional_size else ["horizon", "size"]
        for field in needed:
            if is_call and field in named and field not in call.fields:
                raise InputError(f"Each call in {self.file} has a {field}.", "Give this one's.")
        if "horizon" in named and "horizon" in call.fields:
            _require_horizon(call.fields["horizon"])
        if side == "CLOSE" and "size" in call.fields and "size" not in named:
            raise InputError(
                "This study reads no sizes, so the close would end all that is open.",
                'Leave size out, or name its column under [signals]: columns = { size = "size" }.',
            )


def layout_of(folder: Path, settings_text: str) -> Layout:
    """Returns the layout of the log that these settings name, or refuses that log."""
    settings = settings_of(settings_text)
    path = _fit_settings(settings.signals).path
    assert path
    file, sampled = _log_file(folder, path)
    start = b""
    with suppress(FileNotFoundError), sampled.open("rb") as log:
        start = b"".join(log.readlines(_SAMPLE_BYTES))
    return _layout(file, settings_text, start)


def is_csv(file: str) -> bool:
    return file.lower().endswith(".csv")


def line_of(file: str, cells: Mapping[str, Cell]) -> bytes:
    """Returns the cells as a line of this file."""
    if not is_csv(file):
        return f"{json.dumps(cells)}\n".encode()
    line = io.StringIO()
    csv.writer(line).writerow(
        json.dumps(cell) if isinstance(cell, bool) else cell for cell in cells.values()
    )
    return (line.getvalue().removesuffix("\r\n") + "\n").encode()


def logged_side(word: str, settings: SignalSettings) -> str | None:
    """Returns BULLISH, BEARISH, NEUTRAL or CLOSE, or None for an unknown word.

    A number is unknown, as what 0 means depends on the rest of the log.
    """
    key, stated = word_key(word), stated_words(settings.directions)
    if not key.isalpha():
        return None
    side = "CLOSE" if closed_by(key, stated) else side_of(key, stated)
    ends_buys = settings.sells == "close" and not re.search(OPENS_A_SHORT, key)
    return "CLOSE" if side == "BEARISH" and ends_buys else side


def _require_horizon(cell: Cell) -> None:
    with suppress(ValueError):
        if not Horizon(str(cell)).is_own:
            return
    raise InputError(f"horizon can't be {cell!r}.", 'Give one such as "4h", "close" or "5d".')


def _fit_settings(signals: SignalSettings | None) -> SignalSettings:
    """Returns [signals], if under it a side and a confidence make a call."""
    if signals is None or not signals.path:
        raise InputError("ambang.toml names no file of calls under [signals].", _ELSEWHERE)
    unfit = {
        "means": signals.means != "confidence",
        "signed": signals.signed,
        "per_horizon": signals.per_horizon,
        "per_symbol": signals.per_symbol,
        "records": signals.records,
        "encoding": name_key(signals.encoding or "utf8") not in ("utf8", "utf8sig"),
        "decimal": signals.decimal == ",",
        "bought in columns": "bought" in signals.columns,
    }
    for name, is_unfit in unfit.items():
        if is_unfit:
            raise InputError(
                f"ambang.toml: with {name} under [signals], a logged call would be misread.",
                _ELSEWHERE,
            )
    return signals


def _log_file(folder: Path, path: str) -> tuple[str, Path]:
    """Returns the name of the file to append to, and the file that shows its columns.

    In a folder or a glob of JSON Lines, calls go to `calls.jsonl`, so the log may be rotated.
    """
    named, name = _inside(folder, path)
    sampled, is_glob = named, re.search(r"[*?[]", path) and not named.exists()
    if is_glob or named.is_dir():
        files = match_files(folder, path)
        takes_ours = fnmatch(LOG, named.name) and named.parent.is_dir() if is_glob else True
        if not takes_ours or any(log.suffix.lower() not in _JSON_LINES for log in files):
            raise InputError(
                f'The log is several files, "{path}", and a call is logged to such a log only if '
                f"they are all JSON Lines, and {LOG} can be one of them.",
                _ELSEWHERE,
            )
        file = (named.parent if is_glob else named) / LOG
        name = shown(folder, file)
        sampled = next((log for log in files if log.stat().st_size), file)
    if not name.lower().endswith((*_JSON_LINES, ".csv")):
        raise InputError(
            f"A call can't be appended to {path}: it is no .jsonl or .csv file.",
            f"Write to it as before, and run the study often. {_OR_ELSEWHERE}",
        )
    return name, sampled


@lru_cache(maxsize=64)
def _inside(folder: Path, path: str) -> tuple[Path, str]:
    """Returns what `path` names, in full and from the study's folder, which it may not leave."""
    named = Path(os.path.normpath(folder / os.path.expanduser(path)))  # noqa: PTH111
    name = shown(folder, named)
    if not named.is_relative_to(folder) or name.partition("/")[0] in ("build", "records"):
        raise InputError(
            f"The log {path} is not among the study's own inputs in {folder}, and Ambang writes "
            "nowhere else.",
            f"Move it there, and set path under [signals]. {_OR_ELSEWHERE}",
        )
    return named, name


@lru_cache(maxsize=64)
def _layout(file: str, settings_text: str, start: bytes) -> Layout:
    settings = settings_of(settings_text)
    signals = _fit_settings(settings.signals)
    names, rows = _first_rows(file, start)
    columns, taken = _find_columns(file, names, signals)
    _require_whole_times(file, names, rows, columns["posted_at"], signals)
    if is_csv(file):
        always = names
    else:
        # `where` may ask for any column.
        always = list(dict.fromkeys([*columns.values(), *(names if signals.where else ())]))

    confidences = [str(row.get(columns.get("confidence", ""), "")).strip() for row in rows]
    confidences = [cell for cell in confidences if cell not in ("", "None")]
    sides = {logged_side(str(row.get(columns["direction"])), signals) for row in rows}
    has_confidence = None
    if confidences or signals.confidence_scale or "confidence" in signals.columns:
        has_confidence = True
    elif sides & {"BULLISH", "BEARISH"}:
        has_confidence = False
    scales = {signals.confidence_scale or 1, *signals.source_scales.values()}
    is_out_of_one = scales == {1} and not any(map(_is_above_one, confidences))
    return Layout(file, settings, columns, always, taken, has_confidence, is_out_of_one)


def _first_rows(file: str, start: bytes) -> tuple[list[str], Sample]:
    """Returns the names of the columns, and the rows, in the start of the log."""
    kind = "CSV with commas and one header" if is_csv(file) else "JSON Lines"
    refusal = InputError(
        f"A call can't be appended to {file}: it does not begin as {kind}, in UTF-8.",
        f"Save it so. {_OR_ELSEWHERE}",
    )
    # A last line with no end may be half written.
    ended, line_end, last = start.rpartition(b"\n")
    try:
        text = (ended + line_end).decode("utf-8-sig")
        if is_csv(file):
            text += last.decode("utf-8-sig", "ignore")
            header, *lines = filter(None, csv.reader(io.StringIO(text, newline="")))
            if len(set(map(name_key, header))) < max(len(header), 3):
                raise refusal
            whole = (line for line in lines if len(line) == len(header))
            return header, [dict(zip(header, line, strict=True)) for line in whole]
        rows = [json.loads(line) for line in text.split("\n") if line.strip()]
    except (ValueError, RecursionError, csv.Error):
        raise refusal from None
    with suppress(ValueError, RecursionError):
        rows.append(json.loads(last))
    # Old Macs end their lines so, and then no row has been seen.
    if b"\r" in last.rstrip() or not all(isinstance(row, dict) for row in rows):
        raise refusal
    return list(dict.fromkeys(name for row in rows for name in row)), rows


def _find_columns(
    file: str, names: Sequence[str], signals: SignalSettings
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns the `columns` and `taken` of a layout. A new file takes the fields' own names."""
    named = dict(signals.columns)
    if signals.source and not re.search("{|^source_file$", signals.source):
        named["source"] = signals.source
    found = {field: _named_column(file, field, name, names) for field, name in named.items()}
    free = [name for name in names if name not in found.values()]
    ranked = {field: [field, *FIELDS[field]] for field in _OWN if field not in named}
    if not signals.source:
        ranked["source"] = list(USUAL_COLUMNS)

    taken = {name_key(field): field for field in (*_OWN, "source")}
    for field, tiers in ranked.items():
        for tier in tiers if names else [field]:
            keys = set(map(name_key, tier.split()))
            taken |= dict.fromkeys(keys, field)
            tied = [name for name in free if name_key(name) in keys] if names else [field]
            if len(tied) > 1:
                raise _name_it(file, field, f"could be {' or '.join(tied)}")
            if tied:
                found[field] = tied[0]
                break
    if "source" in ranked and not names:
        taken["model"] = "source"
    columns = {field: found[field] for field in (*_OWN, "source", *named) if found.get(field)}
    for field in _OWN[:3]:
        if field not in columns:
            raise _name_it(file, field, "has no column")
    return columns, taken | {name_key(column): field for field, column in columns.items()}


def _named_column(file: str, field: str, name: str, names: Sequence[str]) -> str:
    """Returns the column that a setting names, or "" if a CSV file lacks it."""
    column = _spelt(name, names)
    if column is None and re.search(r"[.[]| \+ ", name):
        raise InputError(
            f'A call can\'t be appended to {file}: its {field}, "{name}", is no plain column.',
            _ELSEWHERE,
        )
    return column or ("" if is_csv(file) else name)


def _require_whole_times(
    file: str, names: Sequence[str], rows: Sample, column: str, signals: SignalSettings
) -> None:
    """Stops where one exact time would change how the log's other times are read."""
    clocks = [name for name in names if name_key(name) in CLOCKS and name != column]
    times = [str(row.get(column)) for row in rows]
    is_dated = not times or any(":" not in time or _MIDNIGHT.search(time) for time in times)
    if clocks and is_dated and "posted_at" not in signals.columns:
        raise InputError(
            f'A call can\'t be appended to {file}: its times are in two columns, "{column}" and '
            f'"{clocks[0]}".',
            _ELSEWHERE,
        )
    if times and not signals.midnight and all(map(_MIDNIGHT.search, times)):
        raise InputError(
            f"The first times in {file} are all midnights, which beside an exact time would no "
            "longer be read as dates.",
            'Say what they are: midnight = "date" or "time" under [signals].',
        )


def _spelt(name: str, names: Sequence[str]) -> str | None:
    """Returns the one of `names` that is `name`, in any spelling."""
    alike = (other for other in names if name_key(other) == name_key(name))
    return name if name in names else next(alike, None)


def _is_above_one(cell: str) -> bool:
    with suppress(ValueError):
        return float(cell) > 1
    return False


def _name_it(file: str, field: str, problem: str) -> InputError:
    return InputError(
        f"A call can't be appended to {file}: {field} {problem}.",
        f'Name it under [signals]: columns = {{ {field} = "..." }}. {_OR_ELSEWHERE}',
    )
