"""Recording an amendment."""

from datetime import datetime

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.amendments import (
    AMENDMENT_KEY,
    AMENDMENT_RECORDS,
    amendment_of,
    removal_of,
    removed_strategies,
    unexplained,
)
from ambang_pipelines.monitor.ledger import Row
from ambang_pipelines.monitor.standing import Standing
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.study import Study
from ambang_pipelines.wording import listing
from ambang_pipelines.workflows.gate import monitors_named, records_of, standings_now
from ambang_pipelines.workflows.ledger import read_ledgers


def amend(study: Study, name: str | None, why: str, now: datetime) -> list[Row]:
    """Append an amendment for `name`, or for each strategy that needs one. Gives the new rows."""
    if not (why := why.strip()):
        raise InputError("--why is empty.", "Say what changed and why: it shows for good.")
    records = records_of(study)
    with study_lock(study.folder):
        ledgers = read_ledgers(records)
        removed = removed_strategies(ledgers, [each.name for each in study.monitor])
        facts = [removal_of(ledgers[each], why) for each in removed if name in (None, each)]
        if not facts or (name is None and study.monitor):
            standings = standings_now(study, monitors_named(study, name), now, count_due=False)
            chosen = [each for each in standings if unexplained(each)]
            chosen = chosen if chosen or facts else _unchanged_to_amend(standings)
            facts += [amendment_of(each, why) for each in chosen if not _is_repeat(each, why)]
        return records.append(AMENDMENT_RECORDS, facts, AMENDMENT_KEY).added


def _unchanged_to_amend(standings: list[Standing]) -> list[Standing]:
    """With no change to go by, the one strategy, or the one that is retired, must be meant."""
    meant = [each for each in standings if each.streak.retired_on] or standings
    if len(meant) > 1:
        raise InputError(
            f"No rule or mark has changed, so this could be about {listing(s.name for s in meant)}.",
            "Name the strategy: ambang amend STUDY NAME --why TEXT.",
        )
    return meant


def _is_repeat(standing: Standing, why: str) -> bool:
    """The same command, given again with nothing new to account for."""
    last = standing.ledger.amendments[-1:]
    is_settled = not (unexplained(standing) or standing.streak.retired_on)
    return is_settled and any(each["why"] == why for each in last)
