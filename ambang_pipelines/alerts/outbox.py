"""What has been told, and the alerts that wait to be delivered. Hold the study's lock."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from ambang_pipelines.alerts.conditions import FINE, RETIRE, WatchedCondition
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.lock import ALERTS
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import clipped, count, listing

MOST_WAITING = 100
MOST_IN_FULL = 3
_LONGEST_NAME = 60


class Alert(BaseModel):
    """An alert that waits. Addresses are secrets, so each is known by a short hash.

    An address is in `unanswered_by` if it gave no answer in time, and in `overtaken_at` if it has
    taken a newer alert before this one.
    """

    title: str
    body: str
    delivered_to: list[str] = []
    unanswered_by: set[str] = set()
    overtaken_at: set[str] = set()

    @property
    def is_retire(self) -> bool:
        return f": {RETIRE} " in self.title


class Told(BaseModel):
    state: str
    lapses: str = ""


class Outbox(BaseModel):
    """`told` is by topic and subject. The file lies outside `build/`, which may be deleted."""

    told: dict[str, dict[str, Told]] = {}
    waiting: list[Alert] = []

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls.model_validate_json((folder / ALERTS).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            warn(f"{ALERTS} is damaged, so it starts anew. An alert may be lost, or come again.")
            return cls()

    def save(self, folder: Path) -> None:
        write_atomically(folder / ALERTS, self.model_dump_json(indent=1).encode(), durable=True)

    def note(self, conditions: Iterable[WatchedCondition], study: str, *, complete: bool) -> None:
        """Add an alert for each change. Subjects that changed alike share one.

        Where the conditions are `complete`, any other that was told has lapsed.
        """
        before, changes = self.told, defaultdict(list)
        self.told = {} if complete else {topic: dict(told) for topic, told in before.items()}
        for condition in conditions:
            was = before.get(condition.topic, {}).get(condition.subject)
            self.told.setdefault(condition.topic, {})[condition.subject] = Told(**vars(condition))
            if condition.state != FINE and (
                was.state != condition.state if was else condition.urgent
            ):
                changes[condition.title].append(condition)
        for topic, subjects in before.items():
            for subject, was in subjects.items():
                if was.lapses and subject not in self.told.get(topic, {}):
                    text = f"It was {was.state}.\nNext: Don't rely on it."
                    changes[was.lapses].append(WatchedCondition(topic, subject, FINE, text=text))

        self.waiting += [_alert(study, title, changed) for title, changed in changes.items()]

    def drop_excess(self) -> None:
        """Drop the oldest alerts beyond the most that may wait, but never a RETIRE."""
        excess = max(len(self.waiting) - MOST_WAITING, 0)
        places = [place for place, alert in enumerate(self.waiting) if not alert.is_retire]
        dropped = set(places[:excess])
        if dropped:
            oldest = count(len(dropped), "alert")
            warn(f"Dropped the oldest {oldest}, of over {MOST_WAITING} undelivered.")
            self.waiting = [alert for n, alert in enumerate(self.waiting) if n not in dropped]


def _alert(study: str, title: str, changed: list[WatchedCondition]) -> Alert:
    is_shared = len({condition.text for condition in changed}) == 1
    texts = [changed[0].text] if is_shared else [f"{c.subject}: {c.text}" for c in changed]
    if len(texts) > MOST_IN_FULL:
        texts[MOST_IN_FULL:] = [f"The report has the other {len(texts) - MOST_IN_FULL:,}."]
    # A delivery may come much later.
    texts.append(f"As of {datetime.now(UTC):%Y-%m-%d %H:%M} UTC.")
    subjects = listing((condition.subject for condition in changed), MOST_IN_FULL)
    title = f"{clipped(study, _LONGEST_NAME)}: {title.replace('{}', subjects)}"
    return Alert(title=title, body="\n\n".join(texts))
