"""The speed of the statistics table, beside scipy's and arch's bootstraps.

Each peer runs once for each horizon and scheme, and takes ρ and the gate's mean from the same
resamples. Neither can draw clusters or whole sessions, so they draw rows, which is less work.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from ambang_pipelines import compute_statistics

HORIZONS = ("1h", "close", "1d", "5d")
SESSIONS, SYMBOLS, GATE = 580, 100, 0.9


def markouts(rows: int) -> pd.DataFrame:
    """Synthetic markouts, nearly every row a cluster of its own: the most work for the draws."""
    rng = np.random.default_rng(0)
    days = pd.bdate_range("2024-01-02 14:30", periods=SESSIONS, normalize=False, tz="UTC")
    signals = pd.DataFrame(
        {
            "symbol": [f"S{n}" for n in rng.integers(SYMBOLS, size=rows)],
            "t0": days[rng.integers(SESSIONS, size=rows)]
            + pd.to_timedelta(rng.integers(330, size=rows), "min"),
            "direction": rng.choice(["BULLISH", "BEARISH"], rows),
            "confidence": rng.integers(50, 101, rows) / 100,
        }
    )
    return pd.concat(
        signals.assign(horizon=horizon, adjusted_bps=100 * rng.standard_t(4, rows))
        for horizon in HORIZONS
    )


def measure(rows: int = 3000, resamples: int = 10_000) -> dict[str, float]:
    """Seconds on the clock for each way of making the table. The first is the one to compare."""
    frame = markouts(rows)

    def warm(threads: int | None) -> float:
        def table() -> None:
            compute_statistics(frame, gate=GATE, resamples=resamples, threads=threads)

        table()
        return float(np.median([_seconds(table) for _ in range(15)]))

    with tempfile.TemporaryDirectory() as cache:
        first, later = (_new_process(rows, resamples, cache) for _ in range(2))
    return {
        "warm": warm(None),
        "warm, one thread": warm(1),
        "in a new process": later,
        "in the first process, which compiles": first,
        "scipy": _peer(_scipy, frame, resamples),
        "arch": _peer(_arch, frame, resamples),
    }


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _new_process(rows: int, resamples: int, cache: str) -> float:
    script = (
        "from ambang_pipelines_tests.benchmarks.statistics import *;"
        f"compute_statistics(markouts({rows}), gate=GATE, resamples={resamples})"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": cache}
    return _seconds(lambda: subprocess.run([sys.executable, "-c", script], env=env, check=True))


def _peer(bootstrap: Callable[..., None], frame: pd.DataFrame, resamples: int) -> float:
    samples = [
        (rows["confidence"].to_numpy(), rows["adjusted_bps"].to_numpy())
        for _, rows in frame.sort_values("t0").groupby("horizon")
    ]
    bootstrap(*samples[0], resamples=10)  # Its imports are not timed.
    return _seconds(lambda: [bootstrap(x, y, resamples) for x, y in samples])


def _estimands(x: np.ndarray, y: np.ndarray, axis: int = -1) -> np.ndarray:
    from scipy.stats import rankdata

    a, b = (rankdata(each, axis=axis) - (each.shape[axis] + 1) / 2 for each in (x, y))
    rho = (a * b).sum(axis) / np.sqrt((a * a).sum(axis) * (b * b).sum(axis))
    return np.array([rho, y.mean(axis, where=x >= GATE)])


def _scipy(x: np.ndarray, y: np.ndarray, resamples: int) -> None:
    from scipy.stats import bootstrap

    # Batches that fit the cache are faster than scipy's default, which takes all at once.
    options = {"paired": True, "vectorized": True, "method": "percentile", "batch": 100}
    for seed in range(2):
        bootstrap((x, y), _estimands, n_resamples=resamples, rng=seed, **options)


def _arch(x: np.ndarray, y: np.ndarray, resamples: int) -> None:
    from arch.bootstrap import CircularBlockBootstrap, IIDBootstrap

    block = max(10 * len(x) // SESSIONS, 1)
    for scheme in (IIDBootstrap(x, y, seed=0), CircularBlockBootstrap(block, x, y, seed=1)):
        scheme.conf_int(_estimands, resamples, method="percentile")
