"""From a chunk's rows to each symbol's bars."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account, Sieve
from ambang_pipelines.market.ingest.actions import Listed
from ambang_pipelines.market.ingest.chunks import Chunk, Opened
from ambang_pipelines.market.ingest.plan import Series
from ambang_pipelines.market.ingest.prices import PRICES, in_dollars, is_empty, sift_prices
from ambang_pipelines.market.ingest.times import Misread, bar_dates, minute_starts, written_times
from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps
from ambang_pipelines.market.symbols import canonical, screen
from ambang_pipelines.reading import under

_ACTIONS = {"split": "split", "dividend": "dividend", "capital_gain": "dividend"}


def bars_of(chunk: Chunk, opened: Opened, calendar: Calendar, account: Account) -> Iterator[Bars]:
    """Each symbol's rows, in the file's order and with any repeats. `account` is added to."""
    account.n_rows += (
        chunk.n_filtered + len(chunk.faults) + len(chunk.lines) * len(opened.plan.series)
    )
    account.n_filtered += chunk.n_filtered
    account.n_rejected += len(chunk.faults)
    firsts = list(chunk.faults[:1])
    if len(chunk.lines):
        timing = _timing(chunk, opened, calendar, account)
        for series in opened.plan.series:
            sieve = Sieve(np.ones(len(chunk.lines), dtype=bool), chunk.lines, account)
            yield from _series_bars(chunk, series, timing, sieve, opened, calendar)
            firsts += [sieve.first] if sieve.first else []
    if firsts and not account.first_rejection:
        account.first_rejection = "{}, line {}: {}".format(opened.name, *min(firsts))


@dataclass(frozen=True, eq=False)
class _Timing:
    """`days` and `written` are kept for daily bars, which have no stamp on a closed day."""

    at: Stamps
    reasons: pd.Series
    days: np.ndarray | None = None
    written: Stamps | None = None


def _timing(chunk: Chunk, opened: Opened, calendar: Calendar, account: Account) -> _Timing:
    written = written_times(chunk, opened)
    if not written.zoned.any():
        account.zone = opened.settings.timezone or opened.plan.layout.zone
    if opened.settings.resolution == "minute":
        return _Timing(*minute_starts(written, chunk.lines, opened, calendar))
    days = bar_dates(written, opened, calendar)
    sessions = calendar.session_until(days)
    at = np.where(calendar.dates[sessions] == days, calendar.opens[sessions], NO_STAMP)
    return _Timing(at, written.reasons, days, written.stamps)


def _series_bars(
    chunk: Chunk, series: Series, timing: _Timing, sieve: Sieve, opened: Opened, calendar: Calendar
) -> Iterator[Bars]:
    values = {name: chunk.table[column].to_numpy() for name, column in series.columns.items()}
    codes, symbols = _symbols(chunk, series, opened)
    if (
        "open" in values
        and np.isnan(values["open"]).all()
        and opened.settings.resolution == "daily"
    ):
        del values["open"]

    sieve.reject((symbols == "")[codes] & ~np.isnan(values["close"]), "it has no symbol")
    _require_readable_actions(chunk, series, opened)
    _carried_actions(values, codes, symbols, timing, sieve, opened, calendar)
    for name in PRICES:
        if len(text := chunk.unreadable.get(series.columns.get(name, ""), ())):
            sieve.reject(sieve.at(text.index), f'the {name} "{{:.40}}" is not a number', text)
    sieve.account.n_empty += sieve.drop(is_empty(values, opened))
    sieve.reject(sieve.at(timing.reasons.index), "{}", timing.reasons)
    _sift_days(timing, codes, symbols, sieve, opened, calendar)
    sift_prices(values, sieve, opened)

    sieve.account.n_bars += int(np.count_nonzero(sieve.kept))
    fields = in_dollars(values, sieve, opened)
    for symbol, rows in _by_symbol(codes, symbols, sieve.kept):
        if "adj_close" in values and opened.settings.stated_prices != "adjusted":
            ratio = values["adj_close"][rows] / values["close"][rows]
            if np.fmax.reduce(ratio) > 1.001 * np.fmin.reduce(ratio):
                sieve.account.adjusted_for.append(symbol)
        yield Bars(symbol, timing.at[rows], **{name: x[rows] for name, x in fields.items()})


def _symbols(chunk: Chunk, series: Series, opened: Opened) -> tuple[Indices, np.ndarray]:
    """Each row's position among the symbols. A blank is ""."""
    if series.symbol:
        return np.zeros(len(chunk.lines), dtype=np.int32), np.array([series.symbol], dtype=object)
    column = chunk.table[opened.plan.symbol]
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


def _sift_days(
    timing: _Timing,
    codes: Indices,
    symbols: np.ndarray,
    sieve: Sieve,
    opened: Opened,
    calendar: Calendar,
) -> None:
    """Long histories start before the calendar does, and a coin among stocks has weekends."""
    if (days := timing.days) is None:
        outside = (timing.at < calendar.opens[0]) | (timing.at > calendar.closes[-1])
        sieve.reject(outside, f"the time is outside the {calendar.name} calendar")
        return
    rows = pd.DataFrame({"code": codes, "day": days, "written": timing.written})[sieve.kept]
    times_a_day = len(rows.drop_duplicates()) / max(1, len(rows.drop_duplicates(["code", "day"])))
    if times_a_day > 2:
        mend = f'set resolution = "minute"{under(opened.section)}'
        raise Misread(
            f"{opened.name} has about {times_a_day:.0f} bars a day for a symbol, not daily bars.",
            f"If they are one-minute bars, {mend}." if opened.section != "daily_bars" else "",
            "resolution",
            "minute",
        )
    closed = timing.at == NO_STAMP
    if closed.any():
        no_stock = np.array([screen(symbol, calendar.name) is not None for symbol in symbols])
        sieve.account.n_filtered += sieve.drop(
            (days < calendar.dates[0]) | (closed & no_stock[codes])
        )
        sieve.reject(closed, f"{{}} is no session of the {calendar.name} calendar", days)


def _require_readable_actions(chunk: Chunk, series: Series, opened: Opened) -> None:
    for column in (series.columns[name] for name in _ACTIONS if name in series.columns):
        for row, text in chunk.unreadable.get(column, pd.Series()).items():
            raise InputError(
                f'{opened.name}, line {chunk.lines[row]}: "{column}" ("{text:.40}") '
                "is not a number.",
                "Mend the cell. A split is new shares per old, and a dividend cash per share.",
            )


def _carried_actions(
    values: dict[str, Floats],
    codes: Indices,
    symbols: np.ndarray,
    timing: _Timing,
    sieve: Sieve,
    opened: Opened,
    calendar: Calendar,
) -> None:
    """A day with no split has 0 or 1, by vendor. A fund's capital gain is paid like a dividend."""
    dated = sieve.kept & ~sieve.at(timing.reasons.index)
    for name, kind in _ACTIONS.items():
        if (amounts := values.get(name)) is None:
            continue
        rows = np.flatnonzero(dated & (amounts > 0) & ((amounts != 1) | (kind == "dividend")))
        days = calendar.local_dates(timing.at[rows]) if timing.days is None else timing.days[rows]
        basis = opened.plan.layout.dividends
        sieve.account.actions += [
            Listed(
                symbols[codes[row]], str(day), kind, float(amounts[row]), basis, opened.name, line
            )
            for row, day, line in zip(rows, days, sieve.lines[rows].tolist(), strict=True)
        ]
