"""From a chunk's rows to each symbol's bars."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import PRICE_FIELDS, Bars
from ambang_pipelines.market.ingest.account import AdjustedStep, RowFilter
from ambang_pipelines.market.ingest.actions import AMOUNTS, ListedAction
from ambang_pipelines.market.ingest.chunks import Chunk, SourceTable
from ambang_pipelines.market.ingest.column_map import SymbolColumns
from ambang_pipelines.market.ingest.days import (
    has_own_days,
    has_stamps,
    lead_minutes,
    reject_closed_days,
    reject_unfinished,
    require_daily,
    session_dates,
)
from ambang_pipelines.market.ingest.idle_settings import settings_used
from ambang_pipelines.market.ingest.layouts import has_utc_days
from ambang_pipelines.market.ingest.prices import filter_prices, in_dollars, is_empty
from ambang_pipelines.market.ingest.times import ParsedTimes, intraday_starts, parse_times
from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.market.symbols import canonical, screen
from ambang_pipelines.reading.open_lines import NOT_READ_YET, is_cut_number

# A smaller step of the adjusted close, or one of a cent, can be its rounding.
_LEAST_STEP, _CENT = 0.001, 0.01


def bars_of(chunk: Chunk, source: SourceTable) -> Iterator[Bars]:
    """Yields each symbol's rows, in the file's order and with any repeats."""
    account = source.account
    account.layout, account.prices = source.mapping.layout.name, source.mapping.prices
    account.utc_days |= source.settings.resolution == "daily" and has_utc_days(
        source.name, source.head, source.mapping.layout
    )
    account.shows_splits |= any(
        not {"split", "adj_close"}.isdisjoint(series.columns) for series in source.mapping.series
    )
    account.n_rows += (
        chunk.n_filtered + len(chunk.faults) + len(chunk.lines) * len(source.mapping.series)
    )
    account.n_filtered += chunk.n_filtered
    account.n_rejected += len(chunk.faults)
    firsts = list(chunk.faults[:1])
    if len(chunk.lines):
        timing = _timing(chunk, source)
        for series in source.mapping.series:
            rows = _rows(chunk, series, timing, source)
            yield from _bars(rows, source)
            firsts += [rows.first] if rows.first else []
    if firsts and not account.first_rejection:
        account.first_rejection = "{}, line {}: {}".format(source.name, *min(firsts))


@dataclass(frozen=True, eq=False)
class _Timing:
    """`days` are kept for daily bars, which have no stamp on a closed day."""

    at: Stamps
    reasons: pd.Series
    parsed: ParsedTimes
    days: np.ndarray | None = None


@dataclass(eq=False)
class _Rows(RowFilter):
    """A chunk's rows, as one set of columns gives them. `codes` are positions in `symbols`."""

    values: dict[str, Floats]
    codes: Indices
    symbols: np.ndarray
    timing: _Timing


def _timing(chunk: Chunk, source: SourceTable) -> _Timing:
    parsed, calendar = parse_times(chunk, source), source.calendar
    if not parsed.zoned.any():
        source.account.zone = source.zone
    source.account.used |= settings_used(parsed, source)
    _note_unknown_stamps(parsed, source)
    if source.settings.resolution != "daily":
        return _Timing(*intraday_starts(parsed, chunk.lines, source), parsed)
    days = session_dates(parsed, source)
    sessions = calendar.session_until(days)
    at = np.where(calendar.dates[sessions] == days, calendar.opens[sessions], NO_STAMP)
    return _Timing(at, parsed.reasons, parsed, days)


def _note_unknown_stamps(parsed: ParsedTimes, source: SourceTable) -> None:
    """On an exchange, a daily bar that is stamped with its end falls on closed days, and shows."""
    resolution = source.settings.resolution
    if source.mapping.stamp or resolution == "quotes":
        return
    if resolution != "daily" or (source.calendar.is_continuous and has_stamps(parsed, source)):
        source.account.unknown_stamps = "snapshots" if source.mapping.has_snapshots else "bars"


def _rows(chunk: Chunk, series: SymbolColumns, timing: _Timing, source: SourceTable) -> _Rows:
    """Returns the rows, with those that are no bars counted under their reasons."""
    values = {name: chunk.table[column].to_numpy() for name, column in series.columns.items()}
    spelt = len(chunk.unreadable.get(series.columns.get("open", ""), ()))
    is_daily = timing.days is not None
    if is_daily and "open" in values and not spelt and np.isnan(values["open"]).all():
        del values["open"]
    codes, symbols = _symbols(chunk, series, source)
    rows = _Rows(chunk.lines, source.account, values, codes, symbols, timing)

    rows.reject((symbols == "")[codes] & ~np.isnan(values["close"]), "it has no symbol")
    _require_readable_actions(chunk, series, source)
    source.account.actions += _carried_actions(
        rows, chunk.currencies.get(series.columns.get("dividend", "")), source
    )
    for name in PRICE_FIELDS if timing.days is None else ["close"]:
        text = chunk.unreadable.get(series.columns.get(name, ""), ())
        if len(text):
            rows.reject(rows.at(text.index), f'the {name} "{{:.40}}" is not a number', text)
    source.account.n_empty += rows.drop(is_empty(values))
    rows.reject(rows.at(timing.reasons.index), "{}", timing.reasons)
    _reject_cut_close(rows, chunk.open_line)
    _filter_days(rows, source)
    filter_prices(values, timing.at, rows, source)
    source.account.n_bars += int(np.count_nonzero(rows.kept))
    return rows


