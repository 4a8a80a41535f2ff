"""Verdicts on locked hypotheses.

1. The holdout is the last 30% of the horizon's priced rows, in whole sessions. Earlier rows whose
   windows reach into it are purged.
2. A hypothesis clears its bar when, on its rows of the holdout, both intervals lie beyond
   `min_effect` on the side of its sign, at level 1 − alpha / (hypotheses ever locked).
3. It is confirmed only if the holdout is long enough to say so, and nobody could have seen it.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.cells import cells_of, require_columns
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.sample import Row, Sample, bare_row
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.stats.bootstrap import exact_mean
from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.wording import count, listing

HOLDOUT_PERCENT = 30
# An interval's end that rests on fewer resamples than this is itself a matter of luck.
_TAIL_RESAMPLES = 25


@dataclass(frozen=True)
class Lock:
    """A hypothesis as it was locked.

    `terms` are the study's settings that its verdict depends on. `shown_through` is the last T0
    session of which any run had shown an outcome by then.
    """

    hypothesis: Hypothesis
    terms: Mapping[str, Any]
    claim_hash: str
    locked_at: datetime
    shown_through: date | None

    def holds(self, hypothesis: Hypothesis, terms: Mapping[str, Any]) -> bool:
        """Whether this is the lock of that hypothesis. Its name is no part of the claim."""
        renamed = hypothesis.model_copy(update={"name": self.hypothesis.name})
        return renamed == self.hypothesis and not self.changed_terms(terms, gate=True)

    def changed_terms(self, terms: Mapping[str, Any], *, gate: bool = False) -> list[str]:
        """The gate is left out unless asked for, since a verdict can go on using the locked one."""
        changed = (name for name, value in self.terms.items() if terms.get(name) != value)
        return [name for name in changed if gate or name != "gate"]


def describe(hypothesis: Hypothesis, gate: float | None) -> str:
    """The claim in words: "ρ at 5d is above 0, where model is gpt"."""
    what = {RHO: "ρ", GATE_MEAN: f"the mean at a gate of {gate}"}.get(
        hypothesis.estimand, "the mean"
    )
    below = "below −" if hypothesis.min_effect else "below "
    side = "above " if hypothesis.sign == "positive" else below
    unit = "" if hypothesis.estimand == RHO else " bps"
    parts = [
        f"{column} is {' or '.join(value or 'null' for value in values)}"
        for column, values in hypothesis.cut.items()
    ]
    parts += ["confidence is from {:g} to {:g}".format(*hypothesis.band)] if hypothesis.band else []
    where = f", where {' and '.join(parts)}" if parts else ""
    return f"{what} at {hypothesis.horizon} is {side}{hypothesis.min_effect:g}{unit}{where}"


def claimed_rows(hypothesis: Hypothesis, signals: pd.DataFrame) -> Flags:
    """The signals that the hypothesis is about. Both ends of its band are included."""
    require_columns(signals, hypothesis.cut, f'the cut of "{hypothesis.name}"')
    rows = np.array(signals["confidence"].between(*hypothesis.band or (0, 1)))
    for column, values in hypothesis.cut.items():
        rows &= cells_of(signals[column]).isin(values).to_numpy()
    return rows


def holdout_start(priced: pd.DataFrame) -> pd.Timestamp:
    """The session in which the last 30% of the rows begin."""
    return priced["session"].sort_values().iloc[len(priced) * (100 - HOLDOUT_PERCENT) // 100]


def why_post_hoc(
    lock: Lock, priced: pd.DataFrame, terms: Mapping[str, Any], shown_since: date | None
) -> str | None:
    """`shown_since` is the last session that was shown before `end` or `cutoff` hid it, if any."""
    start, last = holdout_start(priced).date(), priced["session"].max().date()
    if lock.shown_through and lock.shown_through >= start:
        return (
            f"Outcomes up to {lock.shown_through} had been shown when it was locked, "
            f"and its holdout starts on {start}."
        )
    if changed := lock.changed_terms(terms):
        return f"It was locked under other settings: {listing(changed)}."
    if shown_since and shown_since > last:
        return f"Outcomes up to {shown_since} have been shown, and the data now stop on {last}."
    return None


def judge(lock: Lock, sample: Sample, claimed: Flags, n_tried: int, post_hoc: str | None) -> Row:
    """The lock's verdict. `claimed` picks its rows of the sample's markouts."""
    hypothesis, priced = lock.hypothesis, sample.priced.assign(claimed=claimed[sample.is_priced])
    start = holdout_start(priced)
    is_held_out = priced["session"] >= start
    reaches_in = priced["exit_at"] >= priced["t0"][is_held_out].min()
    if hypothesis.estimand == GATE_MEAN:
        priced["claimed"] &= priced["confidence"] >= lock.terms["gate"]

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


def state_of(
    lock: Lock, written: Sequence[Hypothesis], terms: Mapping[str, Any]
) -> tuple[str, str]:
    """The lock's name today, and whether ambang.toml still holds it."""
    for hypothesis in written:
        if lock.holds(hypothesis, terms):
            return hypothesis.name, "locked"
    name = lock.hypothesis.name
    return name, "edited" if any(each.name == name for each in written) else "dropped"


def _estimate(part: Sample, estimand: str) -> Estimate:
    (found,) = part.resampler.estimate([part.estimands(where=part.priced["claimed"])[estimand]])
    return found


def _hedged(rows: pd.DataFrame, estimand: str) -> float:
    """The estimate with each stock's own beta hedged, if the rows have beta_adjusted_bps."""
    known = rows.reindex(columns=["confidence", "beta_adjusted_bps"]).dropna()
    confidence, bps = known.to_numpy(float).T
    return spearman(confidence, bps) if estimand == RHO else exact_mean(bps)


def _verdict(
    hypothesis: Hypothesis, holdout: Estimate, level: float, *, post_hoc: bool
) -> tuple[str, str | None]:
    if holdout.n < hypothesis.min_rows:
        held = count(holdout.n, "row")
        return "not_judged", f"The holdout has {held} of it, and it needs {hypothesis.min_rows:,}."
    if math.isnan(holdout.value):
        return "not_judged", "ρ is undefined: its confidences, or its outcomes, are all the same."
    d = 1 if hypothesis.sign == "positive" else -1
    if not all(d * end > hypothesis.min_effect for end in holdout.intervals(level).values()):
        return "not_confirmed", None
    if post_hoc:
        return "post_hoc", None
    return "confirmed" if holdout.enough_sessions else "too_few_sessions", None
