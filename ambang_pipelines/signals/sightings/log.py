"""Today's log, as the record of sightings needs it."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.sightings import log_files
from ambang_pipelines.signals.sightings.matching import Comparison, compare
from ambang_pipelines.signals.sightings.statements import statements_of, terms_of
from ambang_pipelines.signals.tables import LOGGED_CALLS
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Row
from ambang_pipelines.study import Study

# These change nothing that a row says.
_NOT_READING = {"path", "trained_until", "other_markets", "encoding", "logged_live", "probability"}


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
    def files(self) -> log_files.LogState:
        return log_files.log_state(self.study)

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
        return compare(self.statements, rows, self.reading, self.study)
