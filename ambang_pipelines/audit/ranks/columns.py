"""The columns in which any table of estimates is shown."""

import pandas as pd

from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.words import ESTIMAND_NAMES, figure
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.display.grids import MISSING, GridColumn, column, interval_text, whole
from ambang_pipelines.rows import TableRow

# No label is drawn as a pass: none is corrected for the many that stand beside it.
_LABELS = {
    labels.POSITIVE: "above zero",
    labels.NEGATIVE: "below zero",
    labels.INCONCLUSIVE: "inconclusive",
    labels.TOO_FEW_SESSIONS: "too few days",
    labels.UNDEFINED: "undefined",
}
_ESTIMANDS = {
    **ESTIMAND_NAMES,
    "within_spearman": "ρ within cells",
    "rejected_mean_bps": "mean below the threshold",
    "gate_minus_rejected_bps": "above it minus below",
    "gate_net_bps": "mean above it, less the cost",
    "minus_posted_bps": "mean minus that from posted_at",
    "closed_minus_all_bps": "closed minus all",
    "from_fill_bps": "markout from the fill",
    "exit_minus_horizon_bps": "actual exit minus the horizon",
    "actual_minus_signal_bps": "actual minus the call's",
}


def measure(head: str, name: str) -> GridColumn:
    """Returns a value in the unit of its row's estimand."""
    return GridColumn(head, lambda row: _measure(row, getattr(row, name), unit=True))


def _measure(row: TableRow, value: float, *, unit: bool = False) -> str:
    if pd.isna(value):
        return MISSING
    if row.estimand.endswith("_bps"):
        return figure(value, row.estimand) + (" bps" if unit else "")
    return figure(value, labels.RHO)


def _resampled(head: str, scheme: str) -> GridColumn:
    def ends(row: TableRow) -> str:
        low, high = getattr(row, f"{scheme}_low"), getattr(row, f"{scheme}_high")
        return interval_text(low, high, lambda end: _measure(row, end))

    return GridColumn(head, ends)


def _label(row: TableRow) -> str | Tag:
    if pd.notna(row.estimate) and pd.isna(row.cluster_low) and pd.isna(row.block_low):
        return "no intervals"
    if getattr(row, "small", False) and pd.notna(row.estimate):
        return Tag("small: under 30 rows", "unknown")
    return _LABELS[row.label] + (", approximate" if getattr(row, "approximate", False) else "")


def _estimand(name: str) -> str:
    return _ESTIMANDS.get(name, name.removesuffix("_bps").replace("_", " "))


ESTIMAND = column("Of", "estimand", _estimand, "word")
INTERVALS = (
    whole("n", "n"),
    measure("Estimate", "estimate"),
    _resampled("By clusters", "cluster"),
    _resampled("By blocks", "block"),
)
LABEL = GridColumn("Intervals", _label, "word")
ESTIMATE = (*INTERVALS, LABEL)
