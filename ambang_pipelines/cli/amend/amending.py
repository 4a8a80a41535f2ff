"""Recording an amendment."""

from collections.abc import Sequence
from datetime import datetime

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.amendments import (
    AMENDMENT_KEY,
    AMENDMENT_RECORDS,
    acceptance_of,
    lift_of,
    removal_of,
    removed_strategies,
    unexplained,
)
from ambang_pipelines.monitor.gate_check import monitors_named, standings_now
from ambang_pipelines.monitor.ledger import Row
from ambang_pipelines.monitor.lost import require_nothing_lost
from ambang_pipelines.monitor.recording import read_ledgers, record_looks, with_ledgers
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.wording import listing


def amend(study: Study, name: str | None, why: str, now: datetime) -> Sequence[Row]:
    """Append an amendment for `name`, or for each strategy that needs one. Gives the new rows.

    It accepts what has changed. Only when nothing has does it lift a RETIRE.
    """
    why = why.strip()
    if not why:
        raise InputError("--why is empty.", "Say what changed and why: it shows for good.")
    records = Records(study.records)
    with study_lock(study.folder):
        require_nothing_lost(study, records)
        ledgers = read_ledgers(records)
        removed = removed_strategies(ledgers, [monitor.name for monitor in study.monitor])
        facts = [removal_of(ledgers[gone], why) for gone in removed if name in (None, gone)]
        standings: list[Standing] = []
        if not facts or (name is None and study.monitor):
            standings = standings_now(study, monitors_named(study, name), now, count_due=False)
            facts += [
                acceptance_of(standing, why, now) for standing in standings if unexplained(standing)
            ]
            if not (facts or _is_repeat(records, standings, name, why)):
                facts = [_with_no_change(standings, why, now)]
        added = records.append(AMENDMENT_RECORDS, facts, AMENDMENT_KEY).added
        # What was just accepted goes on record at once, so that no edit can follow unseen.
        record_looks(with_ledgers(standings, read_ledgers(records)), records, now)
        return added


def _with_no_change(standings: list[Standing], why: str, now: datetime) -> Row:
    """With no change to go by, the one strategy, or the one that is retired, must be meant."""
    meant = [standing for standing in standings if standing.retirements] or standings
    if len(meant) > 1:
        raise InputError(
            f"Nothing has changed, so this could be about {listing(s.name for s in meant)}.",
            "Name the strategy: ambang amend STUDY NAME --why TEXT.",
        )
    (standing,) = meant
    if not standing.retirements:
        return acceptance_of(standing, why, now)
    # Either way, the user may have meant to accept something else.
    if standing.removed:
        raise InputError(
            f"Nothing about {standing.name} has changed, so this would lift its RETIRE, and the "
            f"removal of {listing(standing.removed)} has no amendment yet.",
            f"Record that first: ambang amend STUDY {standing.removed[0]} --why TEXT.",
        )
    if standing.outdated:
        raise InputError(
            f"This would lift the RETIRE of {standing.name}, whose marks may have changed. "
            f"{standing.unverified}",
            "Run `ambang run` first, and then amend.",
        )
    return lift_of(standing, why, now)


def _is_repeat(records: Records, standings: list[Standing], name: str | None, why: str) -> bool:
    """Returns whether this repeats the last amendment, and so must not lift a RETIRE."""
    retired = [standing.name for standing in standings if standing.retirements]
    earlier = [row for row in records.read(AMENDMENT_RECORDS) if name in (None, row["strategy"])]
    return any(
        last["why"] == why and (last["strategy"] not in retired or last.get("kept_retire"))
        for last in earlier[-1:]
    )
