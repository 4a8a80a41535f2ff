"""Long calls that win small and rarely lose big, and gain nothing on average.

Each session a stock earns a premium, and loses that premium times a draw whose mean is 1. The
`skewed` warning is read on the evening of the first positive verdict of `calls` at `1d`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.verdicts import MOST_NEGATIVE_SKEW, clears_bar, judge_edge
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import Habits
from ambang_pipelines_tests.benchmarks.validity.markets import DAY
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

SESSIONS, STOCKS, PREMIUM = 120, 20, 0.002
ALL_LONG = Habits(lean=np.inf)
ONE_SYMBOL = Habits(calls_a_session=1, stocks=1, lean=np.inf)


def crashes(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    return 50.0 * (rng.random(shape) < 1 / 50)


def long_tail(rng: np.random.Generator, shape: tuple[int, int]) -> Floats:
    return rng.lognormal(-(1.5**2) / 2, 1.5, shape)


@dataclass(frozen=True)
class Losses:
    """`noise` is the deviation of a stock's ordinary moves against the benchmark, in premiums."""

    draw: Callable[[np.random.Generator, tuple[int, int]], Floats]
    noise: float
    shared: bool = True
    habits: Habits = ALL_LONG


NO_SKILL = {
    "One symbol, crashes": Losses(crashes, 1, habits=ONE_SYMBOL),
    "One symbol, a long tail": Losses(long_tail, 1, habits=ONE_SYMBOL),
    "Each stock crashes alone": Losses(crashes, 1, shared=False),
    "All share a long tail": Losses(long_tail, 3),
    "All crash together": Losses(crashes, 3),
    "All crash together, under much noise": Losses(crashes, 10),
}
ORDINARY = {
    "No skill": (Habits(), CALLS),
    "Confidence, ρ 0.1": (Habits(rho=0.1), CONFIDENCE),
    "Sides, ρ 0.1": (Habits(side_rho=0.1), CALLS),
    "Sides, ρ 0.2": (Habits(side_rho=0.2), CALLS),
    "Sides, ρ 0.3, one symbol": (Habits(calls_a_session=1, stocks=1, side_rho=0.3), CALLS),
}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    for name, losses in NO_SKILL.items():
        book = books.draw_book(losses.habits, skewed_market(losses, rng), rng)
        yield read_warning(book, CALLS).assign(scenario=name)
    market = markets.daily_market(markets.daily_closes(panel, SESSIONS, rng), [DAY])
    for name, (habits, question) in ORDINARY.items():
        yield read_warning(books.draw_book(habits, market, rng), question).assign(scenario=name)


def skewed_market(losses: Losses, rng: np.random.Generator) -> markets.PricedMarket:
    shape = (markets.SESSIONS_BEFORE + SESSIONS, losses.habits.stocks or STOCKS)
    lost = losses.draw(rng, (shape[0], 1) if losses.shared else shape)
    own = PREMIUM * (1 - lost + losses.noise * rng.standard_t(4, shape) / np.sqrt(2))
    market = rng.normal(0, 0.01, (shape[0], 1))
    steps = np.hstack([market + own, market]).clip(min=-0.9)
    return markets.daily_market(100 * np.cumprod(1 + steps, axis=0), [DAY])


def read_warning(book: books.Book, question: str) -> pd.DataFrame:
    """The question's row of `edge` when it is first positive, or at the end if it never is."""
    calls, sessions = books.edge_tables(book, [DAY])
    sessions = sessions[sessions["question"] == question]
    positive = np.flatnonzero(clears_bar(sessions) & (sessions["estimate_bps"] > 0))
    edge = judge_edge(calls, sessions.head(min(positive, default=len(sessions)) + 1), [DAY])
    return edge.loc[edge["question"] == question, ["verdict", "t", "skew", "win_share", "skewed"]]


def report(results: pd.DataFrame) -> str:
    results = results.set_index("number")
    is_skewed = results["scenario"].isin(NO_SKILL)
    return markdown(
        {
            "Small wins and rare large losses, with no skill": _warned(results[is_skewed]),
            "Ordinary returns": _warned(results[~is_skewed]),
        }
    )


def _warned(results: pd.DataFrame) -> Rows:
    yield [
        "Scenario",
        "Ever positive",
        "Of those, warned",
        "Of those, by skewness alone",
        "Positive and not warned",
        "Of the rest, warned at the end",
    ]
    for name, rows in results.groupby("scenario", sort=False):
        positive, warned = rows["verdict"] == "positive", rows["skewed"]
        by_skew = rows["skew"] < MOST_NEGATIVE_SKEW
        shares = (
            positive,
            warned[positive],
            by_skew[positive],
            positive & ~warned,
            warned[~positive],
        )
        yield [name, *map(rate, shares)]
