"""`ambang preregister`: lock the study's hypotheses, without looking at any outcome."""

from collections import Counter
from dataclasses import dataclass

from ambang_pipelines.audit.cells import cells_of, require_columns
from ambang_pipelines.audit.preregistration.blindness import record_earlier_run
from ambang_pipelines.audit.preregistration.locks import Lock, describe, state_of
from ambang_pipelines.audit.preregistration.register import Register
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.manifest import PREVIOUS, PUBLISHED, WORKING
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count

_EXAMPLE = """Add one, such as:

[[hypothesis]]
name = "high confidence pays"
band = [0.8, 1.0]
horizon = "5d"
estimand = "mean_bps"
sign = "positive\""""


@dataclass(frozen=True)
class LockState:
    """A lock, under its name of today. `state` is new, locked, edited or dropped."""

    name: str
    state: str
    lock: Lock


def preregister(study: Study) -> list[LockState]:
    """Lock what is not locked yet, all or nothing, and return every lock of the study."""
    if not study.hypothesis:
        raise InputError("ambang.toml has no [[hypothesis]].", _EXAMPLE)
    register = Register(study, Records(study.records))
    with study_lock(study.folder):
        locks, terms, waiting = register.locks(), register.terms, register.waiting()
        _require_judgeable(study, waiting)
        # Tables in build/ could be read, even if their run stopped before it recorded them.
        for manifest in (PREVIOUS, PUBLISHED, WORKING):
            record_earlier_run(register, manifest, thorough=True)
        new = register.lock(waiting)
    states = [LockState(*state_of(lock, study.hypothesis, terms), lock) for lock in locks]
    return states + [LockState(lock.hypothesis.name, "new", lock) for lock in new]


def summary(states: list[LockState]) -> str:
    """Returns what was locked, and what that means for the verdicts."""
    words = {"new": "Locked", "locked": "Already locked"}
    lines = []
    for entry in states:
        lock, state = entry.lock, entry.state
        verb = words.get(state, f"Since {state}, and still judged")
        lines += [
            f'{verb}: "{entry.name}" ({lock.claim_hash[:12]}, {lock.locked_at:%Y-%m-%d %H:%M} UTC)',
            f"  {describe(lock.hypothesis, lock.terms.get('gate'))}",
        ]
        if lock.is_running and lock.prices_through:
            lines.append(f"  Its holdout is the calls entered after {lock.prices_through}.")
        elif lock.shown_through:
            lines.append(
                f"  Outcomes up to {lock.shown_through} had been shown. "
                "It is post hoc until the last 30% of the signals are later than that."
            )
    tried = count(len(states), "hypothesis", "hypotheses")
    return "\n".join([*lines, "", f"`ambang run` gives the verdicts, corrected for {tried} tried."])


def _require_judgeable(study: Study, waiting: list[Hypothesis]) -> None:
    """A lock is for good and counts against every other, so a slip must not get in."""
    for name, n in Counter(claim.name for claim in study.hypothesis).items():
        if n > 1:
            raise InputError(f'ambang.toml: {n} hypotheses are named "{name}".', "Rename one.")
    for claim in waiting:
        if claim.horizon not in study.horizons:
            raise InputError(
                f'ambang.toml: "{claim.name}" is about {claim.horizon}, which is not marked.',
                f'Add "{claim.horizon}" to horizons under [audit].',
            )
    if not (study.signals and study.signals.path and any(claim.cut for claim in waiting)):
        return
    with collecting_warnings(silent=True):
        signals = signals_before_bars(study)
    for claim in waiting:
        require_columns(signals, claim.cut, f'the cut of "{claim.name}"')
        for column, values in [*claim.cut.items(), *claim.against.items()]:
            held = cells_of(signals[column]).value_counts().index
            for value in sorted(set(values) - set(held)):
                hint = suggest(value, held)
                raise InputError(
                    f'ambang.toml: "{claim.name}" is about {column} = "{value}". No signal is.',
                    hint if len(hint) < 300 else "Lock it once the signals hold that value.",
                )
