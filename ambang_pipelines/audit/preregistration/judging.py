"""Every lock against a run's markouts."""

from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.late_exits import find_late_exits
from ambang_pipelines.audit.edge.withholding import late_exit_doubt, price_doubt
from ambang_pipelines.audit.preregistration.backing import backing_doubt, lopsided_mean_doubt
from ambang_pipelines.audit.preregistration.blindness import why_post_hoc
from ambang_pipelines.audit.preregistration.locks import Lock, claimed_rows, describe, state_of
from ambang_pipelines.audit.preregistration.register import Register
from ambang_pipelines.audit.preregistration.running import judge_running
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.audit.preregistration.verdicts import judge, not_judged
from ambang_pipelines.audit.ranks.labels import INTERVAL_ENDS, MEAN, RHO
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.signals.calls import at_horizon, states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing, sentences


def judge_hypotheses(
    register: Register,
    signals: pd.DataFrame,
    sample_at: Callable[[Horizon], Sample],
    market: Market,
    assumptions: pd.DataFrame,
) -> pd.DataFrame:
    """Returns every lock ever made with its verdict, then the hypotheses that wait to be locked."""
    study, locks = register.study, register.locks()

    def verdict(lock: Lock) -> Row:
        sample = sample_at(lock.hypothesis.horizon)
        its = at_horizon(signals, sample.horizon)
        claimed = claimed_rows(lock.hypothesis, its)
        if sample.priced.empty and not lock.is_running:
            return not_judged(lock.hypothesis, f"No call is priced at {sample.horizon} yet.")
        if lock.hypothesis.estimand not in (CALLS, MEAN) and not states_confidence(signals):
            return not_judged(lock.hypothesis, NO_CONFIDENCE)
        post_hoc = why_post_hoc(register, lock, sample.markouts, its)
        if lock.is_running:
            return judge_running(lock, sample, its, market, len(locks), post_hoc, assumptions)
        row = judge(lock, sample, claimed, len(locks), post_hoc)
        return withhold_in_doubt(lock, row, sample, claimed, market, assumptions)

    rows = []
    for lock in locks:
        try:
            row = verdict(lock)
        except InputError as error:
            # A lock is for good, so what keeps it from being judged never stops the run.
            row = not_judged(lock.hypothesis, error.problem)
        name, state = state_of(lock, study.hypothesis, register.terms)
        row |= {"name": name, "claim": describe(lock.hypothesis, lock.terms.get("gate"))}
        row |= {"state": state, "locked_at": lock.locked_at, "claim_hash": lock.claim_hash}
        rows.append(row)

    waiting = register.waiting()
    rows += [
        not_judged(claim, "It is not locked: `ambang preregister` locks it.")
        | {"name": claim.name, "claim": describe(claim, study.audit.gate), "state": "not_locked"}
        for claim in waiting
    ]
    if waiting:
        names = listing(f'"{claim.name}"' for claim in waiting)
        warn(f"Not locked, and so not judged: {names}. Run `ambang preregister`.")
    return pd.DataFrame(rows, columns=list(HYPOTHESES.columns)).assign(n_tried=len(locks))


def withhold_in_doubt(
    lock: Lock,
    row: Row,
    sample: Sample,
    claimed: Flags,
    market: Market,
    assumptions: pd.DataFrame | None = None,
) -> Row:
    """Returns the row of a claim on ρ or a mean, withheld if it is confirmed and in doubt."""
    if row["verdict"] != "confirmed":
        return row
    hypothesis, markouts = lock.hypothesis, sample.markouts
    in_holdout = markouts["session"] >= row["holdout_from"]
    calls = markouts[claimed & lock.passes_gate(markouts) & in_holdout]
    priced = calls[calls["adjusted_bps"].notna()]
    doubt = sentences(
        price_doubt(assumptions),
        _exit_doubt(hypothesis, row, calls, market),
        backing_doubt(hypothesis, row, priced, market)
        or lopsided_mean_doubt(hypothesis, priced, market, sample.audit),
    )
    return row | {"verdict": "withheld", "note": doubt} if doubt else row


def _exit_doubt(
    hypothesis: Hypothesis, row: Row, calls: pd.DataFrame, market: Market
) -> str | None:
    """Returns the doubt, if the holdout's `calls` with no markout could overturn the claim."""
    if calls["status"].isin(["ok", "pending"]).all():
        return None
    late_exits = find_late_exits(calls, market.conventions, market.map_symbols)
    sign = hypothesis.direction
    margin = min(sign * row[end] for end in INTERVAL_ENDS) - hypothesis.min_effect
    return late_exit_doubt(
        calls, late_exits, margin, of_ranks=hypothesis.estimand == RHO, sign=sign
    )


def preregistered(
    register: Register, sample: Sample, signals: pd.DataFrame
) -> list[tuple[str, Flags]]:
    """Returns the estimand and rows of each lock on these estimates that is not post hoc."""
    claims: list[tuple[str, Flags]] = []
    for lock in register.locks():
        applies = lock.hypothesis.horizon == sample.horizon and len(sample.priced)
        if not applies or lock.is_running or lock.changed_terms(register.terms, gate=True):
            continue
        with suppress(InputError):
            if not why_post_hoc(register, lock, sample.markouts, signals):
                claims.append((lock.hypothesis.estimand, claimed_rows(lock.hypothesis, signals)))
    return claims
