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
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon


def find_statistics(
    markouts: pd.DataFrame, horizons: Iterable[Horizon], audit: AuditSettings, pool: Pool = map
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the `statistics` and `resamples` tables of these horizons."""
    samples = estimate_horizons(markouts, horizons, audit, pool)
    return statistics_table(samples, audit.gate), resamples_table(samples)


def statistics_table(samples: Iterable["HorizonSample"], gate: float) -> pd.DataFrame:
    return pd.DataFrame([row for sample in samples for row in _rows(sample, gate)])


def resamples_table(samples: Iterable["HorizonSample"]) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame({"by_cluster": part.by_cluster, "by_block": part.by_block}).assign(
            horizon=sample.horizon, estimand=estimand
        )
        for sample in samples
        for estimand, part in sample.estimates.items()
    )


def by_horizon_and_estimand(table: pd.DataFrame) -> dict[tuple[str, str], Any]:
    return {(row.horizon, row.estimand): row for row in table.itertuples()}


def stored_estimates(
    statistics: pd.DataFrame, resamples: pd.DataFrame
) -> dict[tuple[str, str], Estimate]:
    """Returns the stored estimates by horizon and estimand, so that none is resampled again."""
    drawn = resamples.groupby(["horizon", "estimand"]).indices
    return {
        key: Estimate(
            row.estimate,
            row.n,
            row.n_clusters,
            row.n_sessions,
            row.label != TOO_FEW_SESSIONS,
            *(resamples[name].to_numpy()[drawn[key]] for name in ("by_cluster", "by_block")),
        )
        for key, row in by_horizon_and_estimand(statistics).items()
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
    """Returns each horizon's estimates.

    A horizon is estimated over its own priced rows, so that adding one changes no other.
    """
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
    return [HorizonSample(*part, {RHO: next(found), GATE_MEAN: next(found)}) for part in samples]


def _rows(sample: HorizonSample, gate: float) -> Iterator[dict[str, Any]]:
    """Yields the horizon's rows of `statistics`."""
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
