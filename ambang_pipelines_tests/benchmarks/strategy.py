"""The engine's speed, and how often the calibration's intervals hold the truth. All synthetic.

python -m ambang_pipelines_tests.benchmarks.strategy    # the intervals; `make bench` has the speed
"""

import time

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ambang_pipelines.stats.calibration import Calls, Resampling, score, wilson
from ambang_pipelines.strategy.calibration import calibrate_receipts
from ambang_pipelines.strategy.grading import grade
from ambang_pipelines.strategy.receipts import write_receipts
from ambang_pipelines.strategy.tables import SNAPSHOTS
from ambang_pipelines_tests.strategy.examples import strategy_of

DAYS = 1000
STRATEGY = strategy_of(
    long=["rsi14 < 30", "regime == calm"],
    short=["rsi14 > 70"],
    adjust=[("mood > 60", -10), ("phase == range", 5)],
)


def synthetic_snapshots(n: int) -> pd.DataFrame:
    """Random walks of 1,000 days each. One mood in ten is missing."""
    rng, symbols = np.random.default_rng(0), max(n // DAYS, 1)
    n = symbols * DAYS

    def among(*words):
        return pd.array(words, dtype="str").take(rng.integers(len(words), size=n))

    columns = dict.fromkeys(SNAPSHOTS.columns, np.nan) | {
        "symbol": pd.array([f"S{i:04}" for i in range(symbols)], dtype="str").repeat(DAYS),
        "taken_at": pd.date_range("2020-01-01", periods=DAYS, tz="UTC")[np.arange(n) % DAYS],
        "source": "synthetic",
        "price_source": "synthetic",
        "split_ratio": 1.0,
        "price": 1000 + rng.normal(0, 2, (symbols, DAYS)).cumsum(axis=1).ravel(),
        "atr14": rng.uniform(2, 4, n),
        "regime": among("calm", "volatile"),
        "phase": among("downtrend", "range", "uptrend"),
        "rsi14": rng.uniform(0, 100, n),
        "mood": np.where(rng.random(n) < 0.1, np.nan, rng.uniform(0, 100, n)),
    }
    return SNAPSHOTS.typed(pd.DataFrame(columns))


def measure(n: int = 1_000_000) -> dict[str, float]:
    """Seconds to decide (with readings and reasons), grade and calibrate `n` snapshots in memory.

    The peer is a plain loop over the same rules. It writes no receipt, and must find the same hits.
    """
    snapshots = synthetic_snapshots(n)
    marks = [time.perf_counter()]
    receipts = write_receipts(STRATEGY, snapshots, {}, now=2**62)
    marks.append(time.perf_counter())
    outcomes = grade(receipts, snapshots, restate=False)
    marks.append(time.perf_counter())
    calibrate_receipts(receipts, outcomes, {STRATEGY.name: STRATEGY.version}, Resampling(seed=1))
    marks.append(time.perf_counter())
    hits = plain_loop(snapshots)
    marks.append(time.perf_counter())
    assert hits == (outcomes["result"] == "correct").sum()
    names = ("decide_s", "grade_s", "calibrate_s", "plain_loop_s")
    return {"snapshots": len(snapshots)} | dict(zip(names, np.diff(marks).tolist(), strict=True))


def plain_loop(snapshots: pd.DataFrame) -> int:
    hits, before = 0, None
    for row in snapshots.itertuples():
        if before is not None and before.symbol == row.symbol:
            move, threshold = row.price - before.price, before.atr14 / 2
            if before.rsi14 < 30 and before.regime == "calm":
                hits += move > threshold
            elif before.rsi14 > 70:
                hits += move < -threshold
            else:
                hits += abs(move) <= threshold
        before = row
    return hits


def interval_coverage(days: int, window: int, studies: int, symbols: int = 20) -> dict[str, float]:
    """The share of studies whose 95% interval holds the true value.

    Every symbol is called LONG every day. Half of each return's variance is the market's, and
    windows of `window` days overlap.
    """
    rng, stated, truth = np.random.default_rng([days, window]), 0.6, float(ndtr(-0.5))
    true_brier = truth * (1 - stated) ** 2 + (1 - truth) * stated**2
    made = np.repeat(np.datetime64("2020-01-01") + np.arange(days), symbols)
    held = []
    for seed in range(studies):
        steps = rng.normal(size=(days + window, symbols)) + rng.normal(size=(days + window, 1))
        price = steps.cumsum(axis=0)
        hit = (price[window:] - price[:-window] > 0.5 * np.sqrt(2 * window)).ravel()
        calls = Calls.of(
            np.full(len(hit), stated), hit, made, made + window, Resampling(seed, 1000)
        )
        (found,), (low, high) = score([calls]), wilson(hit.mean(), len(hit))
        held.append(
            (
                found["hit_low"] <= truth <= found["hit_high"],
                found["brier_low"] <= true_brier <= found["brier_high"],
                low <= truth <= high,
            )
        )
    return dict(zip(("hit_rate", "brier", "as if independent"), np.mean(held, axis=0), strict=True))


def main() -> None:
    print("95% intervals that held the truth, in 1,000 studies each")
    for days, window in ((40, 1), (100, 1), (250, 1), (150, 5), (250, 5), (580, 5), (600, 20)):
        shares = interval_coverage(days, window, studies=1000)
        told = ", ".join(f"{name} {share:.1%}" for name, share in shares.items())
        print(f"  {days} days, windows of {window}: {told}")


if __name__ == "__main__":
    main()
