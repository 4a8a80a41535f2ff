"""The daily readers of habits, pairs, plans and styles, against the product's own tables."""

import numpy as np
import pytest

from ambang_pipelines.audit.advice.tempering import is_mostly_style
from ambang_pipelines.audit.why.habits import find_habits
from ambang_pipelines_tests.benchmarks.validity import books, markets, styles, why
from ambang_pipelines_tests.benchmarks.validity.books import Habits
from ambang_pipelines_tests.benchmarks.validity.markets import DAY


@pytest.fixture(scope="module")
def market():
    closes = markets.daily_closes(None, 140, np.random.default_rng(0))[:, -21:]
    return markets.daily_market(why.with_insurance(closes, 1, np.random.default_rng(1)))


def draw(market, habits):
    return books.draw_book(habits, market, np.random.default_rng(0), skipped=60)


def test_a_habit_is_first_seen_on_the_evening_on_which_the_table_first_has_it(market):
    book = draw(market, Habits(6, stocks=20, sources=2, lean=0, follows=1))
    moves = why.moves_of(book, why.run_ups_of(market))
    first = int(why.habits_each_evening(moves)["Anywhere"].argmax())

    def has_claim(evening):
        calls = moves.calls[moves.calls["session"] <= moves.calls["session"].unique()[evening]]
        verdicts = find_habits(why.Moves(calls, moves.grid))["verdict"]
        return verdicts.isin(["positive", "negative"]).any()

    assert (first > 0, has_claim(first - 1), has_claim(first)) == (True, False, True)


def test_insurance_wins_a_pair_only_without_the_guards(market):
    seller = draw(market, Habits(1, stocks=1, first_stock=20, lean=np.inf))
    book = books.side_by_side([seller, draw(market, Habits(400, stocks=20, lean=0))])
    assert why.gaps_seen(book) == {"With the guards": False, "Without": True}
    assert why.gaps_seen(draw(market, Habits(76, stocks=20, sources=2, side_rho=0.4)))[
        "With the guards"
    ]


def test_a_large_edge_is_found_as_planned_and_a_plan_that_outruns_the_book_is_not(market):
    book = draw(market, Habits(stocks=20, lean=0))
    assert [why.found_as_planned(book, DAY, bps) for bps in (50, 5)] == [True, False]


def test_skill_in_sides_clears_and_is_no_style():
    rng = np.random.default_rng(0)
    market = markets.daily_market(markets.daily_closes(None, 100, rng))
    *_, (split, test) = styles.cleared_evenings(draw(market, Habits(side_rho=0.4)))
    assert split.note is None
    assert not is_mostly_style(split, test.net_bps)
