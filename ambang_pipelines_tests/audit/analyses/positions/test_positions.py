import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines_tests.planted import DAYS, Planted, calls, findings_in, row_of, walks

SECTION = '[positions]\npath = "trades.csv"\n'
ACTIONS = '[actions]\npath = "actions.csv"\n'
DATES = DAYS.strftime("%Y-%m-%d")


def test_closed_trades_flatter_a_book_that_keeps_its_losers(tmp_path):
    closes = walks(420, [1.0] * 20, seed=7)
    rng = np.random.default_rng(8)
    session, stock = rng.integers(1, 416, 900), rng.integers(1, 21, 900)
    prices = closes.to_numpy()

    def excess(until):
        return 1e4 * (
            prices[until, stock] / prices[session, stock] - prices[until, 0] / prices[session, 0]
        )

    wins = excess(session + 3) > 0
    trades = pd.DataFrame(
        {
            "ticker": closes.columns[stock],
            "side": "long",
            "entry_date": DATES[session],
            "entry_price": prices[session, stock],
            "exit_date": np.where(wins, DATES[session + 3], ""),
            "exit_price": np.where(wins, prices[session + 3, stock], np.nan),
        }
    )
    signals = calls(session[:600], closes.columns[stock[:600]], 0.9)
    result = (
        Planted(tmp_path)
        .write(closes, signals, trades=trades)
        .set(more=SECTION)
        .run("anchors", "positions")
    )

    table = result["position_returns"].set_index("estimand")
    closed, every = excess(session + 3)[wins], np.where(wins, excess(session + 3), excess(419))
    # A fill that is dated with no time has the next session's open for its T0.
    fixed = excess(session + 2)
    expected = {
        "closed_bps": closed.mean(),
        "closed_and_open_bps": every.mean(),
        "closed_minus_all_bps": closed.mean() - every.mean(),
        "from_fill_bps": fixed.mean(),
        "exit_minus_horizon_bps": (closed - fixed[wins]).mean(),
    }
    assert table["estimate"][list(expected)].to_dict() == pytest.approx(expected)
    assert table["n"][["closed_bps", "closed_and_open_bps"]].tolist() == [wins.sum(), 900]
    assert 600 <= table["n_matched"]["closed_and_open_bps"] < 700
    assert table["label"]["closed_bps"] == "significantly_positive"
    assert table["label"]["closed_and_open_bps"] != "significantly_positive"
    (finding,) = findings_in(result, "Positions")
    assert (finding.answer, finding.tone) == ("Closed trades flatter the book.", "bad")
    assert row_of(result["latencies"], until="fill").n > 550


def book(folder, fills, settings="", *, bars="", split_adjusted=False):
    """ZA is at 100, splits in two on day 4, pays 5 on day 6, and ends at 54 as SPY rises 1%."""
    closes = pd.DataFrame(
        {"SPY": [200.0] * 9 + [202], "ZA": [100.0] * 4 + [50] * 2 + [45] * 3 + [54]}, DAYS[:10]
    )
    if split_adjusted:
        closes.loc[: DAYS[3], "ZA"] /= 2
    actions = pd.DataFrame(
        {"symbol": "ZA", "ex_date": DATES[[4, 6]], "type": ["split", "dividend"], "value": [2, 5]}
    )
    trades = pd.DataFrame(fills, columns=["date", "symbol", "side", "qty", "price", "model"])
    trades["date"] = DATES[trades["date"].to_numpy(int)]
    signals = calls([1, 1], "ZA", 0.9, model=["a", "b"])
    study = Planted(folder).write(closes, signals, trades=trades, actions=actions)
    return study.set(more=ACTIONS + SECTION + settings, bars=bars).run("positions")


