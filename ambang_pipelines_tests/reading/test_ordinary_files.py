"""Files as other programs save them, from the proposal to the returns. All of it is made up."""

import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.evaluation import arguments
from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.reading import read_cells
from ambang_pipelines.reading.nested import value_at
from ambang_pipelines.signals.ratings import ratings
from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines_tests.reading import reports
from ambang_pipelines_tests.studies import Made

HOURS = pd.date_range("2025-03-03", periods=8, freq="h", tz="UTC")
DAYS = pd.bdate_range("2025-03-03", periods=8).strftime("%F")
CLOCK = {"bars": {"resolution": "1h", "stamp": "open"}, "calendar": "24/7"}


def bars(symbol, times, unit=1):
    """Bar n opens at 100 + n, and closes at the next open."""
    opens = pd.Series(range(100, 108)) * unit
    prices = {"open": opens, "high": opens + unit, "low": opens, "close": opens + unit}
    return pd.DataFrame({"symbol": symbol, "timestamp": times, **prices, "volume": 10})


DAILY = bars("AAA", DAYS)


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The tables of the study that is proposed for a log and some bars."""
    monkeypatch.chdir(tmp_path)

    def study(log, prices, **settings):
        if not isinstance(log, Path):
            Path("log").write_bytes(log.encode() if isinstance(log, str) else log)
        prices.to_csv("bars.csv", index=False)
        paths = {("signals", "path"): "log", ("bars", "path"): "bars.csv"}
        given = paths | arguments.settings_of({"benchmark": "none"} | settings)
        proposed = arguments.proposed_study(Inputs(tmp_path, sheets={}), given)
        evaluator = Evaluator(proposed, silent=True)
        return Made(proposed, evaluator.read)

    return study


def returns(made):
    return made.markouts.sort_values("posted_at")["signed_bps"].round().tolist()


def test_an_alert_log_names_its_exchange_and_interval(study):
    alerts = pd.DataFrame(
        {
            "Ticker": "BINANCE:BTCUSDT, 1h",
            "Description": ['{"action": "sell"}', '{"action": "buy"}'],
            "Time": ["2025-03-03T04:00:02.000Z", "2025-03-03T02:00:01.000Z"],
        }
    )
    made = study(alerts.to_csv(index=False), bars("BTC/USDT", HOURS), horizons=["1h"], **CLOCK)
    # 103 to 104, and 105 to 106.
    assert returns(made) == [97, -95]


def test_a_coin_is_priced_by_its_contract_for_a_thousand(study):
    log = "timestamp,symbol,price_target\n2025-03-03T02:30:00Z,PEPE,0.0000153\n"
    prices = bars("1000PEPE/USDT:USDT", HOURS, unit=0.0001)
    made = study(log, prices, horizons=["1h"], means="price_target", **CLOCK)
    # The last price of one coin was 0.0000102.
    assert (returns(made), made.signals["forecast_bps"].round().tolist()) == ([97], [5000])


def test_no_fetch_is_advised_for_bars_that_are_there(study):
    made = study("date,symbol,side,confidence\n2025-03-04,MYBROKER:AAA,buy,0.9\n", DAILY)
    steps = " ".join(made.answers["next_step"].dropna())
    assert "The bars may have MYBROKER:AAA as AAA" in steps
    assert "fetch" not in steps


def test_json_is_found_in_a_models_reply(study):
    call = '{"ticker": "AAA", "action": "%s", "confidence": %s}'
    replies = [
        f"```json\n{call % ('BUY', 0.9)}\n```",
        call % ("SELL", 0.7),
        f"Here is my decision:\n```json\n{call % ('BUY', 0.6)}\n```",
    ]
    rows = (
        {"timestamp": f"{day}T22:00:00Z", "response": reply}
        for day, reply in zip(DAYS, replies, strict=False)
    )
    log = "".join(json.dumps(row) + "\n" for row in rows)
    named = {"symbol": "response.ticker", "direction": "response.action"}
    for columns in (None, named | {"confidence": "response.confidence"}):
        calls = signals_before_bars(study(log, DAILY, columns=columns).study)
        assert calls[["direction", "confidence"]].to_numpy().tolist() == [
            ["BULLISH", 0.9],
            ["BEARISH", 0.7],
            ["BULLISH", 0.6],
        ]


@pytest.mark.parametrize(
    ("reply", "side"),
    [
        ('I would say {"side": "buy"}, on balance [1].', "buy"),
        ('<think>{"side": "sell"}?</think>\n```\n{"side": "buy"}\n```', "buy"),
        ('```json\n{"side":\xa0"buy"}\n```', "buy"),
        ('Either {"side": "buy"} or {"side": "sell"}', None),
        ('```json\n{"last": {"side": "sell"}, "side": "bu', None),
    ],
)
def test_a_reply_has_one_answer_or_none(reply, side):
    assert value_at(reply, "side") == side


def test_a_rating_is_the_grade_after_its_arrow(study):
    grades = ["Hold → Buy", "Outperform", "Buy → Neutral", "Strong Buy -> Underperform"]
    log = pd.DataFrame({"date": DAYS[:4], "symbol": "AAA", "rating": grades})
    calls = signals_before_bars(study(log.to_csv(index=False), DAILY).study)
    assert calls["logged_number"].tolist() == [2, 1, 0, -1]


def test_a_stated_change_of_rating_leaves_its_grade_alone():
    grades = pd.Series(["Strong Buy → Buy", "Buy"], dtype="str")
    assert ratings(grades, {"Strong Buy -> Buy": "BEARISH"}).tolist() == [-1, 1]


def test_notes_in_a_short_log_are_no_rejected_calls(study):
    log = (
        "timestamp,ticker,action,confidence\nUTC,,,%\n2025-03-03T22:00:00Z,AAA,buy,90 pct\n"
        "Total,,,90\nNot financial advice.\n"
    )
    made = study(log, DAILY, horizons=["1d"])
    assert (made.signals["confidence"].tolist(), len(made.rejected_rows)) == ([0.9], 0)
    assert "Such rows are left out (3 rows)" in made.warnings


def test_fills_with_units_and_a_disclaimer(study):
    Path("fills.csv").write_text(
        "Activity Date,Instrument,Trans Code,Quantity,Price\n"
        "2025-03-10,AAA,Sell,2 shares,$106.05\n2025-03-04,AAA,Buy,2 shares,101.00 USD\n"
        ',,,,\n,,,,,"For information only. Ask an adviser about tax."\n'
    )
    log = "timestamp,ticker,action,confidence\n2025-03-03T22:00:00Z,AAA,buy,0.9\n"
    made = study(log, DAILY, horizons=["1d"], positions={"path": "fills.csv"})
    assert made.positions["signed_bps"].round().tolist() == [500]


@pytest.mark.parametrize(
    "report", [reports.VERSION_4.encode(), reports.VERSION_5.encode("utf-16")], ids=["4", "5"]
)
def test_metatraders_report_gives_its_positions(study, report):
    prices = bars("XAU/USD", HOURS, unit=29)
    made = study(report, prices, timezone="America/New_York+7", bars=CLOCK["bars"])
    calls = made.signals
    assert calls["posted_at"].dt.strftime("%R").tolist() == ["01:30", "02:30", "05:30"]
    assert calls["logged_entry_price"].tolist() == [2900.1, 2910, 2940]
    assert calls["logged_exit_price"].fillna(0).tolist() == [2920, 2930, 0]
    assert "own_stop" not in calls
    # 102 to 104, and a short from 103 to 105.
    assert returns(made)[:2] == [196, -194]


def test_a_web_page_with_two_tables_needs_a_choice(tmp_path):
    table = pd.DataFrame({"date": DAYS[:2], "id": ["007", "1.50"], "symbol": ["NA", "V"]})
    (tmp_path / "a.xls").write_text(table.to_html(index=False) + table[:1].to_html(index=False))
    with pytest.raises(InputError, match='sheet = "1"'):
        read_cells(tmp_path, "a.xls", Reading(), "signals")
    cells = read_cells(tmp_path, "a.xls", Reading(sheet="1"), "signals")
    assert cells.frame.to_dict("list") == table.to_dict("list")


def test_trading_agents_hold_to_their_targets_and_horizons(study):
    decisions = {
        "Buy": "**Price Target**: 103.5\n\n**Time Horizon**: 3-6 months",
        "Underweight": "**Time Horizon**: Short term (1 to 2 trading days)",
        "REVIEW": "The reply could not be parsed.",
        "Overweight": "**Time Horizon**: Until earnings\n\nREFLECTION:\n**Price Target**: 106",
    }
    log = "".join(
        f"[{day} | AAA | {rating} | pending]\n\nDECISION:\n{terms}\n\n<!-- ENTRY_END -->\n\n"
        for day, (rating, terms) in zip(DAYS, decisions.items(), strict=False)
    )
    made = study(log, DAILY)
    assert made.signals["direction"].tolist() == ["BULLISH", "BEARISH", "NEUTRAL", "BULLISH"]
    assert made.signals["own_horizon"].fillna("").tolist() == ["126d", "2d", "", ""]
    ends = made.markouts.merge(made.trades[["signal_id", "exit_reason"]]).sort_values("posted_at")
    assert ends["exit_reason"].tolist() == ["take_profit", "time", "open"]
    # 101 to 103.5, and a short from 102 to the close two sessions later, 105.
    assert returns(made)[:2] == [248, -294]


def test_freqtrades_folder_of_zipped_results(study):
    trade = {"pair": "ETH/USDT", "amount": 1, "open_rate": 101, "close_rate": 104}
    trade |= {"open_date": "2025-03-03 00:30:00+00:00", "close_date": "2025-03-03 03:30:00+00:00"}
    stem = "backtest-result-2025-03-04_10-00-00"
    Path("log").mkdir()
    Path(f"log/{stem}.meta.json").write_text('{"Mine": {"run_id": "a", "backtest_start_time": 1}}')
    with zipfile.ZipFile(f"log/{stem}.zip", "w") as archive:
        archive.writestr(f"{stem}.json", json.dumps({"strategy": {"Mine": {"trades": [trade]}}}))
        archive.writestr(f"{stem}_config.json", '{"stake_currency": "USDT"}')
        archive.writestr(f"{stem}_Mine.py", "class Mine:\n    pass\n")
        archive.writestr(f"{stem}_signals.pkl", bytes(range(256)))
    made = study(Path("log"), bars("ETH/USDT", HOURS), **CLOCK)
    assert (returns(made), made.funnel["n"][0]) == ([297], 1)


def test_a_database_is_named_as_one_where_none_is_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a")) as database:
        database.execute("CREATE TABLE actions (symbol)")
    with pytest.raises(InputError, match="a is a database"):
        read_cells(tmp_path, "a", Reading(), "actions")
