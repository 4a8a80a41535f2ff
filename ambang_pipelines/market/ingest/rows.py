"""From a chunk's rows to each symbol's bars."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account, RowFilter
from ambang_pipelines.market.ingest.actions import ListedAction
from ambang_pipelines.market.ingest.chunks import Chunk, SourceTable
from ambang_pipelines.market.ingest.column_map import SymbolColumns
from ambang_pipelines.market.ingest.prices import PRICES, filter_prices, in_dollars, is_empty
from ambang_pipelines.market.ingest.times import WrongSetting, bar_dates, minute_starts, parse_times
from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.market.symbols import canonical, screen
from ambang_pipelines.reading import under

_ACTIONS = {"split": "split", "dividend": "dividend", "capital_gain": "dividend"}


def bars_of(
    chunk: Chunk, source: SourceTable, calendar: Calendar, account: Account
) -> Iterator[Bars]:
    """Each symbol's rows, in the file's order and with any repeats. `account` is added to."""
    account.n_rows += (
        chunk.n_filtered + len(chunk.faults) + len(chunk.lines) * len(source.mapping.series)
    )
    account.n_filtered += chunk.n_filtered
    account.n_rejected += len(chunk.faults)
    firsts = list(chunk.faults[:1])
    if len(chunk.lines):
        timing = _timing(chunk, source, calendar, account)
        for series in source.mapping.series:
            row_filter = RowFilter(np.ones(len(chunk.lines), dtype=bool), chunk.lines, account)
            yield from _series_bars(chunk, series, timing, row_filter, source, calendar)
            firsts += [row_filter.first] if row_filter.first else []
    if firsts and not account.first_rejection:
        account.first_rejection = "{}, line {}: {}".format(source.name, *min(firsts))


@dataclass(frozen=True, eq=False)
class _Timing:
    """`days` and `parsed` are kept for daily bars, which have no stamp on a closed day."""

    at: Stamps
    reasons: pd.Series
    days: np.ndarray | None = None
    parsed: Stamps | None = None


def _timing(chunk: Chunk, source: SourceTable, calendar: Calendar, account: Account) -> _Timing:
    parsed = parse_times(chunk, source)
    if not parsed.zoned.any():
        account.zone = source.settings.timezone or source.mapping.layout.zone
    if source.settings.resolution == "minute":
        return _Timing(*minute_starts(parsed, chunk.lines, source, calendar))
    days = bar_dates(parsed, source, calendar)
    sessions = calendar.session_until(days)
    at = np.where(calendar.dates[sessions] == days, calendar.opens[sessions], NO_STAMP)
    return _Timing(at, parsed.reasons, days, parsed.stamps)


def _series_bars(
    chunk: Chunk,
    series: SymbolColumns,
    timing: _Timing,
    row_filter: RowFilter,
    source: SourceTable,
    calendar: Calendar,
) -> Iterator[Bars]:
    values = {name: chunk.table[column].to_numpy() for name, column in series.columns.items()}
    codes, symbols = _symbols(chunk, series, source)
    if (
        "open" in values
        and np.isnan(values["open"]).all()
        and source.settings.resolution == "daily"
    ):
        del values["open"]

    row_filter.reject((symbols == "")[codes] & ~np.isnan(values["close"]), "it has no symbol")
    _require_readable_actions(chunk, series, source)
    _carried_actions(values, codes, symbols, timing, row_filter, source, calendar)
    for name in PRICES:
        if len(text := chunk.unreadable.get(series.columns.get(name, ""), ())):
            row_filter.reject(
                row_filter.at(text.index), f'the {name} "{{:.40}}" is not a number', text
            )
    row_filter.account.n_empty += row_filter.drop(is_empty(values, source))
    row_filter.reject(row_filter.at(timing.reasons.index), "{}", timing.reasons)
    _filter_days(timing, codes, symbols, row_filter, source, calendar)
    filter_prices(values, row_filter, source)

    row_filter.account.n_bars += int(np.count_nonzero(row_filter.kept))
    fields = in_dollars(values, row_filter, source)
    for symbol, rows in _by_symbol(codes, symbols, row_filter.kept):
        if "adj_close" in values and source.settings.stated_prices != "adjusted":
            ratio = values["adj_close"][rows] / values["close"][rows]
            if np.fmax.reduce(ratio) > 1.001 * np.fmin.reduce(ratio):
                row_filter.account.adjusted_for.append(symbol)
        yield Bars(symbol, timing.at[rows], **{name: x[rows] for name, x in fields.items()})


def _symbols(
    chunk: Chunk, series: SymbolColumns, source: SourceTable
) -> tuple[Indices, np.ndarray]:
    """Each row's position among the symbols. A blank is ""."""
    if series.symbol:
        return np.zeros(len(chunk.lines), dtype=np.int32), np.array([series.symbol], dtype=object)
    column = chunk.table[source.mapping.symbol]
    if not pa.types.is_dictionary(column.type) or column.null_count:
        column = column.cast(pa.large_string()).fill_null("").dictionary_encode()
    column = column.combine_chunks()
    spellings = [canonical(str(each)) for each in column.dictionary.to_pylist()]
    symbols, codes = np.unique(np.array(spellings, dtype=object), return_inverse=True)
    return codes.astype(np.int32)[column.indices.to_numpy()], symbols


