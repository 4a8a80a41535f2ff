"""One table at a glance, for the Dagster UI: its key figures, a summary and charts.

Each is made from that table alone, and says nothing that takes another.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pandas as pd

from ambang_pipelines.display.charts import Chart

MOST_CHARTS = 4

Charts = Callable[[pd.DataFrame], Sequence[Chart]]


@dataclass(frozen=True)
class Preview:
    """Functions of a table that has rows."""

    figures: Callable[[pd.DataFrame], dict[str, Any]] = lambda _: {}
    summary: Callable[[pd.DataFrame], pd.DataFrame | None] = lambda _: None
    charts: Charts = lambda _: ()


def some_columns(*names: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda frame: frame[list(names)]


def counts(rows: str, columns: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    def counted(frame: pd.DataFrame) -> pd.DataFrame:
        wide = frame.groupby([rows, columns]).size().unstack(fill_value=0)
        return wide.loc[frame[rows].unique()].reset_index()

    return counted


def tally(column: str) -> Callable[[pd.DataFrame], dict[str, Any]]:
    return lambda frame: frame[column].value_counts().sort_index().to_dict()


def chart_each(
    keys: list[str], draw: Callable[[pd.DataFrame], Chart], where: str | None = None
) -> Charts:
    """Returns a chart for each of the first groups, titled by its keys."""

    def charts(frame: pd.DataFrame) -> list[Chart]:
        groups = (frame.query(where) if where else frame).groupby(keys, sort=False)
        return [
            replace(draw(rows), title=", ".join(key)) for key, rows in islice(groups, MOST_CHARTS)
        ]

    return charts
