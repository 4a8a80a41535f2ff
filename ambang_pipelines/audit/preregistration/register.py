"""The records that keep a study honest: what was tried, what was shown, and what was locked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

import pandas as pd

from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.preregistration.locks import BoundSettings, Lock
from ambang_pipelines.audit.preregistration.seen import STRETCH_KEY, Stretch
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.strategy.recording import study_strategies
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.wording import listing

TRIED, SHOWN, LOCKED = "settings_tried", "outcomes_shown", "preregistrations"
SEEN, PRICES_SHOWN = "data_seen", "prices_shown"

_EVER = "9999"
_FILTER = ("gate", "where", "start", "end")
_TRIAL = (*_FILTER, "changed", "version")


@dataclass(frozen=True)
class Register:
    """A study's records of trials, showings and locks. To append, hold the study's lock."""

    study: Study
    records: Records

    @property
    def strategy(self) -> str | None:
        """The strategy whose calls are audited, if they come from no file."""
        return self.study.signals.strategy if self.study.signals else None

    @cached_property
    def terms(self) -> BoundSettings:
        strategies = study_strategies(self.study) if self.strategy else []
        versions = {strategy.name: strategy.version for strategy in strategies}
        return BoundSettings.of(self.study, versions.get(self.strategy or ""))

    def record_trial(self, changes: Mapping[str, Any]) -> pd.DataFrame:
        """Record this try unless it was run before. Returns `settings_tried`.

        `changes` names what is no longer as some lock had it, each with its value of today.
        """
        settings = self.study.audit.model_dump(mode="json") | dict(self.terms.every)
        changes = {name: changes[name] for name in sorted(changes) if name not in _FILTER}
        trial = {name: settings[name] for name in _FILTER} | {
            "changed": listing(changes) if changes else None,
            "version": digest(changes)[:16] if changes else None,
        }
        self.records.append(TRIED, [trial], key=_TRIAL)
        trials = [{name: row.get(name) for name in _TRIAL} for row in self.records.read(TRIED)]
        return pd.DataFrame(
            tried | {"attempt": attempt, "in_use": tried == trial}
            for attempt, tried in enumerate(trials, start=1)
        ).drop(columns="version")

    def record_shown(self, markouts: pd.DataFrame) -> None:
        """Record how far each horizon's outcomes reach, where that is further than ever before."""
        priced = markouts.loc[markouts["adjusted_bps"].notna(), ["horizon", "session"]]
        before = self.shown()
        facts = [
            {"horizon": horizon, "through": last.date().isoformat()}
            for horizon, last in priced.groupby("horizon")["session"].max().items()
            if last.date() > before.get(str(horizon), date.min)
        ]
        self.records.append(SHOWN, facts, key=("horizon", "through"))

    def shown(self, before: str = _EVER) -> dict[str, date]:
        """Returns, for each horizon, the last T0 session of which a markout has ever been shown."""
        rows = sorted(self._recorded(SHOWN, before), key=lambda row: row["through"])
        return {row["horizon"]: date.fromisoformat(row["through"]) for row in rows}

    def record_prices_shown(
        self, edge_calls: pd.DataFrame, edge_sessions: pd.DataFrame, outcomes: pd.DataFrame | None
    ) -> None:
        """Record what was shown beyond the markouts.

        The edge test shows the pieces of calls that have not matured. An audited strategy's
        `outcomes` show how all its calls did, whatever the audit keeps back.
        """
        pieces, entries = edge_sessions["session"].max(), taking_part(edge_calls)["session"]
        graded = outcomes["exit_at"].max() if self.strategy and outcomes is not None else pd.NaT
        before = self.last_shown()
        now = [
            _latest([known, *(day.date() for day in (last, graded) if pd.notna(day))])
            for known, last in zip(before, (entries[entries <= pieces].max(), pieces), strict=True)
        ]
        if now != list(before):
            fact = dict(zip(("calls", "prices"), map(_day_text, now), strict=True))
            self.records.append(PRICES_SHOWN, [fact], key=list(fact))

    def last_shown(self, before: str = _EVER) -> tuple[date | None, date | None]:
        """Returns the last T0 session of any outcome shown, and the last session in any."""
        calendar, shown = audit_calendar(self.study.audit), self.shown(before)
        # Trades at `own` have no one length. How far they went is on record as prices shown.
        lengths = {horizon: 0 if horizon == OWN else Horizon(horizon).sessions for horizon in shown}
        exits = [
            calendar.session_from([day])[0] + lengths[horizon] for horizon, day in shown.items()
        ]
        rows = self._recorded(PRICES_SHOWN, before)
        return (
            _latest([*shown.values(), *(_day(row["calls"]) for row in rows)]),
            _latest(
                [*calendar.dates.take(exits, mode="clip").tolist()]
                + [_day(row["prices"]) for row in rows]
            ),
        )

    def seen(self, lock: Lock) -> list[Row]:
        return [row for row in self.records.read(SEEN) if row["claim_hash"] == lock.claim_hash]

    def record_seen(self, lock: Lock, stretches: Sequence[Stretch]) -> None:
        facts = [{"claim_hash": lock.claim_hash, **stretch} for stretch in stretches]
        self.records.append(SEEN, facts, key=("claim_hash", *STRETCH_KEY))

    def locks(self) -> list[Lock]:
        return [self._lock(row) for row in self.records.read(LOCKED)]

    def waiting(self) -> list[Hypothesis]:
        """Returns the hypotheses of ambang.toml that have no lock."""
        locks, written = self.locks(), self.study.hypothesis
        return [h for h in written if not any(lock.holds(h, self.terms) for lock in locks)]

    def lock(self, hypotheses: Iterable[Hypothesis]) -> list[Lock]:
        shown = dict(zip(("shown_through", "prices_through"), self.last_shown(), strict=True))
        facts: list[Row] = []
        for hypothesis in hypotheses:
            unused = {"name"} if hypothesis.against else {"name", "against"}
            locked = {
                "claim": hypothesis.model_dump(mode="json", exclude=unused),
                "terms": self.terms.binding(hypothesis.estimand),
            }
            facts.append({"name": hypothesis.name, **locked, "claim_hash": digest(locked)})
            facts[-1] |= {name: _day_text(day) for name, day in shown.items()}
        return [*map(self._lock, self.records.append(LOCKED, facts, key=["claim_hash"]).added)]

    def _lock(self, row: Row) -> Lock:
        # What another git branch had shown by then counts too, once its records are merged.
        calls, prices = self.last_shown(before=row["recorded_at"])
        return Lock(
            Hypothesis(name=row["name"], **row["claim"]),
            row["terms"],
            row["claim_hash"],
            datetime.fromisoformat(row["recorded_at"]),
            _latest([calls, _day(row["shown_through"])]),
            _latest([prices, _day(row.get("prices_through"))]),
            row["format"],
        )

    def _recorded(self, kind: str, before: str) -> list[Row]:
        return [row for row in self.records.read(kind) if row["recorded_at"] < before]


def _latest(days: Iterable[date | None]) -> date | None:
    return max(filter(None, days), default=None)


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _day_text(day: date | None) -> str | None:
    return day.isoformat() if day else None
