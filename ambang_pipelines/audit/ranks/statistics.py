"""The `statistics` table: does confidence rank the outcomes, and did the gate earn anything?"""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.resampling import Average, Estimate, Resampler, Rho
from ambang_pipelines.audit.ranks.statistics_input import as_markouts
from ambang_pipelines.errors import InputError
from ambang_pipelines.stats.bootstrap import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.toml import from_arguments


def compute_statistics(
    frame: pd.DataFrame,
    *,
    gate: float = 0.95,
    resamples: int = 10_000,
    timezone: str = "America/New_York",
    threads: int | None = None,
) -> pd.DataFrame:
    """The `statistics` table of any frame of markouts: a row for each horizon and estimand.

    `frame` has a row for each signal and horizon, with the columns symbol, t0, direction,
    confidence (from 0 to 1), horizon ("1h", "close", "5d"...) and adjusted_bps, which is already
    turned to the signal's direction, and is missing where the signal could not be priced.
    The columns status, session and cluster_id are used if they are there.

    `gate` is the least confidence that `gate_mean_bps` admits. Without a session column, a row's
    session is the date of its t0 in `timezone`, the exchange's. `threads` is one for each core by
    default; neither it nor the order of the rows changes a digit.

    Raises `InputError` for a frame or an argument that can't be used.
    """
    audit = from_arguments(AuditSettings, gate=gate, resamples=resamples)
    if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
        raise InputError(f"threads={threads!r} is no count.", "Give 1 or more, or leave it out.")

    markouts = as_markouts(frame, timezone, audit.cluster_minutes)
    horizons = sorted(markouts["horizon"].unique(), key=lambda h: (Horizon.parse(h).order, h))
    with ThreadPoolExecutor(threads or os.cpu_count()) as executor:
        return find_statistics(markouts, horizons, audit, map if threads == 1 else executor.map)


def find_statistics(
    markouts: pd.DataFrame, horizons: Iterable[str], audit: AuditSettings, pool: Pool = map
) -> pd.DataFrame:
    """The `statistics` table of these horizons."""

    def rows_of(horizon: str) -> list[dict[str, Any]]:
        return list(statistics_rows(sample_of(markouts, horizon, audit, pool), audit.gate))

    # One horizon is sorted and summed up while the pool resamples another.
    with ThreadPoolExecutor(1 if pool is map else 2) as turns:
        return pd.DataFrame([row for rows in turns.map(rows_of, horizons) for row in rows])


@dataclass(frozen=True, eq=False)
class HorizonSample:
    """One horizon's priced rows, out of `n_signals`, and the estimate of each estimand."""

    horizon: str
    priced: pd.DataFrame
    n_signals: int
    block_sessions: int
    estimates: dict[str, Estimate]

    @property
    def coverage(self) -> float:
        return len(self.priced) / self.n_signals if self.n_signals else np.nan


def sample_of(
    markouts: pd.DataFrame, horizon: str, audit: AuditSettings, pool: Pool = map
) -> HorizonSample:
    """A horizon is estimated over its own priced rows, so that adding one changes no other."""
    signals = markouts["horizon"] == horizon
    used = ["status", "session", "cluster_id", "confidence", "adjusted_bps"]
    priced = markouts.loc[signals & markouts["adjusted_bps"].notna(), used]
    resampler = Resampler.over(priced, horizon, audit, pool)
    rho, gate_mean = resampler.estimate([Rho(), Average(where=priced["confidence"] >= audit.gate)])
    estimates = {RHO: rho, GATE_MEAN: gate_mean}
    return HorizonSample(
        horizon, priced, int(signals.sum()), resampler.block_draws.block, estimates
    )


def statistics_rows(sample: HorizonSample, gate: float) -> Iterator[dict[str, Any]]:
    """The horizon's rows of `statistics`."""
    priced = sample.priced
    gated = priced[priced["confidence"] >= gate]
    cases = ((RHO, priced, np.nan), (GATE_MEAN, gated, (gated["adjusted_bps"] > 0).mean()))
    for estimand, rows, win_rate in cases:
        estimate = sample.estimates[estimand]
        yield {
            "horizon": sample.horizon,
            "estimand": estimand,
            "n": estimate.n,
            "coverage": sample.coverage,
            "estimate": estimate.value,
            "win_rate": win_rate,
            **estimate.intervals(),
            "label": estimate.label(),
            "n_signals": sample.n_signals,
            "n_clusters": estimate.n_clusters,
            "n_sessions": estimate.n_sessions,
            "n_terminal_prints": int((rows["status"] == "terminal_print").sum()),
            "block_sessions": sample.block_sessions,
            "cluster_undefined": int(np.isnan(estimate.by_cluster).sum()),
            "block_undefined": int(np.isnan(estimate.by_block).sum()),
        }
