"""Logs and bars that need no answer. Every log here is synthetic."""

import json
from datetime import UTC, datetime

import pandas as pd
import pytest

from ambang_pipelines.market.ingest.in_memory import ingest_in_memory
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines_tests.cli.test_init_proposals import SIDES, log_of
from ambang_pipelines_tests.proposing.logs import BARS_OF_V, DATES


def test_a_log_and_its_bars_lend_each_other_their_only_symbol(propose):
    study = propose(log_of(action=SIDES).drop(columns="ticker"), {"V.csv": BARS_OF_V})
    assert (study.signals.constants, study.audit.benchmark) == ({"symbol": "V"}, "none")
    study = propose(log_of(action=SIDES), {"prices.csv": BARS_OF_V})
    assert (study.bars.constants, propose.asked) == ({"symbol": "V"}, ["prices"])


TRADE = {
    "pair": "ETH/USDT",
    "amount": 0.5,
    "open_rate": 2000.0,
    "close_rate": 2010.0,
    "open_date": "2025-03-03 10:00:00",
    "close_date": "2025-03-03 12:00:00",
    "fee_open": 0.002,
    "fee_close": 0.002,
    "stop_loss": 2005.0,
}


@pytest.mark.parametrize("is_backtest", [True, False])
def test_freqtrades_results_and_trades_need_no_answer(propose, is_backtest):
    if is_backtest:
        trades = [TRADE | {"is_short": short, "profit_ratio": 0.001} for short in (False, True)]
        result = {"strategy": {"S": {"trades": trades, "best_pair": {"draws": 0}}}}
        study = propose({"backtest-result.json": json.dumps(result)})
    else:
        study = propose(pd.DataFrame([TRADE | {"is_short": short} for short in (0, 1)]))
    signals = signals_before_bars(study)
    assert (sorted(signals.direction), propose.asked) == (["BEARISH", "BULLISH"], [])
    assert set(signals.posted_at) == {pd.Timestamp("2025-03-03T10:00Z")}
    assert (study.audit.calendar, study.audit.cost_bps, study.horizons[0]) == ("24/7", 40, "own")
    assert study.signals.columns.keys().isdisjoint({"stop", "confidence"})


def test_alpha_vantages_replies_are_bars_in_the_zone_that_they_name(propose):
    times = [f"{day} {hour}:00:00" for day in DATES[:3] for hour in range(10, 16)]
    bar = {"1. open": "90.0", "2. high": "92.0", "3. low": "89.0", "4. close": "91.0"}
    about = {"2. Symbol": "V", "3. Last Refreshed": times[-1], "6. Time Zone": "US/Eastern"}
    reply = {"Meta Data": about, "Time Series (60min)": dict.fromkeys(times, bar)}
    study = propose(log_of(action=SIDES), {"reply.json": json.dumps(reply)})
    assert (study.bars.resolution, propose.asked) == ("1h", ["prices"])
    store, _ = ingest_in_memory(study, datetime.now(UTC))
    bars = store.open().load("V")
    assert (iso(bars.at[0]), bars.open[0], bars.close[0]) == ("2025-03-03T15:00:00Z", 90, 91)
