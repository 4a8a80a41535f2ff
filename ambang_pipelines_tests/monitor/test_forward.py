"""A monitor with no path: only forward calls count, after costs, and no doubt buys a GO."""

import shutil
import tarfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
import time_machine

from ambang_pipelines.audit.why.tables import EARLY_GAINS
from ambang_pipelines.market.bars import BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.monitor.findings import findings_of
from ambang_pipelines.monitor.forward import (
    forward_marks,
    gated_record_table,
    unexited_calls_table,
)
from ambang_pipelines.monitor.gated import GatedRecord
from ambang_pipelines.monitor.loading import load_curve
from ambang_pipelines.monitor.recording import record_verdicts
from ambang_pipelines.monitor.tables import ALL_CALL_MARKS, UNEXITED_CALLS
from ambang_pipelines.store.records import Records, fact_of
from ambang_pipelines.study import Study
from ambang_pipelines_tests.markets import at, bars_of, daily, flat, mark
from ambang_pipelines_tests.monitor.desk import KEYS, evening_of, returns_with
from ambang_pipelines_tests.monitor.feed import Feed, closes_with
from ambang_pipelines_tests.planted import DAYS, calls
from ambang_pipelines_tests.studies import edit, evaluated

pytestmark = pytest.mark.usefixtures("foresight_is_no_leak")

SHORT = "min_live_trading_days = 20"
RELEASES = Path(__file__).parents[1] / "releases"
NO_DOUBT = GatedRecord(70, 0, 10.0, None, UNEXITED_CALLS.empty(), ALL_CALL_MARKS.empty())


def study_of(since=DAYS[1], **audit):
    monitor = {"name": "alpha", "since": since.date(), "min_live_trading_days": 20}
    return Study(
        signals={"path": "s"},
        bars={"path": "b"},
        audit={"gate": 0.5, "horizons": ["close"]} | audit,
        monitor=[monitor | {"reference_sharpe": 1.1, "sequential": False}],
    )


def marks_of(returns):
    days = DAYS[1 : len(returns) + 1]
    return pd.DataFrame(
        {"day": days, "period_return": returns, "n_signals": 1, "n_priced": 1, "rounding": 0.0}
    )


def gate_of(folder, returns, record=NO_DOUBT, study=None):
    """The gate on a gated curve with one call in each session."""
    study, now = study or study_of(), evening_of(DAYS[len(returns)])
    curve = load_curve(study, study.monitor[0], now, marks_of(returns), gated=record)
    gate = record_verdicts(study, [curve], Records(folder), now, verified=True)[2]
    return gate.set_index("criterion")


def failing(gate):
    return set(gate.index[~gate["passed"]])


def test_a_log_written_afterwards_gets_no_go_and_is_told_what_to_do(tmp_path):
    feed = Feed(tmp_path).settle(SHORT, signals="").supply()
    made = feed.run()
    assert made.curves.empty and made.verdicts.empty
    assert not made.current_readings["gate_passed"].any()
    (finding,) = findings_of(made.study, made.current_readings, made.gate, made.amendments)
    assert finding.answer == "No forward record."
    assert "Run the study as calls are made" in finding.detail
    assert "logged_live = true" in finding.detail

    vouched = feed.settle(SHORT).run()
    # The last call was seen within a session, so it waits for the next open.
    moves = feed.closes.pct_change().iloc[1:-1]
    assert vouched.curves["period_return"].iloc[:-1].tolist() == pytest.approx(
        (moves["ZA"] - moves["SPY"] - 0.001).tolist()
    )
    assert vouched.gate["passed"].all()


