"""What is proposed for logs that say more than a direction. Every log here is synthetic."""

import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.in_memory import ingest_in_memory
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.proposing.new_study import BARS, SIGNALS, plan_studies
from ambang_pipelines.proposing.proposal import flat, nested, questions
from ambang_pipelines.reading.path_sources import pattern_of, source_in_path
from ambang_pipelines.signals.read import signals_before_bars
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.study import Study
from ambang_pipelines_tests.cli.test_init_proposals import DAYS, SIDES, SURE, WAVE, N, log_of

DATES = DAYS.strftime("%F")
BARS_OF_V = pd.DataFrame({"date": DATES, "open": 90 + WAVE, "close": 90.5 + WAVE})


@pytest.fixture
def propose(tmp_path, monkeypatch):
    """The study of these files, with every guess taken. `propose.asked` has the guesses' keys."""
    monkeypatch.chdir(tmp_path)

    def propose(files, bars=None):
        files = files if isinstance(files, dict) else {"calls.csv": files}
        named = {f"log/{name}": rows for name, rows in files.items()} | (bars or {})
        for name, rows in named.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        given = {SIGNALS: "log"} | ({BARS: next(iter(bars))} if bars else {})
        (plan,) = plan_studies(tmp_path, given)
        propose.asked = [key[-1] for _, s in questions(plan.sections) for key in flat(s.values)]
        values = {}
        for section, lines in plan.sections.items():
            for line in lines:
                values |= {} if line.kind in ("option", "note") else flat({section: line.values})
        return Study.model_validate(nested(values)).at(tmp_path)

    return propose


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["p/predictions_L1.csv", "p/predictions_L2.csv"], ["L1", "L2"]),
        (["../a/gpt-4/x/log.jsonl", "../a/gpt-5/x/log.jsonl"], ["gpt-4", "gpt-5"]),
        (["gpt/2025-01.csv", "gpt/2025-02.csv", "qwen/2025-02.csv"], ["gpt", "gpt", "qwen"]),
        (["2025/gpt_calls.csv", "2026/qwen_calls.csv"], ["gpt", "qwen"]),
        (["gpt_2025-01-02.csv", "qwen_2025-01-03.csv"], ["gpt", "qwen"]),
        (["calls_2025-01.csv", "calls_2025-02.csv"], None),
        (["export_1.csv", "export_2.csv"], None),
    ],
)
def test_a_source_is_named_by_the_part_of_its_path_that_differs(files, names):
    pattern = pattern_of(files)
    assert (pattern and [source_in_path(pattern, file) for file in files]) == names


def test_a_file_that_the_pattern_does_not_fit_is_named():
    with pytest.raises(InputError, match=r"notes\.csv does not end like"):
        source_in_path("calls_{source}.csv", "log/notes.csv")


def test_rival_files_are_sources_and_keep_the_calls_that_they_share(propose):
    other = np.where(np.arange(N) % 2, SIDES, "buy")
    study = propose({"a/log.csv": log_of(action=SIDES), "b/log.csv": log_of(action=other)})
    sources = sources_of(signals_before_bars(study), study.signals.source)["source"]
    assert sources.value_counts().to_dict() == {"a": N, "b": N}


@pytest.mark.parametrize(
    "pieces",
    [
        lambda log: (log[:20], log[20:]),
        lambda log: (log[:30], log[10:]),
        lambda log: (log, log.assign(ticker="MA")),
        lambda log: (log[log.action == "buy"], log[log.action == "sell"]),
    ],
    ids=["by period", "overlapping exports", "by symbol", "by side"],
)
def test_the_pieces_of_one_log_are_no_sources(propose, pieces):
    first, second = pieces(log_of(action=SIDES, confidence=SURE))
    assert propose({"spring.csv": first, "summer.csv": second}).signals.source is None


@pytest.mark.parametrize("name", ["PnL", "P&L", "margin", "amount", "target_weight", "leverage"])
def test_what_a_trade_staked_or_made_is_no_confidence(propose, name):
    signals = propose(log_of(action="long", **{name: SURE})).signals
    assert (signals.columns.get("confidence"), signals.means) == (None, "confidence")
    assert propose.asked == []


