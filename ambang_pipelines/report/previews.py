"""One table at a glance, for the Dagster UI: its key figures, a summary and charts.

Each is made from that table alone, and says nothing that takes another: the verdict on a horizon
is in `headline_tests`, not in `statistics`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import pandas as pd

from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.audit.positions.tables import POSITIONS
from ambang_pipelines.audit.ranks import tables as statistics
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip, funnel_chart
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.display.charts import Chart, Strips
from ambang_pipelines.display.reliability import reliability_plot
from ambang_pipelines.market.tables import ADJUSTMENTS, BAR_FILES
from ambang_pipelines.monitor import tables as monitor
from ambang_pipelines.monitor.charts import growth_plot, verdict_timeline
from ambang_pipelines.report.charts.audit import placebo_histogram
from ambang_pipelines.signals.findings import stages_of
from ambang_pipelines.signals.tables import FUNNEL, SIGNALS
from ambang_pipelines.store.table import Table
from ambang_pipelines.strategy import calibration_tables as calibration
from ambang_pipelines.strategy import tables as strategy

MOST_CHARTS = 4
_MOST_STRIPS = 24

Charts = Callable[[pd.DataFrame], Sequence[Chart]]


@dataclass(frozen=True)
class Glance:
    """Functions of a table that has rows."""

    figures: Callable[[pd.DataFrame], dict[str, Any]] = lambda _: {}
    summary: Callable[[pd.DataFrame], pd.DataFrame | None] = lambda _: None
    charts: Charts = lambda _: ()


def _columns(*names: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda frame: frame[list(names)]


def _counts(rows: str, columns: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    def counted(frame: pd.DataFrame) -> pd.DataFrame:
        wide = frame.groupby([rows, columns]).size().unstack(fill_value=0)
        return wide.loc[frame[rows].unique()].reset_index()

    return counted


def _tally(column: str) -> Callable[[pd.DataFrame], dict[str, Any]]:
    return lambda frame: frame[column].value_counts().sort_index().to_dict()


def _each(
    keys: list[str], draw: Callable[[pd.DataFrame], Chart], where: str | None = None
) -> Charts:
    """A chart for each of the first groups, titled by its keys."""

    def charts(frame: pd.DataFrame) -> list[Chart]:
        groups = (frame.query(where) if where else frame).groupby(keys, sort=False)
        return [
            replace(draw(rows), title=", ".join(key)) for key, rows in islice(groups, MOST_CHARTS)
        ]

    return charts


def _intervals(frame: pd.DataFrame) -> list[Chart]:
    charts: list[Chart] = []
    for estimand, title in ((RHO, "ρ"), (GATE_MEAN, "Gate mean")):
        rows = frame[frame["estimand"] == estimand].head(_MOST_STRIPS)
        strips = [estimate_strip(row, row.horizon) for row in rows.itertuples()]
        axis = estimate_axis(rows, estimand)
        charts.append(Strips(f"{title}: 95% by clusters, and by blocks below", axis, strips))
    return charts


def _reliability(curve: pd.DataFrame) -> Chart:
    return reliability_plot("", curve)


def _verdicts(ledger: pd.DataFrame) -> Chart:
    plot = verdict_timeline(ledger.sort_values("date", kind="stable"))
    return replace(plot, note=f"✓ OK, ? can't tell, × DEGRADED. {plot.note}")


GLANCES: dict[Table, Glance] = {
    BAR_FILES: Glance(lambda f: {"symbols": f["symbol"].nunique(), "bars": f["n_bars"].sum()}),
    ADJUSTMENTS: Glance(_tally("type")),
    SIGNALS: Glance(_tally("funnel_stage")),
    FUNNEL: Glance(
        lambda f: dict(zip(f["stage"], f["n"], strict=True)),
        charts=lambda f: [replace(funnel_chart(stages_of(f)), title="Where the rows went")],
    ),
    ENTRIES: Glance(
        lambda f: {"symbols": f["symbol"].nunique(), "sessions": f["session"].nunique()}
    ),
    MARKOUTS: Glance(summary=_counts("horizon", "status")),
    statistics.STATISTICS: Glance(
        summary=_columns("horizon", "estimand", "n", "coverage", "estimate", "label"),
        charts=_intervals,
    ),
    statistics.PLACEBO: Glance(
        summary=_columns("horizon", "estimand", "estimate", "p_value", "n_shifts")
    ),
    statistics.PLACEBO_SHIFTS: Glance(
        charts=_each(
            ["horizon"],
            lambda f: placebo_histogram("", f["estimate"], None, RHO, f"other dates: {len(f):,}"),
            f"estimand == '{RHO}'",
        )
    ),
    statistics.HEADLINE: Glance(
        lambda f: f.iloc[0][["verdict", "horizon", "estimate", "coverage"]].dropna().to_dict()
    ),
    statistics.HEADLINE_TESTS: Glance(summary=_columns("horizon", "estimand", "verdict")),
    POSITIONS: Glance(_tally("status")),
    monitor.CURVES: Glance(
        summary=_counts("strategy", "part"),
        charts=_each(["strategy"], growth_plot, "part == 'live'"),
    ),
    monitor.VERDICTS: Glance(
        summary=_counts("strategy", "reading"), charts=_each(["strategy"], _verdicts)
    ),
    monitor.CURRENT_READINGS: Glance(
        summary=_columns("strategy", "verdict", "live_sharpe", "power", "retired", "gate_passed")
    ),
    monitor.GATE: Glance(
        lambda f: {"failing_criteria": (~f["passed"]).sum()},
        lambda f: f.loc[~f["passed"], ["strategy", "criterion", "value", "required"]],
    ),
    strategy.RECEIPTS: Glance(summary=_counts("strategy", "side")),
    strategy.OUTCOMES: Glance(_tally("result")),
    calibration.CALIBRATION: Glance(
        summary=lambda f: f.loc[
            f["band"].isna(),
            ["strategy", "scope", "backfilled", "n", "mean_confidence", "hit_rate", "brier"],
        ]
    ),
    calibration.RELIABILITY: Glance(
        charts=_each(["strategy", "scope"], _reliability, "headline and scope == 'directional'")
    ),
    calibration.SIGNAL_CALIBRATION: Glance(
        summary=lambda f: f.loc[
            f["band"].isna(), ["horizon", "n", "mean_confidence", "hit_rate", "brier"]
        ]
    ),
    calibration.SIGNAL_RELIABILITY: Glance(charts=_each(["horizon"], _reliability)),
}
