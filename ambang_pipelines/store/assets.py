"""What every asset that makes tables shares: their declaration, and being computed only once.

    @dg.asset(**declare(ENTRIES, group="markouts"))
    @incremental
    def entries(signals: pd.DataFrame, bar_files: BarStore, audit: AuditSettings) -> pd.DataFrame:

A parameter is named after an upstream asset or a resource. One that defaults to None is left out in
a study that has no such asset. One whose class has `from_inputs`, as `Market` does, is made from
the assets and resources that that function names.
"""

import inspect
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial, wraps
from typing import Any, get_args

import dagster as dg
import pandas as pd

from ambang_pipelines.progress import StepBegun, report
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.io_manager import TABLES, TableIOManager
from ambang_pipelines.store.manifest import Part, part_key
from ambang_pipelines.store.parts import UNVERIFIED, DeferredFrame, is_whole
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.resources import RESOURCES, as_failure
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import EVERY_SCOPE, within
from ambang_pipelines.warnings import collecting_warnings, warn

# An op's tags.
SCOPES, PRIORITY = "ambang/scopes", "dagster/priority"
AFTER_THE_ANSWER = -10


def declare(
    *tables: Table, group: str, priority: int = 0, scopes: Sequence[str] = ()
) -> dict[str, Any]:
    """Returns the arguments of `dg.asset` for one table, or of `dg.multi_asset` for several.

    `scopes` are those of `study.scopes` that the step reads. A step whose `priority` is
    `AFTER_THE_ANSWER` is left out of a quick run.
    """
    tags = {
        TABLES: " ".join(table.name for table in tables),
        SCOPES: " ".join(scopes),
        PRIORITY: priority,
    }
    shared = {
        "group_name": group,
        "op_tags": tags,
        "backfill_policy": dg.BackfillPolicy.single_run(),
    }
    if len(tables) == 1:
        return shared | {"name": tables[0].name}
    outs = {table.name: dg.AssetOut(is_required=False) for table in tables}
    return shared | {"outs": outs, "can_subset": True}


def scopes_of(op: dg.OpDefinition, parameters: Collection[str]) -> Sequence[str]:
    """Returns the scopes of settings that a step reads. One that reads the clock gets them all."""
    return EVERY_SCOPE if "now" in parameters else op.tags[SCOPES].split()


def within_scopes(argument: Any, scopes: Sequence[str]) -> Any:
    """Returns a step's argument, with any settings in it cut down to these scopes."""
    if isinstance(argument, InputFiles):
        return InputFiles(within(argument.study, scopes))
    if isinstance(argument, Study):
        return within(argument, scopes)
    return within(argument, scopes) if isinstance(argument, AuditSettings) else argument


def user_files(name: str, description: str) -> dg.AssetSpec:
    """Returns an external asset for one entry of `Study.input_paths`."""
    return dg.AssetSpec(name, description=description, group_name="files", kinds={"file"})


def records(name: str, kinds: Sequence[str], description: str) -> dg.AssetSpec:
    """Returns an external asset for some files of `records/`."""
    metadata = {"kinds": " ".join(kinds)}
    return dg.AssetSpec(
        name, description=description, group_name="records", kinds={"json"}, metadata=metadata
    )


