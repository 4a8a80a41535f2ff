"""A study's steps as Dagster's assets."""

import dagster as dg

from ambang_pipelines.defs.metadata import column_schema
from ambang_pipelines.defs.steps import Graph, Step, tables_of
from ambang_pipelines.market.ingest.downloads import RECORD_FILE
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.report.assets import answer_asset, report_asset
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.assets import incremental
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.settings import Study


def build_assets(study: Study, graph: Graph) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """Returns the user's files and the records, the tables, and last the answer and the report."""
    horizons = dg.StaticPartitionsDefinition([str(horizon) for horizon in study.horizons])

    def described(spec: dg.AssetSpec) -> dg.AssetSpec:
        name = spec.key.path[0]
        if name == "market_files" and DOWNLOADS.name in graph.makers:
            spec = spec.merge_attributes(deps=[DOWNLOADS.name])
        if "file" in spec.kinds:
            return spec.merge_attributes(metadata={"files": _paths_of(study, name)})
        if name not in graph.makers:
            return spec
        table = all_tables()[name]
        return spec.replace_attributes(
            description=table.description,
            code_version=code_version(),
            kinds={"parquet"},
            partitions_def=horizons if table.by_horizon else None,
            metadata={"dagster/column_schema": column_schema(table)},
        )

    quick = [step for step in graph.steps if step.is_quick]
    later = tables_of(step for step in graph.steps if not step.is_quick)
    return [
        *dg.map_asset_specs(described, [*graph.external, *map(_asset_of, graph.steps)]),
        answer_asset(tables_of(quick), later, last=_unread(quick)),
        report_asset(
            graph.tables, last=[table for table in _unread(graph.steps) if table in later]
        ),
    ]


def _unread(steps: list[Step]) -> list[Table]:
    """Returns the steps' tables that none of them reads. Each other one comes before these."""
    read = {name for step in steps for name in step.upstream}
    return [table for table in tables_of(steps) if table.name not in read]


def _asset_of(step: Step) -> dg.AssetsDefinition:
    if not step.is_fitted:
        return step.asset
    return dg.multi_asset(
        name=step.name,
        outs={table.name: dg.AssetOut(is_required=False) for table in step.tables},
        deps=sorted(step.upstream - step.parameters.keys()),
        group_name=next(iter(step.asset.specs)).group_name,
        can_subset=step.asset.can_subset,
        op_tags=step.asset.op.tags,
        backfill_policy=step.asset.backfill_policy,
    )(incremental(step.compute))


def _paths_of(study: Study, files: str) -> str:
    """Returns the paths that ambang.toml gives for one asset of files."""
    paths = study.input_paths()[files]
    if files == "market_files":
        bars = [section.path for section in (study.bars, study.daily_bars) if section]
        paths = [*bars, *(path for path in paths if not path.endswith(RECORD_FILE))]
    return ", ".join(dict.fromkeys(paths))
