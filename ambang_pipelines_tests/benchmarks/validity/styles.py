"""How often a daily reader is told `follow` within 200 sessions: for a style, and for skill.

Every call is forward and no cost is counted. A premium is added to the returns of the sessions that
have calls, and gives its own book a Sharpe ratio of 0.25 a session.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.deciding import Circumstances, clearing
from ambang_pipelines.audit.advice.following import running_following
from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import FLAT
from ambang_pipelines.audit.advice.tempering import is_mostly_style, rest_may_be_luck
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.audit.why.styles import Split, StyleModel
from ambang_pipelines.market.stamps import Floats, to_stamps
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.advice import AT_HORIZONS, HORIZONS, priced
from ambang_pipelines_tests.benchmarks.validity.books import LONG, Book, Habits
from ambang_pipelines_tests.benchmarks.validity.markets import AUDIT, PricedMarket

SESSIONS, SHARPE = 200, 0.25
UNPLANTED = {
    "A tilt to volatility": Habits(lean=LONG, tilt=books.volatility),
    "Skill in sides, ρ 0.1": Habits(side_rho=0.1),
}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    for name, book in draw_books(panel, np.random.default_rng(number)):
        evenings = [
            (
                is_mostly_style(split, test.net_bps),
                rest_may_be_luck(split, test.net_bps, test.net_bps - test.low_bps),
            )
            for split, test in cleared_evenings(book)
        ]
        seen = {
            "Followed": not all(map(any, evenings)),
            "If half as selection were enough": not all(is_style for is_style, _ in evenings),
            "With no test of style": bool(evenings),
        }
        yield pd.DataFrame([{"scenario": name} | seen])


def draw_books(panel: pd.DataFrame | None, rng: np.random.Generator) -> Iterator[tuple[str, Book]]:
    closes = markets.daily_closes(panel, EARLIER_SESSIONS + SESSIONS - markets.SESSIONS_BEFORE, rng)

    def draw(habits: Habits, market: PricedMarket) -> Book:
        return books.draw_book(habits, market, rng, skipped=max(market.sessions - SESSIONS, 0))

    plain = markets.daily_market(closes)
    yield from ((name, draw(habits, plain)) for name, habits in UNPLANTED.items())

    cells = np.arange(len(closes) * plain.stocks)
    momentum, sector = (
        trait(plain, cells).reshape(len(closes), -1) for trait in (books.momentum, books.sector)
    )
    views = {
        "A premium on momentum": np.sign(momentum - np.median(momentum, axis=1, keepdims=True)),
        "A premium on a sector": sector,
    }
    planted = markets.daily_market(with_premiums(closes, [*views.values()]))
    for name, view in views.items():
        book = draw(Habits(round(Habits().calls_a_session / np.abs(view).mean())), planted)
        side = view.ravel()[book.cell].astype(int)
        kept = {
            field: getattr(book, field)[side != 0] for field in ("cell", "confidence", "source")
        }
        yield name, replace(book, side=side[side != 0], **kept)


def with_premiums(closes: Floats, views: list[Floats]) -> Floats:
    """Returns the closes, where each view's sides, `[entry, stock]`, pay in the next session."""
    returns = np.nan_to_num(closes[1:] / closes[:-1] - 1)
    excess, added = returns[:, :-1] - returns[:, -1:], np.zeros(closes.shape)
    for view in views:
        earned = (view[:-1] * excess).sum(axis=1) / np.maximum(np.abs(view[:-1]).sum(axis=1), 1)
        added[1:, :-1] += SHARPE * earned[-SESSIONS:].std() * view[:-1]
    added[:-SESSIONS] = 0
    return closes * np.cumprod(1 + added, axis=0)


def cleared_evenings(book: Book) -> Iterator[tuple[Split, Any]]:
    """Yields the split and the test that the advice goes by, on each evening that it clears."""
    calls, pieces, markouts = priced(book)
    gates, earlier = learn_gates(calls, markouts, AT_HORIZONS)[0], book.market.earlier
    calls, by_evening = taking_part(calls), defaultdict(list)
    rules = rules_of(calls, gates, pieces)
    for rule, _, tests in running_following(calls, rules, earlier, len(HORIZONS), 0):
        for test in rule.labelled(tests[tests["cautious_low_bps"] > 0]).itertuples():
            by_evening[test.session].append(test)
    if not by_evening:
        return

    terms = StyleModel.of(earlier, book.market.market).terms(markouts.assign(benchmark_bps=0.0))
    terms = terms.assign(left_at=to_stamps(terms["exit_at"]))
    at = {h: rows.select_dtypes("number").copy() for h, rows in terms.groupby("horizon")}
    gate = {horizon: rows["pooled_gate"].to_numpy() for horizon, rows in gates.groupby("horizon")}
    entered = earlier.calendar.session_from(calls["session"])
    for evening, tests in sorted(by_evening.items()):
        test = clearing(tests, Circumstances(AUDIT))
        tomorrow = min(np.searchsorted(entered, evening, "right"), len(calls) - 1)
        least = 0 if test.rule == FLAT else gate[test.horizon][tomorrow]
        rows = at[test.horizon]
        has_left = rows["left_at"].to_numpy() <= earlier.calendar.closes[evening]
        yield Split.of(rows[has_left & (rows["confidence"].to_numpy() >= least)]), test
