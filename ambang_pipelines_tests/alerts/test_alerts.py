"""Alerts and the heartbeat, against a receiver on 127.0.0.1. The curves are synthetic."""

import logging
from datetime import timedelta

import pandas as pd
import pytest
import time_machine

from ambang_pipelines.alerts.conditions import WatchedCondition, failure_condition, run_conditions
from ambang_pipelines.alerts.telling import tell
from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.audit.answer import ANSWERS
from ambang_pipelines.store.published import open_published
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.alerts.receiver import SECRET, Receiver
from ambang_pipelines_tests.monitor.desk import (
    COLLAPSE,
    equity_frame,
    evening_of,
    lean_returns,
)
from ambang_pipelines_tests.studies import edit, move_a_golden_return

MONITOR = (
    '[[monitor]]\nname = "m"\npath = "curve.csv"\nsince = 2025-01-02\nreference_sharpe = 1.1\n'
)


def news(state, subject="", **more):
    return WatchedCondition(
        "topic", subject, state, f"{{}} is {state}".strip(), "Text.", True, **more
    )


def say(folder, *conditions):
    tell(folder, lambda: conditions, complete=True)


@pytest.fixture
def monitored(tmp_path, ambang):
    """Runs a command on the evening of a curve's last mark, or some days later."""

    def run(returns, later=0, command="run"):
        curve = equity_frame(returns)
        curve.to_csv(tmp_path / "curve.csv", index=False)
        with time_machine.travel(evening_of(curve["date"].max()) + timedelta(later)):
            return ambang(command, tmp_path)

    (tmp_path / "ambang.toml").write_text(MONITOR)
    return run


@pytest.mark.whole_run
def test_a_verdict_a_retire_and_stale_marks_are_each_told_once_by_any_route(monitored, receiver):
    monitored(COLLAPSE[:30])
    assert receiver.take() == []
    monitored(COLLAPSE[:85], command="gate")
    assert receiver.take() == ["The ledger's verdict on m is now DEGRADED"]
    monitored(COLLAPSE)
    assert receiver.take() == ["RETIRE m"]
    message = receiver.last[0]["message"]
    assert "Sharpe −8.00" in message and "Next: Stop trading it." in message
    monitored(COLLAPSE, later=20)
    monitored(COLLAPSE, later=21, command="gate")
    assert (receiver.take(), receiver.beats) == (["The marks of m are stale"], 3)


@pytest.mark.whole_run
def test_a_gate_that_opens_and_shuts(monitored, receiver):
    returns = list(lean_returns(8, 300))
    monitored(returns[:20])
    assert monitored(returns, command="gate").exit_code == 0
    assert receiver.take() == ["The ledger's verdict on m is now OK", "Go-live is open for m"]
    monitored(returns, later=20)
    assert receiver.take() == ["Go-live has shut for m", "The marks of m are stale"]
    assert "fresh marks. They must be at most 5 trading days old" in receiver.last[0]["message"]


@pytest.mark.whole_run
def test_an_alert_that_is_not_taken_waits_and_no_address_is_ever_shown(
    monitored, receiver, tmp_path, caplog, ambang
):
    caplog.set_level(logging.DEBUG)
    receiver.status = 500
    result = monitored(COLLAPSE)
    assert result.exit_code == 0
    assert "2 alerts could not be delivered" in result.stderr
    receiver.status = 200
    again = monitored(COLLAPSE)
    assert receiver.take() == ["The ledger's verdict on m is now DEGRADED", "RETIRE m"]
    receiver.status = 500
    unheard = monitored(COLLAPSE)
    assert "The heartbeat was not taken: it answered with HTTP 500" in unheard.stderr

    with time_machine.travel(evening_of("2025-06-05")):
        assert ambang("freeze", tmp_path, "--out", tmp_path / "evidence").exit_code == 0
    files = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    shown = (result.output + again.output + unheard.output + caplog.text).encode()
    assert not [each for each in [shown, *files] if SECRET.encode() in each]


@pytest.mark.whole_run
def test_broken_settings_are_told_once_and_call_no_heartbeat(monitored, receiver, tmp_path):
    edit(tmp_path / "ambang.toml", "since", "snice")
    assert [monitored([0.01]).exit_code for _ in range(2)] == [2, 2]
    assert (receiver.take(), receiver.beats) == (["A run failed"], 0)
    assert 'Did you mean "since"?' in receiver.last[0]["message"]
    edit(tmp_path / "ambang.toml", "snice", "since")
    monitored([0.01])
    edit(tmp_path / "ambang.toml", "curve.csv", "gone.csv")
    monitored([0.01])
    assert (receiver.take(), receiver.beats) == (["A run failed"], 1)


def test_a_failure_with_another_cause_is_told_and_one_with_other_numbers_is_not(receiver, tmp_path):
    failures = [
        "signals.csv: 31 of 120 rows can't be read (line 7: 2026-04-09T02:43:41).",
        "signals.csv: 32 of 1,021 rows can't be read (line 8: 2026-04-10T11:00:00).",
        "There is no room left on the disk.",
        "KeyError(<Bars object at 0x7f3a5c01be50>)",
        "KeyError(<Bars object at 0x7fe29d44aa10>)",
    ]
    for failure in failures:
        tell(tmp_path, lambda failure=failure: [failure_condition(failure)])
    assert [alert["message"].splitlines()[0] for alert in receiver.alerts] == [
        failures[0],
        failures[2],
        failures[3],
    ]


@pytest.mark.whole_run
def test_no_heartbeat_is_called_while_an_alert_is_stuck(monitored, receiver):
    receiver.refuses = lambda body: b"ledger's verdict" in body
    monitored(COLLAPSE)
    monitored(COLLAPSE)
    assert (receiver.take(), receiver.beats) == (["RETIRE m"], 0)
    receiver.refuses = lambda body: False
    monitored(COLLAPSE)
    assert (receiver.take(), receiver.beats) == (["The ledger's verdict on m is now DEGRADED"], 1)