def test_a_trades_terms_are_found_and_it_is_held_as_its_author_said(propose):
    terms = {"Entry": 90.0, "SL": 85.0, "Target": 99.0, "qty": 5, "PnL": WAVE, "margin": SURE}
    study = propose(log_of(side="long", exit_time=DAYS.strftime("%FT19:00Z"), **terms))
    assert study.signals.columns == {
        "entry_price": "Entry",
        "stop": "SL",
        "take_profit": "Target",
        "size": "qty",
        "outcome": "PnL",
        "closed_at": "exit_time",
    }
    assert (study.horizons[0], propose.asked) == ("own", [])


@pytest.mark.parametrize("columns", [{"entry": 90.0, "stop_loss": SURE / 20}, {"stop_loss": 2}])
def test_a_stop_that_is_no_price_is_not_taken_for_one(propose, columns):
    study = propose(log_of(side="long", **columns))
    assert "stop" not in study.signals.columns and "own" not in study.horizons


@pytest.mark.parametrize(
    ("actions", "sells", "asked"),
    [
        (["buy", "buy", "sell", "sell"] * 10, "close", []),
        (["buy", "sell"] * 18 + ["sell", "buy"] * 2, "close", ["sells"]),
        (["sell", "sell", "buy", "buy"] * 10, "short", []),
        (["long", "short"] * 20, "short", []),
    ],
)
def test_sells_close_where_they_are_of_shares_that_were_bought(propose, actions, sells, asked):
    study = propose(log_of(action=actions, shares=10))
    assert (study.signals.sells, propose.asked) == (sells, asked)
    assert ("own" in study.horizons) == (sells == "close")


def test_rows_that_close_are_exits_but_a_forecast_of_flat_is_none(propose):
    assert propose(log_of(action=["buy", "close"] * 20)).horizons[0] == "own"
    assert "own" not in propose(log_of(action=["up", "flat"] * 20)).horizons


@pytest.mark.parametrize(
    ("name", "stated", "horizons"),
    [
        ("horizon", "20d", ("20d",)),
        ("Time Horizon", "2 weeks", ("10d",)),
        ("horizon_days", [3, 20] * 20, ("3d", "20d")),
        ("hold_days", 3, ("3d",)),
        ("horizon", ["1 day", "2 days", "1 week", "1 month"] * 10, ("own",)),
    ],
)
def test_a_horizon_that_was_plainly_meant_is_the_one_that_is_marked(
    propose, name, stated, horizons
):
    study = propose(log_of(action=SIDES, **{name: stated}), {"V.csv": BARS_OF_V})
    assert (study.signals.columns["horizon"], study.horizons) == (name, horizons)


@pytest.mark.parametrize(
    ("name", "stated"),
    [
        ("holding_days", [3, 20] * 20),
        ("timeframe", "2d"),
        ("lookback_horizon", "20d"),
        ("horizon", 4),
        ("horizon", "3m"),
        ("horizon", "4h"),
        ("horizon", ["3d"] * 39 + ["soon"]),
    ],
    ids=["a result", "a chart's", "of the past", "no unit", "months", "too short", "unreadable"],
)
def test_a_horizon_that_is_in_doubt_is_not_used(propose, name, stated):
    study = propose(log_of(action=SIDES, **{name: stated}), {"V.csv": BARS_OF_V})
    assert ("horizon" in study.signals.columns, study.horizons) == (False, ("1d", "5d"))


def test_calls_of_many_horizons_are_held_for_as_long_as_the_longest(propose):
    study = propose(log_of(action=SIDES, horizon=[f"{n} months" for n in (1, 3, 6, 12)] * 10))
    assert (study.horizons, study.audit.max_hold) == (("own",), "252d")


def test_a_forecast_for_one_day_is_of_the_next_session(propose):
    log = log_of(action=SIDES, horizon="1 day").assign(timestamp=DATES)
    assert propose(log, {"V.csv": BARS_OF_V}).horizons == ("close",)


@pytest.mark.parametrize(
    ("early", "late"), [("timestamp", "logged_at"), ("as_of", "created_at"), ("time", "sentAt")]
)
def test_a_later_time_of_writing_is_asked_about_and_is_the_one_offered(propose, early, late):
    log = log_of(action=SIDES, **{late: DAYS.strftime("%FT21:00Z")})
    study = propose(log.rename(columns={"timestamp": early}))
    assert propose.asked == ["posted_at"]
    assert set(signals_before_bars(study)["posted_at"].dt.hour) == {21}


