"""Today's log, as the record of sightings needs it.

The state of its files tells a change of settings from a change of the log.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict

import pandas as pd

from ambang_pipelines.reading.databases import as_csv, database_rows
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.sightings.history import Packed
from ambang_pipelines.signals.sightings.matching import Comparison, compare
from ambang_pipelines.signals.sightings.statements import statements_of, terms_of
from ambang_pipelines.signals.tables import LOGGED_CALLS
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Row
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown

# These change nothing that a row says.
_NOT_READING = {"path", "trained_until", "other_markets", "encoding", "logged_live", "probability"}


class FileState(TypedDict):
    """`lines` counts the line ends. A database counts as the CSV file of its rows."""

    size: int
    sha256: str
    lines: int


LogState = dict[str, FileState]


@dataclass(eq=False)
class Log:
    """Today's `signals` with their `sources`, and the `raw` rows that they collapsed from.

    `logged` has the `logged_calls` of that reading, and `prices` what `signals` was made with.
    """

    raw: pd.DataFrame
    signals: pd.DataFrame
    sources: pd.DataFrame
    study: Study
    logged: pd.DataFrame = field(default_factory=LOGGED_CALLS.empty)
    prices: KnownPrices | None = None
    packed: Packed = field(default_factory=dict, init=False)

    @cached_property
    def statements(self) -> pd.DataFrame:
        return statements_of(self.signals, self.sources, self.study)

    @cached_property
    def reading(self) -> str:
        """A hash of all that decides what the rows of a log say."""
        given = self.study.signals
        assert given
        settings = given.model_dump(mode="json", exclude_defaults=True, exclude=_NOT_READING)
        version = list(self.signals["version"].unique()) if given.strategy else None
        return digest([settings, self.study.audit.calendar, version])[:16]

    @cached_property
    def files(self) -> LogState:
        return log_state(self.study)

    @property
    def reading_facts(self) -> Row:
        """What each row of the record notes of how the log was read."""
        terms = terms_of(self.signals)
        return {"reading": self.reading} | ({"terms": terms} if terms else {})

    @property
    def facts(self) -> Row:
        """The same, with the state of the files."""
        return self.reading_facts | {"log": self.files}

    def compared_with(self, rows: list[Row]) -> Comparison:
        return compare(self.statements, rows, self.reading, self.study, self.packed)


def log_state(study: Study) -> LogState:
    """Returns the state of each file of the log. A strategy's calls have none."""
    assert study.signals
    files = match_files(study.folder, study.signals.path) if study.signals.path else []
    databases = database_rows(study.inputs, study.signals)
    names = {shown(study.folder, file): file for file in files}
    states = {name: _state(f.read_bytes()) for name, f in names.items() if name not in databases}
    for name, rows in databases.items():
        states[name] = _state(as_csv(rows))
        states[name]["lines"] = len(rows.lines)
    return states


def was_only_appended_to(then: LogState, study: Study) -> bool:
    """Returns whether each file of `then` is still there, and begins as it did."""
    assert study.signals
    databases = database_rows(study.inputs, study.signals)
    for name, state in then.items():
        if name in databases:
            content = as_csv(databases[name])
        elif (study.folder / name).is_file():
            content = (study.folder / name).read_bytes()
        else:
            return False
        if _state(content[: state["size"]])["sha256"] != state["sha256"]:
            return False
    return True


def were_there(signals: pd.DataFrame, then: LogState, now: LogState) -> pd.Series:
    """Returns which signals were in a log `then` that has only been appended to since."""
    kept = [name for name in then if now.get(name) == then[name]]
    lines = signals["source_file"].map({name: state["lines"] for name, state in then.items()})
    return signals["source_file"].isin(kept) | (signals["source_line"] <= lines)


def _state(content: bytes) -> FileState:
    return {
        "size": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "lines": content.count(b"\n"),
    }