@pytest.mark.whole_run
def test_the_gate_opens_on_calls_seen_ahead_and_on_no_edit_of_them(ambang, tmp_path):
    feed = Feed(tmp_path, closes=closes_with([0.009] * 70)).settle(SHORT, signals="")
    log = calls([*range(1, 15), *range(25, 70)], "ZA", 0.9)

    def write(log):
        log.to_csv(tmp_path / "signals.csv", index=False)

    def run_only_the_sightings():
        with time_machine.travel(feed.now):
            evaluated(tmp_path, "sightings", draft=False)

    def run():
        with time_machine.travel(feed.now):
            assert ambang("run", tmp_path, "--quick").exit_code == 0

    feed.supply(feed.closes[:20], log)
    run_only_the_sightings()
    feed.supply(signals=log)
    run()
    honest = feed.check()
    assert (honest.passed, honest.readings["n_live"].item()) == (True, 45)

    losers = (feed.closes.pct_change().eval("ZA < SPY")).to_numpy()[[*range(25, 70)]]
    write(log.drop(log.index[14:][losers]))
    assert "verified_run" in feed.failing()
    shutil.copytree(tmp_path / "build", tmp_path / "honest build")
    run()
    assert feed.failing() == {"log_unaltered"}
    assert "amend STUDY --log" in feed.gate().note["log_unaltered"]
    assert feed.check().readings["live_sharpe"].item() == honest.readings["live_sharpe"].item()

    # A call goes on record, and then the log and the tables from before it are put back.
    write(calls([*range(1, 15), *range(25, 70), 40], ["ZA"] * 59 + ["SPY"], 0.9))
    run_only_the_sightings()
    write(log)
    shutil.rmtree(tmp_path / "build")
    (tmp_path / "honest build").rename(tmp_path / "build")
    assert "the record of sightings has changed" in feed.gate().note["verified_run"]


@pytest.mark.parametrize(("seen_after", "last"), [(1, 30), (2, 9)])
def test_only_a_row_that_was_seen_in_time_keeps_a_quiet_feed_alive(seen_after, last):
    prices = daily(dict.fromkeys(DAYS[:40].strftime("%Y-%m-%d"), 100))
    posted = [("XYZ", f"{day:%Y-%m-%d} 08:00", "BULLISH") for day in DAYS[5:10]]
    forward = mark(posted, {"XYZ": prices, "SPY": prices}, ["close"], resolution="daily")
    times = {
        "posted_at": [at(f"{DAYS[30]:%Y-%m-%d} 12:00")],
        "first_seen_at": [at(f"{DAYS[30 + seen_after]:%Y-%m-%d} 18:00")],
    }
    hold = pd.DataFrame(times).assign(funnel_stage="no_direction")
    bars, study = BarsInMemory({"SPY": bars_of("SPY", prices)}, "daily"), study_of()
    marks = forward_marks(study, study.monitor[0], forward, hold, bars, evening_of(DAYS[39]))
    assert marks["day"].tolist() == DAYS[5 : last + 1].tolist()


def test_a_revision_or_a_withholding_assumption_shuts_the_gate(tmp_path):
    assumptions = pd.DataFrame(
        {"text": ["Mild.", "Stamps are guessed."], "remedy": ["", "State them."]}
    ).assign(withholds=[False, True])
    forward = pd.DataFrame({"horizon": ["close"], "adjusted_bps": 5.0})
    revisions = pd.DataFrame({"fate": ["removed"]})
    table = gated_record_table(study_of(), forward, revisions, assumptions, EARLY_GAINS.empty())
    record = GatedRecord.of(table, UNEXITED_CALLS.empty(), ALL_CALL_MARKS.empty())
    assert failing(gate_of(tmp_path, returns_with(8, 70))) == set()
    gate = gate_of(tmp_path, returns_with(8, 70), record)
    assert failing(gate) == {"log_unaltered", "prices_settled"}
    assert gate.note["prices_settled"] == "Stamps are guessed. State them."


