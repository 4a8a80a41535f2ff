"""How often a daily reader is ever told that confidence is too high, too low, or earned.

    python -m ambang_pipelines_tests.benchmarks.overconfidence --studies 400

A synthetic call is right with exactly the chance that it claims, less a planted gap. The first
screen also asks that a 95% interval agree, so it speaks at most this often. A rule that is as good
as chance is told that it is better when honest calls would be told that they claim too little.
"""

import argparse
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ambang_pipelines.stats.calibration import Calls, Resampling
from ambang_pipelines.stats.overconfidence import running_gap_tests, running_skill_tests

SESSIONS, SYMBOLS = 756, 20


@dataclass(frozen=True)
class Book:
    """`windows` are the horizons in sessions, and `shared` the variance that all stocks share.

    The chance rises with the claim by `slope`. At a half, the claims just equal the base rate's
    Brier score.
    """

    calls_a_session: int = 12
    windows: tuple[int, ...] = (1, 5)
    n_sources: int = 1
    shared: float = 0.0
    long_share: float = 0.5
    claims: tuple[float, float] = (0.5, 0.9)
    gap: float = 0.0
    slope: float = 1.0


HONEST = {
    "independent calls": Book(),
    "independent calls, close alone": Book(windows=(0,)),
    "all long, stocks move together": Book(shared=0.5, long_share=1),
    "those at 20d alone": Book(shared=0.5, long_share=1, windows=(20,)),
    "those at 5d alone, claiming 55%": Book(
        shared=0.5, long_share=1, windows=(5,), claims=(0.5, 0.6)
    ),
    "one call a session at 95%, close alone": Book(1, (0,), claims=(0.94, 0.96)),
    "six sources": Book(n_sources=6),
    "six sources, close alone": Book(n_sources=6, windows=(0,)),
}
PLANTED = {f"claims {points} points too much": Book(gap=points / 100) for points in (10, 20)}


def first_alarms(book: Book, number: int) -> dict[str, float]:
    """Returns the first session on which each answer is given of anyone, or NaN for never."""
    rng = np.random.default_rng(number)
    day = np.repeat(np.arange(SESSIONS), book.calls_a_session)
    symbol, source = (
        rng.integers(SYMBOLS, size=len(day)),
        rng.integers(book.n_sources, size=len(day)),
    )
    side = np.where(rng.random(len(day)) < book.long_share, 1, -1)
    claimed = rng.uniform(*book.claims, len(day))
    moves = rng.standard_normal((SESSIONS + max(book.windows) + 1, SYMBOLS + 1))
    moves = np.sqrt(book.shared) * moves[:, :1] + np.sqrt(1 - book.shared) * moves[:, 1:]
    paths, made_on = moves.cumsum(axis=0), np.datetime64("2024-01-01") + day

    usual = np.mean(book.claims)
    chance = usual + book.slope * (claimed - usual) - book.gap
    over, under, earned = [], [], []
    for window in book.windows:
        move = (paths[day + window + 1, symbol] - paths[day, symbol]) / np.sqrt(window + 1)
        hit = ndtr(side * move) < chance
        calls = Calls.of(claimed, hit, made_on, made_on + window, Resampling(seed=0))
        tests = [(calls, len(book.windows))]
        if book.n_sources > 1:
            n_tests = len(book.windows) * book.n_sources
            tests += [(calls.only(source == one), n_tests) for one in range(book.n_sources)]
        for group, n_tests in tests:
            t, bar = running_gap_tests(group, n_tests)
            known_on = np.unique(group.day) + window + 1
            over += known_on[t > bar][:1].tolist()
            under += known_on[t < -bar][:1].tolist()
            if book.slope < 1:
                t, bar = running_skill_tests(group, n_tests)
                earned += known_on[t > bar][:1].tolist()
    found = {"over": over, "under": under, "earned": earned}
    return {name: min(sessions, default=np.nan) for name, sessions in found.items()}


def alarms_of(book: Book, studies: int) -> pd.DataFrame:
    """Returns a row of `first_alarms` for each study."""
    return pd.DataFrame(first_alarms(book, number) for number in range(studies))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=400)
    studies = parser.parse_args().studies
    for name, book in HONEST.items():
        ever = alarms_of(book, studies).notna()
        shares = f"over {ever['over'].mean():.1%}, under {ever['under'].mean():.1%}"
        print(f"{name:<42}{shares}, either {ever.any(axis='columns').mean():.1%}")
    for name, book in HONEST.items():
        if book.n_sources == 1:
            ever = alarms_of(replace(book, slope=0.5), studies)["earned"].notna()
            print(f"{name:<42}earned with no skill {ever.mean():.1%}")
    for name, book in PLANTED.items():
        first = alarms_of(book, studies)["over"]
        shares = ", ".join(f"{(first <= n).mean():.0%} by session {n}" for n in (20, 60, 120))
        print(f"{name:<42}{shares}")


if __name__ == "__main__":
    main()
