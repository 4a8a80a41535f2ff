"""The log's own prices against the bars, and its result against a follower's.

A price agrees if it lies between the low and the high of the bar that it is dated in. Where too few
do, the bars up to 14 hours earlier and later are tried, and the bar on either side.

For the trades with both fills, in the direction of each:

    fills   = exit price / entry price − 1
    fees    = fills − the log's outcome
    outside = fills − the same with each price moved to the nearest one in its bar
    delay   = fills − outside − the follower's return at `own`
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.by_symbol import Columns, columns_by_symbol
from ambang_pipelines.audit.reading.claims import in_bps, logged_numbers
from ambang_pipelines.audit.reading.tables import (
    FEWEST_CALLS,
    FITS,
    GAP,
    OF_ENTRIES,
    OF_EXITS,
    OF_OUTCOMES,
    Check,
    gap_checks,
)
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import DAY, MINUTE, NO_STAMP, Floats, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import CLOSED_AT, ENTRY_PRICE, EXIT_PRICE
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count, made, signed_percent

HOURS = [sign * hours for hours in range(1, 15) for sign in (-1, 1)]
# A price may have been rounded, or saved in single precision.
_SLACK = 1e-6
# Some fills are always a little outside, as a backtest's are at its limits.
_AGREES = 0.8


@dataclass(frozen=True, eq=False)
class _Fills:
    """One of the log's prices. `in_bar` has the nearest price in its bar, or NaN with no bar.

    That has a column for each shift of the time, in minutes. `factor` adjusts for later actions.
    """

    prices: pd.Series
    in_bar: pd.DataFrame
    factor: pd.Series

    def agreement(self, check: str, shift: int) -> Check:
        distance = (self.in_bar[shift] / self.prices - 1).abs().dropna()
        share = float((distance <= _SLACK).mean()) if len(distance) else None
        return Check(check, _bars_at(shift), len(distance), share)


def has_both_fills(calls: pd.DataFrame, markouts: pd.DataFrame) -> bool:
    """Returns whether the log's trades can be set beside a follower's, fill by fill."""
    states_fills = {ENTRY_PRICE, EXIT_PRICE, CLOSED_AT} <= set(calls)
    return states_fills and bool((markouts["horizon"] == OWN).any())


def fill_checks(calls: pd.DataFrame, markouts: pd.DataFrame, market: Market) -> list[Check]:
    """Returns the checks of the prices that these calls state. They are indexed by signal_id."""
    if ENTRY_PRICE not in calls and EXIT_PRICE not in calls:
        return []
    fills, checks = {}, []
    for check, price, time in (
        (OF_ENTRIES, ENTRY_PRICE, "posted_at"),
        (OF_EXITS, EXIT_PRICE, CLOSED_AT),
    ):
        if price in calls and time in calls:
            fills[check] = _fills(calls[price], calls[time], calls, market)
            checks += _against_the_bars(check, fills[check], market)
    if any(check.in_doubt for check in checks):
        # The gap would be that of the misreading.
        return checks
    if has_both_fills(calls, markouts):
        follower = markouts[markouts["horizon"] == OWN].set_index("signal_id")["signed_bps"]
        return checks + _gap(calls, fills[OF_ENTRIES], fills[OF_EXITS], follower)
    is_in_bars = OF_ENTRIES in fills and fills[OF_ENTRIES].in_bar[0].notna().any()
    return checks + _delay_at_entry(calls, markouts) if is_in_bars else checks


def _fills(prices: pd.Series, times: pd.Series, calls: pd.DataFrame, market: Market) -> _Fills:
    bar = market.conventions.bar_length // MINUTE or 24 * 60
    shifts = list(dict.fromkeys([0, -bar, bar, *(60 * hours for hours in HOURS)]))
    prices = prices.where(prices > 0)
    task = partial(_nearest_in_bars, shifts=MINUTE * np.array(shifts))
    run = partial(market.map_symbols, task, fields=["high", "low"])
    arrays = to_stamps(times), prices.to_numpy(float)
    found = columns_by_symbol(calls, arrays, run, market.conventions)
    in_bar = pd.DataFrame(found["in_bar"], prices.index, shifts)
    return _Fills(prices, in_bar, pd.Series(found["factor"], prices.index))


def _nearest_in_bars(
    fills: tuple[Stamps, Floats], stock: History, _: History, shifts: Stamps
) -> Columns:
    """Returns one symbol's `in_bar` and `factor`."""
    (stamps, prices), bars = fills, stock.bars
    factor = stock.factors.at(stamps)
    if not len(bars) or bars.low is None or bars.high is None:
        return {"in_bar": np.full((len(stamps), len(shifts)), np.nan), "factor": factor}
    moments = np.where(stamps == NO_STAMP, 0, stamps)[:, None] + shifts
    bar = np.searchsorted(bars.at, moments, side="right") - 1
    has_bar = (bar >= 0) & (moments - bars.at[bar] < (stock.conventions.bar_length or DAY))
    nearest = np.clip(prices[:, None], bars.low[bar], bars.high[bar])
    return {"in_bar": np.where(has_bar, nearest, np.nan), "factor": factor}


