"""Snapshots and readings from the user's files: nested under `fields`, or a column each."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.reading import Cells, Column, name_key, read_cells
from ambang_pipelines.reading.numbers import is_blank, read_with, tidy
from ambang_pipelines.reading.sheet import as_text, text_column
from ambang_pipelines.strategy.tables import NOT_FIELDS, SNAPSHOTS
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.wording import count

UNNAMED_SOURCE = "unnamed"
_NAMES = {
    "symbol": ["ticker", "asset"],
    "taken_at": ["timestamp datetime", "time", "date"],
    **{name: [] for name in ("source", "price_source", "price", "atr14", "regime", "phase")},
}
_KNOWN_AT = ["known_at published_at available_at", "taken_at", *_NAMES["taken_at"]]
_OBJECTS = ("fields", "sources", "extras")
_SAMPLE = 100


def read_snapshots(folder: Path, settings: StrategySettings) -> tuple[pd.DataFrame, list[str]]:
    """Returns the `snapshots` table, with no split in it yet, and the warnings about it."""
    cells = read_cells(folder, str(settings.snapshots), settings, "strategies")
    if not len(cells):
        why = f": where leaves none of its {count(cells.filtered, 'row')}" if cells.filtered else ""
        return SNAPSHOTS.empty(), [f"{cells.name} gives no snapshot{why}."]
    found = cells.match(_NAMES, required=["symbol", "taken_at"])
    fields = _fields(cells, found)
    symbols = found["symbol"].parsed(found["symbol"].text, "").required()
    source = found.get("source", cells.blank()).text.fillna(UNNAMED_SOURCE)
    sources = _sources(cells, found, fields)

    described = {
        "symbol": symbols.map({symbol: canonical(symbol) for symbol in symbols.unique()}),
        # A bare date is the end of that day, so that nothing counts as known early.
        "taken_at": found["taken_at"].times(day_ends_in="UTC").required(),
        "source": source,
        "price_source": sources.get("price", source).fillna(source),
        "field_sources": _as_objects(sources, cells),
        "extras": _extras(cells),
        "source_file": cells.places["source_file"],
        "source_line": cells.places["source_line"],
        "split_ratio": 1.0,
    }
    values = {name: _values(name, column) for name, column in fields.items()}
    absent = dict.fromkeys(SNAPSHOTS.columns)
    return _without_repeats(SNAPSHOTS.typed(pd.DataFrame(absent | described | values)))


def read_fields(
    folder: Path, settings: StrategySettings, calendar: Calendar
) -> dict[str, pd.DataFrame]:
    """Returns the values of each field in the file of `fields`. A market-wide one has no symbol."""
    cells = read_cells(folder, str(settings.fields), settings, "strategies")
    names = {name: _NAMES[name] for name in ("symbol", "taken_at", "source")}
    found = cells.match(
        names | {"taken_at": _KNOWN_AT}, required=["taken_at"] if len(cells) else []
    )
    fields = _fields(cells, found)
    sources = _sources(cells, found, fields)
    symbols = found.get("symbol", cells.blank()).text
    spelt = {symbol: canonical(symbol, calendar.name) for symbol in symbols.dropna().unique()}
    times = found.get("taken_at", cells.blank()).times(day_ends_in=calendar.zone).required()
    source = found.get("source", cells.blank()).text.fillna(cells.places["source_file"])
    known = cells.places[["source_file", "source_line"]].assign(
        symbol=symbols.map(spelt).astype("str"), known_at=times.dt.as_unit("us")
    )
    values = {name: _values(name, column) for name, column in fields.items()}
    extras = _extras(cells)
    if extras.notna().any():
        values["extras"] = extras
    return {
        name: known.assign(value=value, source=sources.get(name, source).fillna(source))[
            value.notna()
        ]
        for name, value in values.items()
    }


def first_text(values: pd.Series) -> Any:
    """Returns the label of the first value that kept this field from being one of numbers."""
    distinct = values.drop_duplicates()
    distinct = distinct[~is_blank(distinct)] if not is_blank(distinct).all() else distinct.dropna()
    return read_with(tidy(distinct), ".").isna().idxmax()


def _fields(cells: Cells, found: dict[str, Column]) -> dict[str, Column]:
    """Returns what is under `fields`, and every other column that says nothing else."""
    taken = {
        column.name
        for field, column in found.items()
        if field in NOT_FIELDS or name_key(field) == name_key(column.name)
    }
    flat = [n for n in cells.frame if n not in taken and n.partition(".")[0] not in _OBJECTS]
    nested = _members(cells, "fields")
    fields = {name: cells.column(name) for name in flat}
    named = {field: column for field, column in found.items() if field not in NOT_FIELDS}
    # Lines of one file may differ in where they put a field.
    for name, column in (*named.items(), *nested.items()):
        name = name.lower() if name.lower() in SNAPSHOTS.columns else name
        text = fields[name].text.fillna(column.text) if name in fields else column.text
        fields[name] = replace(column, text=text)
    return {f"fields.{n}" if n.lower() in NOT_FIELDS else n: field for n, field in fields.items()}


def _members(cells: Cells, parent: str) -> dict[str, Column]:
    """Returns the members of an object, which comes as dotted columns or as one column of JSON."""
    members = {
        name.removeprefix(f"{parent}."): cells.column(name)
        for name in cells.frame
        if name.startswith(f"{parent}.")
    }
    if parent in cells.frame:
        whole = cells.column(parent)
        objects = [_object(text, whole, row) for row, text in whole.text.items()]
        for key in dict.fromkeys(key for member in objects for key in member):
            text = text_column([as_text(member.get(key)) for member in objects])
            name = as_text(key) or ""
            text = text.fillna(members[name].text) if name in members else text
            members[name] = replace(whole, name=f"{parent}.{name}", text=text)
    return members


def _object(text: Any, column: Column, row: Any) -> dict[str, Any]:
    try:
        value = json.loads(text, parse_constant=lambda _: None) if isinstance(text, str) else {}
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise InputError(
            f'{column.place(row)}: "{column.name}" is not a JSON object ({text[:80]}).',
            f'Write it as "{column.name}": {{"name": ...}}, or leave it out.',
        )
    return value


def _values(name: str, column: Column) -> pd.Series:
    """Returns numbers if every value is one, and otherwise text."""
    if name in ("price", "atr14"):
        return column.numbers().optional()
    text = column.text.mask(column.text.str.lower().isin(["nan", "null"]))
    # Reading text as numbers is slow, and a few rows are enough to rule that out.
    sample = pd.Series(text.index.isin(text.dropna().index[:_SAMPLE]), text.index)
    if name not in ("regime", "phase") and column.only(sample).numbers().reasons.isna().all():
        numbers = column.numbers()
        if numbers.reasons.isna().all() and (numbers.values.notna().any() or text.isna().all()):
            return numbers.values
    return text.mask(text.str.lower().isin(["true", "false"]), text.str.lower())


def _sources(
    cells: Cells, found: dict[str, Column], fields: dict[str, Column]
) -> dict[str, pd.Series]:
    sources = _members(cells, "sources")
    if "price_source" in found:
        sources.setdefault("price", found["price_source"])
    for name in sorted(sources.keys() - fields.keys()):
        # A misspelt price would be graded against another feed. An absent field does no harm.
        hint = suggest(name, fields)
        if hint == 'Did you mean "price"?' and "price" not in sources:
            place = sources[name].place(sources[name].text.notna().idxmax())
            raise InputError(f'{place}: sources names "{name}", which is no field.', hint)
    return {name: column.text for name, column in sorted(sources.items())}


def _as_objects(columns: dict[str, pd.Series], cells: Cells) -> pd.Series:
    """Returns each row's values as a JSON object, or null where it has none."""
    if not columns:
        return cells.blank().text
    frame = pd.DataFrame(columns)
    kind = frame.groupby(list(columns), dropna=False, sort=False).ngroup()
    distinct = frame[~kind.duplicated()].to_dict("records")
    return kind.map(
        dict(enumerate(_json({k: v for k, v in row.items() if pd.notna(v)}) for row in distinct))
    )


