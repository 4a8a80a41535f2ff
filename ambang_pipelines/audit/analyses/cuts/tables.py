"""Cuts: the estimates within parts of the signals, and the parts compared."""

from ambang_pipelines.audit.ranks.labels import ESTIMANDS_AND_MEAN
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.store.table import Table, flag, integer, number, text

_CUT = text('The column, two joined by " × ", "confidence band" or "period".')
_CELL = text("The value that its signals share. Null is a cell too.", null=True)
_GATE_SHARE = number("The share of its priced signals that reach the threshold.", null=True)

CUTS = Table(
    "cuts",
    "One row per cut, cell, horizon and estimand.",
    {
        "kind": text("The kind of cut.", among=["band", "period", "column", "pair"]),
        "cut": _CUT,
        "cell": _CELL,
        "position": integer("The cell's place in its cut, from 1, the same at every horizon."),
        **estimate_columns(ESTIMANDS_AND_MEAN),
        "n_signals": integer("The cell's audited signals, priced or not."),
        "mean_confidence": number("The mean confidence of the priced ones.", null=True),
        "gate_share": _GATE_SHARE,
        "small": flag("The estimate rests on fewer than 30 rows."),
        "exploratory": flag("No hypothesis named this estimate before its holdout was shown."),
    },
    key=("horizon", "kind", "cut", "position", "estimand"),
    by_horizon=True,
    method=4,
)

LEADERBOARD = Table(
    "leaderboard",
    "One row per cut by columns, horizon, estimand and cell that is not small, best first.",
    {
        "cut": _CUT,
        "cell": _CELL,
        "rank": integer("1 is the highest estimate. See `differences` before believing it.", low=1),
        **estimate_columns(ESTIMANDS_AND_MEAN),
        "gate_share": _GATE_SHARE,
    },
    by_horizon=True,
    method=4,
)

DIFFERENCES = Table(
    "differences",
    "One row per cut by columns, horizon, estimand and pair of its largest cells.",
    {
        "cut": _CUT,
        "cell": text("The cell with the higher estimate.", null=True),
        "other": text("The cell whose estimate is subtracted, in the same resamples.", null=True),
        **estimate_columns(ESTIMANDS_AND_MEAN),
        "distinct": flag("It stays significant when corrected for the number of pairs."),
    },
    by_horizon=True,
    method=4,
)

WITHIN_CELLS = Table(
    "within_cells",
    "One row per cut by columns and horizon: ρ on ranks that are taken within each cell.",
    {
        "cut": _CUT,
        "n_cells": integer("How many cells have priced signals."),
        **estimate_columns(["within_spearman"]),
        "pooled": number("ρ on ranks taken over all cells together.", null=True),
    },
    key=("horizon", "cut"),
    by_horizon=True,
    method=4,
)