def _against_the_bars(check: str, fills: _Fills, market: Market) -> list[Check]:
    """Returns the row of the bars as they were read, and that of a neighbour that fits instead."""
    as_read, *neighbours = (fills.agreement(check, shift) for shift in fills.in_bar)
    noun = check.replace("_", " ")
    inside = round(as_read.n * (as_read.agreement or 0))
    said = f"{inside:,} of {count(as_read.n, noun)} lie in their bars."
    most = max(neighbour.n for neighbour in neighbours)
    if as_read.n and inside >= _AGREES * as_read.n and 2 * as_read.n >= most:
        return [replace(as_read, text=said)]
    best = max(neighbours, key=lambda tried: tried.n * (tried.agreement or 0))
    if best.n >= FEWEST_CALLS and (best.agreement or 0) >= FITS:
        text = (
            f"{said} Of {best.n:,}, {best.agreement:.0%} lie in {best.reading}: check timezone, "
            "and stamp under [bars]."
        )
        return [as_read, replace(best, in_doubt=True, text=text)]
    if as_read.n and inside < _AGREES * as_read.n:
        cause = "Check their symbols and units."
        if market.bars.prices != "raw":
            cause = "The bars are adjusted, which may be why."
        text = f"Only {said} No other zone or stamp is shown to fit. {cause}"
        return [replace(as_read, in_doubt=True, text=text)]
    return [replace(as_read, text=said if as_read.n else None)]


def _bars_at(shift: int) -> str:
    if not shift:
        return "the bars that they are dated in"
    hours, minutes = divmod(abs(shift), 60)
    length = count(abs(shift), "minute") if minutes else count(hours, "hour")
    return f"the bars {length} {'later' if shift > 0 else 'earlier'}"


def _gap(calls: pd.DataFrame, entries: _Fills, exits: _Fills, follower: pd.Series) -> list[Check]:
    """Returns the parts of the gap, over the trades that both the log and a follower completed."""
    side = signs_of(calls["direction"])

    def earned(entry: pd.Series, exit_price: pd.Series) -> pd.Series:
        return side * 1e4 * (exit_price * exits.factor / (entry * entries.factor) - 1)

    by_fills = earned(entries.prices, exits.prices)
    in_bars = earned(entries.in_bar[0].fillna(entries.prices), exits.in_bar[0].fillna(exits.prices))
    parts = pd.DataFrame({"fills": by_fills, "follower": follower.reindex(calls.index)})
    parts = parts.assign(outside=by_fills - in_bars, delay=in_bars - parts["follower"])

    logged = logged_numbers(calls)
    claimed, opposite = in_bps(logged, by_fills, calls), in_bps(logged, -by_fills, calls)
    if claimed is not None:
        parts = parts.assign(claimed=claimed, fees=by_fills - claimed)
    elif opposite is not None:
        text = (
            "Its outcomes are those of the opposite side of each trade. Check the column of "
            "directions, and directions under [signals]."
        )
        return [Check(OF_OUTCOMES, "the opposite side", opposite.count(), in_doubt=True, text=text)]
    parts = parts.dropna()
    if parts.empty:
        return []

    mean = parts.mean()
    text = f"Its own fills {made(mean['fills'])} a trade"
    if claimed is not None and abs(mean["fees"]) >= 0.5:
        cause = "after its fees" if mean["fees"] > 0 else "by its outcomes"
        text += f", or {signed_percent(mean['claimed'])} {cause}"
    text += (
        f". A follower's simple average is {signed_percent(mean['follower'])} before costs: "
        f"{signed_percent(-mean['delay'])} from delay, and {signed_percent(-mean['outside'])} from "
        "fills outside the bars."
    )
    return gap_checks(parts, text)


def _delay_at_entry(calls: pd.DataFrame, markouts: pd.DataFrame) -> list[Check]:
    entered = markouts.groupby("signal_id")["t0_price_raw"].first().reindex(calls.index)
    stated = calls[ENTRY_PRICE].where(calls[ENTRY_PRICE] > 0)
    lost = (signs_of(calls["direction"]) * 1e4 * (entered / stated - 1)).dropna()
    if lost.empty:
        return []
    text = f"Entering after them made a difference of {signed_percent(-lost.mean())} a call."
    return [Check(GAP, "delay at entry", len(lost), bps=lost.mean(), text=text)]
