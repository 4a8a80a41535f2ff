"""A live curve against its benchmark.

1. Both are taken on the dates that they share. Where the benchmark lacks one, a return spans it.
2. The excess return is the curve's less the benchmark's. Its Sharpe ratio gets the curve's bounds.
3. Beta is the least-squares slope of one on the other, above the risk-free rate, and alpha is the
   intercept for a year.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ambang_pipelines.monitor.verdict import known
from ambang_pipelines.stats.sequential import SequentialBound, sequential_bound
from ambang_pipelines.stats.sharpe import estimate_sharpe, sharpe_ratio


@dataclass(frozen=True)
class BenchmarkComparison:
    """The columns of `current_readings` that bear on the benchmark, and the excess's bound."""

    n_compared: int = 0
    compared_return: float | None = None
    benchmark_return: float | None = None
    benchmark_sharpe: float | None = None
    alpha: float | None = None
    beta: float | None = None
    excess_sharpe: float | None = None
    excess_low: float | None = None
    excess_high: float | None = None
    excess_bound: SequentialBound = field(default_factory=SequentialBound)


def compare(live: pd.DataFrame, periods: float, risk_free: float) -> BenchmarkComparison:
    """Returns the comparison. `live` are rows of `curves`, with `periods` returns to a year."""
    shared = np.flatnonzero(live["benchmark_level"].notna() & (live["growth"].shift() != 0))
    if len(shared) < 2:
        return BenchmarkComparison()
    levels = live[["growth", "benchmark_level"]].to_numpy(float)[shared]
    ours, theirs = (levels[1:] / levels[:-1] - 1).T
    totals = levels[-1] / levels[0] - 1
    periods *= len(ours) / (shared[-1] - shared[0])
    cash, excess = risk_free / periods, estimate_sharpe(ours - theirs, periods)
    its_sharpe = sharpe_ratio(theirs - cash, periods)
    beta = np.nan if np.isnan(its_sharpe) else np.cov(ours, theirs)[0, 1] / theirs.var(ddof=1)
    return BenchmarkComparison(
        n_compared=len(ours),
        compared_return=totals[0],
        benchmark_return=totals[1],
        benchmark_sharpe=known(its_sharpe),
        alpha=known(periods * (ours.mean() - cash - beta * (theirs.mean() - cash))),
        beta=known(beta),
        excess_sharpe=known(excess.estimate),
        excess_low=known(excess.low),
        excess_high=known(excess.high),
        excess_bound=sequential_bound(ours - theirs, periods),
    )


def uncompared(live: pd.DataFrame) -> pd.Series:
    """Returns the dates before the benchmark's first mark and after its last."""
    level = live["benchmark_level"]
    return live["date"][level.ffill().isna() | level.bfill().isna()]