def _by_symbol(
    codes: Indices, symbols: np.ndarray, kept: Flags
) -> Iterator[tuple[str, slice | Indices]]:
    if kept.all():
        starts = np.append(0, np.flatnonzero(codes[1:] != codes[:-1]) + 1)
        if len(starts) <= len(symbols):
            spans = map(slice, starts, [*starts[1:], len(codes)])
            yield from zip(symbols[codes[starts]], spans, strict=True)
            return
    rows = np.flatnonzero(kept)
    narrow = np.uint16 if len(symbols) < 2**16 else np.int32
    rows = rows[np.argsort(codes[rows].astype(narrow), kind="stable")]
    for each in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if len(rows) else ():
        yield symbols[codes[each[0]]], each


def _filter_days(
    timing: _Timing,
    codes: Indices,
    symbols: np.ndarray,
    row_filter: RowFilter,
    source: SourceTable,
    calendar: Calendar,
) -> None:
    """Long histories start before the calendar does, and a coin among stocks has weekends."""
    if (days := timing.days) is None:
        outside = (timing.at < calendar.opens[0]) | (timing.at > calendar.closes[-1])
        row_filter.reject(outside, f"the time is outside the {calendar.name} calendar")
        return
    rows = pd.DataFrame({"code": codes, "day": days, "parsed": timing.parsed})[row_filter.kept]
    times_a_day = len(rows.drop_duplicates()) / max(1, len(rows.drop_duplicates(["code", "day"])))
    if times_a_day > 2:
        mend = f'set resolution = "minute"{under(source.section)}'
        raise WrongSetting(
            f"{source.name} has about {times_a_day:.0f} bars a day for a symbol, not daily bars.",
            f"If they are one-minute bars, {mend}." if source.section != "daily_bars" else "",
            "resolution",
            "minute",
        )
    closed = timing.at == NO_STAMP
    if closed.any():
        no_stock = np.array([screen(symbol, calendar.name) is not None for symbol in symbols])
        row_filter.account.n_filtered += row_filter.drop(
            (days < calendar.dates[0]) | (closed & no_stock[codes])
        )
        row_filter.reject(closed, f"{{}} is no session of the {calendar.name} calendar", days)


def _require_readable_actions(chunk: Chunk, series: SymbolColumns, source: SourceTable) -> None:
    for column in (series.columns[name] for name in _ACTIONS if name in series.columns):
        for row, text in chunk.unreadable.get(column, pd.Series()).items():
            raise InputError(
                f'{source.name}, line {chunk.lines[row]}: "{column}" ("{text:.40}") '
                "is not a number.",
                "Mend the cell. A split is new shares per old, and a dividend cash per share.",
            )


def _carried_actions(
    values: dict[str, Floats],
    codes: Indices,
    symbols: np.ndarray,
    timing: _Timing,
    row_filter: RowFilter,
    source: SourceTable,
    calendar: Calendar,
) -> None:
    """A day with no split has 0 or 1, by vendor. A fund's capital gain is paid like a dividend."""
    dated = row_filter.kept & ~row_filter.at(timing.reasons.index)
    for name, kind in _ACTIONS.items():
        if (amounts := values.get(name)) is None:
            continue
        rows = np.flatnonzero(dated & (amounts > 0) & ((amounts != 1) | (kind == "dividend")))
        days = calendar.local_dates(timing.at[rows]) if timing.days is None else timing.days[rows]
        basis = source.mapping.layout.dividends
        row_filter.account.actions += [
            ListedAction(
                symbols[codes[row]], str(day), kind, float(amounts[row]), basis, source.name, line
            )
            for row, day, line in zip(rows, days, row_filter.lines[rows].tolist(), strict=True)
        ]
