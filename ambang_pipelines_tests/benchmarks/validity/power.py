"""How soon a daily reader finds a ρ of 0.10 between confidence and return that never fades."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ambang_pipelines.audit.edge.tables import CONFIDENCE
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import TOGETHER
from ambang_pipelines_tests.benchmarks.validity.markets import DAY, WEEK
from ambang_pipelines_tests.benchmarks.validity.reader import POOLED, first_claims
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

MONTH = Horizon("20d")
SESSIONS, LOOKS = 120, (20, 40, 60, 120)
PLANTED = {
    "Independent calls, 1d": Habits(rho=0.1, skill_at=DAY),
    "Independent calls, 5d": Habits(rho=0.1, skill_at=WEEK),
    "Independent calls, 20d": Habits(rho=0.1, skill_at=MONTH),
    "Persistent confidence, 5d": Habits(persistent=True, rho=0.1, skill_at=WEEK),
    "Those four together, 5d": replace(TOGETHER, rho=0.1, skill_at=WEEK),
    "One source of six, 1d": Habits(sources=6, rho=0.1, skill_at=DAY),
    "One source of six, 38 calls each, 1d": Habits(228, sources=6, rho=0.1, skill_at=DAY),
}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    closes = markets.daily_closes(panel, SESSIONS + MONTH.sessions, rng)
    market = markets.daily_market(closes, [DAY, WEEK, MONTH])
    for name, habits in PLANTED.items():
        yield find_skill(habits, market, rng).assign(scenario=name)


def find_skill(
    habits: Habits, market: markets.PricedMarket, rng: np.random.Generator
) -> pd.DataFrame:
    """When `confidence` is first positive at the planted horizon, in a study of two horizons."""
    book = books.draw_book(habits, market, rng, SESSIONS)
    horizons = [habits.skill_at, WEEK if habits.skill_at == DAY else DAY]
    claims = first_claims(books.edge_tables(book, horizons)[1], signs=[1])
    returns = book.adjusted_bps(habits.skill_at)
    skilled = (book.source == 0) & ~np.isnan(returns)
    planted = (claims["question"] == CONFIDENCE) & (claims["horizon"] == habits.skill_at)
    return claims[planted].assign(rho=spearmanr(book.confidence[skilled], returns[skilled])[0])


def report(results: pd.DataFrame) -> str:
    results = results.set_index("number")
    is_of_six = results["scenario"].str.startswith("One source")
    alone, of_six = results[~is_of_six], results[is_of_six]
    return markdown(
        {
            "Planted skill is found by a study of that horizon": _found(alone, "alone"),
            "Planted skill is found by a study of two horizons": _found(alone, "claimed"),
            "The skilled source is named": _found(of_six[of_six["source"] == "0"], "claimed"),
            "The pooled test finds it": _found(of_six[of_six["source"] == POOLED], "claimed"),
        }
    )


def _found(results: pd.DataFrame, test: str) -> Rows:
    yield ["Scenario", *(f"By {look}" for look in LOOKS), "Mean ρ"]
    for name, rows in results.groupby("scenario", sort=False):
        yield [name, *(rate(rows[test] <= look) for look in LOOKS), f"{rows['rho'].mean():.3f}"]
