"""The prices that the report draws."""

import pandas as pd
from pytest import approx

from ambang_pipelines import evaluate
from ambang_pipelines.audit.analyses import chart_prices


def prices_drawn():
    """Closes of 100, 102, 104 and so on, which a split halves from the sixth."""
    days = pd.bdate_range("2025-03-03", periods=10)
    closes = [(100 + 2 * n) / (2 if n >= 5 else 1) for n in range(10)]
    bars = pd.DataFrame({"date": days, "AAA": closes, "BBB": 7.0, "SPY": 500.0})
    calls = pd.DataFrame(
        {"posted_at": ["2025-03-04T15:00Z", "2025-03-12T15:00Z"], "symbol": ["AAA", "NONE"]}
    ).assign(direction="buy", confidence=0.7)
    split = {"symbol": ["AAA"], "ex_date": [days[5]], "type": ["split"], "value": [2]}
    result = evaluate(calls, bars, pd.DataFrame(split), bars={"prices": "raw"}, horizons=["1d"])
    return result.table("chart_prices"), result.table("markouts").iloc[0]


def test_they_are_of_called_symbols_and_a_call_lies_on_them_across_a_split():
    prices, call = prices_drawn()
    assert set(prices["symbol"]) == {"AAA"}
    assert prices["price"].tolist() == approx([50 + n for n in range(10)])
    assert prices.set_index("time").at[call.t0, "price"] == approx(call.t0_price) == 51


def test_too_many_are_thinned_evenly_and_keep_both_ends(monkeypatch):
    monkeypatch.setattr(chart_prices, "MOST_FOR_ONE", 4)
    assert prices_drawn()[0]["price"].tolist() == approx([50, 53, 56, 59])