def test_a_log_that_stops_is_told_once_though_no_file_changes(small_reference, receiver, tmp_path):
    results = Results(load_study(small_reference), open_published(small_reference).read)
    told = []
    # The study has calls on every session up to Wednesday 19 March 2025.
    for day in ("03-20", "03-23", "03-25", "04-30"):
        with time_machine.travel(f"2025-{day}T12:00Z"):
            say(tmp_path, *(each for each in run_conditions(results) if each.topic == "log"))
        told.append([(alert["title"], alert["message"]) for alert in receiver.alerts])
        receiver.take()
    assert [len(alerts) for alerts in told] == [0, 0, 1, 0]
    title, message = told[2][0]
    assert title.endswith("The log has stopped growing")
    assert "signals.csv is of 2025-03-19" in message and "3 trading days have ended" in message


def test_a_failed_golden_case_is_told_with_its_figures(ambang, ran, receiver):
    wrong, _ = move_a_golden_return(ran)
    assert ambang("run", ran).exit_code == 1
    assert (receiver.take(), receiver.beats) == (["A golden case failed"], 0)
    assert wrong in receiver.last[0]["message"] and "ambang explain" in receiver.last[0]["message"]


def test_a_changed_answer_and_changed_advice(small_reference, receiver, tmp_path):
    tables, study = open_published(small_reference), load_study(small_reference)
    answers, advice = tables.read(ANSWERS), tables.read(ADVICE)
    paid = {"verdict": "positive", "short": "The calls paid.", "text": "They earned +9 bps."}
    paid["besides"] = None
    calls = answers[answers["question"] == "calls"][:1].assign(**paid, next_step="Follow.")
    changed = {
        ANSWERS: pd.concat(
            [answers[answers["question"] != "calls"], calls, calls.assign(subject="x")]
        ),
        ADVICE: advice.assign(action=advice["action"].mask(advice["source"].notna(), "avoid")),
    }
    told = []
    for frames in ({}, changed, changed, {ADVICE: changed[ADVICE]}):
        results = Results(study, lambda table, frames=frames: frames.get(table, tables.read(table)))
        say(tmp_path, *run_conditions(results))
        told.append(receiver.take())
        if len(told) == 2:
            assert "They earned +9 bps.\nNext: Follow." in receiver.last[0]["message"]
    assert told[1][:2] == [
        "Did the calls pay? The calls paid.",
        "Did the calls pay? For x: The calls paid.",
    ]
    # The study's curves ended long ago, and one of them failed.
    assert [title.split()[0] for title in told[0]] == ["The", "The", "RETIRE"]
    assert [len(each) for each in told[1:]] == [3, 0, 2]
    assert told[1][2].endswith("is now: avoid")
    assert told[3][1] == "Did the calls pay? There is no longer a verdict on x"


def test_promising_is_told_as_no_reason_to_trade(small_reference, receiver, tmp_path):
    tables, study = open_published(small_reference), load_study(small_reference)
    pooled = tables.read(ADVICE).query("source.isna()").assign(low_bps=5.0, horizon="1d")
    told = []
    for action in ("unproven", "promising", "promising", "follow", "promising"):
        obstacle = "forward_record" if action == "promising" else None
        advice = pooled.assign(action=action, obstacle=obstacle)
        results = Results(study, lambda t, advice=advice: advice if t is ADVICE else tables.read(t))
        say(tmp_path, *(each for each in run_conditions(results) if each.topic == "advice"))
        told += receiver.take()
    assert [title.removeprefix("The advice on all the calls is now: ") for title in told] == [
        "promising",
        "follow",
        "promising",
    ]
    step = receiver.last[0]["message"].partition("Next: ")[2]
    assert step.startswith("Risk no money") and "forward" in step


def test_each_address_gets_it_once_though_another_is_down_or_wrong(receiver, tmp_path, monkeypatch):
    other = Receiver()
    other.status = 503
    monkeypatch.setenv("AMBANG_ALERTS", f"{other.address} nonsense://x {receiver.address}")
    say(tmp_path, news("a", "it"))
    other.status = 200
    say(tmp_path, news("b", "it"))
    other.close()
    assert receiver.take() == other.take() == ["it is a", "it is b"]


def test_a_run_with_no_address_leaves_the_news_for_one_that_has(receiver, tmp_path, monkeypatch):
    with monkeypatch.context() as by_hand:
        by_hand.delenv("AMBANG_ALERTS")
        say(tmp_path, news("a", "it"))
    say(tmp_path, news("a", "it"))
    assert receiver.take() == ["it is a"]


def test_many_subjects_share_an_alert(receiver, tmp_path):
    say(tmp_path, *(news("b", str(n)) for n in range(200)))
    assert receiver.take() == ["0, 1, 2 and 197 more is b"]


@pytest.mark.parametrize("format", ["text", "html", "markdown"])
def test_a_users_text_stays_text(receiver, tmp_path, monkeypatch, format):
    monkeypatch.setenv("AMBANG_ALERTS", f"{receiver.address}?format={format}")
    name = "@everyone <!channel> [a](b) <b>c</b> \x1b[2J"
    say(tmp_path, WatchedCondition("topic", name, "a", "{}", name, urgent=True))
    (alert,) = receiver.alerts
    sent = alert["title"] + alert["message"]
    assert "everyone" in alert["message"]
    assert not [each for each in ("@everyone", "<!channel", "](b", "\x1b") if each in sent]
    assert format != "html" or "<b>" not in alert["message"]
