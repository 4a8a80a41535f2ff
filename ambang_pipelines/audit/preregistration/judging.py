"""Every lock against a run's markouts."""

from collections.abc import Callable

import pandas as pd

from ambang_pipelines.audit.preregistration.register import Register
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.audit.preregistration.verdicts import (
    Lock,
    claimed_rows,
    describe,
    judge,
    not_judged,
    state_of,
    why_post_hoc,
)
from ambang_pipelines.audit.ranks.sample import Row, Sample
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing


def judge_hypotheses(
    register: Register, signals: pd.DataFrame, sample_at: Callable[[Horizon], Sample]
) -> pd.DataFrame:
    """Every lock ever made with its verdict, then the hypotheses that wait to be locked."""
    study, locks, terms = register.study, register.locks(), register.terms

    rows = []
    for lock in locks:
        name, state = state_of(lock, study.hypothesis, terms)
        claim = describe(lock.hypothesis, lock.terms.get("gate"))
        about = {"locked_at": lock.locked_at, "claim_hash": lock.claim_hash}
        rows.append(_verdict(register, lock, signals, sample_at, len(locks)) | about)
        rows[-1] |= {"name": name, "claim": claim, "state": state}

    waiting = [h for h in study.hypothesis if not any(lock.holds(h, terms) for lock in locks)]
    rows += [
        not_judged(each, "It is not locked: `ambang preregister` locks it.")
        | {"name": each.name, "claim": describe(each, study.audit.gate), "state": "not_locked"}
        for each in waiting
    ]
    if waiting:
        names = listing(f'"{each.name}"' for each in waiting)
        warn(f"Not locked, and so not judged: {names}. Run `ambang preregister`.")
    return pd.DataFrame(rows, columns=list(HYPOTHESES.columns)).assign(n_tried=len(locks))


def preregistered(
    register: Register, sample: Sample, signals: pd.DataFrame
) -> list[tuple[str, Flags]]:
    """The estimand and the rows of each lock at this horizon that is not post hoc."""
    claims: list[tuple[str, Flags]] = []
    for lock in register.locks():
        applies = lock.hypothesis.horizon == sample.horizon and len(sample.priced)
        if not applies or lock.changed_terms(register.terms, gate=True):
            continue
        try:
            if not _post_hoc(register, lock, sample):
                claims.append((lock.hypothesis.estimand, claimed_rows(lock.hypothesis, signals)))
        except InputError:
            continue
    return claims


def _verdict(
    register: Register,
    lock: Lock,
    signals: pd.DataFrame,
    sample_at: Callable[[Horizon], Sample],
    n_tried: int,
) -> Row:
    """A lock is for good, so what keeps it from being judged never stops the run."""
    try:
        sample, claimed = sample_at(lock.hypothesis.horizon), claimed_rows(lock.hypothesis, signals)
    except InputError as error:
        return not_judged(lock.hypothesis, error.problem)
    if sample.priced.empty:
        return not_judged(lock.hypothesis, f"No signal is priced at {sample.horizon} yet.")
    return judge(lock, sample, claimed, n_tried, _post_hoc(register, lock, sample))


def _post_hoc(register: Register, lock: Lock, sample: Sample) -> str | None:
    audit = register.study.audit
    shown = register.shown().get(sample.horizon) if audit.end or audit.cutoff else None
    return why_post_hoc(lock, sample.priced, register.terms, shown)
