"""The two last steps: the answer, as soon as it is known, and the report with every table."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import dagster as dg

from ambang_pipelines import progress
from ambang_pipelines.report.publish import audited_results, publish
from ambang_pipelines.store.assets import PRIORITY
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.parts import StoredTable, Tables
from ambang_pipelines.store.published import REPORT
from ambang_pipelines.store.resources import as_failure
from ambang_pipelines.store.table import Table
from ambang_pipelines.store.working import WorkingTables

ANSWER, REPORT_ASSET = "answer", "report"
# A run's tag: it ends with the answer.
QUICK = "ambang/quick"


def answer_asset(
    tables: Sequence[Table], later: Sequence[Table], last: Sequence[Table]
) -> dg.AssetsDefinition:
    """Returns the asset that gives the answer of `tables`, before any of the `later` is made."""

    @dg.asset(
        description="Gives the first screen. In the job quick, it also publishes its tables.",
        **_publishing(last, priority=-1),
    )
    def answer(
        context: dg.AssetExecutionContext,
        study: dg.ResourceParam[WorkingTables],
        now: dg.ResourceParam[datetime],
        **stored: StoredTable,
    ) -> dg.MaterializeResult:
        progress.report(progress.StepBegun(ANSWER))
        with as_failure(study.study.folder):
            if QUICK in context.run.tags:
                return _result(publish(study, tables, context.run.run_id, now, skipped=later))
            progress.report(progress.Answered(audited_results(study, tables, later)))
        return dg.MaterializeResult()

    return answer


def report_asset(tables: Sequence[Table], last: Sequence[Table]) -> dg.AssetsDefinition:
    """Returns the asset that publishes `tables`."""

    @dg.asset(
        description="Publishes the tables once they all agree, with report.html and ambang.duckdb.",
        deps=[ANSWER],
        # In a run of some assets only, it still goes last.
        **_publishing(last, priority=-1_000),
    )
    def report(
        context: dg.AssetExecutionContext,
        study: dg.ResourceParam[WorkingTables],
        now: dg.ResourceParam[datetime],
        **stored: StoredTable,
    ) -> dg.MaterializeResult:
        progress.report(progress.StepBegun(REPORT_ASSET))
        with as_failure(study.study.folder):
            return _result(publish(study, tables, context.run.run_id, now))

    return report


def _publishing(last: Sequence[Table], priority: int) -> dict[str, Any]:
    """It waits for the `last` tables alone, as publishing checks that all are current and whole."""
    return {
        "ins": {table.name: dg.AssetIn(dagster_type=StoredTable) for table in last},
        "group_name": "publish",
        "code_version": code_version(),
        "kinds": {"duckdb"},
        "op_tags": {PRIORITY: priority},
        "backfill_policy": dg.BackfillPolicy.single_run(),
    }


def _result(published: Tables) -> dg.MaterializeResult:
    contents = digest([part.sha256 for part in published.manifest.parts.values()])
    return dg.MaterializeResult(
        metadata={"report": dg.MetadataValue.path(published.folder / REPORT)},
        data_version=dg.DataVersion(contents[:24]),
    )
