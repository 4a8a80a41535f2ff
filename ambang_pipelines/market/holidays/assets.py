"""The holidays, in a study whose exchange has a calendar that ends."""

import inspect
from collections.abc import Callable
from typing import Any

import dagster as dg
import pandas as pd

from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.holidays.finding import (
    audit_with_holidays,
    find_holidays,
    study_with_holidays,
)
from ambang_pipelines.market.holidays.tables import HOLIDAYS
from ambang_pipelines.store.assets import declare, incremental, with_parameters
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study


@dg.asset(**declare(HOLIDAYS, group="market"))
@incremental
def holidays(bar_files: BarStore, audit: AuditSettings) -> pd.DataFrame:
    return find_holidays(bar_files.open(), audit)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    calendar = audit_calendar(study.audit)
    return [holidays] if study.bars and calendar.published_until < calendar.dates[-1] else []


def observing_holidays(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a step's function with `holidays` as an input, and in any settings that it is handed.

    So every step that comes after the bars counts sessions on one calendar.
    """
    parameters = dict(inspect.signature(compute).parameters)
    asks_for_the_table = HOLIDAYS.name in parameters

    def step(**arguments: Any) -> Any:
        table = arguments[HOLIDAYS.name] if asks_for_the_table else arguments.pop(HOLIDAYS.name)
        return compute(**{name: _observing(value, table) for name, value in arguments.items()})

    added = inspect.Parameter(
        HOLIDAYS.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=pd.DataFrame
    )
    others = [parameter for name, parameter in parameters.items() if name != HOLIDAYS.name]
    return with_parameters(step, [added, *others])


def _observing(argument: Any, table: pd.DataFrame) -> Any:
    if isinstance(argument, AuditSettings):
        return audit_with_holidays(argument, table)
    if isinstance(argument, Study):
        return study_with_holidays(argument, table)
    if isinstance(argument, InputFiles):
        return InputFiles(study_with_holidays(argument.study, table))
    return argument
