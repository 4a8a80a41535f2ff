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

An `approximate` resampler costs next to nothing for each resample, however many the rows are. It
deals the clusters at random into bundles and draws those, and it resamples a ρ of many rows as the
mean of its pseudovalues. The estimates themselves stay exact.

An `exploratory` resampler draws nothing for an estimate whose sessions are too few for a label. Its
intervals are NaN.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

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
    Statistic,
    exact_mean,
    percentile_interval,
    resample,
)
from ambang_pipelines.stats.draws import Draws
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.stats.ranks import (
    Levels,
    levels_of,
    spearman_of_levels,
    spearman_pseudovalues,
)
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

MIN_BLOCKS = 10
# A percentile interval over a handful of values is far too narrow, however long the study is.
MIN_OWN_SESSIONS = 30
# So many bundles put a standard error within about 1% of that from the clusters themselves.
BUNDLES = 4_096
# Under this many rows, a ρ is cheap to resample in full, and less nearly linear.
FEWEST_LINEARISED = 2_000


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
    approximate: bool = False

    @property
    def can_be_labelled(self) -> bool:
        return self.enough_sessions and not math.isnan(self.value)

    def intervals(self, level: float = 0.95) -> dict[str, float]:
        """Returns cluster_low, cluster_high, block_low and block_high."""
        ends = (
            *percentile_interval(self.by_cluster, level),
            *percentile_interval(self.by_block, level),
        )
        return dict(zip(INTERVAL_ENDS, ends, strict=True))

    def label(self, level: float = 0.95) -> str:
        """Returns the label.

        Significant only where both intervals exclude zero, on the same side.
        """
        if math.isnan(self.value):
            return UNDEFINED
        if not self.enough_sessions:
            return TOO_FEW_SESSIONS
        ends = np.array(list(self.intervals(level).values()))
        return POSITIVE if all(ends > 0) else NEGATIVE if all(ends < 0) else INCONCLUSIVE

    def __truediv__(self, divisor: float) -> "Estimate":
        """Over a positive constant, draw by draw."""
        by_cluster, by_block = self.by_cluster / divisor, self.by_block / divisor
        return replace(self, value=self.value / divisor, by_cluster=by_cluster, by_block=by_block)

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
            self.approximate,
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
    approximate: bool = False
    exploratory: bool = False

    @classmethod
    def over(
        cls,
        rows: pd.DataFrame,
        horizon: Horizon,
        audit: AuditSettings,
        pool: Pool = map,
        *,
        approximate: bool = False,
        exploratory: bool = False,
    ) -> "Resampler":
        """Returns the resampler of these rows.

        `rows` has cluster_id and session, and whatever columns the estimands name.
        """
        clusters, cluster_ids = pd.factorize(rows["cluster_id"], sort=not approximate)
        sessions, days = pd.factorize(rows["session"], sort=True)
        units = min(len(cluster_ids), BUNDLES) if approximate else len(cluster_ids)
        by_cluster = Draws(units, audit.cluster_seed, audit.resamples)
        by_block = Draws(len(days), audit.block_seed, audit.resamples, block_length(horizon, audit))
        return cls(rows, clusters, sessions, by_cluster, by_block, pool, approximate, exploratory)

    def estimate(self, estimands: Sequence[Rho | Average]) -> list[Estimate]:
        """Returns one estimate for each estimand, in order."""
        return estimate_together([(self, estimand) for estimand in estimands])

    @cached_property
    def _schemes(self) -> tuple[tuple[Draws, Indices], ...]:
        """The draws of either scheme, and the unit of each row."""
        units = self.clusters
        if self.cluster_draws.units <= units.max(initial=-1):
            units = (pd.util.hash_array(units) % np.uint64(BUNDLES)).astype(np.intp)
        return (self.cluster_draws, units), (self.block_draws, self.sessions)

    def _prepare(self, estimand: Rho | Average) -> tuple[Estimate, list[tuple[Draws, Statistic]]]:
        """Returns the estimate with no resamples yet, and what gives them under each scheme."""
        sample = self._sample(estimand)
        estimate = Estimate(
            sample.value,
            len(sample.rows),
            int(np.count_nonzero(np.bincount(self.clusters[sample.rows]))),
            int(np.count_nonzero(np.bincount(self.sessions[sample.rows]))),
            self._enough_sessions(sample),
            np.full(self.cluster_draws.resamples, np.nan),
            np.full(self.block_draws.resamples, np.nan),
            self.approximate,
        )
        if self.exploratory and not estimate.can_be_labelled:
            return estimate, []
        if self.approximate and sample.x is not None and len(sample.rows) >= FEWEST_LINEARISED:
            sample = _Observations(sample.rows, None, spearman_pseudovalues(*sample.levels))
        draws, units = zip(*self._schemes, strict=True)
        return estimate, list(zip(draws, sample.statistics(units), strict=True))

    def _sample(self, estimand: Rho | Average) -> "_Observations":
        x = self._values(estimand.x) if isinstance(estimand, Rho) else None
        y = self._values(estimand.y)
        keep: Flags = ~np.isnan(y if x is None else x + y)
        if estimand.where is not None:
            keep &= self._values(estimand.where) == 1
        return _Observations(np.flatnonzero(keep), None if x is None else x[keep], y[keep])

    def _values(self, given: str | ArrayLike) -> Floats:
        values = self.rows[given] if isinstance(given, str) else pd.Series(given)
        if len(values) != len(self.rows):
            raise ValueError(f"Expected one value for each of {len(self.rows)} rows.")
        return values.to_numpy(float, na_value=np.nan)

    def _enough_sessions(self, sample: "_Observations") -> bool:
        """Returns whether the sessions are enough for a label.

        Ten blocks' worth of sessions, and the rows that carry the estimate spread over ten.
        """
        block = self.block_draws.block
        own = np.flatnonzero(np.bincount(self.sessions[sample.telling_rows]))
        if self.block_draws.units < MIN_BLOCKS * block or len(own) < MIN_OWN_SESSIONS:
            return False
        uncovered = own
        for _ in range(MIN_BLOCKS - 1):
            uncovered = uncovered[uncovered >= uncovered[:1].sum() + block]
        return len(uncovered) > 0


