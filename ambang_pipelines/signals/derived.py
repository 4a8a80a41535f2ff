"""The directions and confidences that take other calls, or a price. They follow dedup.

A percentile is the share of the numbers that are smaller, with half of those that are equal, the
number itself among them. So a source's first call is at a half, and none is at 0 or 1.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Floats, Indices, Stamps, to_stamps
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.dedup import places
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import FORECAST, LOGGED, OWN_HORIZON, REFERENCE
from ambang_pipelines.signals.values import directions_of_signs
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing

FAR_FROM_PRICE = 1.9


def with_forecasts(signals: pd.DataFrame, wanted: pd.Series, prices: KnownPrices) -> pd.DataFrame:
    """Returns the signals, with each `wanted` target that has an earlier price as a forecast."""
    reference = prices.at_posting(signals[wanted]).reindex(signals.index)
    # Undoing a split must not turn a target at the price into a call.
    forecast = (1e4 * (signals[LOGGED] / reference - 1)).round(8) + 0.0
    direction = signals["direction"].fillna(directions_of_signs(forecast))
    return signals.assign(direction=direction, **{REFERENCE: reference, FORECAST: forecast})


def with_percentiles(
    signals: pd.DataFrame, wanted: pd.Series, settings: SignalSettings
) -> pd.DataFrame:
    """Returns the signals, with confidences for scores, weights and forecasts that take a side."""
    if settings.counts_units:
        # The more shares, the cheaper the stock, and not the bolder the call.
        return signals.assign(confidence=np.nan)
    sizes = signals[FORECAST if settings.is_forecast else LOGGED].abs()
    calls = signals[wanted & signals["direction"].isin(DIRECTIONS) & sizes.notna()]
    source = _peers(calls, settings)
    found = percentiles_so_far(sizes[calls.index].to_numpy(), source, to_stamps(calls["posted_at"]))
    return signals.assign(confidence=pd.Series(found, calls.index))


def with_factor_ranks(
    signals: pd.DataFrame,
    wanted: pd.Series,
    settings: SignalSettings,
    calendar: Calendar,
    prices: KnownPrices,
) -> pd.DataFrame:
    """Returns the directions and confidences of a factor."""
    posted_at = pd.Series(to_stamps(signals["posted_at"]), signals.index)
    # A row from before the calendar has no entry. `start` can leave it out.
    dated = posted_at >= calendar.day_starts(calendar.dates[:1])[0]
    rows = signals[wanted & dated & signals[LOGGED].notna()]
    source = _peers(rows, settings)
    entry, _ = calendar_t0(posted_at[rows.index].to_numpy(), calendar, prices.bars.resolution)
    entry = prices.entry_bars(rows["symbol"], entry)
    lean, confidence = cross_section(rows[LOGGED].to_numpy(), source, entry)
    alone = int((~pd.DataFrame({"source": source, "entry": entry}).duplicated(keep=False)).sum())
    if alone > 0.05 * len(rows):
        warn(
            f"{alone:,} of {count(len(rows), 'row')} share their entry with no other of their "
            "source, so as a factor they have no rank and make no call. If the number's sign is "
            'the call, set means = "score" under [signals].'
        )
    direction = signals["direction"].fillna(directions_of_signs(pd.Series(lean, rows.index)))
    return signals.assign(direction=direction, confidence=pd.Series(confidence, rows.index))


def _peers(calls: pd.DataFrame, settings: SignalSettings) -> Indices:
    """Returns a number for each source and horizon: a month's forecast is larger than a day's."""
    keys = calls.filter([OWN_HORIZON]).assign(source=sources_of(calls, settings.source)["source"])
    return keys.groupby(list(keys), dropna=False).ngroup().to_numpy()


def check_targets(signals: pd.DataFrame, prices: KnownPrices) -> None:
    """Tell of targets with no earlier price, or far from it.

    Stop if none has a price, or if a split that adjusted bars hide could have decided a side.
    """
    unpriced = signals[signals["funnel_stage"] == "no_price"]
    if len(unpriced):
        problem = (
            f"{count(len(unpriced), 'price target has', 'price targets have')} no earlier price "
            f"to be measured from, within {count(prices.audit.ended_sessions, 'session')} of the "
            f"post: {places(unpriced)}."
        )
        mend = f"Add bars of {listing(sorted(set(unpriced['symbol'])), 3)} from before those posts."
        if signals[REFERENCE].isna().all():
            raise InputError(problem, mend)
        warn(f"{problem} Such a row gets no confidence and no markout. {mend}")
    hides_actions = prices.bars.prices == "adjusted" and prices.actions.empty
    ratio = signals[LOGGED] / signals[REFERENCE]
    far = signals[(ratio > FAR_FROM_PRICE) | (ratio < 1 / FAR_FROM_PRICE)]
    if len(far):
        first = far.iloc[0]
        problem = (
            f"{count(len(far), 'price target is', 'price targets are')} about twice or half the "
            f"last price, or further from it: {places(far)}. The first is {first[LOGGED]:g} for "
            f"{first['symbol']} at {first[REFERENCE]:g}."
        )
        mend = "Check the unit, and that [actions] lists every split since."
        if hides_actions:
            # A later split would make a buy of every earlier target, on a stock that then rose.
            raise InputError(
                f"{problem} The bars are adjusted, and no action is listed.",
                f"{mend} Or use raw bars, or leave those rows out with where under [signals].",
            )
        warn(f"{problem} {mend}")
    if hides_actions:
        warn(
            "The bars are adjusted and no action is listed, so a price from before a dividend or a "
            "split is lower than the one that a target was set against. Such a target looks more "
            "bullish than it was. Use raw bars, or list the dividends and splits under [actions]."
        )


def percentiles_so_far(sizes: Floats, source: Indices, posted_at: Stamps) -> Floats:
    """Returns each size's percentile among its source's so far. All that share a stamp count."""
    below, above = (_smaller_so_far(sign * sizes, source, posted_at) for sign in (1, -1))
    n = pd.Series(posted_at).groupby(source).rank(method="max").to_numpy()
    return (n + below - above) / (2 * n)


def _smaller_so_far(values: Floats, source: Indices, posted_at: Stamps) -> Floats:
    # In this order, the smaller values that share a row's stamp come before it.
    order = np.lexsort((values, posted_at, source))
    ranks = pd.Series(values[order]).groupby(source[order]).expanding().rank(method="min")
    smaller = np.empty(len(values))
    smaller[order] = ranks.to_numpy() - 1
    return smaller


def cross_section(values: Floats, source: Indices, entry: Stamps) -> tuple[Floats, Floats]:
    """Returns, among those that share a source and an entry, each value less their median, and
    twice its percentile's distance from a half.
    """
    groups = pd.Series(values).groupby([source, entry])
    n = groups.transform("size")
    distance = (2 * groups.rank() - 1 - n).abs() / n
    return values - groups.transform("median").to_numpy(), distance.to_numpy()
