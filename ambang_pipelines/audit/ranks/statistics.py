"""The `statistics` table: does confidence rank the outcomes, and did the gate earn anything?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.resampling import (
    Average,
    Estimate,
    Resampler,
    Rho,
    estimate_together,
)
from ambang_pipelines.audit.ranks.statistics_input import as_markouts
from ambang_pipelines.errors import InputError
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.stats.pool import threads as thread_pool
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
    horizons = sorted(map(Horizon, markouts["horizon"].unique()), key=lambda h: (h.order, h))
    with thread_pool(threads) as pool:
        return statistics_table(estimate_horizons(markouts, horizons, audit, pool), audit.gate)


def find_statistics(
    markouts: pd.DataFrame, horizons: Iterable[Horizon], audit: AuditSettings, pool: Pool = map
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `statistics` and `resamples` tables of these horizons."""
    samples = estimate_horizons(markouts, horizons, audit, pool)
    return statistics_table(samples, audit.gate), resamples_table(samples)


def statistics_table(samples: Iterable["HorizonSample"], gate: float) -> pd.DataFrame:
    return pd.DataFrame([row for sample in samples for row in _rows(sample, gate)])


def resamples_table(samples: Iterable["HorizonSample"]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame({"by_cluster": each.by_cluster, "by_block": each.by_block}).assign(
            horizon=sample.horizon, estimand=estimand
        )
        for sample in samples
        for estimand, each in sample.estimates.items()
    )


def stored_estimates(
    statistics: pd.DataFrame, resamples: pd.DataFrame
) -> dict[tuple[str, str], Estimate]:
    """The estimates of `statistics` by horizon and estimand, so that none is resampled again."""
    drawn = resamples.groupby(["horizon", "estimand"]).indices
    return {
        (key := (row.horizon, row.estimand)): Estimate(
            row.estimate,
            row.n,
            row.n_clusters,
            row.n_sessions,
            row.label != TOO_FEW_SESSIONS,
            *(resamples[name].to_numpy()[drawn[key]] for name in ("by_cluster", "by_block")),
        )
        for row in statistics.itertuples()
    }


@dataclass(frozen=True, eq=False)
class HorizonSample:
    """One horizon's priced rows, out of `n_signals`, and the estimate of each estimand."""

    horizon: Horizon
    priced: pd.DataFrame
    n_signals: int
    block_sessions: int
    estimates: dict[str, Estimate]

    @property
    def coverage(self) -> float:
        return len(self.priced) / self.n_signals if self.n_signals else np.nan


def estimate_horizons(
    markouts: pd.DataFrame, horizons: Iterable[Horizon], audit: AuditSettings, pool: Pool = map
) -> list[HorizonSample]:
    """A horizon is estimated over its own priced rows, so that adding one changes no other."""
    samples, asked = [], list[tuple[Resampler, Rho | Average]]()
    used = ["status", "session", "cluster_id", "confidence", "adjusted_bps"]
    for horizon in horizons:
        signals = markouts["horizon"] == horizon
        priced = markouts.loc[signals & markouts["adjusted_bps"].notna(), used]
        resampler = Resampler.over(priced, horizon, audit, pool)
        asked += [
            (resampler, Rho()),
            (resampler, Average(where=priced["confidence"] >= audit.gate)),
        ]
        samples.append((horizon, priced, int(signals.sum()), resampler.block_draws.block))
    found = iter(estimate_together(asked))
    return [HorizonSample(*each, {RHO: next(found), GATE_MEAN: next(found)}) for each in samples]


def _rows(sample: HorizonSample, gate: float) -> Iterator[dict[str, Any]]:
    """The horizon's rows of `statistics`."""
    priced = sample.priced
    gated = priced["confidence"].to_numpy() >= gate
    won = pd.Series(priced["adjusted_bps"].to_numpy()[gated] > 0)
    terminal = (priced["status"] == "terminal_print").to_numpy()
    cases = ((RHO, terminal, np.nan), (GATE_MEAN, terminal[gated], won.mean()))
    for estimand, ended, win_rate in cases:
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
            "n_terminal_prints": int(ended.sum()),
            "block_sessions": sample.block_sessions,
            "cluster_undefined": int(np.isnan(estimate.by_cluster).sum()),
            "block_undefined": int(np.isnan(estimate.by_block).sum()),
        }
