"""Habits, pairs and the plan, for someone who reads them every evening.

The studies of a round share a market. Each has 38 calls a session.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.gains import ALPHA, ALPHA_SHARES, clears_bar, guarded_tests
from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.audit.edge.run_ups import RunUpFinder
from ambang_pipelines.audit.edge.verdicts import has_verdict
from ambang_pipelines.audit.why.habits import WINDOW_ALPHA, window_gains
from ambang_pipelines.audit.why.moves import Moves
from ambang_pipelines.audit.why.pairs import pair_alpha
from ambang_pipelines.audit.why.plan import find_plan
from ambang_pipelines.audit.why.rivals import Gains, Rivals
from ambang_pipelines.audit.why.testing import judge_gains, judge_so_far
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.advice import HORIZONS, SIX
from ambang_pipelines_tests.benchmarks.validity.books import LONG, Book, Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import TOGETHER
from ambang_pipelines_tests.benchmarks.validity.markets import DAY, WEEK, PricedMarket
from ambang_pipelines_tests.benchmarks.validity.tables import markdown, rate

STUDIES_A_ROUND = 10
SESSIONS = 120
IGNORING_PRICES = {
    "Six sources": SIX,
    "Six, long, with the troubles": replace(TOGETHER, sources=6, lean=LONG),
}
PILOT_SESSIONS, PLANNED_SESSIONS = 40, 250
PLANNED_BPS = {DAY: 10.0, WEEK: 20.0}
# Insurance earns this much a session, and loses it all once in so many.
PREMIUM, ONE_IN = 0.002, 250


def judge_habits(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    market = markets.daily_market(markets.daily_closes(panel, SESSIONS, rng), [DAY])
    run_ups = run_ups_of(market)
    for name, habits in IGNORING_PRICES.items():
        drawn = (books.draw_book(habits, market, rng) for _ in range(STUDIES_A_ROUND))
        seen = [habits_each_evening(moves_of(book, run_ups)).any() for book in drawn]
        yield pd.DataFrame(seen).assign(scenario=name)


def run_ups_of(market: PricedMarket) -> pd.DataFrame:
    """Returns the `run_ups` of a call in each of the market's cells."""
    cells = market.markouts[DAY]
    posted_at = cells["t0"] - pd.Timedelta(seconds=30)
    return RunUpFinder(cells.assign(signal_id="", posted_at=posted_at), market.market).finish()


def moves_of(book: Book, run_ups: pd.DataFrame) -> Moves:
    calls = books.calls_and_pieces(book, [DAY])[0]
    own = run_ups.drop(columns="signal_id").take(book.cell[books.rows_taking_part(calls)])
    calls = taking_part(calls)
    return Moves(calls.join(own.set_axis(calls.index)), book.market.earlier)


def habits_each_evening(moves: Moves) -> pd.DataFrame:
    """Returns, for each evening, whether `habits` has a claim: on all sources, and on any one.

    A later call adds to the gains of sessions that have passed. So the calls of each evening are
    tallied as a source of their own, and then summed up to each evening.
    """
    evening, evenings = pd.factorize(moves.calls["session"], sort=True)
    source, sources = pd.factorize(moves.calls["source"], sort=True)
    label, labels = pd.factorize(source * len(evenings) + evening, sort=True)
    apart = replace(
        moves,
        calls=moves.calls.assign(
            source=pd.Categorical.from_codes(label, [f"{n:06}" for n in labels])
        ),
    )

    def so_far(sums: Floats) -> Floats:
        """`[subject, source, evening, session]`, with all sources together first."""
        spread = np.zeros((2, len(sources) * len(evenings), sums.shape[1]))
        spread[:, labels] = sums.reshape(2, len(labels) + 1, -1)[:, 1:]
        each = spread.reshape(2, len(sources), len(evenings), -1).cumsum(axis=2)
        return np.concatenate([each.sum(axis=1, keepdims=True), each], axis=1)

    shape = (2, len(sources) + 1, len(evenings))
    n_sharing = np.broadcast_to(moves.sources.n_sharing[:, None], shape).ravel()
    claims = np.zeros(shape, dtype=bool)
    for sums in window_gains(apart):
        gain, exposure = (so_far(term).reshape(claims.size, -1) for term in sums)
        claims |= clears_bar(judge_gains(gain, exposure, WINDOW_ALPHA / n_sharing)).reshape(shape)
    seen = {"All together": claims[:, 0].any(axis=0), "Anywhere": claims.any(axis=(0, 1))}
    return pd.DataFrame(seen)


