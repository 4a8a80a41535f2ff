"""Estimates, and unpriced rows, as they read in a finding."""

from collections.abc import Collection

import pandas as pd

from ambang_pipelines import wording
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.tables import StatisticRow
from ambang_pipelines.rows import TableRow
from ambang_pipelines.wording import count, listing, share

# Why a row is unpriced, for one row and for many.
UNPRICED = {
    "pending": ("runs past the end of the bars", "run past the end of the bars"),
    "missing_t0_bar": ("has no entry bar", "have no entry bar"),
    "missing_exit_bar": ("has no exit bar", "have no exit bar"),
    "missing_benchmark": ("has no benchmark price", "have no benchmark price"),
    "broken_series": ("spans a break in its prices", "span a break in their prices"),
    "not_filled": ("was not filled", "were not filled"),
}


def figure(value: float, estimand: str, *, sign: str = "+") -> str:
    """Returns ρ to three decimals, or basis points to one."""
    return wording.figure(value, f"{sign},.{3 if estimand == RHO else 1}f")


def intervals(row: TableRow, estimand: str) -> str:
    """Returns both intervals of a row of any table of estimates."""
    ends = ((row.cluster_low, row.cluster_high), (row.block_low, row.block_high))
    clusters, blocks = (
        # With one block or one cluster, every resample is the sample: that is no interval.
        f"{figure(low, estimand)}…{figure(high, estimand)}" if low < high else "none"
        for low, high in ends
    )
    return f"clusters {clusters}, blocks {blocks}"


def p_value(p: float) -> str:
    return f"p = {p:.3f}" if p >= 0.001 else "p < 0.001"


def coverage(rho: StatisticRow) -> str:
    """Returns a clause on how many signals were priced, from ρ's row of `statistics`."""
    signals, sessions = count(rho.n_signals, "call"), count(rho.n_sessions, "day")
    if not rho.n_signals:
        return "there is no call to price"
    if not rho.n:
        return f"none of {signals} could be priced"
    only = "only " if rho.coverage < 0.8 else ""
    return f"{only}{rho.n:,} of {signals} ({share(rho.coverage)}) could be priced, on {sessions}"


def unpriced(
    markouts: pd.DataFrame, without_bars: Collection[str], spelling: str | None
) -> list[str]:
    """Returns sentences on why one horizon's rows are unpriced, and on the mend.

    `without_bars` are the symbols that have no bars, though they may be listed equities.
    `spelling` is the advice for those that the bars have under another name.
    """
    statuses = markouts["status"].value_counts()
    reasons = [
        f"{n:,} {words[int(n > 1)]}"
        for status, words in UNPRICED.items()
        if (n := statuses.get(status, 0))
    ]
    if not reasons:
        return []
    if spelling:
        mend = spelling
    elif without_bars:
        symbols = count(len(without_bars), "symbol has", "symbols have")
        mend = f"{symbols} no bars ({listing(without_bars, most=3)}): `ambang fetch` can get them."
    elif len(reasons) == 1 and "pending" in statuses:
        mend = "Later bars will price them: `ambang fetch` can get those."
    else:
        mend = "`ambang explain` shows why for any one call, and `ambang fetch` may fill the gaps."
    return [f"Unpriced: {listing(reasons)}.", mend]


def with_unit(value: float, estimand: str) -> str:
    if pd.isna(value):
        return "undefined"
    return figure(value, estimand) + ("" if estimand == RHO else " bps")


def with_intervals(row: TableRow) -> str:
    if pd.isna(row.estimate):
        return "undefined"
    if pd.isna(row.cluster_low) and row.label == TOO_FEW_SESSIONS:
        return f"{with_unit(row.estimate, row.estimand)} (too few days for an interval)"
    weak = "unreliable: " if row.label == TOO_FEW_SESSIONS else ""
    return f"{with_unit(row.estimate, row.estimand)} ({weak}{intervals(row, row.estimand)})"


ESTIMAND_NAMES = {RHO: "ρ", GATE_MEAN: "mean at the threshold"}
