"""Whether a source may be followed today, by the published advice."""

from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.advice.tables import ADVICE, FOLLOW
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.store.published import open_published, why_behind_records, why_out_of_date
from ambang_pipelines.study import Study

ALL_SOURCES = "all"


@dataclass(frozen=True, eq=False)
class SourceCheck:
    """`advice` has the source's one row. `doubt` says why that is not today's verified advice."""

    advice: pd.DataFrame
    verified: bool
    doubt: str | None

    @property
    def passed(self) -> bool:
        return self.doubt is None and self.advice["action"].item() == FOLLOW


def check_source(study: Study, source: str) -> SourceCheck:
    """Returns the last run's advice on a source, or on all together, and whether it still holds."""
    if study.signals is None:
        raise InputError("--source: ambang.toml has no [signals].", "Leave --source out.")
    tables = open_published(study.folder)
    advice = tables.read(ADVICE)
    own = advice[advice["source"] == source]
    if own.empty and source == ALL_SOURCES:
        own = advice[advice["source"].isna()]
    why, doubt = why_out_of_date(tables) or why_behind_records(tables), None
    if why:
        doubt = f"The tables are out of date: {why} Run first: `ambang run {study.folder} --quick`."
    elif tables.manifest.draft:
        doubt = f"The last run was a draft. Add golden cases: `ambang golden {study.folder}`."
    if own.empty:
        known = [*advice["source"].dropna()[:50], ALL_SOURCES]
        mend = str(doubt) if why else suggest(source, known)
        raise InputError(f'--source: the last run has no advice on "{source}".', mend)
    return SourceCheck(own, not tables.manifest.draft, doubt)
