"""Whether a run would publish just what is published, told without starting Dagster."""

from contextlib import suppress
from datetime import datetime

from ambang_pipelines.errors import AmbangError
from ambang_pipelines.market.ingest.cache_index import stored_bars_stand
from ambang_pipelines.market.ingest.days import stamp_of
from ambang_pipelines.market.tables import INGESTED
from ambang_pipelines.monitor.clock import is_same_time
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, CURVES, GATE, VERDICTS
from ambang_pipelines.report.seal import is_sealed
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.parts import Tables, is_whole
from ambang_pipelines.store.published import open_published, why_out_of_date
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study

_OF_BARS = {table.name for table in INGESTED}
_OF_MONITORS = {table.name for table in (CURVES, VERDICTS, AMENDMENTS, GATE, CURRENT_READINGS)}


def standing_tables(
    study: Study, now: datetime, *, draft: bool, quick: bool = False
) -> Tables | None:
    """Returns the published tables, if their inputs are as they were and nothing is damaged."""
    # Whatever is amiss, the run that follows will say it.
    with suppress(AmbangError, OSError):
        tables = open_published(study.folder)
        if (
            tables.manifest.draft == draft
            and (quick or not tables.manifest.skipped)
            and is_sealed(study)
            and why_out_of_date(tables) is None
            and _records_stand(study, tables.manifest)
            and all(is_whole(study.build, part) for part in tables.manifest.parts.values())
            and _clock_changes_nothing(study, tables, now)
        ):
            return tables
    return None


def _records_stand(study: Study, manifest: Manifest) -> bool:
    """Returns whether the records are as every step left them.

    A step that read a kind before another appended to it must run again.
    """
    seen = {pair for part in manifest.parts.values() for pair in part.records.items()}
    return all(Records(study.records).version([kind]) == version for kind, version in seen)


def _clock_changes_nothing(study: Study, tables: Tables, now: datetime) -> bool:
    """Returns whether the bars and the monitors would come out the same at this time.

    Any other step that is handed the time, such as a download or a strategy's, has to run.
    """
    times = {part.table: part.now for part in tables.manifest.parts.values() if part.now}
    if times.keys() - _OF_BARS - _OF_MONITORS or any(then > now for then in times.values()):
        return False
    if study.bars and not stored_bars_stand(study, stamp_of(now)):
        return False
    monitored_at = {times[name] for name in _OF_MONITORS & times.keys()}
    return all(
        is_same_time(study, tables.read(SIGNALS)["posted_at"], then, now) for then in monitored_at
    )