@pytest.mark.parametrize("basis", ["raw", "split_adjusted"])
def test_fills_close_the_oldest_lot_first_across_a_split_and_a_dividend(tmp_path, basis):
    fills = [
        (1, "ZA", "buy", 10, 100, "a"),
        (2, "ZA", "buy", 10, 80, "a"),
        (7, "ZA", "sell", 25, 45, "a"),
    ]
    result = book(tmp_path, fills, bars=f'prices = "{basis}"', split_adjusted=basis != "raw")
    parts = result["positions"]
    assert parts[["position_id", "quantity", "status"]].to_numpy().tolist() == [
        [1, 10, "closed"],
        [2, 2.5, "closed"],
        [2, 7.5, "open"],
    ]
    assert parts["signed_bps"].tolist() == pytest.approx([0, 2500, 5000], abs=1e-6)
    assert parts["adjusted_bps"].tolist() == pytest.approx([0, 2500, 4900], abs=1e-6)
    means = result["position_returns"].set_index("estimand")["estimate"]
    assert means["closed_bps"] == pytest.approx(1250)
    assert means["closed_and_open_bps"] == pytest.approx((0.25 * 2500 + 0.75 * 4900) / 2)
    assert means["actual_minus_signal_bps"] == pytest.approx(1250)


def test_each_book_has_its_own_lots_and_signals(tmp_path):
    fills = [
        (1, "ZA", "buy", 1, 100, "a"),
        (2, "ZA", "buy", 1, 99, "b"),
        (3, "ZA", "sell", 1, 100, "b"),
    ]
    result = book(tmp_path, [*fills, (3, "ZA", "buy", 1, 100, "a")], 'match = ["model"]')
    parts, models = result["positions"], result["signals"].set_index("signal_id")["model"]
    assert parts["status"].tolist() == ["open", "closed", "open"]
    assert parts["signal_id"].map(models).fillna("too late").tolist() == ["a", "b", "too late"]


def test_a_sale_of_what_was_never_bought_is_a_short_unless_the_book_is_long_only(tmp_path):
    fills = [(8, "ZA", "sell", 1, 45, "a")]
    result = book(tmp_path, fills)
    assert result["positions"]["adjusted_bps"].tolist() == pytest.approx([-1900])
    assert "taken to open a short (1 fill; the first is trades.csv, line 2)" in result.warnings

    result = book(tmp_path, fills, "long_only = true")
    assert result["positions"].empty
    assert "close more than was open" in result.warnings


def test_what_can_not_be_priced_says_why_and_a_later_exit_is_ignored(tmp_path):
    fills = [
        (1, "ZA", "buy", 1, 50, "a"),
        (2, "NONE", "buy", 1, 5, "a"),
        (8, "ZA", "buy", 1, 45, "b"),
        (12, "ZA", "sell", 1, 99, "b"),
        (13, "ZA", "buy", 1, 99, "b"),
    ]
    result = book(tmp_path, fills, 'match = ["model"]')
    parts = result["positions"]
    assert parts["status"].tolist() == ["price_mismatch", "missing_price", "open", "pending"]
    assert parts["signed_bps"].tolist() == pytest.approx(
        [np.nan, np.nan, 2000, np.nan], nan_ok=True
    )
    assert "ZA (trades.csv, line 2)" in result.warnings
    assert "NONE (trades.csv, line 3)" in result.warnings


def test_real_fills_are_not_marked_against_dividend_adjusted_bars(tmp_path):
    study = Planted(tmp_path).write(
        walks(9, [1], seed=0), calls([3], "ZA", 0.9), trades=pd.DataFrame()
    )
    with pytest.raises(InputError, match="count a dividend twice"):
        study.set(more=SECTION, bars='prices = "adjusted"').run("positions")


def test_exports_that_overlap_are_pointed_out(tmp_path):
    fills = pd.DataFrame(
        {"date": DATES[[2, 2, 3]], "symbol": "ZA", "side": "buy", "qty": 1, "price": 100}
    )
    files = {"fills1": fills, "fills2": fills[2:]}
    study = Planted(tmp_path).write(walks(9, [1], seed=0), calls([3], "ZA", 0.9), **files)
    result = study.set(more='[positions]\npath = "fills*.csv"').run("positions")
    assert "(1 row; the first is fills2.csv, line 2)" in result.warnings
