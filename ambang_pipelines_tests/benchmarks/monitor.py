"""How often the monitor errs, on synthetic returns whose true Sharpe ratio is known.

    python -m ambang_pipelines_tests.benchmarks.monitor [PATHS] [--gate]

Intervals, verdicts, streaks and bounds are the package's own, with default settings and its own
10,000 resamples. Only the resamples' sums are taken here, for many paths in one matrix product.
"""

import argparse
from collections.abc import Iterator
from datetime import date
from functools import partial

import numpy as np
from scipy.signal import lfilter

from ambang_pipelines.monitor.streak import LedgerEntry, follow_streak
from ambang_pipelines.monitor.verdict import DEGRADED, OK, judge
from ambang_pipelines.stats.sequential import sequential_lows
from ambang_pipelines.stats.sharpe import Sharpe, draws_for, estimate_sharpe, sharpe_from_sums
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines_tests.stats.counts import matrix

PERIODS = 252
THREE_YEARS = 3 * PERIODS
MONTH = 21
REFERENCE = 1.1
POWER_LENGTHS = (61, 126, 252, 756, 1635)
POWER_REFERENCES = (1.1, 2.0, 3.0, 5.0)
DEFAULTS = MonitorSettings(name="simulated", since=date(2026, 1, 2))


def _autocorrelated(rng, size, phi=0.3):
    shocks = rng.standard_normal(size)
    shocks[:, 1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], shocks)


def _rare_loss(rng, size, chance=0.01, depth=10.0):
    losses = depth * ((rng.random(size) < chance) - chance)
    return (rng.standard_normal(size) - losses) / np.sqrt(1 + depth**2 * chance * (1 - chance))


# Each has mean 0 and variance 1.
SHAPES = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "fat tails (t, 3 df)": lambda rng, size: rng.standard_t(3, size) / np.sqrt(3),
    "autocorrelated (0.3)": _autocorrelated,
    "right skew (+1)": lambda rng, size: (rng.gamma(4, size=size) - 4) / 2,
    "left skew (−1)": lambda rng, size: (4 - rng.gamma(4, size=size)) / 2,
    "rare large loss (−3.5)": _rare_loss,
}


def _insurance(rng, size, chance, noise):
    """A premium on each day, and with this `chance` a loss that takes all of them back."""
    premiums = 1 - (rng.random(size) < chance) / chance
    return (premiums + noise * rng.standard_normal(size)) / np.sqrt(1 / chance - 1 + noise**2)


# `noise` is in premiums. With 2 of it, 69% of the days are gains, and with 5 only 58%.
RARE_LOSSES = {
    f"loses 1 day in {days}, noise {noise}": partial(_insurance, chance=1 / days, noise=noise)
    for days in (20, 100, 250)
    for noise in (0.5, 2, 5)
}


def simulate(shape: str, sharpe: float, paths: int, n: int, seed: int) -> np.ndarray:
    """`[path, session]`, with a daily deviation of 1%."""
    noise = (SHAPES | RARE_LOSSES)[shape](np.random.default_rng([seed, n]), (paths, n))
    return 0.01 * (noise + sharpe / np.sqrt(PERIODS))