def _extras(cells: Cells) -> pd.Series:
    """Returns each row's extras as JSON.

    JSON keeps its own types and nesting. From a flat file, the members are text.
    """
    members = _members(cells, "extras")
    if not members:
        return cells.blank().text
    nested = [row.get("extras") if isinstance(row, dict) else None for row in cells.objects]
    typed = pd.Series(
        [_json(extras) if isinstance(extras, dict) else None for extras in nested], dtype="str"
    )
    flat = {name: column.text.where(typed.isna()) for name, column in members.items()}
    return typed.fillna(_as_objects(flat, cells))


def _json(value: dict[Any, Any]) -> str | None:
    """Returns strict JSON: NaN and the infinities become null."""
    strict = json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
    return as_text(strict) if strict else None


def _without_repeats(snapshots: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Returns the snapshots without repeats, and a warning of those.

    Of the rows for one symbol, time and source, the last counts.
    """
    key = list(SNAPSHOTS.key)
    dropped = snapshots.duplicated(key, keep="last")
    kept = snapshots[~dropped].sort_values(key, ignore_index=True)
    if not dropped.any():
        return kept, []
    copies = snapshots.drop(columns=["source_file", "source_line"]).duplicated(keep="last")
    differing = snapshots[dropped & ~copies]
    first = (differing if len(differing) else snapshots[dropped]).iloc[0]
    return kept, [
        f"Left out {count(int(dropped.sum()), 'snapshot')} whose symbol, time and source come "
        f"again later, {len(differing):,} of them with other values "
        f"({first['source_file']}, line {first['source_line']})."
    ]
