"""What must back a claim on ρ or a mean, once its two intervals have cleared the bar.

The intervals err in two ways. They are too narrow where views persist and windows overlap, and
they know nothing of losses that the holdout did not meet. They also credit a high beta with what a
rising market paid. So:

1. The *reach* of chance is the larger of the intervals' near arm and the placebo's. For that, the
   holdout's book is moved over all the bars, and the spread of the moved books gives Student's
   margin at the claim's level.
2. The estimate must lie beyond `min_effect` by that reach.
3. So must the estimate with each stock's own beta hedged. Where β is not known, it is 1.
4. Stocks that win small and rarely lose big rank high on most days. So a ρ must also stand out from
   the moved books' mean, as in the rank test. A mean may come from a lasting knack for stocks, but
   must pass the edge test's guard against lopsided calls.
"""

import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.claims import lopsided_claim
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, INTERVAL_ENDS, RHO
from ambang_pipelines.audit.ranks.placebo import find_placebo, lead_needed
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.audit.ranks.words import with_unit
from ambang_pipelines.market.market import Market
from ambang_pipelines.stats.bootstrap import exact_mean
from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.hypotheses import Hypothesis

_FEWEST_INDEPENDENT_BOOKS = 2
_NO_PLACEBO = (
    "Its calls can't be priced on enough other days to tell what chance would give. "
    'Supply earlier bars of their symbols, or lock a claim on "calls" or "confidence".'
)
_MORE_CALLS = "More calls would settle it."


def backing_doubt(
    hypothesis: Hypothesis, row: Row, holdout: pd.DataFrame, market: Market
) -> str | None:
    """Returns why the placebo or the beta does not back the claim, or None if both do.

    `row` is the claim's row of `hypotheses`, and `holdout` its priced markouts, with their betas.
    """
    placebo = _placebo(hypothesis, holdout, market)
    if placebo["independent_shifts"] < _FEWEST_INDEPENDENT_BOOKS:
        return _NO_PLACEBO
    sign, estimand = hypothesis.direction, hypothesis.estimand
    near_arm = max(sign * (row["estimate"] - row[end]) for end in INTERVAL_ENDS)
    by_chance = lead_needed(1 - row["level"], placebo["placebo_sd"], placebo["independent_shifts"])
    least = hypothesis.min_effect + max(near_arm, by_chance)
    needed = with_unit(sign * least, estimand)

    hedged_bps = holdout["beta_adjusted_bps"].fillna(holdout["adjusted_bps"])
    hedged = estimate_of(estimand, holdout["confidence"], hedged_bps)
    if sign * hedged <= least and sign * hedged < sign * row["estimate"] / 2:
        return (
            f"Most of it is the market's move: with each stock's beta hedged it is "
            f"{with_unit(hedged, estimand)}, and it takes {needed}. "
            "Only calls that do as well beyond their beta would settle it."
        )
    if sign * row["estimate"] <= least:
        return (
            "Moved to other days, the same calls vary so much by chance that it takes "
            f"{needed}. {_MORE_CALLS}"
        )
    if sign * hedged <= least:
        return (
            f"With each stock's beta hedged it is {with_unit(hedged, estimand)}, and it takes "
            f"{needed}. {_MORE_CALLS}"
        )
    if estimand == RHO and sign * (row["estimate"] - placebo["placebo_mean"]) <= by_chance:
        moved = with_unit(placebo["placebo_mean"], RHO)
        return (
            f"Moved to other days, the same calls get {moved}, so it may be a taste for "
            "certain stocks. More calls that beat that would settle it."
        )
    return None


def lopsided_mean_doubt(
    hypothesis: Hypothesis, holdout: pd.DataFrame, market: Market, audit: AuditSettings
) -> str | None:
    """Returns the doubt about a claim on a mean whose calls are lopsided, or else None."""
    if hypothesis.estimand == RHO:
        return None
    horizon, no_sources = hypothesis.horizon, holdout[["signal_id"]].assign(source=None)
    calls = taking_part(find_calls(holdout, no_sources, audit))
    pieces = find_pieces(calls, [horizon], market.conventions, market.map_symbols)[horizon]
    return lopsided_claim(calls, pieces, horizon, market, hypothesis.direction)


def estimate_of(estimand: str, confidence: pd.Series, bps: pd.Series) -> float:
    """Returns ρ, or else the mean of `bps`."""
    if estimand == RHO:
        return spearman(confidence.to_numpy(float), bps.to_numpy(float))
    return exact_mean(bps.to_numpy(float))


def _placebo(hypothesis: Hypothesis, holdout: pd.DataFrame, market: Market) -> pd.Series:
    """Returns the claim's row of `placebo`. A sample of the shifts is enough for their spread."""
    # At a gate of 0, the gate's mean is the mean.
    book = holdout.assign(confidence=holdout["confidence"].fillna(0))
    pricing = market.conventions, market.map_symbols
    tests, _ = find_placebo(book, [hypothesis.horizon], 0.0, *pricing, approximate_above=0)
    return tests.set_index("estimand").loc[RHO if hypothesis.estimand == RHO else GATE_MEAN]
