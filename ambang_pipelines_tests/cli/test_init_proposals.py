"""What `ambang init` makes of columns, markets and bars. Every log here is synthetic."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.test_init import confirm

N = 40
DAYS = pd.bdate_range("2025-03-03", periods=N)
WAVE = np.sin(np.arange(N) * 1.7).round(3)
SIDES = np.where(WAVE > 0, "buy", "sell")
SURE = (0.6 + 0.2 * np.cos(np.arange(N))).round(2)
FLAGS = np.arange(N) % 3 // 2


def log_of(**columns):
    return pd.DataFrame({"timestamp": DAYS.strftime("%FT16:00Z"), "ticker": "V"} | columns)


@pytest.fixture
def propose(ambang, tmp_path, monkeypatch):
    """The study, once every guess is confirmed. `propose.asked` has the settings that were."""
    monkeypatch.chdir(tmp_path)

    def propose(log, bars=None, within=""):
        log.to_csv("calls.csv", index=False)
        if isinstance(bars, pd.DataFrame):
            bars.to_csv(bars := "prices.csv", index=False)
        result = ambang("init", "s", "--signals", "calls.csv", *(["--bars", bars] * bool(bars)))
        assert result.exit_code == 0, result.output
        propose.asked = [line.split()[0] for line in confirm(Path("s", within))]
        return load_study(Path("s", within))

    return propose


@pytest.mark.parametrize(
    ("columns", "chosen", "means"),
    [
        ({"action": SIDES, "is_top_pick": FLAGS, "ai": SURE}, "ai", "confidence"),
        ({"action": SIDES, "score": FLAGS, "ai_score": SURE}, "ai_score", "confidence"),
        ({"n_headlines": np.arange(N) % 9, "sent_mean": WAVE}, "sent_mean", "score"),
        ({"next_ret": WAVE[::-1] / 50, "mood": WAVE}, "mood", "score"),
        ({"leak": WAVE, "realized_return": WAVE / 50, "mood": WAVE[::-1]}, "mood", "score"),
        ({"signal": WAVE}, "signal", "score"),
        ({"action": SIDES, "ai_score": 50 + 40 * WAVE}, "ai_score", "chance_up"),
        ({"prob_up": 0.5 + 0.4 * WAVE}, "prob_up", "chance_up"),
        ({"rank_score": WAVE, "pred_ret_5": WAVE / 50}, "pred_ret_5", "forecast_return"),
        ({"volatility": SURE, "predicted_price": 300 + WAVE}, "predicted_price", "price_target"),
        ({"ticker": ["V", "MA"] * 20, "alpha": 2 + WAVE}, "alpha", "factor"),
        ({"rating": ["Buy", "Overweight", "Hold", "Sell"] * 10}, "rating", "score"),
    ],
)
def test_a_column_is_judged_by_its_values_and_its_name(propose, columns, chosen, means):
    signals = propose(log_of(**columns)).signals
    assert (signals.columns["confidence"], signals.means) == (chosen, means)


@pytest.mark.parametrize(
    ("columns", "admitted"),
    [
        ({"action": SIDES, "confidence": [0.5, 0.6, 0.7, 0.8] * 10}, range(10, 11)),
        ({"action": SIDES, "confidence": [0.5] * 38 + [0.7] * 2}, range(2, 3)),
        ({"rating": ["Buy", "Sell", "Sell", "Overweight"] * 10}, range(4, 31)),
    ],
)
def test_the_gate_admits_some_calls_and_not_all(propose, columns, admitted):
    study = propose(log_of(**columns))
    assert (study_signals(study).confidence >= study.audit.gate).sum() in admitted


def test_a_log_with_no_confidence_needs_no_answer(propose):
    study = propose(log_of(action=SIDES, quantity=np.arange(N)))
    assert propose.asked == []
    assert study_signals(study).confidence.isna().all()


def test_a_few_times_among_midnights_are_asked_about(propose):
    times = [*DAYS[:-1].strftime("%F 00:00:00"), "2025-01-02 10:32:50"]
    signals = study_signals(propose(log_of(timestamp=times, action=SIDES, confidence=SURE)))
    assert (propose.asked, len(signals)) == (["where"], N - 1)
    assert signals.posted_at.min() > pd.Timestamp("2025-03-03T21:00Z")


def test_a_nested_list_that_one_file_lacks_does_not_refuse_the_folder(ambang, tmp_path):
    call = {"ticker": "V", "action": "buy", "confidence": 0.6}
    rows = {"a": {"calls": [call], "errors": [{"code": 1}]}, "b": {"calls": [call, call]}}
    for name, row in rows.items():
        (tmp_path / "logs").mkdir(exist_ok=True)
        row["timestamp"] = "2025-01-14T16:00Z"
        (tmp_path / f"logs/{name}.jsonl").write_text(json.dumps(row))
    assert ambang("init", tmp_path, "--signals", tmp_path / "logs").exit_code == 0
    assert load_study(tmp_path).signals.records == "calls"


def test_the_monitor_that_is_offered_starts_at_the_last_call(propose):
    text = (propose(log_of(action=SIDES, confidence=SURE)).folder / "ambang.toml").read_text()
    offered = [line[2:] for line in text[text.index("# [[monitor]]") :].splitlines()]
    (monitor,) = tomllib.loads("\n".join(offered[:1] + offered[2:]))["monitor"]
    assert monitor == {"name": "gated", "since": DAYS[-1].date()}


def closes_of(*symbols):
    return pd.concat(pd.DataFrame({"date": DAYS, "symbol": s, "close": 90 + WAVE}) for s in symbols)


@pytest.mark.parametrize(
    ("called", "held", "benchmark"),
    [
        (["V"], ["V", "SPY"], "SPY"),
        (["SPY", "SPY", "SPY", "V"], ["V", "SPY"], "none"),
        (["V", "MA"], ["V", "MA"], "none"),
    ],
)
def test_the_benchmark(propose, called, held, benchmark):
    log = log_of(ticker=np.resize(called, N), action=SIDES, confidence=SURE)
    study = propose(log, closes_of(*held))
    assert (study.audit.benchmark, propose.asked) == (benchmark, ["prices"])
    assert study.horizons == ("1d", "5d")
    # A monitor of the calls sells at the close of their entry, which closes alone can't mark.
    assert "[[monitor]]" not in (study.folder / "ambang.toml").read_text()


def test_an_unanswered_prices_is_not_taken_as_raw_once_an_action_turns_on_it(ambang, tmp_path):
    log_of(action=SIDES, confidence=SURE).to_csv(tmp_path / "calls.csv", index=False)
    closes_of("V", "SPY").to_csv(tmp_path / "prices.csv", index=False)
    ambang("init", tmp_path, "--signals", "calls.csv", "--bars", "prices.csv")
    assert load_study(tmp_path).bars.stated_prices is None
    with (tmp_path / "ambang.toml").open("a") as file:
        file.write('[actions]\npath = "dividends.csv"\n')
    with pytest.raises(InputError, match=r"line \d+: prices under \[bars\] is still marked TO DO"):
        load_study(tmp_path)


def test_a_bar_size_is_found_with_the_horizons_that_it_can_mark(propose):
    times = pd.date_range("2025-03-03", periods=60, freq="4h", tz="UTC")
    bars = pd.DataFrame({"timestamp": times, "symbol": "BTCUSDT", "open": 90.0, "close": 91.0})
    study = propose(log_of(pair="BTC-USDT", action=SIDES).drop(columns="ticker"), bars)
    assert (study.bars.resolution, study.horizons) == ("4h", ("1d", "4h", "5d"))
    assert (study.audit.calendar, study.audit.benchmark, propose.asked) == ("24/7", "none", [])


def test_a_logs_own_prices_are_quotes_and_their_spacing_sets_the_waits(propose):
    # Four gaps in five are of 20 minutes, and the fifth of 42.
    times = pd.Timestamp("2025-03-03T00:00:07Z") + pd.to_timedelta(
        np.cumsum([20, 20, 20, 20, 42] * 8), "min"
    )
    log = log_of(timestamp=times, ticker="ETH/USDT", action=SIDES, confidence=SURE)
    study = propose(log.assign(price_at_call=90 + WAVE, exit_price=91 - WAVE), "calls.csv")
    assert (study.bars.resolution, study.bars.columns["close"]) == ("quotes", "price_at_call")
    assert (study.audit.entry_minutes, study.audit.exit_minutes) == (45, 45)


@pytest.mark.parametrize(
    ("columns", "asked", "studies"),
    [
        ({"ticker": ["V", "BTCUSDT", "V", "eth-usd"]}, [], {"us": 20, "crypto": 20}),
        ({"ticker": ["V", "MA", "V", "BTC"]}, ["calendar"], {"us": 30, "crypto": 10}),
        ({"ticker": ["V", "V", "^VIX", "BARC.L"]}, ["benchmark"], {"us": 30, "xlon": 10}),
        ({"ticker": ["SOL"], "asset_class": ["", "crypto"]}, [], {"us": 20, "crypto": 20}),
    ],
)
def test_a_log_of_several_markets_gets_a_study_for_each(propose, columns, asked, studies):
    columns = {name: np.resize(values, N) for name, values in columns.items()}
    other = [*studies][1]
    study = propose(log_of(action=SIDES, confidence=SURE, **columns), within=other)
    assert (propose.asked, study.signals.other_markets) == (asked, ("../us",))
    assert study.audit.calendar == {"crypto": "24/7", "xlon": "XLON"}[other]
    assert {name: len(study_signals(load_study(f"s/{name}"))) for name in studies} == studies


def test_a_stray_coin_is_left_to_the_funnel(propose):
    study = propose(log_of(ticker=["V"] * 39 + ["BTCUSDT"], action=SIDES, confidence=SURE))
    assert (study.audit.calendar, study.signals.where) == ("XNYS", None)
