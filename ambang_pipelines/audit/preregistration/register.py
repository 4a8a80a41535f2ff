"""Three records that keep a study honest: what was tried, what was shown, and what was locked."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import pandas as pd

from ambang_pipelines.audit.preregistration.verdicts import Lock
from ambang_pipelines.audit.ranks.labels import GATE_MEAN
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.study import Study
from ambang_pipelines.study.hypotheses import Hypothesis

TRIED, SHOWN, LOCKED = "settings_tried", "outcomes_shown", "preregistrations"

_TRIAL = ("gate", "where", "start", "end")
# `end` and `cutoff` are no terms: lifting them is how a holdout that was kept back is opened.
_AUDIT_TERMS = {
    "gate", "start", "benchmark", "calendar", "session_close", "immature", "entry_minutes",
    "exit_minutes", "ended_sessions", "cluster_minutes", "resamples", "block_sessions",
    "cluster_seed", "block_seed",
}  # fmt: skip
_SIGNAL_TERMS = {"where", "key", "columns", "timezone", "confidence_scale", "directions", "signed"}


@dataclass(frozen=True)
class Register:
    """A study's records of trials, showings and locks. To append, hold the study's lock."""

    study: Study
    records: Records

    @property
    def terms(self) -> dict[str, Any]:
        """The settings that a verdict depends on, as JSON holds them."""
        parts = self.study.model_dump(
            mode="json", include={"audit": _AUDIT_TERMS, "signals": _SIGNAL_TERMS}
        )
        return parts["audit"] | parts["signals"]

    def record_trial(self) -> pd.DataFrame:
        """Record this gate and filter unless they were run before. Returns `settings_tried`."""
        settings = self.study.audit.model_dump(mode="json") | self.terms
        trial = {name: settings[name] for name in _TRIAL}
        self.records.append(TRIED, [trial], key=_TRIAL)
        trials = [{name: row[name] for name in _TRIAL} for row in self.records.read(TRIED)]
        return pd.DataFrame(
            each | {"attempt": attempt, "in_use": each == trial}
            for attempt, each in enumerate(trials, start=1)
        )

    def record_shown(self, markouts: pd.DataFrame) -> None:
        """Record how far each horizon's outcomes reach, where that is further than ever before."""
        priced = markouts.dropna(subset="adjusted_bps")
        before = self.shown()
        facts = [
            {"horizon": horizon, "through": last.date().isoformat()}
            for horizon, last in priced.groupby("horizon")["session"].max().items()
            if last.date() > before.get(str(horizon), date.min)
        ]
        self.records.append(SHOWN, facts, key=("horizon", "through"))

    def shown(self) -> dict[str, date]:
        """For each horizon, the last T0 session of which an outcome has ever been shown."""
        rows = sorted(self.records.read(SHOWN), key=lambda row: row["through"])
        return {row["horizon"]: date.fromisoformat(row["through"]) for row in rows}

    def locks(self) -> list[Lock]:
        return [_lock(row) for row in self.records.read(LOCKED)]

    def lock(self, hypotheses: Iterable[Hypothesis]) -> list[Lock]:
        """Lock those that are not locked yet, and return their locks."""
        locks, terms = self.locks(), self.terms
        shown = max(self.shown().values(), default=None)
        facts = []
        for hypothesis in hypotheses:
            if any(lock.holds(hypothesis, terms) for lock in locks):
                continue
            gated = hypothesis.estimand == GATE_MEAN
            locked = {
                "claim": hypothesis.model_dump(mode="json", exclude={"name"}),
                "terms": {name: value for name, value in terms.items() if gated or name != "gate"},
            }
            about = {"claim_hash": digest(locked), "shown_through": shown and shown.isoformat()}
            facts.append({"name": hypothesis.name} | locked | about)
        return [_lock(row) for row in self.records.append(LOCKED, facts, key=["claim_hash"]).added]


def _lock(row: Row) -> Lock:
    return Lock(
        Hypothesis(name=row["name"], **row["claim"]),
        row["terms"],
        row["claim_hash"],
        datetime.fromisoformat(row["recorded_at"]),
        row["shown_through"] and date.fromisoformat(row["shown_through"]),
    )
