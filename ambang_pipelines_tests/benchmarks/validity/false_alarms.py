"""With no skill, how often a study that is read every day ever claims some, or its reverse."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CONFIDENCE, QUESTIONS
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import LONG, Habits
from ambang_pipelines_tests.benchmarks.validity.reader import POOLED, first_claims
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

TOGETHER = Habits(reposts=True, dominant_symbols=True, persistent=True, overlapping=True)
PICKS_SIDES = "A bolder model picks sides better"
SCENARIOS = {
    "Independent calls": Habits(),
    "Reposts": Habits(reposts=True),
    "Dominant symbols": Habits(dominant_symbols=True),
    "Persistent confidence": Habits(persistent=True),
    "Overlapping windows": Habits(overlapping=True),
    "Those four together": TOGETHER,
    "Trend following": Habits(follows=1),
    "Bolder on longs": Habits(bolder_longs=True),
    PICKS_SIDES: Habits(sources=2, side_rho=0.1, skill_at=markets.WEEK),
    "Tilt to beta": Habits(lean=LONG, tilt=books.beta),
    "Tilt to volatility": Habits(lean=LONG, tilt=books.volatility),
    "Tilt to a sector": Habits(lean=LONG, tilt=books.sector),
    "Tilt to momentum": Habits(lean=LONG, tilt=books.momentum),
    "Rare bold calls": Habits(rarely_bold=True),
    "One symbol": Habits(stocks=1, calls_a_session=1, persistent=True),
    "Six sources": Habits(sources=6),
}
ALL_DAY = Habits(stocks=1)
INTRADAY = {name: SCENARIOS[name] for name in ("Independent calls", "Those four together")} | {
    "Trend following": Habits(follows=1),
    "One symbol, all day": ALL_DAY,
    "One symbol, against each move": replace(ALL_DAY, follows=-1),
    "Six sources": Habits(sources=6),
}


def judge_daily(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    market = markets.daily_market(markets.daily_closes(panel, markets.THREE_YEARS, rng))
    return read_daily(SCENARIOS, market, rng)


def judge_flipped(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    """The books that lean on past prices, where no such leaning can have paid.

    In a real history one may have. Turning whole sessions upside down at random takes that away,
    and keeps the betas, the sectors, the fat tails and the spells of volatility.
    """
    rng = np.random.default_rng(number)
    closes = pd.DataFrame(markets.daily_closes(panel, markets.THREE_YEARS, rng))
    returns = closes.ffill().pct_change().fillna(0) * rng.choice([-1, 1], (len(closes), 1))
    flipped = (1 + returns.clip(-0.9, 0.9)).cumprod().where(closes.notna())
    leaning = {name: habits for name, habits in SCENARIOS.items() if habits.tilt or habits.follows}
    return read_daily(leaning, markets.daily_market(flipped.to_numpy()), rng)


def judge_intraday(_: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    return read_daily(INTRADAY, markets.intraday_market(markets.THREE_YEARS, rng), rng)


def read_daily(
    scenarios: Mapping[str, Habits], market: markets.PricedMarket, rng: np.random.Generator
) -> Iterator[pd.DataFrame]:
    """The first claims of one study of each scenario."""
    for name, habits in scenarios.items():
        _, sessions = books.edge_tables(books.draw_book(habits, market, rng), list(market.pieces))
        yield first_claims(sessions).assign(scenario=name)


def report(results: pd.DataFrame) -> str:
    # The model that picks sides does make its calls pay.
    null = results[(results["scenario"] != PICKS_SIDES) | (results["question"] == CONFIDENCE)]
    pooled = null[null["source"] == POOLED]
    return markdown(
        {
            "No skill: a question ever makes a claim, at any horizon": _by_scenario(null),
            "No skill, all scenarios: by session 60, and by the end": _by_length(pooled),
            "No skill: a study of one horizon ever makes a claim": _by_horizon(pooled),
        }
    )


def _ever(tests: pd.DataFrame, test: str = "claimed", by: float = np.inf) -> str:
    return rate(tests.groupby(["number", "scenario"])[test].min().le(by).droplevel("scenario"))


def _questions(tests: pd.DataFrame) -> list[pd.DataFrame]:
    return [tests[tests["question"] == question] for question in QUESTIONS]


def _by_scenario(null: pd.DataFrame) -> Rows:
    yield ["Scenario", *QUESTIONS, "Anything, any source"]
    for name, tests in [*null.groupby("scenario", sort=False), ("**All scenarios**", null)]:
        questions = _questions(tests[tests["source"] == POOLED])
        yield [name, *map(_ever, [*questions, tests[tests["scenario"] != PICKS_SIDES]])]


def _by_length(pooled: pd.DataFrame) -> Rows:
    yield ["Question", "Edge test, by 60", "By the end", "Fixed 5% test, by 60", "By the end"]
    for question, tests in zip(QUESTIONS, _questions(pooled), strict=True):
        yield [
            question,
            *(_ever(tests, t, by) for t in ("claimed", "fixed") for by in (60, np.inf)),
        ]


def _by_horizon(pooled: pd.DataFrame) -> Rows:
    yield ["Horizon", *QUESTIONS, "Worst cell", "Its rate"]
    for horizon, tests in pooled.groupby("horizon", sort=False):
        cells = tests.groupby(["scenario", "question"])
        worst = cells["alone"].count().idxmax()
        each = (_ever(rows, "alone") for rows in _questions(tests))
        yield [horizon, *each, ": ".join(worst), _ever(cells.get_group(worst), "alone")]