def _bars(rows: _Rows, source: SourceTable) -> Iterator[Bars]:
    fields = in_dollars(rows.values, rows, source)
    for symbol, own in _by_symbol(rows.codes, rows.symbols, rows.kept):
        if "open" not in fields:
            source.account.closes_only.add(symbol)
        if "adj_close" in rows.values and source.settings.stated_prices != "adjusted":
            ratio = rows.values["adj_close"][own] / rows.values["close"][own]
            if np.fmax.reduce(ratio) > 1.001 * np.fmin.reduce(ratio):
                source.account.adjusted_for.append(symbol)
                source.account.adjusted_steps += _adjusted_steps(symbol, rows, own)
        yield Bars(symbol, rows.timing.at[own], **{name: x[own] for name, x in fields.items()})


def _adjusted_steps(symbol: str, rows: _Rows, own: slice | Indices) -> list[AdjustedStep]:
    """Returns where the adjusted close parts from the close, as it does on an ex-date.

    In logarithms.
    """
    at, firsts = np.unique(rows.timing.at[own], return_index=True)
    adjusted, close = (rows.values[name][own][firsts] for name in ("adj_close", "close"))
    with np.errstate(all="ignore"):
        steps = np.diff(np.log(adjusted / close))
        found = np.isfinite(steps) & (abs(steps) > _LEAST_STEP + _CENT / adjusted[1:])
    return [AdjustedStep(symbol, int(at[n + 1]), float(steps[n])) for n in np.flatnonzero(found)]


def _symbols(
    chunk: Chunk, series: SymbolColumns, source: SourceTable
) -> tuple[Indices, np.ndarray]:
    """Returns each row's position among the symbols. A blank is ""."""
    calendar = source.calendar.name
    if series.symbol:
        symbol = canonical(series.symbol, calendar)
        return np.zeros(len(chunk.lines), dtype=np.int32), np.array([symbol], dtype=object)
    column = chunk.table[source.mapping.symbol]
    if not pa.types.is_dictionary(column.type) or column.null_count:
        column = column.cast(pa.large_string()).fill_null("").dictionary_encode()
    column = column.combine_chunks()
    spellings = [canonical(str(spelling), calendar) for spelling in column.dictionary.to_pylist()]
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
    for own in np.split(rows, np.flatnonzero(np.diff(codes[rows])) + 1) if len(rows) else ():
        yield symbols[codes[own[0]]], own


def _reject_cut_close(rows: _Rows, open_line: int | None) -> None:
    """A close of 14 after 145.94, on a last line with no line end, has lost its last digits."""
    if rows.lines[-1] != open_line or not rows.kept[-1]:
        return
    closes = rows.values["close"][rows.kept & (rows.codes == rows.codes[-1])]
    last = float(closes[-1])
    is_whole = last > 0 and last.is_integer()
    if len(closes) > 1 and is_whole and is_cut_number(f"{last:.0f}", last, closes[-2]):
        rows.reject(rows.lines == open_line, f"the row {NOT_READ_YET}")
        rows.account.n_unfinished += 1


def _filter_days(rows: _Rows, source: SourceTable) -> None:
    timing, calendar, kept = rows.timing, source.calendar, rows.kept
    days = timing.days
    reject_unfinished(timing.at, days, timing.parsed, rows, source)
    if days is None:
        outside = (timing.at < calendar.opens[0]) | (timing.at > calendar.closes[-1])
        rows.reject(outside, f"the time is outside the {calendar.name} calendar")
        return
    require_daily(rows.codes[kept], days[kept], timing.parsed.stamps[kept], source)
    closed = timing.at == NO_STAMP
    if closed.any():
        values = rows.values
        if {"volume", "high", "low"} <= values.keys() and (values["volume"] > 0).any():
            filler = (values["volume"] == 0) & (values["high"] == values["low"])
            source.account.n_empty += rows.drop(closed & filler & (days >= calendar.dates[0]))
        stocks = np.array([screen(symbol, calendar.name) is None for symbol in rows.symbols])
        reject_closed_days(days, stocks[rows.codes], timing.parsed, rows, source)
    account = source.account
    account.own_days |= calendar.is_continuous and has_own_days(timing.parsed, rows.kept, source)
    lead = lead_minutes(timing.parsed, days, rows.kept, source)
    account.lead_minutes = max(account.lead_minutes, lead)


def _require_readable_actions(chunk: Chunk, series: SymbolColumns, source: SourceTable) -> None:
    for column in (series.columns[name] for name in AMOUNTS if name in series.columns):
        for row, text in chunk.unreadable.get(column, pd.Series()).items():
            raise InputError(
                f'{source.name}, line {chunk.lines[row]}: "{column}" ("{text:.40}") '
                "is not a number.",
                "Mend the cell. A split is new shares per old, and a dividend cash per share.",
            )


def _carried_actions(
    rows: _Rows, currencies: pd.Series | None, source: SourceTable
) -> Iterator[ListedAction]:
    """Yields the actions in the bars' own columns. A day with no split has 0 or 1, by vendor."""
    timing, daily, basis = rows.timing, rows.timing.days, source.mapping.layout.dividends
    dated = rows.kept & ~rows.at(timing.reasons.index)
    for name, kind in AMOUNTS.items():
        amounts = rows.values.get(name)
        if amounts is None:
            continue
        at = np.flatnonzero(dated & (amounts > 0) & ((amounts != 1) | (kind == "dividend")))
        days = source.calendar.local_dates(timing.at[at]) if daily is None else daily[at]
        for row, day in zip(at, days, strict=True):
            symbol, line = rows.symbols[rows.codes[row]], int(rows.lines[row])
            value = float(amounts[row])
            currency = currencies.iloc[row] if name == "dividend" and currencies is not None else ""
            gain = name == "capital_gain"
            yield ListedAction(
                symbol, str(day), kind, value, basis, source.name, line, currency, gain
            )