def judge_pairs(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    closes = markets.daily_closes(panel, EARLIER_SESSIONS + SESSIONS - markets.SESSIONS_BEFORE, rng)
    stocks = closes.shape[1] - 1
    market = markets.daily_market(with_insurance(closes, STUDIES_A_ROUND, rng))

    def draw(habits: Habits) -> Book:
        habits = replace(habits, stocks=habits.stocks or stocks)
        return books.draw_book(habits, market, rng, skipped=max(market.sessions - SESSIONS, 0))

    for study in range(STUDIES_A_ROUND):
        seller = Habits(1, stocks=1, first_stock=stocks + study, lean=np.inf)
        drawn = {
            "Two equal sources": draw(Habits(sources=2)),
            "Six equal sources, with the troubles": draw(replace(TOGETHER, sources=6)),
            "One of two sells insurance": books.side_by_side([draw(seller), draw(Habits())]),
            "One of two has ρ 0.1 in its sides": draw(Habits(76, sources=2, side_rho=0.1)),
        }
        yield pd.DataFrame({"scenario": name} | gaps_seen(book) for name, book in drawn.items())


def with_insurance(closes: Floats, n: int, rng: np.random.Generator) -> Floats:
    """Returns the closes with n more stocks that win small, rarely lose big, and have no edge."""
    shape = (len(closes), n)
    moves = PREMIUM * (1 - ONE_IN * (rng.random(shape) < 1 / ONE_IN) + rng.normal(size=shape))
    sold = closes[:, -1:] * np.cumprod(1 + moves, axis=0)
    return np.hstack([closes[:, :-1], sold, closes[:, -1:]])


def gaps_seen(book: Book) -> dict[str, bool]:
    """Returns whether any source was ever said to beat another, with the guards and without."""
    calls, pieces = books.calls_and_pieces(book, HORIZONS)
    calls, seen = taking_part(calls), {"With the guards": False, "Without": False}
    values = sorted(calls["source"].unique())
    rivals = Rivals.of(calls, calls["source"], values, pieces, book.market.earlier)
    alpha = pair_alpha(len(values), len(HORIZONS))
    for horizon in HORIZONS:
        gains = Gains.of(rivals.tests(horizon, alpha), len(values), horizon)
        for pair in combinations(range(len(values)), 2):
            tests = judge_so_far(*gains.gaps(*pair), alpha)
            for sign in np.unique(np.sign(tests["estimate_bps"][clears_bar(tests)])):
                seen["Without"] = True
                if not seen["With the guards"]:
                    leads = rivals.guarded_gap(gains, *pair[:: int(sign)], alpha)
                    seen["With the guards"] = has_verdict(leads)[leads["estimate_bps"] > 0].any()
    return seen


def judge_plans(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    length = EARLIER_SESSIONS + PLANNED_SESSIONS - markets.SESSIONS_BEFORE
    market = markets.daily_market(markets.daily_closes(panel, length, rng))
    skipped = max(market.sessions - PLANNED_SESSIONS, 0)
    for _ in range(STUDIES_A_ROUND):
        book = books.draw_book(Habits(), market, rng, skipped=skipped)
        yield pd.DataFrame(
            {"scenario": f"{bps:g} bps at {horizon}", "Found": found_as_planned(book, horizon, bps)}
            for horizon, bps in PLANNED_BPS.items()
        )


def found_as_planned(book: Book, horizon: Horizon, edge_bps: float) -> bool:
    """Returns whether an edge that is added to each call shows by the session planned for it.

    The plan is read after 40 sessions. One that runs past the book counts only the book's sessions.
    """
    calls, pieces = books.calls_and_pieces(book, [horizon])
    calls, cut, earlier = taking_part(calls), pieces[horizon], book.market.earlier
    added = signs_of(calls["direction"])[:, None] * edge_bps / 1e4 * cut.shares
    together, alpha = np.zeros(len(calls), int), ALPHA * ALPHA_SHARES[CALLS]
    skilled = replace(cut, stock=cut.stock + added)
    tests = guarded_tests(calls, skilled, horizon, CALLS, together, earlier, alpha)
    pilot = tests.head(PILOT_SESSIONS).assign(source=None, question=CALLS, horizon=horizon)
    plan = find_plan(
        pilot.assign(session=earlier.calendar.dates[pilot["session"]]), 1, earlier.calendar
    )
    more = plan.loc[plan["edge_bps"] == edge_bps, "more_sessions"].fillna(len(tests)).item()
    return (tests["low_bps"].head(PILOT_SESSIONS + more) > 0).any()


def report(results: pd.DataFrame) -> str:
    columns = results.columns.drop(["scenario", "number"])
    rows = [
        [name, *(rate(studies[column]) for column in columns)]
        for name, studies in results.set_index("number").groupby("scenario", sort=False)
    ]
    return markdown({"Per cent of studies, read every evening": [["Scenario", *columns], *rows]})
