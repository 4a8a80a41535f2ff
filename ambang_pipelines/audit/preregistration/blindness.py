"""Whether a lock's holdout is still blind: the same settings, calls and prices, and unseen.

In case records/ was deleted or rolled back, what build/ remembers of earlier runs counts too.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CONFIDENCE
from ambang_pipelines.audit.edge.tables import EDGE_CALLS, EDGE_SESSIONS
from ambang_pipelines.audit.markouts.chain import equity_signals
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.preregistration.register import LOCKED, Register
from ambang_pipelines.audit.preregistration.seen import Change, HorizonCalls, Stretch
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.audit.preregistration.verdicts import holdout_start
from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.calls import at_horizon
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.lost import lost_rows, refuse_lost
from ambang_pipelines.store.manifest import load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.tables import OUTCOMES
from ambang_pipelines.wording import listing


def why_post_hoc(
    register: Register, lock: Lock, markouts: pd.DataFrame, signals: pd.DataFrame
) -> str | None:
    """Returns why the lock's holdout is no longer blind, or None if it is.

    `markouts` are those of the lock's horizon, and `signals` the equity ones.
    """
    audit, sessions = register.study.audit, markouts["session"][markouts["adjusted_bps"].notna()]
    if not lock.is_running:
        start, last = holdout_start(sessions).date(), sessions.max().date()
        if lock.shown_through and lock.shown_through >= start:
            return (
                f"Outcomes up to {lock.shown_through} had been shown when it was locked, "
                f"and its holdout starts on {start}."
            )
        shown = register.shown().get(lock.hypothesis.horizon, last)
        if (audit.end or audit.cutoff) and shown > last:
            return f"Outcomes up to {shown} have been shown, and the data now stop on {last}."
    if changed := lock.changed_terms(register.terms):
        return f"It was locked under other settings: {listing(changed)}."
    change = _change(register, lock, _calls(register, lock, markouts, signals), markouts)
    return change.reason if change else None


def record_data_seen(
    register: Register,
    locks: Sequence[Lock],
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    earlier: Tables | None = None,
) -> dict[str, Any]:
    """Record what this run shows each lock, after what the `earlier` tables showed it.

    Returns what is no longer as the locks had it, each with its value of today.
    """
    changes: dict[str, Any] = {}
    for lock in locks:
        changed = lock.changed_terms(register.terms)
        changes |= {name: register.terms.stated.get(name) for name in changed}
        rows = markouts[markouts["horizon"] == lock.hypothesis.horizon]
        if rows.empty or lock.reads_other_calls(register.terms):
            continue
        # A column of its cut may be gone, which its verdict will say.
        with suppress(InputError):
            calls, recorded = _calls(register, lock, rows, signals), register.seen(lock)
            lost = _unrecorded_in(earlier, register, lock) if earlier else []
            # An upgrade adds nothing to the records until the data are other than build/ has them.
            if lock.format == 1 and not recorded and lost == calls.unrecorded([]):
                continue
            new = calls.unrecorded([*recorded, *lost], returns=not changed)
            register.record_seen(lock, [*lost, *new])
            change = None if changed else _change(register, lock, calls, rows)
            if change:
                changes.setdefault("the data", []).append(change.version)
    if "the data" in changes:
        changes["the data"] = sorted(set(changes["the data"]))
    return changes


def _unrecorded_in(tables: Tables, register: Register, lock: Lock) -> list[Stretch]:
    judged = tables.read(HYPOTHESES)
    on_its_terms = (judged["state"] == "locked") | ~judged["post_hoc"]
    if lock.claim_hash not in judged["claim_hash"][on_its_terms].tolist():
        return []
    markouts = tables.read(MARKOUTS)
    rows = markouts[markouts["horizon"] == lock.hypothesis.horizon]
    signals = equity_signals(tables.read(SIGNALS))
    with suppress(InputError):
        if len(rows):
            return _calls(register, lock, rows, signals).unrecorded(register.seen(lock))
    return []


def _calls(
    register: Register, lock: Lock, markouts: pd.DataFrame, signals: pd.DataFrame
) -> HorizonCalls:
    signals = at_horizon(signals, lock.hypothesis.horizon)
    if lock.hypothesis.estimand == CONFIDENCE:
        # Who made a call decides which others it is compared with.
        sources = sources_of(signals, lock.terms.get("source"))["source"].fillna("").to_numpy()
        markouts = markouts.assign(symbol=markouts["symbol"] + " " + sources)
    if lock.hypothesis.against:
        # A call that changes sides in a pair is another call.
        markouts = markouts.assign(
            symbol=markouts["symbol"] + np.where(lock.rivals(signals), " -", "")
        )
    return HorizonCalls.of(markouts, lock.claimed(signals), derived=bool(register.strategy))


def _change(
    register: Register, lock: Lock, calls: HorizonCalls, markouts: pd.DataFrame
) -> Change | None:
    sessions = markouts["session"][markouts["adjusted_bps"].notna()]
    start = lock.first_unseen if lock.is_running or sessions.empty else holdout_start(sessions)
    return calls.change(register.seen(lock), start, split=not lock.is_running)


def record_earlier_run(
    register: Register, manifest_name: str, *, thorough: bool = False
) -> Tables | None:
    """Record what that manifest's tables showed, and refuse to go on if a lock is lost.

    Returns the tables if the records may know less than they do. Unless it is to be `thorough`, a
    small table decides that, since reading the markouts takes time.
    """
    lost = lost_rows(register.study.build, HYPOTHESES, register.records, LOCKED, ["claim_hash"])
    refuse_lost([f'the lock of "{name}"' for name in lost["name"]])
    manifest = load_manifest(register.study.build / manifest_name)
    if not manifest:
        return None
    tables, locks = Tables(register.study.build, manifest), register.locks()
    # A damaged table tells nothing, and the next run makes it anew.
    with suppress(InputError):
        sessions, known = tables.read(EDGE_SESSIONS), register.last_shown()[1]
        is_known = known and sessions["session"].max() <= pd.Timestamp(known)
        if is_known and not thorough and all(map(register.seen, locks)):
            return None
        register.record_shown(tables.read(MARKOUTS))
        register.record_prices_shown(tables.read(EDGE_CALLS), sessions, tables.read(OUTCOMES))
        return tables
    return None
