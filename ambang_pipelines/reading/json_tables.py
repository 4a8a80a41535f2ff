"""JSON and JSON Lines, in the shapes that tables are saved in.

The documents of freqtrade and Alpha Vantage keep their table where a general reader does not look.
"""

import json
import re
from dataclasses import replace
from typing import Any

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.delimited import split_lines
from ambang_pipelines.reading.header import is_date
from ambang_pipelines.reading.nested import (
    DECODER,
    Object,
    as_list,
    inherit,
    is_object,
    object_sheet,
)
from ambang_pipelines.reading.sheet import Fault, Sheet, as_text
from ambang_pipelines.reading.unpack import too_deep

_ENVELOPES = frozenset({"data", "results", "records", "rows", "items", "signals", "decisions"})
_TIME_NAMES = frozenset({"t", "time", "times", "timestamp", "timestamps", "date", "dates"})
_EPOCH = re.compile(r"1\d{9}(\d{3}|\.\d+)?")
_GAP = re.compile(r"(?:[\s,\ufeff\0]+|(?://|#)[^\r\n]*)*+")
_NUMBER = re.compile(r"^\d+[a-z]?\. ")
# Some trading arenas rename Alpha Vantage's first and fourth fields.
_RENAMED = {"buy price": "open", "sell price": "close"}


def read_json(name: str, text: str, records: str | None) -> Sheet:
    """Returns the table in one document, in several in a row, or in one on each line."""
    try:
        numbered, faults = _documents(name, text if "\n" in text else text.replace("\r", "\n"))
        if not records:
            numbered = [(line, _known_rows(value)) for line, value in numbered]
        if len(numbered) == 1 and not faults:
            grid = numbered[0][1]
            if _is_grid(grid) and all(type(x) in (int, float) for x in grid[0]):
                # Numbers name no columns: this is how ccxt and freqtrade save bars.
                cells = ({f"column{k}": x for k, x in enumerate(row, 1)} for row in grid)
                return replace(object_sheet(name, [*enumerate(cells, 1)], [], None), header=())
            numbered = list(enumerate(_rows_of(numbered[0][1], records), start=1))
    except RecursionError:
        raise too_deep(name) from None
    rows = [(n, row) for n, value in numbered for row in as_list(value)]
    faults += [
        (n, as_text(v) or "null", "is not a JSON object") for n, v in rows if not is_object(v)
    ]
    return object_sheet(name, [(n, row) for n, row in rows if is_object(row)], faults, records)


def _documents(name: str, text: str) -> tuple[list[tuple[int, Any]], list[Fault]]:
    documents, line, at = [], 1, 0
    try:
        while (start := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            value, at = DECODER.raw_decode(text, start)
            documents.append((line, value))
            line += text.count("\n", start, at)
    except ValueError as error:
        return _line_by_line(name, text, error)
    return documents, []


def _line_by_line(
    name: str, text: str, error: ValueError
) -> tuple[list[tuple[int, Any]], list[Fault]]:
    """Returns the objects of JSON Lines and the broken lines. A broken document is an error."""
    documents, faults = [], []
    lines = split_lines(name, text)
    for number, line in enumerate(lines, start=1):
        content = line.strip("\ufeff\0 \t\n")
        if content and not content.startswith(("#", "//")):
            try:
                documents.append((number, DECODER.decode(content)))
            except ValueError:
                faults.append((number, content, "is not valid JSON"))
    if not text.lstrip().startswith("[") and any(
        is_object(v) and lines[n - 1][0] == "{" for n, v in documents
    ):
        return documents, faults
    place = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    raise InputError(
        f"{name}{place}: this is not valid JSON ({getattr(error, 'msg', 'a number is too long')}).",
        "Mend it there, or save the file again.",
    )


def _rows_of(document: Any, records: str | None) -> list[Any]:
    """Returns a document's rows: a list, one in an envelope, or a frame that pandas saved."""
    if isinstance(document, list):
        if _is_grid(document):
            return [dict(zip(map(str, document[0]), row, strict=False)) for row in document[1:]]
        return document
    if records or not is_object(document) or not document:
        return [document]
    if isinstance(document.get("columns"), list) and _is_grid(document.get("data")):
        rows = [dict(zip(map(str, document["columns"]), r, strict=False)) for r in document["data"]]
        return _indexed(as_list(document.get("index", 0)), rows)
    values = list(document.values())
    if all(map(is_object, values)):
        if all(key[:1].isdigit() for key in document):
            return _indexed(document, values)
        if all(key[:1].isdigit() for key in values[0]) and values[0]:
            index = list(dict.fromkeys(key for column in values for key in column))
            return _indexed(index, [{c: v.get(i) for c, v in document.items()} for i in index])
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and all(map(is_object, value))]
    envelope = {k: v for k, v in document.items() if not isinstance(v, dict | list)}
    # An object with a time of its own is a row that holds a list, such as a call and its sources.
    timed = any(map(_is_time, envelope.values()))
    if len(tables) == 1 and (tables[0].lower() in _ENVELOPES or not timed):
        return [inherit(envelope, row) for row in document[tables[0]]]
    if len(lists) == len(document) and len({len(v) for v in values}) == 1 and not tables:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document] if tables else _parallel_rows(document, envelope, timed=timed) or [document]


