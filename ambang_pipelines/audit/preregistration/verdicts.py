"""Verdicts on hypotheses about ρ or a mean.

1. The holdout is the last 30% of the horizon's priced rows, in whole sessions. Earlier rows whose
   windows reach into it are purged.
2. A hypothesis clears its bar when, on its rows of the holdout, both intervals lie beyond
   `min_effect` on the side of its sign, at level 1 − alpha / (hypotheses ever locked).
3. It is confirmed only if the holdout is long enough to say so, and nobody could have seen it.
4. `judging` then withholds it unless `backing` allows it.
"""

import math
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.preregistration.backing import estimate_of
from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample, bare_row
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.wording import count

HOLDOUT_PERCENT = 30
# An interval's end that rests on fewer resamples than this is itself a matter of luck.
_TAIL_RESAMPLES = 25


def holdout_start(sessions: pd.Series) -> pd.Timestamp:
    """Returns the session in which the last 30% of the priced rows begin."""
    return sessions.sort_values().iloc[len(sessions) * (100 - HOLDOUT_PERCENT) // 100]


def judge(lock: Lock, sample: Sample, claimed: Flags, n_tried: int, post_hoc: str | None) -> Row:
    """Returns the lock's verdict. `claimed` picks the rows of its cut and band in the markouts."""
    hypothesis, claimed = lock.hypothesis, claimed & lock.passes_gate(sample.markouts)
    priced = sample.priced.assign(claimed=claimed[sample.is_priced])
    start = holdout_start(priced["session"])
    is_held_out = priced["session"] >= start
    reaches_in = priced["exit_at"] >= priced["t0"][is_held_out].min()

    tail = hypothesis.alpha / n_tried / 2
    resamples = min(max(sample.audit.resamples, math.ceil(_TAIL_RESAMPLES / tail)), 1_000_000)
    # The locked gate is already in `claimed`.
    audit = sample.audit.model_copy(update={"gate": 0.0, "resamples": resamples})
    holdout, earlier = (
        _estimate(replace(sample, markouts=priced[rows], audit=audit), hypothesis.estimand)
        for rows in (is_held_out, ~is_held_out & ~reaches_in)
    )
    verdict, note = _verdict(hypothesis, holdout, 1 - 2 * tail, post_hoc=post_hoc is not None)
    return sample.row(hypothesis.estimand, holdout, 1 - 2 * tail) | {
        "verdict": verdict,
        "post_hoc": post_hoc is not None,
        "level": 1 - 2 * tail,
        "holdout_from": start,
        "n_earlier": earlier.n,
        "n_purged": int((priced["claimed"] & ~is_held_out & reaches_in).sum()),
        "earlier_estimate": earlier.value,
        "hedged_estimate": _hedged(priced[is_held_out & priced["claimed"]], hypothesis.estimand),
        "note": " ".join(filter(None, [note, post_hoc])) or None,
    }


def not_judged(hypothesis: Hypothesis, why: str) -> Row:
    row = bare_row(hypothesis.horizon, hypothesis.estimand)
    return row | {"verdict": "not_judged", "post_hoc": False, "note": why}


def _estimate(part: Sample, estimand: str) -> Estimate:
    (found,) = part.resampler.estimate([part.estimands(where=part.priced["claimed"])[estimand]])
    return found


def _hedged(rows: pd.DataFrame, estimand: str) -> float:
    """Returns the estimate with each stock's own beta hedged, where it is known."""
    known = rows.reindex(columns=["confidence", "beta_adjusted_bps"]).dropna()
    return estimate_of(estimand, known["confidence"], known["beta_adjusted_bps"])


def _verdict(
    hypothesis: Hypothesis, holdout: Estimate, level: float, *, post_hoc: bool
) -> tuple[str, str | None]:
    if holdout.n < hypothesis.min_rows:
        held = count(holdout.n, "row")
        return "not_judged", f"The holdout has {held} of it, and it needs {hypothesis.min_rows:,}."
    if math.isnan(holdout.value):
        return "not_judged", "ρ is undefined: its confidences, or its outcomes, are all the same."
    ends = holdout.intervals(level).values()
    if not all(hypothesis.direction * end > hypothesis.min_effect for end in ends):
        return "not_confirmed", None
    if post_hoc:
        return "post_hoc", None
    return "confirmed" if holdout.enough_sessions else "too_few_sessions", None
