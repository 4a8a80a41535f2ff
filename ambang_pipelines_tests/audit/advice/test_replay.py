"""The replay, against arithmetic and against an independent backtester."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.audit.advice.replay import sizes_of
from ambang_pipelines_tests.audit.advice.desk import desk, of
from ambang_pipelines_tests.audit.edge.books import SIDES, book, long_bars
from ambang_pipelines_tests.planted import DAYS, calls, walks

CLOSES = walks(45, [0.5, 1, 1.5, 1], seed=3, noise=0.02)


def flat(signals, closes=CLOSES, opens=None, **settings):
    made = desk(signals, long_bars(closes, opens), **settings)
    (total,) = of(made.portfolio, rule="flat").itertuples()
    return of(made.portfolio_sessions, rule="flat").set_index("session"), total


@pytest.mark.parametrize("cost_bps", [0, 30])
def test_one_stock_bought_every_day_is_bought_once_and_held(cost_bps):
    sessions, total = flat(calls(range(45), "ZA", 0.7), cost_bps=cost_bps)
    held = (CLOSES / CLOSES.iloc[0]).assign(ZA=lambda held: held["ZA"] * (1 - cost_bps / 2e4))
    np.testing.assert_allclose(sessions["equity"], held["ZA"])
    np.testing.assert_allclose(sessions["benchmark_equity"], held["SPY"])
    returns = held["ZA"] / held["ZA"].shift(fill_value=1) - 1
    assert total.total_return == pytest.approx(held["ZA"].iloc[-1] - 1)
    assert total.benchmark_return == pytest.approx(held["SPY"].iloc[-1] - 1)
    assert total.sharpe == pytest.approx(returns.mean() / returns.std() * 252**0.5)
    market = held["SPY"].pct_change().fillna(0)
    assert total.benchmark_sharpe == pytest.approx(market.mean() / market.std() * 252**0.5)
    assert total.max_drawdown == pytest.approx((1 - held["ZA"] / held["ZA"].cummax().clip(1)).max())
    assert total.turnover == pytest.approx(1 / 45)


def test_no_size_knows_how_a_halted_call_will_end():
    def equity_if_it_resumes_at(share):
        closes = walks(30, [1, 1], seed=3)
        closes.loc[closes.index[11:20], "ZA"] = np.nan
        closes.loc[closes.index[20:], "ZA"] *= share
        signals = pd.concat([calls([10], "ZA", 0.9), calls(range(11, 19), "ZB", 0.9)])
        made = desk(signals.assign(post_external_id=range(9)), long_bars(closes))
        return of(made.portfolio_sessions, rule="flat").set_index("session")["equity"]

    mild, crash = equity_if_it_resumes_at(1), equity_if_it_resumes_at(0.6)
    assert list(crash[:-1]) == list(mild[:-1])
    assert crash.iloc[-1] < 0.7 * mild.iloc[-1]


def test_opposite_calls_net_and_pay_no_cost():
    signals = calls([2, 2], "ZA", 0.7, ["BULLISH", "BEARISH"], model=["a", "b"])
    sessions, total = flat(signals, cost_bps=50)
    assert (list(sessions["equity"]), total.turnover) == ([1, 1], 0)


def test_an_entry_at_the_open_takes_one_of_two_parts_and_pays_on_both_trades():
    closes = pd.DataFrame({"SPY": [100, 102, 104.0], "ZA": [50, 45, 40.0]}, DAYS[:3])
    opens = pd.DataFrame({"SPY": [100, 100, 102.0], "ZA": [50, 50, 45.0]}, DAYS[:3])
    sessions, _ = flat(calls([1], "ZA", 0.7, "BEARISH"), closes, opens, cost_bps=100)
    # Half of the account is sold short at 50 and bought back at 40, at 0.5% of each trade.
    first = 1.05 - 0.5 * 0.005
    assert list(sessions["equity"]) == pytest.approx([first, (1.1 - 0.4 * 0.005) * first / 1.05])
    assert list(sessions["benchmark_equity"]) == pytest.approx([1.02, 1.04])


@pytest.mark.filterwarnings("ignore:No listed split")
def test_a_short_sale_that_empties_the_account_leaves_it_empty():
    closes = pd.DataFrame({"SPY": 100.0, "ZA": [10, 14, 26, 60, 40, 30.0]}, DAYS[:6])
    sessions, total = flat(calls(range(5), "ZA", 0.7, "BEARISH"), closes)
    assert list(sessions["equity"]) == pytest.approx([1, 0.6, 0.6 * 2 / 14, 0, 0, 0])
    assert (total.total_return, total.max_drawdown) == (-1, 1)


def target_weights(signals, days):
    """Each close's holdings over the account's worth, from a ledger of cash and shares."""
    day = signals["posted_at"].str[:10].map(DAYS.get_loc)
    cash, shares = [1 / days] * days, [pd.Series(0.0, CLOSES.columns) for _ in range(days)]
    counts, weights = [], {}
    for today, (date, prices) in enumerate(CLOSES.iterrows()):
        part, todays = today % days, signals[day == today]
        cash[part] += shares[part] @ prices
        shares[part] *= 0
        counts += [len(todays)] * bool(len(todays))
        for call in todays.itertuples():
            value = SIDES[call.direction] * cash[part] / max(counts[-20:])
            shares[part][call.symbol] += value / prices[call.symbol]
        cash[part] -= shares[part] @ prices
        weights[date] = sum(shares) * prices / (sum(cash) + sum(shares) @ prices)
    return pd.DataFrame(weights).T


@pytest.mark.parametrize(("days", "cost_bps"), [(1, 0), (1, 20), (5, 0), (5, 20)])
def test_the_equity_agrees_with_bt(days, cost_bps):
    import bt

    signals = book(CLOSES, 150, seed=1, models=["a"])
    sessions, total = flat(signals, horizon=f"{days}d", cost_bps=cost_bps)
    steps = [bt.algos.WeighTarget(target_weights(signals, days)), bt.algos.Rebalance()]
    test = bt.Backtest(
        bt.Strategy("flat", steps),
        CLOSES,
        commissions=lambda shares, price: abs(shares) * price * cost_bps / 2e4,
        integer_positions=False,
    )
    test.run()
    theirs = test.strategy.prices[sessions.index] / 100
    # bt takes a commission out of its own order, and the replay out of all holdings.
    np.testing.assert_allclose(sessions["equity"], theirs, rtol=1e-4 if cost_bps else 1e-9)
    traded = test.strategy.outlays.abs().sum(axis=1) / test.strategy.values
    assert total.turnover == pytest.approx(traded[sessions.index].mean(), rel=0.01)


def sizes(session, t0, weight=1.0, *, is_intraday=True):
    taken = pd.DataFrame({"group": 0, "session": session, "t0": t0, "weight": weight})
    return sizes_of(taken, is_intraday=is_intraday)


def test_sizes_follow_the_pace_and_a_busier_session_runs_out_of_capital():
    found = sizes([0, 0, 1, 1, 1, 2], range(6))
    assert list(found) == pytest.approx([1 / 20, 1 / 20, 1 / 2, 1 / 2, 0, 1 / 3])
    found = sizes([0, 0, 1], [0, 0, 1], [0.1, 0.3, 0.1], is_intraday=False)
    assert list(found) == pytest.approx([1 / 4, 3 / 4, 1 / 4])


@given(st.lists(st.tuples(st.integers(0, 150), st.floats(0.01, 1)), min_size=1, max_size=80))
def test_no_later_call_changes_a_size_and_no_session_borrows(entries):
    t0, weight = map(np.array, zip(*sorted(entries), strict=True))
    found, early = sizes(t0 // 5, t0, weight), t0 <= t0[len(t0) // 2]
    np.testing.assert_allclose(found[early], sizes(t0[early] // 5, t0[early], weight[early]))
    assert found.min() >= 0
    assert pd.Series(found).groupby(t0 // 5).sum().max() <= 1 + 1e-9


def test_intraday_calls_are_sized_at_their_own_minute():
    minutes = pd.date_range("2021-01-04 14:30", periods=390, freq="min", tz="UTC")
    price = np.where(np.arange(390) < 50, 100.0, 110.0)
    bars = {
        symbol: pd.DataFrame({"timestamp": minutes, "open": prices, "close": prices})
        for symbol, prices in {"ZA": price, "SPY": np.full(390, 400.0)}.items()
    }
    signals = calls([0], "ZA", 0.7).assign(posted_at="2021-01-04T14:40:10Z")
    made = desk(signals, bars, "1h", 100, resolution="minute")
    (row,) = of(made.portfolio_sessions, rule="flat").itertuples()
    assert row.equity == pytest.approx(1 + 0.1 / 20 - (1 + 1.1) / 20 * 0.005)