def estimates(returns: np.ndarray) -> Iterator[Sharpe]:
    """What `estimate_sharpe` gives for each path."""
    counts = matrix(draws_for(returns.shape[1])).T.astype(float)
    for batch in np.array_split(returns, -(-len(returns) // 250)):
        for path, *sums in zip(batch, batch @ counts, batch**2 @ counts, strict=True):
            yield sharpe_from_sums(path, PERIODS, *sums)


def power_cells(shape: str, paths: int, lengths=POWER_LENGTHS) -> Iterator[dict]:
    """With the edge gone: the mean stated power beside the observed rate of DEGRADED."""
    for n in lengths:
        live = list(estimates(simulate(shape, 0, paths, n, seed=1)))
        for reference in POWER_REFERENCES:
            readings = [judge(each, reference, DEFAULTS) for each in live]
            yield {
                "n": n,
                "reference": reference,
                "stated": np.mean([each.power for each in readings]),
                "observed": np.mean([each.verdict == DEGRADED for each in readings]),
                "readings": len(readings),
                "negative_ok": sum(r.verdict == OK and r.live_sharpe < 0 for r in readings),
            }


def monthly_rates(shape: str, sharpe: float, paths: int) -> dict[str, float]:
    """Over three years of ledger rows: the share of paths ever DEGRADED, retired, or above zero."""
    returns = simulate(shape, sharpe, paths, THREE_YEARS, seed=2)
    looks = range(3 * MONTH, THREE_YEARS + 1, MONTH)
    by_look = [[judge(s, REFERENCE, DEFAULTS) for s in estimates(returns[:, :n])] for n in looks]
    outcomes = []
    for readings in zip(*by_look, strict=True):
        entries = [LedgerEntry(f"{each.n_live:07}", each.verdict) for each in readings]
        outcomes.append(
            (
                any(each.verdict == DEGRADED for each in readings),
                follow_streak(entries, DEFAULTS.retire_streak)[1].retired_on is not None,
                any(
                    r.sharpe_low > 0 and r.n_live >= DEFAULTS.min_live_trading_days
                    for r in readings
                ),
            )
        )
    return dict(zip(("degraded", "retired", "fixed_bound"), np.mean(outcomes, axis=0), strict=True))


def anytime_rate(shape: str, sharpe: float, paths: int) -> float:
    """The share of paths whose bound for daily looks is above zero on any day of three years.

    The default gate also asks for the 95% interval, so it passes at most these.
    """
    returns = simulate(shape, sharpe, paths, THREE_YEARS, seed=3)
    return float(np.mean([(sequential_lows(path, PERIODS) > 0).any() for path in returns]))


def gate_rate(shape: str, sharpe: float, paths: int) -> float:
    """The share of paths on which both ends that the default gate reads are ever above zero."""
    passed = 0
    for path in simulate(shape, sharpe, paths, THREE_YEARS, seed=3):
        lengths = 1 + np.flatnonzero(sequential_lows(path, PERIODS) > 0)
        passed += any(estimate_sharpe(path[:n], PERIODS).low > 0 for n in lengths)
    return passed / paths


def rate(share: float, paths: int) -> str:
    """A rate with its simulation standard error."""
    return f"{100 * share:.1f} ± {100 * np.sqrt(share * (1 - share) / paths):.1f}%"


def report(shape: str, paths: int) -> None:
    cells = list(power_cells(shape, 2 * paths))
    worst = max(cells, key=lambda cell: cell["stated"] - cell["observed"])
    healthy, dead = monthly_rates(shape, REFERENCE, paths), monthly_rates(shape, 0, paths)
    lines = {
        "power most overstated": f"{100 * worst['stated']:.1f}% stated, "
        f"{rate(worst['observed'], 2 * paths)} observed "
        f"({worst['n']} returns, reference {worst['reference']})",
        "OK on a negative Sharpe": f"{sum(cell['negative_ok'] for cell in cells)} "
        f"of {sum(cell['readings'] for cell in cells):,}",
        "healthy: ever DEGRADED": rate(healthy["degraded"], paths),
        "healthy: retired": rate(healthy["retired"], paths),
        "twice the reference: retired": rate(
            monthly_rates(shape, 2 * REFERENCE, paths)["retired"], paths
        ),
        "healthy: fixed bound passes": rate(healthy["fixed_bound"], paths),
        "no edge: retired": rate(dead["retired"], paths),
        "no edge: fixed bound passes": rate(dead["fixed_bound"], paths),
    }
    print(shape, *(f"  {name:<32}{text}" for name, text in lines.items()), sep="\n", flush=True)


def report_gate(paths: int) -> None:
    """Prints how often a daily reader ever sees the default gate's Sharpe criterion pass."""
    for shape in SHAPES | RARE_LOSSES:
        print(f"{shape:<32}no edge: at most {rate(anytime_rate(shape, 0, paths), paths)}")
    for sharpe in (REFERENCE, 2):
        share = gate_rate("normal", sharpe, paths // 4)
        print(f"{'normal':<32}Sharpe {sharpe}: {rate(share, paths // 4)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="?", type=int, default=1000)
    parser.add_argument("--gate", action="store_true", help="only the default gate")
    options = parser.parse_args()
    report_gate(4 * options.paths)
    if not options.gate:
        for shape in SHAPES:
            report(shape, options.paths)


if __name__ == "__main__":
    main()
