"""Receivers that are strict, slow or down, all on 127.0.0.1."""

import json

import pytest
from apprise.plugins.custom_json import NotifyJSON

from ambang_pipelines.alerts import delivery
from ambang_pipelines.alerts.conditions import WatchedCondition, failure_condition
from ambang_pipelines.alerts.delivery import fitted
from ambang_pipelines.alerts.telling import tell
from ambang_pipelines.store.lock import ALERTS

RETIRE = WatchedCondition(
    "retire", "m", "RETIRE", "RETIRE {}", "Sharpe −8.00. " * 200 + "\nNext: Stop trading it.", True
)


def news(title):
    return WatchedCondition(title, "", "new", title, "Text.", urgent=True)


def say(folder, *conditions):
    return tell(folder, lambda: conditions)


@pytest.mark.parametrize("most", [1024, 500])
def test_a_receiver_that_refuses_long_requests_gets_every_alert(receiver, tmp_path, most):
    receiver.refuses = lambda body: len(body) > most
    cases = "".join(f"line {n}: expected 12.345, got 67.890\n" for n in range(80))
    assert say(tmp_path, failure_condition(f"golden.csv: 80 cases failed.\n{cases}"))
    assert say(tmp_path, RETIRE)
    assert receiver.take() == ["A run failed", "RETIRE m"]
    failed, retired = (alert["message"] for alert in receiver.last)
    assert failed.startswith("golden.csv: 80 cases failed.")
    assert retired.startswith("Sharpe −8.00.") and "Next: Stop trading it." in retired


def test_an_alert_fits_the_limit_that_apprise_knows_of_a_service(receiver, tmp_path, monkeypatch):
    monkeypatch.setattr(NotifyJSON, "body_maxlen", 160)
    monkeypatch.setattr(NotifyJSON, "title_maxlen", 0)
    say(tmp_path, RETIRE)
    (alert,) = receiver.alerts
    assert "RETIRE m" in alert["message"] and len(alert["message"]) <= 160


@pytest.mark.parametrize("room", range(60, 72))
def test_no_number_is_cut_into_another(room):
    title, body = fitted("study: RETIRE " + "m" * 300, "-1,234.56 " * 100, room)
    assert len(title + body) <= room and "RETIRE" in title
    assert set(body.split()) == {"-1,234.56", "[...]"}


def test_refusals_block_no_other_alert_and_a_late_one_says_so(receiver, tmp_path):
    receiver.refuses = lambda body: b"opened" in body
    refused = [news(f"gate {n} opened") for n in range(5)]
    assert not say(tmp_path, *refused, news("gate 0 shut"))
    assert receiver.take() == ["gate 0 shut"]
    receiver.refuses = lambda body: False
    assert say(tmp_path)
    assert receiver.take() == [f"gate {n} opened" for n in range(5)]
    assert "a newer alert may have replaced it" in receiver.last[0]["message"]


def test_a_receiver_that_takes_six_seconds_gets_each_alert_once(receiver, tmp_path):
    receiver.delay = lambda body: 6 if b"first" in body else 0
    assert say(tmp_path, news("first"), news("second"))
    assert say(tmp_path)
    assert receiver.take() == ["first", "second"]


def test_a_receiver_that_never_answers_is_soon_left_but_gets_each_in_turn(
    receiver, tmp_path, monkeypatch
):
    monkeypatch.setattr(delivery, "TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(delivery, "PATIENCE_SECONDS", 0.3)
    receiver.delay = lambda body: 3
    assert not say(tmp_path, news("first"), news("second"), RETIRE)
    assert receiver.take() == ["first", "RETIRE m"]
    say(tmp_path)
    assert receiver.take() == ["second", "RETIRE m"]


def test_of_over_a_hundred_that_wait_the_oldest_are_dropped_but_never_a_retire(receiver, tmp_path):
    receiver.status = 500
    say(tmp_path, RETIRE)
    say(tmp_path, *(news(f"news {n}") for n in range(104)))
    receiver.status = 200
    say(tmp_path, news("latest"))
    assert receiver.take() == ["RETIRE m", *(f"news {n}" for n in range(5, 104)), "latest"]


def test_a_long_alert_that_an_earlier_release_left_waiting_is_sent(receiver, tmp_path):
    waiting = [{"title": "study: RETIRE m", "body": RETIRE.text, "delivered_to": []}]
    (tmp_path / ALERTS).write_text(json.dumps({"told": {}, "waiting": waiting}))
    receiver.refuses = lambda body: len(body) > 1024
    assert say(tmp_path)
    assert receiver.take() == ["RETIRE m"]