def _parallel_rows(document: Object, envelope: Object, *, timed: bool) -> list[Object]:
    """Returns the rows of a list of times, and of lists as long beside it or one level down."""
    inner = {f"{k}.{n}": v for k, o in document.items() if is_object(o) for n, v in o.items()}
    lists = {key: v for key, v in (document | inner).items() if isinstance(v, list) and v}
    times = (
        v
        for key, v in lists.items()
        if _is_time(v[0])
        and (not timed or (key in _TIME_NAMES and not _TIME_NAMES & set(envelope)))
    )
    length = len(next(times, ()))
    columns = {key: values for key, values in lists.items() if len(values) == length}
    rows = zip(*columns.values(), strict=True) if len(columns) > 1 else ()
    return [inherit(envelope, dict(zip(columns, row, strict=True))) for row in rows]


def _is_time(value: Any) -> bool:
    text = "" if isinstance(value, dict | list) else str(value)
    return is_date(text) or bool(_EPOCH.fullmatch(text))


def _indexed(index: Any, rows: list[Object]) -> list[Object]:
    """Returns the rows with their index as a column, unless it only counts them."""
    if all(len(str(label)) < 8 and str(label).isdigit() for label in index):
        return rows
    return [{"index": label} | row for label, row in zip(index, rows, strict=False)]


def _is_grid(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _known_rows(document: Any) -> Any:
    """Returns the rows of a document in a known layout, and any other document as it is."""
    if not is_object(document):
        return document
    if document and all(
        is_object(run) and "backtest_start_time" in run for run in document.values()
    ):
        # freqtrade keeps such a file beside each result.
        return []
    trades = _backtest_trades(document)
    return (_alpha_vantage_bars(document) or document) if trades is None else trades


def _backtest_trades(document: Object) -> list[Object] | None:
    """Returns the trades of freqtrade's backtest result, each with its strategy's name.

    The totals around them describe no one trade, and are left out.
    """
    strategies = document.get("strategy")
    if not isinstance(strategies, dict):
        return None
    rows = []
    for name, result in strategies.items():
        trades = result.get("trades") if is_object(result) else None
        if not isinstance(trades, list):
            return None
        if not all(is_object(trade) and "open_rate" in trade for trade in trades):
            return None
        rows += [{"strategy": name} | trade for trade in trades]
    return rows if strategies else None


def _alpha_vantage_bars(document: Object) -> list[Object] | None:
    """Returns the bars of one reply of Alpha Vantage, each time with the zone that it names."""
    series = next((bars for key, bars in document.items() if key.startswith("Time Series")), None)
    if not (is_object(document.get("Meta Data")) and isinstance(series, dict)):
        return None
    about = _plainly_named(document["Meta Data"])
    if "symbol" not in about or not all(map(is_object, series.values())):
        return None
    shared = {"symbol": about["symbol"], "last refreshed": about.get("last refreshed")}
    zone = about.get("time zone", "")
    return [
        shared | {"timestamp": f"{time} {zone}" if ":" in time else time} | _plainly_named(bar)
        for time, bar in series.items()
    ]


def _plainly_named(fields: Object) -> Object:
    """Returns the fields with names such as `open` for `1. open`."""
    names = (_NUMBER.sub("", name).lower() for name in fields)
    return dict(zip((_RENAMED.get(name, name) for name in names), fields.values(), strict=True))