def test_a_call_that_could_not_leave_is_held_and_one_with_no_later_price_takes_the_worst():
    day, next_day = "2026-06-08", "2026-06-09"
    prices = {
        "SPY": flat(day, next_day),
        "WON": {f"{day} 10:00": 100, f"{day} 16:00": 103, f"{next_day} 16:00": 103},
        "HALT": {f"{day} 10:00": 100, f"{next_day} 11:00": 10},
        "GONE": {f"{day} 10:00": 100},
    }
    posted = [(symbol, f"{day} 09:59:30", "BULLISH") for symbol in ("WON", "HALT", "GONE", "NONE")]
    bars = BarsInMemory({symbol: bars_of(symbol, each) for symbol, each in prices.items()})
    study = study_of()
    market = Market(bars, Conventions.of(study.audit, bars))
    found = unexited_calls_table(study, mark(posted, prices, ["close"]), market)
    assert dict(zip(found["symbol"], found["charged_bps"], strict=True)) == pytest.approx(
        {"HALT": -9000, "GONE": -300}
    )


@pytest.mark.parametrize(("charged_bps", "shut"), [(-9000, {"missing_exits"}), (-100, set())])
def test_a_missing_exit_shuts_the_gate_only_if_it_overturns_the_record(tmp_path, charged_bps, shut):
    unexited = pd.DataFrame({"session": DAYS[[30]], "charged_bps": charged_bps})
    record = replace(NO_DOUBT, unexited_calls=unexited)
    assert failing(gate_of(tmp_path, returns_with(8, 70), record)) == shut


def test_an_old_ok_on_all_calls_opens_no_gate_and_is_not_revised(tmp_path):
    """The forward calls' interval lies above zero, and below their reference of 20."""
    study = study_of()
    monitor = study.monitor[0].model_copy(update={"reference_sharpe": 20.0})
    study, all_calls = study.model_copy(update={"monitor": (monitor,)}), returns_with(30, 70)
    gate_of(tmp_path / "new", all_calls, study=study)
    old = [
        fact_of(row) | {"rules": row["rules"] | {"version": 2}}
        for row in Records(tmp_path / "new").read("verdicts")
    ]
    assert old[-1]["verdict"] == "OK"
    Records(tmp_path / "old").append("verdicts", old, KEYS["verdicts"])
    seen = marks_of(all_calls).rename(columns={"day": "date"}).assign(strategy="alpha")
    record = replace(NO_DOUBT, all_call_marks=seen)
    gate = gate_of(tmp_path / "old", returns_with(7, 70), record, study)
    assert failing(gate) == {"oos_monitor_verdict"}


@pytest.mark.whole_run
@pytest.mark.parametrize("number", [1, 2, 3])
def test_an_earlier_releases_ledger_needs_no_amendment_until_a_price_is_edited(tmp_path, number):
    with tarfile.open(RELEASES / f"format-{number}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    study = tmp_path / "study"
    edit(study / "ambang.toml", "[signals]", "[signals]\nlogged_live = true")
    edit(study / "ambang.toml", "[audit]", "[audit]\ncost_bps = 25")

    def run():
        made = evaluated(study, "gate", draft=False, now=evening_of(date(2021, 6, 10)))
        failed = made.gate[~made.gate["passed"]]
        asked = failed[failed["criterion"].isin(["rules_unchanged", "history_unchanged"])]
        return made, set(zip(asked["strategy"], asked["criterion"], strict=True))

    made, asked = run()
    assert asked == set()
    assert not made.verdicts["revised"].any()
    assert made.verdicts.groupby("strategy")["all_calls"].all()["gated"]
    readings = made.current_readings.set_index("strategy")
    assert (readings["retired"]["falling"], readings["n_live"]["gated"] > 100) == (True, True)

    bars = pd.read_csv(study / "bars.csv")
    bars.loc[(bars["symbol"] == "ZA") & bars["date"].str.startswith("2021-02"), "close"] *= 1.002
    bars.to_csv(study / "bars.csv", index=False)
    made, asked = run()
    assert asked == {("gated", "history_unchanged")}
    revised = made.verdicts.query("strategy == 'gated'")["revised"]
    assert revised.tolist() == [False, True, True, True, True]
