"""From steps to Dagster's assets."""

import logging
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.defs.metadata import column_schema, materialization_metadata
from ambang_pipelines.defs.resources import StudyResource
from ambang_pipelines.defs.steps import Step, steps_of
from ambang_pipelines.report.publish import publish
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.published import REPORT
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study

log = logging.getLogger("ambang")


def build_assets(study: Study) -> list[dg.AssetsDefinition]:
    """An asset for each table of the study, and last the report, which publishes them."""
    steps = steps_of(study)
    tables = [table for step in steps for table in step.tables]
    upstream = {
        table: [dep for dep in step.upstream(study) if dep in tables]
        for step in steps
        for table in step.tables
    }
    # A download changes the inputs, so it goes before anything that reads them.
    first = [table for table in tables if table.name == "downloads"]
    upstream = {
        table: deps or [t for t in first if t is not table] for table, deps in upstream.items()
    }
    in_order = list(TopologicalSorter(upstream).static_order())
    audited: set[Table] = set()
    for table in in_order:
        if any(dep is MARKOUTS or dep in audited for dep in upstream[table]):
            audited.add(table)

    horizons = dg.StaticPartitionsDefinition(list(study.horizons))
    assets = [
        _asset(step, upstream[step.tables[0]], horizons, audited=step.tables[0] in audited)
        for step in steps
    ]
    read = {dep for deps in upstream.values() for dep in deps}
    return [*assets, _report(in_order, [table for table in tables if table not in read])]


def _asset(
    step: Step, deps: Sequence[Table], horizons: dg.PartitionsDefinition, *, audited: bool
) -> dg.AssetsDefinition:
    by_horizon = step.tables[0].by_horizon
    specs = [
        dg.AssetSpec(
            table.name,
            deps=[dep.name for dep in deps],
            description=table.description,
            group_name=step.group,
            code_version=code_version(),
            kinds={"parquet"},
            partitions_def=horizons if by_horizon else None,
            metadata={"dagster/column_schema": column_schema(table)},
            skippable=len(step.tables) > 1,
        )
        for table in step.tables
    ]

    @dg.multi_asset(
        name=step.compute.__name__,
        specs=specs,
        can_subset=len(specs) > 1,
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def compute(
        context: dg.AssetExecutionContext, study: StudyResource
    ) -> Iterator[dg.MaterializeResult]:
        log.info(step.tables[0].name)
        with study.working(context.log) as run:
            # A blocking check stops only its own run. This stops every other route.
            if audited:
                run.verify(run.horizons if by_horizon else run.study.horizons)
            computed = step.compute(run)
            frames = [computed] if isinstance(computed, pd.DataFrame) else computed
            written = run.write(*zip(step.tables, frames, strict=True))
            results: list[dg.MaterializeResult] = [
                dg.MaterializeResult(
                    asset_key=table.name,
                    metadata=materialization_metadata(run, table, frame),
                    data_version=dg.DataVersion(run.fingerprint),
                )
                for table, frame in zip(step.tables, written, strict=True)
                if dg.AssetKey(table.name) in context.selected_asset_keys
            ]
        yield from results

    return compute


def _report(tables: Sequence[Table], last_tables: Sequence[Table]) -> dg.AssetsDefinition:
    @dg.asset(
        deps=[table.name for table in last_tables],
        description="Publishes the tables once they all agree, with report.html and ambang.duckdb.",
        group_name="publish",
        code_version=code_version(),
        kinds={"duckdb"},
        backfill_policy=dg.BackfillPolicy.single_run(),
    )
    def report(context: dg.AssetExecutionContext, study: StudyResource) -> dg.MaterializeResult:
        log.info("report")
        with study.working(context.log) as run:
            published = publish(run, tables)
        return dg.MaterializeResult(
            metadata={"report": dg.MetadataValue.path(published.folder / REPORT)},
            data_version=dg.DataVersion(run.fingerprint),
        )

    return report
