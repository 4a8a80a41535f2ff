"""A study's assets: those of each feature, fitted to its settings."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import wraps
from importlib import import_module
from typing import Any

import dagster as dg

from ambang_pipelines.defs.metadata import column_schema
from ambang_pipelines.market.holidays.assets import observing_holidays
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.market.ingest.downloads import RECORD_FILE
from ambang_pipelines.market.tables import BAR_FILES, DOWNLOADS
from ambang_pipelines.monitor.assets import GROUP as MONITOR
from ambang_pipelines.report.assets import report_asset
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.assets import incremental, with_parameters
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.io_manager import TABLES
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.settings import Study

_FEATURES = (
    "downloads",
    "market",
    "market.holidays",
    "strategy",
    "signals",
    "audit.markouts",
    "audit.golden",
    "audit.assumptions",
    "audit.edge",
    "audit.forward",
    "audit.advice",
    "audit.answers",
    "audit.ranks",
    "monitor",
    "audit.analyses",
    "audit.preregistration",
)


def build_assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    """The user's files and the records, the tables, and last the report."""
    chosen = [
        asset
        for feature in _FEATURES
        for asset in import_module(f"ambang_pipelines.{feature}.assets").assets(study)
    ]
    steps = [each for each in chosen if isinstance(each, dg.AssetsDefinition)]
    external = [
        each
        for each in chosen
        if isinstance(each, dg.AssetSpec)
        and ("file" not in each.kinds or each.key.path[0] in study.input_paths())
    ]
    tables = [all_tables()[name] for step in steps for name in step.op.tags[TABLES].split()]
    present = {table.name for table in tables} | {each.key.path[0] for each in external}
    if HOLIDAYS in tables:
        # A monitor's curve may be a file, and has the same sessions.
        monitoring = {step.op.name for step in steps if MONITOR in step.group_names_by_key.values()}
        observing = (steps_behind(BAR_FILES, steps) | monitoring) - {HOLIDAYS.name}
        steps = [_with_holidays(step) if step.op.name in observing else step for step in steps]
    fitted = [_without_absent_inputs(step, present) for step in steps]
    horizons = dg.StaticPartitionsDefinition([str(each) for each in study.horizons])

    def described(spec: dg.AssetSpec) -> dg.AssetSpec:
        if spec.key.path[0] == "market_files" and DOWNLOADS in tables:
            spec = spec.merge_attributes(deps=[DOWNLOADS.name])
        if "file" in spec.kinds:
            return spec.merge_attributes(metadata={"files": _paths_of(study, spec.key.path[0])})
        if (table := all_tables().get(spec.key.path[0])) is None:
            return spec
        return spec.replace_attributes(
            description=table.description,
            code_version=code_version(),
            kinds={"parquet"},
            partitions_def=horizons if table.by_horizon else None,
            metadata={"dagster/column_schema": column_schema(table)},
        )

    assets = dg.map_asset_specs(described, [*external, *fitted])
    # The report waits for the last tables alone. Each of the others comes before one of those.
    read = {key.path[0] for step in fitted for key in step.dependency_keys}
    return [*assets, report_asset(tables, [table for table in tables if table.name not in read])]


def _paths_of(study: Study, files: str) -> str:
    """Return the paths that ambang.toml gives for one asset of files."""
    paths = study.input_paths()[files]
    if files == "market_files":
        bars = [section.path for section in (study.bars, study.daily_bars) if section]
        paths = [*bars, *(path for path in paths if not path.endswith(RECORD_FILE))]
    return ", ".join(dict.fromkeys(paths))


def steps_behind(table: Table, assets: Sequence[dg.AssetsDefinition | dg.AssetSpec]) -> set[str]:
    """The steps that read `table`, or anything made from it."""
    steps = [each for each in assets if isinstance(each, dg.AssetsDefinition)]
    made, behind = {dg.AssetKey(table.name)}, set[str]()
    while new := [s for s in steps if s.op.name not in behind and made & {*s.dependency_keys}]:
        behind |= {step.op.name for step in new}
        made |= {key for step in new for key in step.keys}
    return behind


def _with_holidays(step: dg.AssetsDefinition) -> dg.AssetsDefinition:
    wrapper: Any = step.op.compute_fn
    function = incremental(observing_holidays(inspect.unwrap(wrapper.decorated_fn)))
    return _with_function(step, function, {key.path[0] for key in step.dependency_keys})


def _without_absent_inputs(step: dg.AssetsDefinition, present: set[str]) -> dg.AssetsDefinition:
    """Dagster would draw an optional input that the study lacks as an asset of its own."""
    needed = {key.path[0] for key in step.dependency_keys}
    if not (absent := needed - present):
        return step
    compute: Any = step.op.compute_fn
    parameters = inspect.signature(compute.decorated_fn).parameters.values()

    @wraps(compute.decorated_fn)
    def narrowed(**arguments: Any) -> Iterator[dg.MaterializeResult]:
        yield from compute.decorated_fn(**arguments)

    kept = [each for each in parameters if each.name not in absent]
    return _with_function(step, with_parameters(narrowed, kept), needed - absent)


def _with_function(
    step: dg.AssetsDefinition, function: Callable[..., Any], upstream: set[str]
) -> dg.AssetsDefinition:
    """Return the step with another function. It waits for what it does not read of `upstream`."""
    return dg.multi_asset(
        name=step.op.name,
        outs={name: dg.AssetOut(is_required=False) for name in step.op.tags[TABLES].split()},
        deps=sorted(upstream - set(inspect.signature(function).parameters)),
        group_name=next(iter(step.specs)).group_name,
        can_subset=step.can_subset,
        op_tags=step.op.tags,
        backfill_policy=step.backfill_policy,
    )(function)
