"""How soon a daily reader finds a ρ of 0.10 between confidence and return that never fades.

It is planted in two ways. As a rank correlation, confidence is told a little of its return's
rank. As a linear one, returns are raised for the surer calls, by the same bps on every stock.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, spearmanr, zscore

from ambang_pipelines.audit.answer import CONFIDENCE
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import TOGETHER
from ambang_pipelines_tests.benchmarks.validity.markets import DAY, WEEK
from ambang_pipelines_tests.benchmarks.validity.reader import POOLED, first_claims
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

MONTH = Horizon("20d")
SESSIONS, LOOKS, RHO = 120, (20, 40, 60, 120), 0.1
PLANTED = {
    "Independent calls, 1d": Habits(rho=RHO, skill_at=DAY),
    "Independent calls, 5d": Habits(rho=RHO, skill_at=WEEK),
    "Independent calls, 20d": Habits(rho=RHO, skill_at=MONTH),
    "Persistent confidence, 5d": Habits(persistent=True, rho=RHO, skill_at=WEEK),
    "Those four together, 5d": replace(TOGETHER, rho=RHO, skill_at=WEEK),
    "One source of six, 1d": Habits(sources=6, rho=RHO, skill_at=DAY),
    "One source of six, 38 calls each, 1d": Habits(228, sources=6, rho=RHO, skill_at=DAY),
}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    closes = markets.daily_closes(panel, SESSIONS + MONTH.sessions, rng)
    market = markets.daily_market(closes, [DAY, WEEK, MONTH])
    for name, habits in PLANTED.items():
        yield find_skill(habits, market, rng).assign(scenario=name)
    for horizon in (DAY, WEEK):
        yield find_added_skill(horizon, market, rng).assign(scenario=f"Added to returns, {horizon}")


def find_skill(
    habits: Habits, market: markets.PricedMarket, rng: np.random.Generator
) -> pd.DataFrame:
    book = books.draw_book(habits, market, rng, SESSIONS)
    return _first_found(book, habits.skill_at, np.zeros(len(book.cell)))


def find_added_skill(
    horizon: Horizon, market: markets.PricedMarket, rng: np.random.Generator
) -> pd.DataFrame:
    book = books.draw_book(Habits(), market, rng, SESSIONS)
    spread = np.nanstd(book.adjusted_bps(horizon)) / np.sqrt(1 - RHO**2)
    return _first_found(book, horizon, RHO * spread * zscore(book.confidence))


def _first_found(book: books.Book, horizon: Horizon, added_bps: Floats) -> pd.DataFrame:
    """When `confidence` is first positive at this horizon, in a study of two horizons."""
    calls, pieces = books.calls_and_pieces(book, [horizon, WEEK if horizon == DAY else DAY])
    cut = pieces[horizon]
    a_piece = (book.side * added_bps / 1e4)[books.rows_taking_part(calls)] / cut.n_whole
    pieces[horizon] = replace(cut, stock=cut.stock + a_piece[:, None])
    claims = first_claims(books.edge_sessions(calls, pieces, book.market), signs=[1])
    returns = book.adjusted_bps(horizon) + added_bps
    skilled = (book.source == 0) & ~np.isnan(returns)
    pairs = book.confidence[skilled], returns[skilled]
    planted = (claims["question"] == CONFIDENCE) & (claims["horizon"] == horizon)
    return claims[planted].assign(rho=spearmanr(*pairs)[0], linear=pearsonr(*pairs)[0])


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
    yield ["Scenario", *(f"By {look}" for look in LOOKS), "Rank ρ", "Linear ρ"]
    for name, rows in results.groupby("scenario", sort=False):
        correlations = rows[["rho", "linear"]].mean().map("{:.3f}".format)
        yield [name, *(rate(rows[test] <= look) for look in LOOKS), *correlations]