def estimate_together(asked: Sequence[tuple[Resampler, Rho | Average]]) -> list[Estimate]:
    """Returns an estimate for each pair.

    Resamplers of one pool whose draws are equal make them once.
    """
    prepared = [resampler._prepare(estimand) for resampler, estimand in asked]
    sharing: dict[Draws, list[Statistic]] = {}
    for _, schemes in prepared:
        for draws, statistic in schemes:
            sharing.setdefault(draws, []).append(statistic)
    values = {
        statistic: resampled
        for draws, statistics in sharing.items()
        for statistic, resampled in zip(
            statistics, resample(draws, statistics, asked[0][0].pool), strict=True
        )
    }
    estimates = []
    for estimate, schemes in prepared:
        if schemes:
            (_, by_cluster), (_, by_block) = schemes
            estimate = replace(estimate, by_cluster=values[by_cluster], by_block=values[by_block])
        estimates.append(estimate)
    return estimates


@dataclass(frozen=True, eq=False)
class _Observations:
    """The rows of one estimand, and their values. A mean has no `x`."""

    rows: Indices
    x: Floats | None
    y: Floats

    @cached_property
    def levels(self) -> tuple[Levels, Levels]:
        assert self.x is not None
        return levels_of(self.x), levels_of(self.y)

    @property
    def value(self) -> float:
        return exact_mean(self.y) if self.x is None else spearman_of_levels(*self.levels)

    @property
    def telling_rows(self) -> Indices:
        """Returns the rows that carry the estimate.

        Where nearly every confidence is the same, ρ rests on the few rows that differ.
        """
        if self.x is None or not len(self.x):
            return self.rows
        levels, _ = self.levels
        return self.rows[levels != np.bincount(levels).argmax()]

    def statistics(self, schemes: Sequence[Indices]) -> list[Statistic]:
        """Returns the statistic under each scheme, which gives every row's unit."""
        if self.x is not None:
            return [Spearman.of(self.x, self.y, units[self.rows]) for units in schemes]
        # A mean sorts its rows, which takes no time once they are in order.
        order = np.argsort(self.y)
        return [Mean.of(self.y[order], units[self.rows[order]]) for units in schemes]


def block_length(horizon: Horizon, audit: AuditSettings) -> int:
    """Sessions in a block: at least twice the horizon, since windows that overlap move together."""
    sessions = horizon.window
    return max(audit.block_sessions, 2 * sessions) if sessions > 5 else audit.block_sessions
