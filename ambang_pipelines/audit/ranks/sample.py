"""One horizon's markouts, ready to be resampled. Every analysis starts from one."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ambang_pipelines.audit.ranks.labels import (
    ESTIMANDS,
    GATE_MEAN,
    INCONCLUSIVE,
    INTERVAL_ENDS,
    MEAN,
    RHO,
    UNDEFINED,
)
from ambang_pipelines.audit.ranks.resampling import Average, Estimate, Resampler, Rho
from ambang_pipelines.audit.ranks.statistics import stored_estimates
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

Key = TypeVar("Key", bound=Hashable)
Row = dict[str, Any]

# These put an interval's end within about 2% of its width of where endless resamples would.
EXPLORING_RESAMPLES = 2_000


@dataclass(frozen=True, eq=False)
class Sample:
    """`markouts` has a row for each equity signal, priced or not, in time order."""

    markouts: pd.DataFrame
    horizon: Horizon
    audit: AuditSettings
    pool: Pool = map
    approximate: bool = False
    exploratory: bool = False

    @cached_property
    def is_priced(self) -> Flags:
        return self.markouts["adjusted_bps"].notna().to_numpy()

    @cached_property
    def priced(self) -> pd.DataFrame:
        rows = self.markouts if self.is_priced.all() else self.markouts[self.is_priced]
        return rows.reset_index(drop=True)

    @cached_property
    def gated(self) -> Flags:
        return self.priced["confidence"].to_numpy() >= self.audit.gate

    @cached_property
    def resampler(self) -> Resampler:
        return self.resampler_over(self.priced)

    def resampler_over(self, rows: pd.DataFrame) -> Resampler:
        manner = {"approximate": self.approximate, "exploratory": self.exploratory}
        return Resampler.over(rows, self.horizon, self.audit, self.pool, **manner)

    @cached_property
    def own(self) -> dict[str, Estimate]:
        """The study's own estimates, as `statistics` has them."""
        return estimate_all(self.resampler, self.headline())

    def for_exploring(self) -> "Sample":
        """This sample with fewer resamples, for the many estimates that restate no statistic."""
        fewer = min(self.audit.resamples, EXPLORING_RESAMPLES)
        sample = replace(self, audit=self.audit.model_copy(update={"resamples": fewer}))
        vars(sample)["priced"] = self.priced
        return sample

    def headline(
        self, y: str | ArrayLike = "adjusted_bps", where: Flags | bool = True
    ) -> dict[str, Rho | Average]:
        """Returns ρ and the gate mean of `y`, over the priced rows that `where` picks."""
        rows = np.broadcast_to(where, self.gated.shape)
        return {RHO: Rho(y=y, where=rows), GATE_MEAN: Average(y, rows & self.gated)}

    def estimands(
        self, y: str | ArrayLike = "adjusted_bps", where: Flags | bool = True
    ) -> dict[str, Rho | Average]:
        """Returns those of `headline`, and the mean."""
        rows = np.broadcast_to(where, self.gated.shape)
        return self.headline(y, rows) | {MEAN: Average(y, rows)}

    def estimate(
        self, groups: Mapping[Key, Mapping[str, Rho | Average]]
    ) -> dict[Key, dict[str, Estimate]]:
        """Returns the groups' estimates. They share their draws, so any two can be subtracted."""
        flat = {(key, name): what for key, group in groups.items() for name, what in group.items()}
        found = estimate_all(self.resampler, flat)
        return {key: {name: found[key, name] for name in group} for key, group in groups.items()}

    def row(self, estimand: str, estimate: Estimate, level: float = 0.95) -> Row:
        row = estimate_row(self.horizon, estimand, estimate, level)
        if self.exploratory and not estimate.can_be_labelled:
            row |= dict.fromkeys(INTERVAL_ENDS, np.nan)
        return row

    def table(self, variants: Mapping[Key, Mapping[str, Estimate]]) -> pd.DataFrame:
        """Returns a row for each estimate, with its key as `variant`."""
        return pd.DataFrame(
            {"variant": key} | self.row(name, estimate)
            for key, estimates in variants.items()
            for name, estimate in estimates.items()
        )

    def with_shifts(self, table: pd.DataFrame) -> pd.DataFrame:
        """Returns these rows with `shift`: each estimate less the study's own."""
        own = table["estimand"].map({name: found.value for name, found in self.own.items()})
        return table.assign(shift=table["estimate"] - own)


def samples_of(markouts: pd.DataFrame, audit: AuditSettings, pool: Pool = map) -> list[Sample]:
    """Returns a sample to explore for each horizon with markouts."""
    by_horizon = ((horizon, rows_at(markouts, horizon)) for horizon in audit.horizons)
    return [
        Sample(rows, horizon, audit, pool, len(rows) > audit.approximate_above, exploratory=True)
        for horizon, rows in by_horizon
        if len(rows)
    ]


class StudySamples(list[Sample]):
    """The `samples_of` the study's markouts, whose `own` estimates need no resampling again."""

    @classmethod
    def from_inputs(
        cls,
        markouts: pd.DataFrame,
        statistics: pd.DataFrame,
        resamples: pd.DataFrame,
        audit: AuditSettings,
        pool: Pool,
    ) -> "StudySamples":
        samples = cls(samples_of(markouts, audit, pool))
        estimates = stored_estimates(statistics, resamples)
        for sample in samples:
            vars(sample)["own"] = {name: estimates[sample.horizon, name] for name in ESTIMANDS}
        return samples


def rows_at(markouts: pd.DataFrame, horizon: Horizon) -> pd.DataFrame:
    """Returns a horizon's rows. They are stored together, and then need no copy."""
    at = np.flatnonzero(markouts["horizon"] == horizon)
    together = len(at) and at[-1] - at[0] == len(at) - 1
    return markouts.iloc[slice(at[0], at[-1] + 1) if together else at].reset_index(drop=True)


def estimate_all(
    resampler: Resampler, estimands: Mapping[Key, Rho | Average]
) -> dict[Key, Estimate]:
    """Returns each estimand's estimate under its key. With none, nothing is drawn."""
    found = resampler.estimate(list(estimands.values())) if estimands else []
    return dict(zip(estimands, found, strict=True))


def estimate_row(
    horizon: str | None, estimand: str, estimate: Estimate, level: float = 0.95
) -> Row:
    """Returns the columns of `tables.estimate_columns`."""
    named = {"horizon": horizon, "estimand": estimand, "n_sessions": estimate.n_sessions}
    figures = {"n": estimate.n, "estimate": estimate.value, **estimate.intervals(level)}
    return named | figures | {"label": estimate.label(level), "approximate": estimate.approximate}


def bare_row(horizon: str | None, estimand: str, value: float = np.nan) -> Row:
    """Returns the same columns for an estimate that has no intervals, or does not exist."""
    return {
        "horizon": horizon,
        "estimand": estimand,
        "n": 0,
        "n_sessions": 0,
        "estimate": value,
        **dict.fromkeys(INTERVAL_ENDS, np.nan),
        "label": UNDEFINED if np.isnan(value) else INCONCLUSIVE,
        "approximate": False,
    }
