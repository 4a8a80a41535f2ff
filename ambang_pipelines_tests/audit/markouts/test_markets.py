"""Crypto on 24/7, and studies with no benchmark. All prices are synthetic."""

import pandas as pd
import pytest

from ambang_pipelines import InputError, compute_markouts
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.audit.markouts.test_bar_sizes import (
    EXCHANGE,
    HOURS,
    ROUND_THE_CLOCK,
    call_at,
    move,
)
from ambang_pipelines_tests.studies import signals_of_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
COINS = HOURS.replace({"XYZ": "BTCUSDT", "SPY": "eth-usdt"})
CALL = call_at("2025-03-02 22:30")
SETTINGS = {"calendar": "24/7", "resolution": "1h", "horizons": ["4h"]}
BTC, ETH = (
    move(ROUND_THE_CLOCK, "2025-03-02 23:00", "2025-03-03 03:00", s) for s in ("XYZ", "SPY")
)


@pytest.mark.parametrize("symbol", ["BTC/USDT", "BTCUSDT", "btc-usdt", "BTC"])
def test_any_spelling_is_priced_and_by_default_against_nothing(symbol):
    call = CALL.assign(symbol=symbol, asset_class="Crypto")
    (row,) = compute_markouts(call, COINS, **SETTINGS).itertuples()
    assert (row.symbol, row.status, row.benchmark_bps) == ("BTC/USDT", "ok", 0)
    assert row.adjusted_bps == row.signed_bps == pytest.approx(BTC)


def test_a_coin_can_be_the_benchmark_and_calls_on_it_get_a_warning():
    calls = pd.concat([CALL.assign(symbol="BTC"), CALL.assign(symbol="ETHUSDT")])
    with pytest.warns(UserWarning, match='1 of 2 calls is on ETH/USDT.*benchmark = "none"'):
        marked = compute_markouts(calls, COINS, benchmark="ETH", **SETTINGS)
    found = dict(zip(marked["symbol"], marked["adjusted_bps"], strict=True))
    assert found == pytest.approx({"BTC/USDT": BTC - ETH, "ETH/USDT": 0})


def test_a_coin_with_two_pairs_gets_no_number():
    bars = COINS.replace({"eth-usdt": "BTC-EUR"})
    with pytest.raises(InputError, match=r"BTC names no pair.*BTC/EUR and BTC/USDT"):
        compute_markouts(CALL.assign(symbol="BTC"), bars, **SETTINGS)


def test_with_no_benchmark_an_exchange_gives_plain_returns_at_every_horizon():
    calls = call_at("2025-03-03 15:10", "2025-03-04 22:00").assign(direction="BEARISH")
    against = compute_markouts(calls, EXCHANGE)
    plain = compute_markouts(calls, EXCHANGE.query("symbol == 'XYZ'"), benchmark="None")
    assert list(plain["status"]) == [*["ok"] * 6, "pending", "pending"]
    assert plain["adjusted_bps"].equals(against["signed_bps"])


@pytest.mark.parametrize(
    ("calendar", "priced"), [("XNYS", ["AAPL", "ETH-USD"]), ("24/7", ["BTC", "ETH/USD", "XAU"])]
)
def test_a_study_prices_one_market_and_counts_the_other(calendar, priced):
    classes = {"AAPL": "stock", "BTC": "crypto", "ETH-USD": None, "XAU": "commodity", "JGB": "bond"}
    calls = pd.concat(CALL.assign(symbol=s, asset_class=c) for s, c in classes.items())
    signals = signals_of_frame(calls, audit=AuditSettings(calendar=calendar))
    stages = signals.groupby("funnel_stage")["symbol"].agg(sorted)
    assert (stages["equities"], len(stages["not_equity"])) == (priced, 5 - len(priced))


def test_quotes_that_repeat_a_shut_markets_price_get_a_warning():
    times = pd.date_range("2025-03-02 22:33Z", periods=9, freq="h")
    quotes = pd.DataFrame({"symbol": "Gold", "timestamp": times, "price": 2857.8})
    with pytest.warns(UserWarning, match="At 4h, 100% of the priced calls exit at exactly"):
        compute_markouts(CALL.assign(symbol="Gold"), quotes, **SETTINGS | {"resolution": "quotes"})
