"""A trade's pieces, its size, and the account that follows it."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.advice.funding import fund_trades
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.trade_calls import one_row_each
from ambang_pipelines_tests.audit.trades.desk import FIRST, OWN, Desk, before, daily
from ambang_pipelines_tests.audit.trades.test_exits import MINUTES, as_stored, random_desk


def pieces_of(desk):
    market, calls = desk.market, one_row_each(desk.markouts())
    return find_pieces(calls, [OWN], market.conventions, market.map_symbols)[OWN]


def returns_of(pieces, call=0):
    known = ~np.isnan(pieces.stock[call])
    return dict(zip(pieces.session[call, known] - FIRST, pieces.stock[call, known], strict=True))


@pytest.mark.parametrize("resolution", MINUTES)
def test_the_pieces_compound_to_the_markout_or_to_the_latest_price(resolution):
    calls, bars, options = random_desk(1, resolution)
    desk = Desk(calls, as_stored(bars, resolution), **options)
    markouts, pieces = desk.markouts(), pieces_of(desk)
    side = np.where(markouts["direction"] == "BULLISH", 1, -1)
    so_far = 1e4 * side * (bars[-1].close / markouts["t0_price"] - 1)
    compounded = 1e4 * side * (np.nanprod(1 + pieces.stock, axis=1) - 1)
    assert {"ok", "pending", "not_filled"} == set(markouts["status"])
    expected = markouts["signed_bps"].fillna(so_far).fillna(0)
    np.testing.assert_allclose(compounded, expected, atol=1e-6)
    assert not pieces.no_exit.any()


def test_an_open_trade_counts_so_far_with_its_whole_exposure_on_its_first_session():
    pieces = pieces_of(Desk([{}], daily((100, 100, 90, 90), 81)))
    assert returns_of(pieces) == pytest.approx({0: -0.1, 1: -0.1})
    assert pieces.shares[0].tolist() == [1, 0, 0]
    assert pieces.may_run_on.all()


def test_a_session_that_is_not_over_counts_its_open_losers_too():
    _, bars, _ = random_desk(1, "30m")
    bars = bars[:16]
    pieces = pieces_of(Desk([{}], as_stored(bars, "30m"), resolution="30m"))
    assert returns_of(pieces)[1] == pytest.approx(bars[15].close / bars[12].close - 1)
    assert pieces.n_whole.tolist() == [2]


def test_an_open_trade_whose_prices_have_stopped_has_no_exit():
    pieces = pieces_of(Desk([{}], daily(100, 90), daily(1, 1, 1, 1, symbol="OTHER")))
    assert returns_of(pieces) == pytest.approx({0: 0, 1: -0.1})
    assert pieces.no_exit.all()


def test_a_trade_that_could_not_leave_is_held_until_trading_resumes():
    pieces = pieces_of(Desk([{"closed_at": before(1)}], daily(100, None, 80, 200)))
    assert returns_of(pieces) == pytest.approx({0: 0, 2: -0.2})
    assert not pieces.no_exit.any()


def test_a_part_that_has_left_is_held_as_cash():
    call = {"parts": f'[["{before(1):%Y-%m-%dT%H:%M:%S}Z", 0.5]]'}
    pieces = pieces_of(Desk([call, {}], daily(100, 120, 60)))
    assert returns_of(pieces) == pytest.approx({0: 0, 1: 0.2, 2: 90 / 120 - 1})
    assert returns_of(pieces, 1) == pytest.approx({0: 0, 1: 0.2, 2: -0.5})


def test_a_size_is_the_value_over_the_mean_of_those_so_far():
    calls = [{"posted_at": before(day), "size": size} for day, size in enumerate([1, 6, 2])]
    assert pieces_of(Desk(calls, daily(100, 50, 100))).sizes == pytest.approx([1, 1.5, 1])


def test_no_trade_that_was_entered_leaves_no_pieces():
    pieces = pieces_of(Desk([{"stop": 105}], daily(100, 100)))
    assert np.isnan(pieces.stock).all()


def test_an_account_funds_trades_by_its_pace_and_never_borrows():
    day = np.array([*range(21), 21, 22])
    trades = pd.DataFrame({"group": 0, "session": day, "t0": day, "weight": 1.0, "earned": 0.0})
    trades["freed_at"] = [*range(1, 22), 99, 99]
    trades.loc[20, "earned"] = 0.1
    # The first session's 20 are forgotten on the 21st, and the last trade finds no cash.
    assert fund_trades(trades) == pytest.approx([*[0.05] * 20, 1, 1.1, 0])
