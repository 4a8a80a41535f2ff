"""The placebo test: would the same calls have done as well on other days?

1. The *book* is a horizon's priced signals. Its *span* is the sessions on which most of it has
   bars, and in any case those on which it was traded.
2. Move the whole book k sessions later, wrapping within the span. Symbol, time of day, direction
   and confidence stay, and so do reposts, overlaps and any lasting taste for certain stocks.
3. Price it as the markouts were priced, and take ρ and the gate's mean. Do so for every k that
   leaves more than the horizon plus 10 sessions to the real book, either way round.
4. The p-value is the real value's rank among these, by distance from the mean of them all.
5. Books moved by k and by k + 1 share most of their windows, so 600 of them at `20d` are worth
   about 30 independent ones, and the rank runs small too often. A second p-value allows for that.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtr, stdtrit

from ambang_pipelines.audit.markouts import MapSymbols
from ambang_pipelines.audit.placebo_prices import Returns, SlotReturns, price_slots, times_of_day
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import Flags, Floats, to_stamps
from ambang_pipelines.schemas.labels import GATE_MEAN, RHO
from ambang_pipelines.schemas.statuses import DIRECTIONS
from ambang_pipelines.stats.bootstrap import exact_mean, percentile_interval
from ambang_pipelines.stats.ranks import spearman, spearman_of_each
from ambang_pipelines.study.horizons import Horizon

MARGIN_SESSIONS = 10
# Horizons priced in one reading of the bars: each holds 4 bytes per slot and session.
_HORIZONS_AT_ONCE = 4
_SHIFTS_AT_ONCE = 32


def find_placebo(
    markouts: pd.DataFrame,
    horizons: Iterable[str],
    gate: float,
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `placebo` and `placebo_shifts` tables of these horizons."""
    parsed = [Horizon.parse(name) for name in horizons]
    tests = [
        test
        for at in range(0, len(parsed), _HORIZONS_AT_ONCE)
        for book in _books(markouts, parsed[at : at + _HORIZONS_AT_ONCE], conventions, map_symbols)
        for test in _test(book, gate)
    ]
    summaries, shifts = zip(*tests, strict=True)
    return pd.DataFrame(summaries), pd.concat(shifts, ignore_index=True)


def placebo_p_value(real: float, moved: Floats) -> float:
    """The share of all the books, the real one too, that lie as far from their mean as it does."""
    if np.isnan(real) or not len(moved):
        return np.nan
    books = np.append(real, moved)
    distance = np.abs(books - exact_mean(books))
    # Moved books are priced in single precision: one that close to the real book ties with it.
    return float(np.mean(distance >= distance[0] - 1e-6 * np.abs(books).max()))


def overlap_p_value(lead: float, sd: float, independent: float) -> float:
    """Student's t for one more draw, `lead` from the mean of so many `independent` ones."""
    if np.isnan(lead):
        return np.nan
    if independent < 2 or lead == 0:
        return 1.0
    spread = _predictive(sd, independent)
    return float(2 * stdtr(independent - 1, -abs(lead) / spread)) if spread else 0.0


def lead_needed(p_value: float, sd: float, independent: float) -> float:
    """The lead over the moved books at which `overlap_p_value` is this."""
    return float(stdtrit(independent - 1, 1 - p_value / 2) * _predictive(sd, independent))


def _predictive(sd: float, n: float) -> float:
    """From the population deviation of n draws, that of a further draw about their mean."""
    return sd * math.sqrt((n + 1) / (n - 1))


@dataclass(frozen=True, eq=False)
class _Book:
    """A horizon's priced rows, and `returns[slot, i]` on the i-th session of their span."""

    horizon: Horizon
    rows: pd.DataFrame
    span: range
    returns: Returns

    @property
    def shifts(self) -> range:
        nearest = self.horizon.sessions + MARGIN_SESSIONS + 1
        return range(nearest, len(self.span) - nearest + 1)

    def moved(self) -> Iterator[Returns]:
        """`adjusted_bps[shift, row]`, a few shifts at a time."""
        slot, side = self.rows["slot"].to_numpy(), self.rows["side"].to_numpy(np.float32)
        position = self.rows["session"].to_numpy() - self.span.start
        for shift in self.shifts[::_SHIFTS_AT_ONCE]:
            windows = sliding_window_view(self.returns, _SHIFTS_AT_ONCE, axis=1)
            bps = windows[slot, (position + shift) % len(self.span)]
            yield bps.T[: self.shifts.stop - shift] * side


