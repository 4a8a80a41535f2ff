"""Estimates with both intervals, over any rows of one horizon's priced markouts.

    resampler = Resampler.over(priced, horizon, audit, pool)
    gated = priced["confidence"] >= 0.8
    rho, inside, outside = resampler.estimate(
        [Rho(), Average(where=gated), Average(where=~gated)]
    )
    rho.value, rho.intervals(), rho.label()
    (inside - outside).label(0.99)      # paired: every estimate of a resampler has the same draws

Ask for many estimands in one call: the draws are made once for each call, and cost about as much
as one ρ over all the rows.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ambang_pipelines.audit.ranks.labels import (
    INCONCLUSIVE,
    INTERVAL_ENDS,
    NEGATIVE,
    POSITIVE,
    TOO_FEW_SESSIONS,
    UNDEFINED,
)
from ambang_pipelines.market.stamps import Flags, Floats, Indices
from ambang_pipelines.stats.bootstrap import (
    Mean,
    Spearman,
    exact_mean,
    percentile_interval,
    resample,
)
from ambang_pipelines.stats.draws import Draws
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

MIN_BLOCKS = 10
# A percentile interval over a handful of values is far too narrow, however long the study is.
MIN_OWN_SESSIONS = 30


@dataclass(frozen=True, eq=False)
class Rho:
    """Spearman's ρ. Each side is a column's name, or values in the order of the rows.

    `where` picks rows, all of them by default. Rows with a missing value are left out.
    """

    x: str | ArrayLike = "confidence"
    y: str | ArrayLike = "adjusted_bps"
    where: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Average:
    """The mean of a column, or of values in the order of the rows. `where` is as for `Rho`."""

    y: str | ArrayLike = "adjusted_bps"
    where: ArrayLike | None = None


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value, and what it became in each resample of either scheme: NaN where undefined."""

    value: float
    n: int
    n_clusters: int
    n_sessions: int
    enough_sessions: bool
    by_cluster: Floats
    by_block: Floats

    def intervals(self, level: float = 0.95) -> dict[str, float]:
        """cluster_low, cluster_high, block_low and block_high."""
        ends = (
            *percentile_interval(self.by_cluster, level),
            *percentile_interval(self.by_block, level),
        )
        return dict(zip(INTERVAL_ENDS, ends, strict=True))

    def label(self, level: float = 0.95) -> str:
        """Significant only where both intervals exclude zero, on the same side."""
        if math.isnan(self.value):
            return UNDEFINED
        if not self.enough_sessions:
            return TOO_FEW_SESSIONS
        ends = np.array(list(self.intervals(level).values()))
        return POSITIVE if all(ends > 0) else NEGATIVE if all(ends < 0) else INCONCLUSIVE

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        """Less a constant, or less another estimate of the same resampler, draw by draw.

        A paired difference has the counts of its thinner side.
        """
        if not isinstance(other, Estimate):
            shifted = {"by_cluster": self.by_cluster - other, "by_block": self.by_block - other}
            return replace(self, value=self.value - other, **shifted)  # type: ignore[arg-type]
        return Estimate(
            self.value - other.value,
            min(self.n, other.n),
            min(self.n_clusters, other.n_clusters),
            min(self.n_sessions, other.n_sessions),
            self.enough_sessions and other.enough_sessions,
            self.by_cluster - other.by_cluster,
            self.by_block - other.by_block,
        )


@dataclass(frozen=True, eq=False)
class Resampler:
    """Draws of clusters, and of blocks of sessions, out of those that `rows` has."""

    rows: pd.DataFrame
    clusters: Indices
    sessions: Indices
    cluster_draws: Draws
    block_draws: Draws
    pool: Pool

    @classmethod
    def over(
        cls, rows: pd.DataFrame, horizon: Horizon, audit: AuditSettings, pool: Pool = map
    ) -> "Resampler":
        """`rows` has cluster_id and session, and whatever columns the estimands name."""
        clusters, cluster_ids = pd.factorize(rows["cluster_id"], sort=True)
        sessions, days = pd.factorize(rows["session"], sort=True)
        by_cluster = Draws(len(cluster_ids), audit.cluster_seed, audit.resamples)
        by_block = Draws(len(days), audit.block_seed, audit.resamples, block_length(horizon, audit))
        return cls(rows, clusters, sessions, by_cluster, by_block, pool)

    def estimate(self, estimands: Sequence[Rho | Average]) -> list[Estimate]:
        """One estimate for each estimand, in order."""
        samples = [self._sample(each) for each in estimands]
        by_cluster, by_block = (
            resample(draws, [each.statistic(units) for each in samples], self.pool)
            for draws, units in (
                (self.cluster_draws, self.clusters),
                (self.block_draws, self.sessions),
            )
        )
        return [
            Estimate(
                sample.value,
                len(sample.rows),
                len(np.unique(self.clusters[sample.rows])),
                len(np.unique(self.sessions[sample.rows])),
                self._enough_sessions(sample),
                *resampled,
            )
            for sample, *resampled in zip(samples, by_cluster, by_block, strict=True)
        ]

    def _sample(self, estimand: Rho | Average) -> "_Sample":
        x = self._values(estimand.x) if isinstance(estimand, Rho) else None
        y = self._values(estimand.y)
        keep: Flags = ~np.isnan(y if x is None else x + y)
        if estimand.where is not None:
            keep &= self._values(estimand.where) == 1
        return _Sample(np.flatnonzero(keep), None if x is None else x[keep], y[keep])

    def _values(self, given: str | ArrayLike) -> Floats:
        values = self.rows[given] if isinstance(given, str) else pd.Series(given)
        if len(values) != len(self.rows):
            raise ValueError(f"Expected one value for each of {len(self.rows)} rows.")
        return values.to_numpy(float, na_value=np.nan)

    def _enough_sessions(self, sample: "_Sample") -> bool:
        """Ten blocks' worth of sessions, and the rows that carry the estimate spread over ten."""
        block = self.block_draws.block
        own = np.unique(self.sessions[sample.telling_rows])
        if self.block_draws.units < MIN_BLOCKS * block or len(own) < MIN_OWN_SESSIONS:
            return False
        uncovered = own
        for _ in range(MIN_BLOCKS - 1):
            uncovered = uncovered[uncovered >= uncovered[:1].sum() + block]
        return len(uncovered) > 0


@dataclass(frozen=True, eq=False)
class _Sample:
    """The rows of one estimand, and their values. A mean has no `x`."""

    rows: Indices
    x: Floats | None
    y: Floats

    @property
    def value(self) -> float:
        return exact_mean(self.y) if self.x is None else spearman(self.x, self.y)

    @property
    def telling_rows(self) -> Indices:
        """Where nearly every confidence is the same, ρ rests on the few rows that differ."""
        if self.x is None or not len(self.x):
            return self.rows
        levels, rows = np.unique(self.x, return_counts=True)
        return self.rows[self.x != levels[rows.argmax()]]

    def statistic(self, units: Indices) -> Mean | Spearman:
        if self.x is None:
            return Mean.of(self.y, units[self.rows])
        return Spearman.of(self.x, self.y, units[self.rows])


def block_length(horizon: Horizon, audit: AuditSettings) -> int:
    """Sessions in a block: at least twice the horizon, since windows that overlap move together."""
    sessions = horizon.window
    return max(audit.block_sessions, 2 * sessions) if sessions > 5 else audit.block_sessions
