"""Calibration of stated probabilities: hit rate, Brier score, skill, and the CORP decomposition.

brier = miscalibration − discrimination + uncertainty, where the reliability curve is the isotonic
regression of hits on confidence (Dimitriadis, Gneiting and Jordan, 2021). It needs no bins.

Calls on one day share a market, and calls on neighbouring days share a window, so:

1. Intervals draw circular blocks of whole days, at least three windows long.
2. They are widened from the normal to Student's t on the number of blocks.
3. A bootstrap can't draw a miss that never happened, so no interval is narrower than Wilson's.
4. A small group gets Wilson's interval alone, counting each block that it touches as one call.
   From 15 days on, its hit rate gets a t interval over blocks as long as the window instead.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from ambang_pipelines.stats.bootstrap import Floats, percentile_interval, sums_by_run
from ambang_pipelines.stats.draws import Draws
from ambang_pipelines.study.audit import AuditSettings

FEWEST_CALLS = 30
FEWEST_DAYS = 15
FEWEST_BLOCKS = 10
WINDOWS_PER_BLOCK = 3
_Z = float(ndtri(0.975))


@dataclass(frozen=True)
class Resampling:
    """`block` is the shortest block, in days that have calls."""

    seed: int
    resamples: int = 10_000
    block: int = 10

    @classmethod
    def of(cls, audit: AuditSettings) -> "Resampling":
        return cls(audit.block_seed, audit.resamples, audit.block_sessions)


@dataclass(frozen=True, eq=False)
class Calls:
    """Graded calls. `day` counts the days that have any, from 0.

    A call ends `days_touched` − 1 of them after its own.
    """

    confidence: Floats
    hit: NDArray[np.bool_]
    day: NDArray[np.intp]
    draws: Draws
    days_touched: int

    @classmethod
    def of(
        cls,
        confidence: Floats,
        hit: NDArray[np.bool_],
        made_on: NDArray[np.datetime64],
        ended_on: NDArray[np.datetime64],
        resampling: Resampling,
    ) -> "Calls":
        days, day = np.unique(made_on, return_inverse=True)
        spans = np.searchsorted(days, ended_on, side="right") - 1 - day
        # A few exits that a gap in the data delayed should not set the block.
        window = int(np.quantile(spans, 0.9, method="higher")) if len(spans) else 0
        block = max(resampling.block, WINDOWS_PER_BLOCK * window)
        draws = Draws(len(days), resampling.seed, resampling.resamples, block)
        return cls(confidence, hit, day, draws, window + 1)

    @property
    def window(self) -> int:
        """How many days a call lasts: at least one."""
        return max(self.days_touched - 1, 1)

    @cached_property
    def n_blocks(self) -> int:
        """How many blocks of days its calls touch."""
        draws = self.draws
        return min(len(np.unique(self.day // draws.block)), max(draws.units // draws.block, 1))

    @property
    def is_small(self) -> bool:
        """Whether it has too few calls or blocks to be resampled."""
        return len(self.hit) < FEWEST_CALLS or self.n_blocks < FEWEST_BLOCKS

    def only(self, rows: np.ndarray) -> "Calls":
        """Returns some of the calls, on the days and draws of all of them."""
        return replace(
            self, confidence=self.confidence[rows], hit=self.hit[rows], day=self.day[rows]
        )


def band_of(confidence: Floats) -> pd.api.extensions.ExtensionArray:
    """Returns each confidence's band, in tens of points: "60-69".

    The top band, "90-100", includes certainty.
    """
    names = [*(f"{low}-{low + 9}" for low in range(0, 90, 10)), "90-100"]
    tens = np.minimum(np.floor(np.round(10 * confidence, 9)), 9).astype(int)
    return pd.array(names, dtype="str").take(tens)


def rising_fit(rates: Floats, weights: NDArray[np.number]) -> Floats:
    """Returns the closest rates that never fall, by weighted squares: the isotonic regression.

    Neighbours that don't rise are pooled, until none is left. SciPy has the same fit, in a module
    whose import would add a quarter of a second to every answer.
    """
    starts = np.arange(len(rates))
    while True:
        means = np.add.reduceat(rates * weights, starts) / np.add.reduceat(weights, starts)
        rises = means[1:] > means[:-1]
        if rises.all():
            return np.repeat(means, np.diff(starts, append=len(rates)))
        starts = starts[np.append(True, rises)]


def reliability(calls: Calls) -> pd.DataFrame:
    """Returns, for each stated confidence, n, hit_rate, and the isotonic fit, `calibrated`."""
    confidence, level, n = np.unique(calls.confidence, return_inverse=True, return_counts=True)
    hit_rate = np.bincount(level, calls.hit) / n
    calibrated = rising_fit(hit_rate, n).clip(0, 1) if len(n) else hit_rate
    return pd.DataFrame(
        {"confidence": confidence, "n": n, "hit_rate": hit_rate, "calibrated": calibrated}
    )


def score(groups: list[Calls]) -> list[dict[str, float]]:
    """Returns the scores of groups that share their draws. An empty group has only its counts."""
    large = [group for group in groups if not group.is_small]
    resampled = {}
    if large:
        sums = sums_by_run(large[0].draws, np.hstack([*map(_by_day, large)])).T
        resampled = dict(zip(large, np.split(sums, len(large)), strict=True))
    empty: dict[str, float] = {"n": 0, "n_days": 0, "small": True}
    return [_score(group, resampled.get(group)) if len(group.hit) else empty for group in groups]


def _by_day(calls: Calls) -> Floats:
    """Returns each day's calls, hits and squared errors.

    Sorting keeps row order out of the last digit.
    """
    errors = (calls.confidence - calls.hit) ** 2
    order = np.argsort(errors)
    weights = (None, calls.hit[order], errors[order])
    return np.column_stack([np.bincount(calls.day[order], w, calls.draws.units) for w in weights])


def _score(calls: Calls, resampled: Floats | None) -> dict[str, float]:
    n, days, blocks = len(calls.hit), np.unique(calls.day), calls.n_blocks
    point = _point_scores(calls)
    if resampled is None:
        # Wilson's interval holds for any mean of values from 0 to 1.
        intervals = {
            "hit": wilson(point["hit_rate"], blocks),
            "brier": wilson(point["brier"], blocks),
        }
        if len(days) >= max(FEWEST_DAYS, 2 * calls.window):
            intervals["hit"] = _clustered_hit_interval(calls)
    else:
        intervals = _resampled_intervals(point, resampled, n, blocks)
    ends = {
        f"{name}_{end}": float(value)
        for name, interval in intervals.items()
        for end, value in zip(("low", "high"), interval, strict=True)
    }
    return {"n": n, "n_days": len(days), "small": calls.is_small} | point | ends


def _clustered_hit_interval(calls: Calls) -> Floats:
    """Returns p ± t(k − 1) · √(k / (k − 1) · Σ(hits − p · calls)²) / N, over k blocks."""
    blocks, block = np.unique(calls.day // calls.window, return_inverse=True)
    k, n, p = len(blocks), len(calls.hit), float(calls.hit.mean())
    misses = np.bincount(block, calls.hit) - p * np.bincount(block)
    reach = stdtrit(k - 1, 0.975) * np.sqrt(k / (k - 1) * (misses**2).sum()) / n
    return _hull(np.array([p - reach, p + reach]), wilson(p, n))


def _resampled_intervals(
    point: dict[str, float], resampled: Floats, n: int, blocks: int
) -> dict[str, Floats]:
    with np.errstate(invalid="ignore"):
        hit_rates, briers = resampled[1:] / resampled[0]
    uncertainties = hit_rates * (1 - hit_rates)
    skills = 1 - briers / np.where(uncertainties > 0, uncertainties, np.nan)
    widening = stdtrit(blocks - 1, 0.975) / _Z * np.sqrt(blocks / (blocks - 1))

    def widened(name: str, values: Floats) -> Floats:
        return point[name] + widening * (np.array(percentile_interval(values)) - point[name])

    hit_floor = wilson(point["hit_rate"], n)
    # The Brier score moves by 1 − 2 × confidence for each unit of hit rate.
    slope = 1 - 2 * point["mean_confidence"]
    brier_floor = point["brier"] + slope * (hit_floor - point["hit_rate"])
    return {
        "hit": _hull(widened("hit_rate", hit_rates), hit_floor),
        "brier": _hull(widened("brier", briers), brier_floor),
        "skill": widened("skill", skills).clip(max=1),
    }


def _point_scores(calls: Calls) -> dict[str, float]:
    curve = reliability(calls)
    confidence, n, observed, calibrated = curve.to_numpy(float).T

    def brier_of(stated: Floats) -> float:
        errors = observed * (1 - stated) ** 2 + (1 - observed) * stated**2
        return float((n * errors).sum() / n.sum())

    hit_rate = float(calls.hit.mean())
    brier, best, uncertainty = brier_of(confidence), brier_of(calibrated), hit_rate * (1 - hit_rate)
    return {
        "mean_confidence": float((n * confidence).sum() / n.sum()),
        "hit_rate": hit_rate,
        "brier": brier,
        "skill": 1 - brier / uncertainty if uncertainty else np.nan,
        "miscalibration": max(brier - best, 0),
        "discrimination": max(uncertainty - best, 0),
        "uncertainty": uncertainty,
    }


def wilson(share: float, n: int) -> Floats:
    """Returns Wilson's 95% score interval for a share of `n` independent calls."""
    reach = _Z * np.sqrt(share * (1 - share) / n + _Z**2 / (4 * n**2))
    ends = (share + _Z**2 / (2 * n) + np.array([-reach, reach])) / (1 + _Z**2 / n)
    return np.array([min(ends[0], share), max(ends[1], share)]).clip(0, 1)


def _hull(*intervals: Floats) -> Floats:
    ends = np.concatenate(intervals)
    return np.array([ends.min(), ends.max()]).clip(0, 1)
