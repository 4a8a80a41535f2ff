"""How soon a daily reader finds skill that never fades, and what the guards cost in that.

The books are ordinary, and have 250 earlier sessions. Each test has the α of a study with two
horizons. The studies of a round share a market, and go through the product's test at once, as the
sources of one book.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.gains import ALPHA, ALPHA_SHARES, guarded_tests
from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import Book, Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import TOGETHER
from ambang_pipelines_tests.benchmarks.validity.markets import DAY, HOUR, SESSIONS_BEFORE, WEEK
from ambang_pipelines_tests.benchmarks.validity.reader import first_yes
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

STUDIES_A_ROUND = 20
SESSIONS, LOOKS = 120, (20, 40, 60, 120)
MONTH = Horizon("20d")


@dataclass(frozen=True)
class Skill:
    """The book of one source, which shares its α with the others of `n_sources`."""

    habits: Habits
    question: str = CALLS
    long_only: bool = False
    n_sources: int = 1


DAILY = {
    "Sides, ρ 0.1, 1d": Skill(Habits(side_rho=0.1)),
    "Sides, ρ 0.1, 5d": Skill(Habits(side_rho=0.1, skill_at=WEEK)),
    "Long picks, ρ 0.15, 1d": Skill(Habits(lean=0, side_rho=0.15), long_only=True),
    "One symbol, ρ 0.5, 1d": Skill(Habits(calls_a_session=1, stocks=1, side_rho=0.5)),
    "Confidence, ρ 0.1, 1d": Skill(Habits(rho=0.1), CONFIDENCE),
    "Confidence, 5d": Skill(Habits(rho=0.1, skill_at=WEEK), CONFIDENCE),
    "Confidence, 20d": Skill(Habits(rho=0.1, skill_at=MONTH), CONFIDENCE),
    "Confidence, 5d, those four together": Skill(
        replace(TOGETHER, rho=0.1, skill_at=WEEK), CONFIDENCE
    ),
    "Confidence, 1d, one of six with 38 calls": Skill(Habits(rho=0.1), CONFIDENCE, n_sources=6),
    "Confidence, 1d, one of six with 6 calls": Skill(Habits(6, rho=0.1), CONFIDENCE, n_sources=6),
}
INTRADAY = {"Sides, ρ 0.1, 1h": Skill(Habits(side_rho=0.1, skill_at=HOUR))}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng, length = np.random.default_rng(number), EARLIER_SESSIONS + SESSIONS - SESSIONS_BEFORE
    closes = markets.daily_closes(panel, length + MONTH.sessions, rng)
    market = markets.daily_market(closes, [DAY, WEEK, MONTH])
    for name, skill in DAILY.items():
        yield find_skill(skill, market, rng).assign(scenario=name)
    if panel is None:
        market = markets.intraday_market(length, rng, [HOUR])
        for name, skill in INTRADAY.items():
            yield find_skill(skill, market, rng).assign(scenario=name)


def find_skill(
    skill: Skill,
    market: markets.PricedMarket,
    rng: np.random.Generator,
    studies: int = STUDIES_A_ROUND,
) -> pd.DataFrame:
    """Returns the first yes of so many studies of the sessions that follow the earlier ones."""
    skipped = int(np.clip(market.sessions - SESSIONS, 0, EARLIER_SESSIONS - SESSIONS_BEFORE))
    # Studies of one symbol each get another.
    habits = (replace(skill.habits, first_stock=n) for n in range(studies))
    drawn = [books.draw_book(its, market, rng, SESSIONS, skipped) for its in habits]
    book = books.side_by_side(drawn)
    if skill.long_only:
        columns = (book.cell, book.side, book.confidence, book.source)
        book = Book(market, *(values[book.side > 0] for values in columns))

    horizon = skill.habits.skill_at
    alpha = ALPHA * ALPHA_SHARES[skill.question] / 2 / skill.n_sources
    if skill.question == CONFIDENCE:
        calls, by_horizon = books.calls_and_pieces(book, [horizon])
        study, pieces = book.source[books.rows_taking_part(calls)], by_horizon[horizon]
        calls = taking_part(calls)
    else:
        calls = books.markouts_of(book, horizon).assign(weight=0.0, gated=True)
        study, pieces = book.source, books.pieces_at(market.pieces[horizon], book.cell)
    return first_yes(
        guarded_tests(calls, pieces, horizon, skill.question, study, market.earlier, alpha)
    )


def report(results: pd.DataFrame) -> str:
    return markdown({"Planted skill is found": _found(results.set_index("number"))})


def _found(results: pd.DataFrame) -> Rows:
    tests = [*((look, "guarded") for look in LOOKS), (SESSIONS, "unguarded")]
    yield ["Scenario", *(f"By {look}, {test}" for look, test in tests)]
    for name, rows in results.groupby("scenario", sort=False):
        yield [name, *(rate(rows[test] <= look) for look, test in tests)]