def incremental(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Call `compute` only if its code or one of its arguments has changed, and version its tables.

    A step that reads the clock is never reused. A step's warnings are kept with its first table,
    and given again when that is reused.
    """
    compute = _with_inputs_spelt_out(compute)

    @wraps(compute)
    def step(**arguments: Any) -> Iterator[dg.MaterializeResult]:
        context = dg.AssetExecutionContext.get()
        io: TableIOManager = context.resources.io_manager
        tables = io.tables_of(context.op_def)
        report(StepBegun(tables[0].name))
        if "horizons" in arguments:
            arguments["horizons"] = io.horizons_of(context.op_def)
        with as_failure(io.working.study.folder):
            # Files are versioned before they are read.
            origin = _origin(context, io, arguments)
            stamp = partial(_stamp, context, io, arguments, origin)
            parts = None if "now" in arguments else _stored(io, tables, stamp()["step_version"])
            reused = parts is not None
            if parts is not None:
                warn(
                    *dict.fromkeys(
                        text for of_table in parts for p in of_table for text in p.warnings
                    )
                )
            else:
                scopes = scopes_of(context.op_def, arguments)
                given = {
                    name: within_scopes(_loaded(value), scopes) for name, value in arguments.items()
                }
                with collecting_warnings() as warnings:
                    made = compute(**given)
                # Records are versioned after the step, which may have appended to them.
                parts = _write(io, tables, made, stamp(), warnings)
            results = [
                _result(context, io, table, its_parts, reused=reused)
                for table, its_parts in zip(tables, parts, strict=True)
                if dg.AssetKey(table.name) in context.selected_asset_keys
            ]
        for text in parts[0][0].warnings:
            context.log.warning(text)
        yield from results

    return with_parameters(
        step, [*map(_for_dagster, inspect.signature(compute).parameters.values())]
    )


def with_parameters(function: Any, parameters: Sequence[inspect.Parameter]) -> Callable[..., Any]:
    """Returns `function`, which takes any keyword, with the parameters that Dagster is to see."""
    required_first = sorted(parameters, key=lambda parameter: parameter.default is None)
    function.__signature__ = inspect.Signature(required_first)
    function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return function


def _with_inputs_spelt_out(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Returns `compute`, taking what a parameter such as `market: Market` is made from instead."""
    own = inspect.signature(compute).parameters
    makers = {
        name: _with_inputs_spelt_out(parameter.annotation.from_inputs)
        for name, parameter in own.items()
        if hasattr(parameter.annotation, "from_inputs")
    }
    if not makers:
        return compute
    inputs = {name: inspect.signature(maker).parameters for name, maker in makers.items()}

    def step(**arguments: Any) -> Any:
        for name, maker in makers.items():
            arguments[name] = maker(**{needed: arguments[needed] for needed in inputs[name]})
        return compute(**{name: arguments[name] for name in own.keys() & arguments.keys()})

    step.__name__ = compute.__name__
    spelt_out = ChainMap(*map(dict, (own, *inputs.values())))
    return with_parameters(step, [value for name, value in spelt_out.items() if name not in makers])


def kind_of(parameter: inspect.Parameter) -> Any:
    """Returns the class of a step's parameter, without the None of an optional one."""
    return get_args(parameter.annotation)[0] if parameter.default is None else parameter.annotation


def _for_dagster(parameter: inspect.Parameter) -> inspect.Parameter:
    if parameter.name in RESOURCES:
        return parameter.replace(annotation=dg.ResourceParam[object])
    kind = kind_of(parameter)
    return parameter.replace(annotation=DeferredFrame if kind is pd.DataFrame else kind)


def _loaded(argument: Any) -> Any:
    return argument.read() if isinstance(argument, DeferredFrame) else argument


def _origin(
    context: dg.AssetExecutionContext, io: TableIOManager, arguments: Mapping[str, Any]
) -> dict[str, Any]:
    """Returns the `reads` and `horizons` of the step's parts."""
    names, horizons, across = ["code", "draft"], io.horizons_of(context.op_def), False
    for name, value in arguments.items():
        table = io.tables.get(name)
        if table:
            parts = io.working.parts_of(table, horizons)
            names += [part.key for part in parts]
            # A table that looked across the horizons may come out the same with one more.
            across |= table.by_horizon or any(part.horizons for part in parts)
        else:
            names += [name, "settings"] if isinstance(value, InputFiles) else [name]
    names += [f"{scope} settings" for scope in scopes_of(context.op_def, arguments)]
    reads = {name: version for name in names if (version := io.working.version(name))}
    return {"reads": reads, "horizons": tuple(horizons) if across else None}


def _stamp(
    context: dg.AssetExecutionContext,
    io: TableIOManager,
    arguments: Mapping[str, Any],
    origin: Mapping[str, Any],
) -> dict[str, Any]:
    """Returns `origin`, with the `records`, `now` and `step_version` of the step's parts."""
    graph = context.job_def.asset_layer
    recorded = {
        kind: value.version([kind])
        for name, value in arguments.items()
        if isinstance(value, Records)
        for kind in graph.get(dg.AssetKey(name)).metadata["kinds"].split()
    }
    by_horizon = io.tables_of(context.op_def)[0].by_horizon
    version = digest([origin, by_horizon and io.horizons, recorded])
    return {**origin, "records": recorded, "now": arguments.get("now"), "step_version": version}


def _stored(io: TableIOManager, tables: Sequence[Table], version: str) -> list[list[Part]] | None:
    """Returns each table's parts, if this very step made them all and they are undamaged."""
    found: list[list[Part]] = []
    for table in tables:
        found.append([])
        for horizon in io.horizons if table.by_horizon else [None]:
            part = io.working.parts.get(part_key(table.name, horizon))
            if not (part and part.step_version == version and is_whole(io.working.folder, part)):
                return None
            found[-1].append(part)
    return found


def _write(
    io: TableIOManager,
    tables: Sequence[Table],
    made: pd.DataFrame | Sequence[pd.DataFrame],
    origin: Mapping[str, Any],
    warnings: Sequence[str],
) -> list[list[Part]]:
    def stamped(part: Part) -> Part:
        own = {"warnings": tuple(warnings) if part.table == tables[0].name else ()}
        if part.horizon:
            # One horizon is never made from another.
            others = tuple(f"[{horizon}]" for horizon in io.horizons if horizon != part.horizon)
            reads = {name: v for name, v in origin["reads"].items() if not name.endswith(others)}
            return part.model_copy(update={**origin, **own, "reads": reads, "horizons": None})
        return part.model_copy(update={**origin, **own})

    frames = [made] if isinstance(made, pd.DataFrame) else made
    return [[*map(stamped, io.write(*pair))] for pair in zip(tables, frames, strict=True)]


def _result(
    context: dg.AssetExecutionContext,
    io: TableIOManager,
    table: Table,
    parts: Sequence[Part],
    *,
    reused: bool,
) -> dg.MaterializeResult:
    is_partitioned = context.has_partition_key or context.has_partition_key_range
    for part in parts:
        metadata = io.describe(table, part, parts)
        metadata |= {"dagster/row_count": io.working.count_rows(table, parts), "reused": reused}
        if io.working.draft:
            metadata["draft"] = UNVERIFIED
        if part.horizon is None or (is_partitioned and part.horizon in context.partition_keys):
            context.add_asset_metadata(metadata, table.name, part.horizon)
        elif not reused:
            # The run did not name this horizon, and had to compute it too.
            context.log_event(dg.AssetMaterialization(table.name, None, metadata, part.horizon))
    content = parts[0].sha256 if len(parts) == 1 else digest([part.sha256 for part in parts])
    return dg.MaterializeResult(
        asset_key=table.name, value=parts, data_version=dg.DataVersion(content[:24])
    )