def _books(
    markouts: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> Iterator[_Book]:
    wanted = markouts["horizon"].isin([each.name for each in horizons])
    used = ["horizon", "symbol", "posted_at", "direction", "confidence", "adjusted_bps"]
    priced = markouts.loc[wanted & markouts["adjusted_bps"].notna(), used]
    time, session = times_of_day(to_stamps(priced["posted_at"]), conventions)
    symbol, symbols = pd.factorize(priced["symbol"], sort=True)
    times, time = np.unique(time, return_inverse=True)
    slots, slot = np.unique(symbol * len(times) + time, return_inverse=True)
    slot_symbol, slot_time = np.divmod(slots, max(len(times), 1))

    work = {name: times[slot_time[slot_symbol == code]] for code, name in enumerate(symbols)}
    prices = map_symbols(partial(price_slots, horizons=horizons), work)

    side = priced["direction"].map(DIRECTIONS).to_numpy(int)
    rows = priced.assign(symbol=symbol, slot=slot, session=session, side=side)
    # One order, whatever the order of the markouts, for the sums to be taken in.
    rows = rows.take(np.lexsort((rows["confidence"], side, session, slot)))
    for index, horizon in enumerate(horizons):
        its_rows = rows[rows["horizon"] == horizon.name]
        span = _span(its_rows, prices)
        yield _Book(horizon, its_rows, span, _on_span(prices, index, span, len(slots)))


def _span(rows: pd.DataFrame, prices: Sequence[SlotReturns]) -> range:
    """One symbol's longer history must not lead the book into years when the rest had no bars."""
    if rows.empty:
        return range(0)
    ends = np.array([(each.sessions.start, each.sessions.stop) for each in prices])
    starts, stops = np.sort(ends[rows["symbol"]], axis=0).T
    start, stop = starts[(len(rows) - 1) // 2], stops[len(rows) // 2]
    return range(min(start, rows["session"].min()), max(stop, rows["session"].max() + 1))


def _on_span(prices: Sequence[SlotReturns], horizon: int, span: range, slots: int) -> Returns:
    """Every slot's returns over the span, and then its first sessions again, for the wrap."""
    returns = np.full((slots, len(span) + _SHIFTS_AT_ONCE), np.nan, dtype=np.float32)
    sessions = np.resize(np.array(span, dtype=np.intp), returns.shape[1])
    slot = 0
    for each in prices:
        bps, at = each.bps[horizon], sessions - each.sessions.start
        held = (at >= 0) & (at < len(each.sessions))
        returns[slot : slot + len(bps), held] = bps[:, at[held]]
        slot += len(bps)
    return returns


def _test(book: _Book, gate: float) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """For each estimand, its row of `placebo` and its rows of `placebo_shifts`."""
    confidence, real_bps = book.rows[["confidence", "adjusted_bps"]].to_numpy(float).T
    gated = confidence >= gate
    batches = [_measure(bps, confidence, gated) for bps in book.moved()]
    rho, n, gate_mean, n_gated = np.hstack([np.empty((4, 0)), *batches])

    for estimand, real, rows, moved, priced in (
        (RHO, spearman(confidence, real_bps), len(real_bps), rho, n),
        (GATE_MEAN, exact_mean(real_bps[gated]), gated.sum(), gate_mean, n_gated),
    ):
        # A book that has lost most of its rows is another, noisier book.
        kept = ~np.isnan(moved) & (2 * priced >= rows)
        key = {"horizon": book.horizon.name, "estimand": estimand}
        counts = {"n_left_out": int((~kept).sum()), "span_sessions": len(book.span)}
        shifts = {
            "shift_sessions": np.array(book.shifts, dtype=int)[kept],
            "n": priced[kept].astype(int),
            "estimate": moved[kept],
        }
        yield key | _summary(real, moved[kept], book.horizon) | counts, pd.DataFrame(key | shifts)


def _summary(real: float, moved: Floats, horizon: Horizon) -> dict[str, float]:
    mean, (low, high) = exact_mean(moved), percentile_interval(moved)
    sd = math.sqrt(exact_mean((moved - mean) ** 2))
    independent = len(moved) / (horizon.sessions + 1)
    return {
        "estimate": real,
        "placebo_mean": mean,
        "placebo_sd": sd,
        "placebo_low": low,
        "placebo_high": high,
        "p_value": placebo_p_value(real, moved),
        "overlap_p_value": overlap_p_value(real - mean, sd, independent),
        "n_shifts": len(moved),
        "independent_shifts": independent,
    }


def _measure(bps: Returns, confidence: Floats, gated: Flags) -> Floats:
    """Of each moved book: ρ, the rows priced, the gate's mean and the gate's rows priced."""
    priced = ~np.isnan(bps)
    n_gated = priced[:, gated].sum(axis=1)
    with np.errstate(invalid="ignore"):
        gate_mean = np.nansum(bps[:, gated], axis=1, dtype=np.float64) / n_gated
    return np.array([spearman_of_each(confidence, bps), priced.sum(axis=1), gate_mean, n_gated])
