"""Verdicts on hypotheses about the edge test's questions.

1. The holdout is the claim's calls that were entered after the last session in any outcome that
   had been shown at locking. It only grows, and the test holds however often it is read.
2. The claim's calls are weighed among themselves, earlier ones included.
3. It is confirmed when |t| is above the bar for alpha / (hypotheses ever locked), on the side of
   its sign. With a `min_effect`, the interval must lie beyond that.
4. It is withheld instead on any doubt that would withhold the edge test's verdict.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.claims import guard_claim
from ambang_pipelines.audit.edge.gains import (
    FEWEST_SESSIONS,
    bps_per_unit,
    clears_bar,
    session_gains,
    so_far,
)
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.withholding import edge_doubts, joined
from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.preregistration.verdicts import not_judged
from ambang_pipelines.audit.ranks.labels import INCONCLUSIVE, NEGATIVE, POSITIVE
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.wording import count


def judge_running(
    lock: Lock,
    sample: Sample,
    signals: pd.DataFrame,
    market: Market,
    n_tried: int,
    post_hoc: str | None,
    assumptions: pd.DataFrame | None = None,
) -> Row:
    """The lock's verdict. `signals` are the equity ones, in the order of the sample's markouts."""
    hypothesis, alpha = lock.hypothesis, lock.hypothesis.alpha / n_tried
    # The locked gate is already in `claimed`.
    audit = sample.audit.model_copy(update={"gate": 0.0})
    claimed = sample.markouts[lock.claimed(signals)]
    calls = taking_part(find_calls(claimed, sources_of(signals, lock.terms.get("source")), audit))
    calls = calls[calls["session"] >= lock.first_unseen]

    cut = find_pieces(calls, [sample.horizon], market.conventions, market.map_symbols)
    pieces, together = cut[sample.horizon], np.zeros(len(calls), int)
    gains = session_gains(calls, pieces, hypothesis.estimand, together)
    tests = so_far(gains, hypothesis.estimand, pieces.n_accruing, alpha)

    row = not_judged(hypothesis, "") | {"level": 1 - alpha, "holdout_from": calls["session"].min()}
    if len(tests):
        last = tests.iloc[-1]
        row |= {"n": last["n_calls"], "estimate": last["estimate_bps"], "label": _label(tests)}
        row |= last[["n_sessions", "low_bps", "high_bps"]].to_dict()
    verdict, note = _verdict(lock, row)
    if verdict == "confirmed" and not post_hoc:
        # A negative claim, or one with a min_effect, is tested as a positive one about the excess.
        sign = hypothesis.direction
        least = hypothesis.min_effect / bps_per_unit(hypothesis.estimand)
        excess = gains.assign(
            gain=sign * gains["gain"] - least * gains["exposure"],
            charge=gains["charge"] + least * gains["lost_exposure"],
        )
        cautious = so_far(excess, hypothesis.estimand, pieces.n_accruing, alpha).tail(1)
        guarded = guard_claim(
            calls,
            pieces,
            sample.horizon,
            hypothesis.estimand,
            market,
            alpha,
            sign,
            hypothesis.min_effect,
        )
        row["low_bps" if sign > 0 else "high_bps"] = guarded.near_end_bps
        doubt = joined([*edge_doubts(cautious, assumptions).dropna(), guarded.doubt])
        if doubt:
            verdict, note = "withheld", doubt
    return row | {
        "verdict": "post_hoc" if post_hoc and verdict == "confirmed" else verdict,
        "post_hoc": post_hoc is not None,
        "note": " ".join(filter(None, [note, post_hoc])) or None,
    }


def _label(tests: pd.DataFrame) -> str:
    if not clears_bar(tests)[-1]:
        return INCONCLUSIVE
    return POSITIVE if tests["estimate_bps"].iloc[-1] > 0 else NEGATIVE


def _verdict(lock: Lock, row: Row) -> tuple[str, str | None]:
    hypothesis = lock.hypothesis
    missing = FEWEST_SESSIONS - int(row["n_sessions"])
    if missing > 0:
        which = f"entered after {lock.prices_through}" if lock.prices_through else "entered"
        return "not_judged", (
            f"It needs {count(missing, 'more session')} on which a call with a weight, "
            f"{which}, is open."
        )
    if row["n"] < hypothesis.min_rows:
        held = count(int(row["n"]), "call")
        return "not_judged", f"The holdout has {held} of it, and it needs {hypothesis.min_rows:,}."
    positive = hypothesis.sign == "positive"
    d, label, near_end = (1, POSITIVE, "low_bps") if positive else (-1, NEGATIVE, "high_bps")
    is_large = not hypothesis.min_effect or d * row[near_end] > hypothesis.min_effect
    if row["label"] != label or not is_large:
        return "not_confirmed", None
    return "confirmed", None