@pytest.mark.parametrize(
    "written",
    [DAYS.strftime("%FT16:00:20Z"), DAYS.strftime("%FT15:00Z"), "2025-12-01T09:00Z", DATES, "gpt"],
    ids=["at once", "earlier", "a backtest", "a date", "no time"],
)
def test_another_time_of_writing_changes_nothing(propose, written):
    study = propose(log_of(action=SIDES, logged=written, ai=SURE))
    assert (propose.asked, set(signals_before_bars(study)["posted_at"].dt.hour)) == (
        ["confidence"],
        {16},
    )


@pytest.mark.parametrize(
    ("other", "asked", "sides"),
    [
        ({"final_decision": "sell"}, ["direction"], {"BEARISH": 40}),
        ({"positionSide": "LONG"}, ["where"], {"BULLISH": 20}),
        ({"option_type": [None, "PUT"] * 20}, ["where"], {"BULLISH": 20}),
        ({"option_type": "put"}, ["buy", "sell"], {"BEARISH": 20, "NEUTRAL": 20}),
        ({"right": ["P", "C"] * 20}, ["where"], {"BEARISH": 20}),
        ({"final_decision": ["long", "short"] * 20}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"is_final": 1}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"final_result": "up"}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"positionSide": "BOTH"}, [], {"BULLISH": 20, "BEARISH": 20}),
        ({"type": ["P", "M"] * 20}, [], {"BULLISH": 20, "BEARISH": 20}),
    ],
)
def test_a_column_that_turns_a_side_round_is_asked_about(propose, other, asked, sides):
    study = propose(log_of(action=["buy", "sell"] * 20, **other))
    assert propose.asked == asked
    assert signals_before_bars(study)["direction"].value_counts().to_dict() == sides


def test_a_side_in_two_columns_of_shares(propose):
    study = propose(log_of(shares_bought=[10, 0] * 20, shares_sold=[0, 10] * 20))
    assert (study.signals.sells, study.signals.columns["bought"]) == ("close", "shares_bought")


@pytest.mark.parametrize(
    ("name", "asked"), [("target_weight", []), ("weight", []), ("shares", ["means", "confidence"])]
)
def test_holdings_are_held_until_the_next_row(propose, name, asked):
    study = propose(log_of(**{name: SURE}))
    assert (study.signals.means, study.signals.columns["confidence"]) == ("weight", name)
    assert (study.horizons[0], propose.asked) == ("own", asked)


def test_a_row_makes_a_call_for_each_horizon_that_it_states(propose):
    study = propose(
        log_of(d1_direction=SIDES, d1_confidence=SURE, d5_direction="up", d5_confidence=0.5)
    )
    assert (study.horizons, len(signals_before_bars(study))) == (("1d", "5d"), 2 * N)
    assert not propose(log_of(action=SIDES, ret_1d=WAVE, ret_5d=WAVE)).signals.per_horizon


def test_a_downgrade_to_outperform_is_still_a_buy(propose):
    grades = {
        "FromGrade": ["Strong Buy", "Sell", "Buy", ""] * 10,
        "ToGrade": ["Outperform", "Neutral", "Buy", "Underweight"] * 10,
        "Action": ["down", "up", "main", "init"] * 10,
    }
    sides = signals_before_bars(propose(log_of(**grades))).direction
    assert (sides[:4].tolist(), propose.asked) == (["BULLISH", "NEUTRAL", "BULLISH", "BEARISH"], [])


@pytest.mark.parametrize(
    ("log", "bars", "horizons"),
    [
        (log_of(timestamp=DATES, action=SIDES), BARS_OF_V, ("close",)),
        (log_of(timestamp=DATES, action=SIDES), BARS_OF_V.drop(columns="open"), ("1d", "5d")),
        (log_of(timestamp=DATES, action=SIDES)[::3], BARS_OF_V, ("1d", "5d")),
        (log_of(timestamp=DATES, pred_ret_10d=WAVE / 50), BARS_OF_V, ("10d", "1d", "5d")),
    ],
)
def test_a_daily_forecast_is_held_for_the_next_session(propose, log, bars, horizons):
    assert propose(log, {"V.csv": bars}).horizons == horizons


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
