"""The funnel: every row that was read is counted at the one stage where it stopped."""

from datetime import date

import numpy as np
import pandas as pd

from ambang_pipelines.signals.tables import STAGES

_LAST_STAGES = ("out_of_window", "closing", "non_directional", "not_equity", "no_price", "equities")


def funnel_stages(
    signals: pd.DataFrame,
    days: pd.Series,
    start: date | None,
    end: date | None,
    of_market: pd.Series,
    is_closing: pd.Series,
    no_price: pd.Series | bool = False,
) -> pd.Series:
    """Returns the first stage that stops each signal. `start` and `end` are inclusive."""
    inside = days.between(pd.Timestamp(start or date.min), pd.Timestamp(end or date.max))
    stops = [~inside, is_closing, signals["direction"] == "NEUTRAL", ~of_market]
    stops.append(pd.Series(no_price, signals.index))
    first = np.select(stops, range(len(stops)), default=len(stops))
    return pd.Series(_LAST_STAGES, dtype="str").iloc[first].set_axis(signals.index)


def posting_days(posted_at: pd.Series, exchange_zone: str, own_zone: str | None) -> pd.Series:
    """Returns the exchange's date. A bare date that ends later in its own zone keeps its date."""
    there, here = (
        posted_at.dt.tz_convert(zone).dt.tz_localize(None)
        for zone in (exchange_zone, own_zone or exchange_zone)
    )
    day_end = here - here.dt.normalize() == np.timedelta64(86_400 * 10**6 - 1, "us")
    return there.mask(day_end, here).dt.normalize()


def count_funnel(
    signals: pd.DataFrame, *, readable: int, rejected: int, filtered: int, posts: int | None = None
) -> pd.DataFrame:
    """Returns the `funnel` table of the `signals` that are left of `readable` rows."""
    stopped = signals["funnel_stage"].value_counts()
    counts = {
        **({} if posts is None else {"posts": posts}),
        "rows": filtered + rejected + readable,
        "filtered": filtered,
        "rejected": rejected,
        "duplicates": readable - len(signals),
        **{stage: int(stopped.get(stage, 0)) for stage in STAGES[3:]},
    }
    # Only some kinds of log can stop at these.
    rare = ("closing", "no_price", "other_horizon")
    counts = {stage: n for stage, n in counts.items() if n or stage not in rare}
    return pd.DataFrame({"stage": list(counts), "n": list(counts.values())})
