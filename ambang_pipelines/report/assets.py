"""The report, which reads every table and publishes them."""

from collections.abc import Sequence
from datetime import datetime

import dagster as dg
from dagster_duckdb import DuckDBResource

from ambang_pipelines import progress
from ambang_pipelines.report.publish import publish
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.published import REPORT
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.store.table import Table
from ambang_pipelines.store.working import WorkingTables


def report_asset(tables: Sequence[Table], last: Sequence[Table]) -> dg.AssetsDefinition:
    """Return the asset that publishes `tables`. It waits for the `last`, which no step reads."""

    @dg.asset(
        # Publishing itself checks that every table is current and whole.
        ins={table.name: dg.AssetIn(dagster_type=StoredTable) for table in last},
        description="Publishes the tables once they all agree, with report.html and ambang.duckdb.",
        group_name="publish",
        code_version=code_version(),
        kinds={"duckdb"},
        # In a run of some assets only, it still goes last.
        op_tags={"dagster/priority": -1_000},
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def report(
        context: dg.AssetExecutionContext,
        study: dg.ResourceParam[WorkingTables],
        now: dg.ResourceParam[datetime],
        duckdb: DuckDBResource,
        **stored: StoredTable,
    ) -> dg.MaterializeResult:
        progress.report(progress.StepBegun("report"))
        with as_failure(study.study.folder):
            published = publish(study, tables, context.run.run_id, now, duckdb.get_connection)
        contents = digest([part.sha256 for part in published.manifest.parts.values()])
        return dg.MaterializeResult(
            metadata={"report": dg.MetadataValue.path(published.folder / REPORT)},
            data_version=dg.DataVersion(contents[:24]),
        )

    return report
