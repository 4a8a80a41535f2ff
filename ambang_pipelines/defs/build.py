"""A study's Definitions. Every route into a run ends by telling of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
from dagster._core.definitions.definitions_load_context import (
    DefinitionsLoadContext,
    DefinitionsLoadType,
)

from ambang_pipelines.alerts.telling import tell_of_failure, tell_of_run
from ambang_pipelines.audit.golden.assets import golden
from ambang_pipelines.audit.golden.check import check_golden
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.defs.automation import build_schedule, build_sensor
from ambang_pipelines.defs.graph import build_assets
from ambang_pipelines.defs.history import forget_old_runs
from ambang_pipelines.defs.metadata import previews
from ambang_pipelines.defs.steps import Graph, tables_of
from ambang_pipelines.report.assets import ANSWER, QUICK, REPORT_ASSET
from ambang_pipelines.store.io_manager import Guard, TableIOManager
from ambang_pipelines.store.resources import RESOURCES, StudyResource, range_tags
from ambang_pipelines.store.working import WorkingTables
from ambang_pipelines.study import Study

MAIN_JOB, QUICK_JOB = "main", "quick"
# The UI's Materialize buttons launch the first job by name. Dagster's own, __ASSET_JOB, takes a run
# for each layer of partitioned and unpartitioned assets. A capital sorts before it.
UI_JOB = "Materialize"


class AlertingStudy(StudyResource):
    """A study folder, and how this run treats it. After the last step, its alerts are sent."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[WorkingTables]:
        try:
            with super().yield_for_execution(context) as working:
                try:
                    yield working
                finally:
                    tell_of_run(working.study, context.run.run_id if context.run else "")
        except dg.Failure:
            tell_of_failure(Path(self.folder))
            raise


def is_loading_for_a_run() -> bool:
    """Returns whether Dagster is loading the definitions in order to execute a run."""
    return (
        DefinitionsLoadContext.is_set()
        and DefinitionsLoadContext.get().load_type == DefinitionsLoadType.RECONSTRUCTION
    )


def build_definitions(study: Study) -> dg.Definitions:
    graph = Graph.of(study)
    assets = build_assets(study, graph)
    # A launch that names no partition takes them all.
    tags = range_tags(study.horizons[0], study.horizons[-1]) if study.signals else {}
    whole = dg.define_asset_job(
        MAIN_JOB,
        description="Everything, from the input files to the published report.",
        run_tags=tags,
    )
    quick_tables = tables_of(step for step in graph.steps if step.is_quick)
    quick = dg.define_asset_job(
        QUICK_JOB,
        dg.AssetSelection.assets(ANSWER, *(table.name for table in quick_tables)),
        description="Only what the first screen, the records and the alerts need.",
        run_tags=tags | {QUICK: "true"},
    )
    unattended = quick if study.schedule.quick else whole
    # A blocking check stops only its own run. This stops every other route.
    behind_markouts = {*graph.behind(MARKOUTS), ANSWER, REPORT_ASSET} if study.signals else ()
    guard = Guard(MARKOUTS, behind_markouts, check_golden)
    tables = {table.name: table for table in graph.tables}

    @dg.io_manager(required_resource_keys={"study", "horizons"})
    def io_manager(context: dg.InitResourceContext) -> TableIOManager:
        working, horizons = context.resources.study, context.resources.horizons
        # Every run, by whatever route, starts here with the study's lock held.
        if context.instance:
            forget_old_runs(context.instance, working.study.folder)
        is_quick = context.run is not None and QUICK in context.run.tags
        return TableIOManager(working, horizons, tables, guard, None if is_quick else previews)

    return dg.Definitions(
        assets=assets,
        asset_checks=[golden] if study.signals else [],
        jobs=[
            whole,
            quick,
            dg.define_asset_job(UI_JOB, description="What the Materialize buttons launch."),
        ],
        schedules=[build_schedule(study, unattended)],
        sensors=[build_sensor(study, unattended)],
        resources=RESOURCES
        | {"study": AlertingStudy(folder=str(study.folder)), "io_manager": io_manager},
        # A process per step costs seconds each. Steps use threads or Dask inside instead.
        executor=dg.in_process_executor,
    )
