"""A run's part in preregistration: it records what it tries and shows, and judges every lock."""

import pandas as pd

from ambang_pipelines.audit.markouts.chain import open_market, price_entries
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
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
from ambang_pipelines.schemas.sensitivities import BETAS
from ambang_pipelines.store.run import Run
from ambang_pipelines.study import Study
from ambang_pipelines.wording import listing
from ambang_pipelines.workflows.sensitivities.analyses import equity_signals


def study_trials(run: Run) -> pd.DataFrame:
    """Record this run's gate and filter, and the outcomes it shows. Returns `settings_tried`."""
    register = Register(run.study)
    register.record_shown(run.read(MARKOUTS))
    return register.record_trial()


def study_hypotheses(run: Run) -> pd.DataFrame:
    """Every lock ever made with its verdict, then the hypotheses that wait to be locked."""
    study, register = run.study, Register(run.study)
    locks, terms = register.locks(), register.terms
    signals = equity_signals(run) if locks else pd.DataFrame()

    rows = []
    for lock in locks:
        name, state = state_of(lock, study.hypothesis, terms)
        claim = describe(lock.hypothesis, lock.terms.get("gate"))
        about = {"locked_at": lock.locked_at, "claim_hash": lock.claim_hash}
        rows.append(_verdict(run, lock, signals, len(locks)) | about)
        rows[-1] |= {"name": name, "claim": claim, "state": state}

    waiting = [h for h in study.hypothesis if not any(lock.holds(h, terms) for lock in locks)]
    rows += [
        not_judged(each, "It is not locked: `ambang preregister` locks it.")
        | {"name": each.name, "claim": describe(each, study.audit.gate), "state": "not_locked"}
        for each in waiting
    ]
    if waiting:
        names = listing(f'"{each.name}"' for each in waiting)
        run.warn(f"Not locked, and so not judged: {names}. Run `ambang preregister`.")
    return pd.DataFrame(rows, columns=list(HYPOTHESES.columns)).assign(n_tried=len(locks))


def preregistered(study: Study, sample: Sample, signals: pd.DataFrame) -> list[tuple[str, Flags]]:
    """The estimand and the rows of each lock at this horizon that is not post hoc."""
    register = Register(study)
    claims: list[tuple[str, Flags]] = []
    for lock in register.locks():
        applies = lock.hypothesis.horizon == sample.horizon and len(sample.priced)
        if not applies or lock.changed_terms(register.terms, gate=True):
            continue
        try:
            if not _post_hoc(study, lock, sample):
                claims.append((lock.hypothesis.estimand, claimed_rows(lock.hypothesis, signals)))
        except InputError:
            continue
    return claims


def _verdict(run: Run, lock: Lock, signals: pd.DataFrame, n_tried: int) -> Row:
    """A lock is for good, so what keeps it from being judged never stops the run."""
    try:
        sample, claimed = (
            _sample(run, lock.hypothesis.horizon),
            claimed_rows(lock.hypothesis, signals),
        )
    except InputError as error:
        return not_judged(lock.hypothesis, error.problem)
    if sample.priced.empty:
        return not_judged(lock.hypothesis, f"No signal is priced at {sample.horizon} yet.")
    return judge(lock, sample, claimed, n_tried, _post_hoc(run.study, lock, sample))


def _sample(run: Run, horizon: str) -> Sample:
    """A horizon that the study no longer marks is priced here, so that its verdict still shows."""
    markouts = run.read(MARKOUTS).merge(run.read(BETAS), how="left", on=["signal_id", "horizon"])
    markouts = markouts[markouts["horizon"] == horizon].reset_index(drop=True)
    if horizon not in run.study.horizons:
        markouts = price_entries(run, open_market(run.study, run), run.read(ENTRIES), [horizon])
        Register(run.study).record_shown(markouts)
    return Sample(markouts, horizon, run.study.audit, run.pool)


def _post_hoc(study: Study, lock: Lock, sample: Sample) -> str | None:
    register = Register(study)
    shown = register.shown().get(sample.horizon) if study.audit.end or study.audit.cutoff else None
    return why_post_hoc(lock, sample.priced, register.terms, shown)
