"""Verdicts on hypotheses about the edge test's questions.

1. The holdout is the claim's calls that were entered after the last session in any outcome that
   had been shown at locking. It only grows, and the test holds however often it is read.
2. The claim's calls are weighed among themselves, earlier ones included.
3. It is confirmed when |t| is above the bar for alpha / (hypotheses ever locked), on the side of
   its sign. With a `min_effect`, the interval must lie beyond that.
4. It is withheld instead on any doubt that would withhold the edge test's verdict.
5. A claim with `against` takes the test of `pairs` in place of that, with its guards.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.claims import claimed_returns, guard_claim
from ambang_pipelines.audit.edge.gains import (
    FEWEST_SESSIONS,
    bps_per_unit,
    clears_bar,
    session_gains,
    so_far,
)
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.edge.withholding import edge_doubts, price_doubt
from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.preregistration.verdicts import not_judged
from ambang_pipelines.audit.ranks.labels import INCONCLUSIVE, NEGATIVE, POSITIVE
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.audit.why.pairs import judge_pairs
from ambang_pipelines.audit.why.rivals import Rivals
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.wording import count, sentences


def judge_running(
    lock: Lock,
    sample: Sample,
    signals: pd.DataFrame,
    market: Market,
    n_tried: int,
    post_hoc: str | None,
    assumptions: pd.DataFrame | None = None,
) -> Row:
    """Returns the lock's verdict.

    `signals` are the equity ones, in the order of the sample's markouts.
    """
    hypothesis, alpha = lock.hypothesis, lock.hypothesis.alpha / n_tried
    # The locked gate is already in `claimed`.
    audit = sample.audit.model_copy(update={"gate": 0.0})
    claimed = sample.markouts[lock.claimed(signals)]
    calls = taking_part(find_calls(claimed, sources_of(signals, lock.terms.get("source")), audit))
    calls = calls[calls["session"] >= lock.first_unseen]

    cut = find_pieces(calls, [sample.horizon], market.conventions, market.map_symbols)
    row = not_judged(hypothesis, "") | {"level": 1 - alpha, "holdout_from": calls["session"].min()}
    if hypothesis.against:
        is_rival = calls["signal_id"].isin(signals["signal_id"][lock.rivals(signals)]).to_numpy(int)
        rivals = Rivals(calls, ["cut", "against"], is_rival, cut, claimed_returns(calls, market))
        row = _of_a_pair(lock, row, rivals, alpha, assumptions)
    else:
        row = _of_one_book(lock, row, calls, cut[sample.horizon], market, alpha, assumptions)
    if post_hoc and row["verdict"] in ("confirmed", "withheld"):
        row |= {"verdict": "post_hoc", "note": None}
    note = " ".join(filter(None, [row["note"], post_hoc])) or None
    return row | {"post_hoc": post_hoc is not None, "note": note}


def _of_a_pair(
    lock: Lock, row: Row, rivals: Rivals, alpha: float, assumptions: pd.DataFrame | None
) -> Row:
    """Returns the row with its verdict. Its `n` is that of the side with fewer calls."""
    hypothesis, doubt = lock.hypothesis, price_doubt(assumptions)
    own = rivals.tests(hypothesis.horizon, alpha)
    test = judge_pairs(rivals, own, hypothesis.horizon, alpha, doubt, hypothesis.min_effect)
    pair, n_calls = test.iloc[0], own.groupby("group")["n_calls"].last()
    row = row | pair[["n_sessions", "low_bps", "high_bps"]].to_dict()
    row |= {"n": n_calls.reindex([0, 1], fill_value=0).min(), "estimate": pair["estimate_bps"]}
    if pair["n_sessions"]:
        row["label"] = _label(test)
    verdict, note = _verdict(lock, row, pair["margin_bps"])
    if verdict == "confirmed" and pd.notna(pair["withheld"]):
        verdict, note = "withheld", pair["withheld"]
    return row | {"verdict": verdict, "note": note}


def _of_one_book(
    lock: Lock,
    row: Row,
    calls: pd.DataFrame,
    pieces: Pieces,
    market: Market,
    alpha: float,
    assumptions: pd.DataFrame | None,
) -> Row:
    """Returns the row with its verdict."""
    hypothesis, sign, margin = lock.hypothesis, lock.hypothesis.direction, np.nan
    gains = session_gains(calls, pieces, hypothesis.estimand, np.zeros(len(calls), int))
    tests = so_far(gains, hypothesis.estimand, pieces.n_accruing, alpha)
    if len(tests):
        last = tests.iloc[-1]
        row = row | last[["n_sessions", "low_bps", "high_bps"]].to_dict()
        row |= {"n": last["n_calls"], "estimate": last["estimate_bps"], "label": _label(tests)}
        margin = last["low_bps"] if sign > 0 else -last["high_bps"]
    verdict, note = _verdict(lock, row, margin)
    if verdict == "confirmed":
        # A negative claim, or one with a min_effect, is tested as a positive one about the excess.
        least = hypothesis.min_effect / bps_per_unit(hypothesis.estimand)
        excess = gains.assign(
            gain=sign * gains["gain"] - least * gains["exposure"],
            charge=gains["charge"] + least * gains["lost_exposure"],
        )
        cautious = so_far(excess, hypothesis.estimand, pieces.n_accruing, alpha).tail(1)
        guarded = guard_claim(
            calls,
            pieces,
            hypothesis.horizon,
            hypothesis.estimand,
            market,
            alpha,
            sign,
            hypothesis.min_effect,
        )
        row["low_bps" if sign > 0 else "high_bps"] = guarded.near_end_bps
        doubt = sentences(*edge_doubts(cautious, assumptions), guarded.doubt)
        if doubt:
            verdict, note = "withheld", doubt
    return row | {"verdict": verdict, "note": note}


def _label(tests: pd.DataFrame) -> str:
    if not clears_bar(tests)[-1]:
        return INCONCLUSIVE
    return POSITIVE if tests["estimate_bps"].iloc[-1] > 0 else NEGATIVE


def _verdict(lock: Lock, row: Row, margin_bps: float) -> tuple[str, str | None]:
    """Returns the verdict before any doubt, given how far the interval lies from zero."""
    hypothesis = lock.hypothesis
    missing = FEWEST_SESSIONS - int(row["n_sessions"])
    if missing > 0:
        which = f"entered after {lock.prices_through}" if lock.prices_through else "entered"
        call = "a call of each side" if hypothesis.against else "a call with a weight"
        sessions = count(missing, "more day")
        return "not_judged", f"It needs {sessions} on which {call}, {which}, is open."
    if row["n"] < hypothesis.min_rows:
        held = count(int(row["n"]), "call")
        return "not_judged", f"The holdout has {held} of it, and it needs {hypothesis.min_rows:,}."
    is_large = not hypothesis.min_effect or margin_bps > hypothesis.min_effect
    if row["label"] != (POSITIVE if hypothesis.direction > 0 else NEGATIVE) or not is_large:
        return "not_confirmed", None
    return "confirmed", None
