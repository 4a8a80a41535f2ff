"""Trades at random on synthetic random walks, of which a history may list only the closed."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import evaluate
from ambang_pipelines_tests.planted import walks

CLOSES = walks(130, np.ones(30), seed=8).rename_axis("date")
STOCKS = CLOSES.columns.drop("SPY")
MOMENTS = (CLOSES.index + pd.Timedelta(hours=12)).tz_localize("America/New_York")


def trades(take_profit, stop=np.inf, right=0.5, hold=None):
    """Each is closed at a level, or after `hold` sessions. `right` is its chance to win."""
    rng, rows = np.random.default_rng(9), []
    for day, symbol in zip(rng.integers(65, 128, 500), rng.choice(STOCKS, 500), strict=True):
        moves = CLOSES[symbol].to_numpy()[day:] / CLOSES[symbol].iloc[day] - 1
        side = rng.choice([-1, 1])
        is_over = (side * moves >= take_profit) | (side * moves <= -stop)
        ends = np.flatnonzero(np.arange(len(moves)) >= rng.choice(hold) if hold else is_over)
        if len(ends) and right != 0.5:
            side = np.sign(moves[ends[0]]) * (1 if rng.random() < right else -1)
        closed = MOMENTS[day + ends[0]] if len(ends) else pd.NaT
        rows.append((MOMENTS[day], symbol, "long" if side > 0 else "short", closed))
    return pd.DataFrame(rows, columns=["timestamp", "symbol", "side", "closed_at"])


def judged(log):
    result = evaluate(log, CLOSES, logged_live=True, bars={"prices": "adjusted"})
    calls = result.table("edge").query("question == 'calls' and source.isna()")
    return calls["verdict"].item(), "closed_trades" in set(result.table("assumptions")["kind"])


SMALL_PROFITS = trades(take_profit=0.02)


def test_a_history_of_closed_trades_gets_no_yes_and_is_told_to_add_the_open_ones():
    history = SMALL_PROFITS.dropna()
    assert judged(history) == ("withheld", True)
    assert "Add the trades that are still open" in " ".join(str(evaluate(history, CLOSES)).split())
    assert judged(SMALL_PROFITS) == ("no_evidence", False)


def test_one_such_source_is_found_beside_another_that_has_open_trades():
    both = [SMALL_PROFITS.dropna().assign(model="a"), trades(0.03, 0.03).assign(model="b")]
    assert judged(pd.concat(both))[1]


def test_a_backtest_that_ends_by_closing_everything_has_left_nothing_out():
    assert judged(SMALL_PROFITS.fillna(MOMENTS[-1])) == ("no_evidence", False)


@pytest.mark.parametrize(
    "log",
    [
        trades(0.03, 0.03, right=0.8),
        trades(0, right=1, hold=[3]),
        trades(0, right=1, hold=[1, 2, 3, 15]),
    ],
    ids=["with stops", "held alike", "held for long and short"],
)
def test_closed_trades_with_true_skill_get_their_yes(log):
    assert judged(log.dropna()) == ("positive", False)
