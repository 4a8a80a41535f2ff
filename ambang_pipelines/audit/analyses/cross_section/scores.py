"""A signed score and a stock's return for every row, and then for every symbol and session."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.cells import cells_of, require_columns
from ambang_pipelines.audit.ids import joined, places_of
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.display.grids import NO_VALUE
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.markets import of_market
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import FORECAST, LOGGED
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import fixed
from ambang_pipelines.study.inputs import Means


def neutral_markouts(signals: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    """Returns the neutral rows, priced as buys.

    One that can't be placed must not stop the study.
    """
    calendar = market.conventions.calendar
    wanted = of_market(signals["asset_class"], signals["symbol"], calendar.name)
    is_neutral = signals["funnel_stage"].isin(["non_directional", "closing"])
    rows = signals[wanted & is_neutral].dropna(subset="symbol")
    posted_at = to_stamps(rows["posted_at"])
    rows = rows[(posted_at >= calendar.opens[0]) & (posted_at < calendar.opens[-1])]
    if calendar.is_continuous:
        held = market.bars.last_at
        unclear = [s for s in rows["symbol"].unique() if len(pairs_fitting(s, held)) > 1]
        rows = rows[~rows["symbol"].isin(unclear)]
    buys = rows.assign(direction="BULLISH", funnel_stage="equities")
    return reprice_signals(buys, market, fixed(audit.horizons), audit)


def signed_scores(signals: pd.DataFrame, means: Means) -> pd.Series:
    """Returns each row's score. Higher is more bullish."""
    side = pd.Series(signs_of(signals["direction"]), signals.index)
    side = side.mask(signals["direction"] == "NEUTRAL", 0.0)
    if means == "factor":
        return signals[LOGGED]
    if means in ("forecast_return", "price_target"):
        return signals[FORECAST]
    if means == "score":
        size = signals[LOGGED].abs()
    elif means == "chance_up":
        size = signals["confidence"] - 0.5
    else:
        size = signals["confidence"] if states_confidence(signals) else side.abs()
    return (side * size).mask(side == 0, 0.0)


def scored_rows(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    means: Means,
    groups: str | None,
) -> pd.DataFrame:
    """Returns each markout's `own` score, its `score` among all sources, and its stock's `bps`."""
    own = signed_scores(signals, means)
    source = joined(signals[["signal_id"]], sources, "source")["source"].array
    known = pd.DataFrame({"own": own, "score": own, "source": pd.Categorical(source)})
    if means in ("score", "factor") and known["source"].nunique() > 1:
        # Each source has its own unit, and its confidences have none.
        known["score"] = signed_scores(signals, "confidence")
    if groups:
        require_columns(signals, [groups], "groups under [audit]")
        known["group"] = cells_of(signals[groups]).replace("", NO_VALUE).astype("category")
    known = known.take(places_of(markouts["signal_id"], signals["signal_id"]))
    return known.set_axis(markouts.index).assign(
        horizon=markouts["horizon"],
        session=markouts["session"],
        symbol=pd.factorize(markouts["symbol"], sort=True)[0],
        t0=markouts["t0"].where(markouts["t0_price_raw"].notna()),
        bps=markouts["signed_bps"] * signs_of(markouts["direction"]),
    )


def is_later(rows: pd.DataFrame, within: Sequence[str] = ()) -> pd.Series:
    """Returns which rows come after their symbol's first entry of the session.

    A later call may have seen part of the return of its symbol's first entry that session.
    """
    entries = rows.groupby([*within, "session", "symbol"], sort=False)["t0"]
    return rows["t0"] > entries.transform("min")


def by_symbol(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns each source's mean scores for a symbol and session, from rows of one entry."""
    firsts = {name: "first" for name in ("bps", "group") if name in rows}
    keys = rows.groupby(["session", "symbol", "source"], dropna=False, as_index=False)
    return _tied(keys.agg({"score": "mean"} | firsts))


def pooled(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns `by_symbol` over all sources. Each has one say, however often it spoke."""
    each = by_symbol(rows).assign(source=0)
    return by_symbol(each) if rows["source"].nunique(dropna=False) > 1 else each


def _tied(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows with their scores rounded.

    The mean of 0.6 and 0.8 must tie with 0.7, and a factor may be of any magnitude.
    """
    fraction, exponent = np.frexp(rows["score"].to_numpy(float))
    return rows.assign(score=np.ldexp(fraction.round(12), exponent))
