import json
import logging
import socket
import sys
import threading

import pytest

from ambang_pipelines.cli.explain.receipt import explain_receipt
from ambang_pipelines.errors import InputError
from ambang_pipelines.store.records import Records
from ambang_pipelines.strategy.endpoint import Endpoint
from ambang_pipelines_tests.strategy.endpoint import saying, serving
from ambang_pipelines_tests.strategy.examples import day, line, run_steps, write_study
from ambang_pipelines_tests.studies import record_bytes

pytest.importorskip("openai")

KEY = "sk-test/0123456789abcdef"


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("REVIEW_KEY", KEY)
    with serving() as endpoint:
        yield endpoint


def study(folder, url, lines, more="retries = 0"):
    return write_study(folder, lines, f'review = {{ base_url = "{url}", model = "tiny", {more} }}')


@pytest.mark.parametrize(("setting", "sent"), [("retries = 0", None), ("max_tokens = 80", 80)])
def test_a_reply_is_capped_only_if_asked(tmp_path, endpoint, setting, sent):
    run_steps(study(tmp_path, endpoint.url, [line(0)], setting))
    body = endpoint.requests[0].body
    assert (body.get("max_completion_tokens"), body.get("max_tokens")) == (sent, sent)


@pytest.mark.parametrize("refused", ["max_tokens", "max_completion_tokens"])
def test_a_server_that_refuses_one_name_for_the_cap_gets_the_other(tmp_path, endpoint, refused):
    endpoint.answer = lambda r: (400, {}) if refused in r.body else saying({"action": "none"})
    found = run_steps(study(tmp_path, endpoint.url, [line(0), line(1)], "max_tokens = 80"))
    assert list(found.receipts.review) == ["none"] * 2
    first, second = (request.body for request in endpoint.requests[-2:])
    assert first.keys() == second.keys() > {"response_format"}
    assert [value for name, value in second.items() if name.endswith("tokens")] == [80]


@pytest.mark.parametrize(
    ("message", "ending", "said"),
    [
        ({"content": '{"action": "ve'}, "length", "Raise max_tokens"),
        ({"content": None, "refusal": "I can't help."}, "stop", "refused to answer"),
        ({"content": ""}, "content_filter", "refused to answer"),
    ],
)
def test_a_cut_reply_or_a_refusal_is_a_failure(tmp_path, endpoint, message, ending, said):
    endpoint.answer = lambda _: (200, {"choices": [{"message": message, "finish_reason": ending}]})
    assert said in run_steps(study(tmp_path, endpoint.url, map(line, range(5)))).warnings
    assert len(endpoint.requests) == 3

    # Nothing was recorded. A reply that was cut after its answer counts.
    message, ending = {"content": '{"action": "veto"} And further'}, "length"
    assert list(run_steps(tmp_path).receipts.review) == ["veto"] * 5


def test_the_key_and_its_host_are_told_before_the_first_request(tmp_path, endpoint, caplog):
    told = []
    endpoint.answer = lambda _: told.append(caplog.text) or saying({"action": "none"})
    run_steps(study(tmp_path, endpoint.url, [line(0)], 'api_key_env = "REVIEW_KEY"'))
    assert f"the key in REVIEW_KEY to {endpoint.url.removesuffix('/v1')}." in told[0]


def test_replies_are_repaired_recorded_and_asked_for_once(tmp_path, endpoint):
    replies = [
        {"action": "veto", "delta": -5, "citations": ["headline", "vix"], "reason": "A hack."},
        {"action": "lower", "delta": 20},
        {"action": "buy"},
        {"action": "lower", "delta": 0},
        "Looks fine to me.",
    ]
    endpoint.answer = lambda request: saying(replies[request.asked["extras"]["n"]])
    lines = [line(n, extras={"n": n, "headline": "Hacked"}) for n in range(5)]
    first = run_steps(study(tmp_path, endpoint.url, lines))
    receipts = first.receipts.sort_values("created_at")
    assert list(receipts.side) == ["NO_TRADE", "LONG", "LONG", "LONG", "LONG"]
    assert list(receipts.confidence) == [55, 40, 60, 60, 60]
    assert list(receipts.review) == ["veto", "lower", "none", "none", "failed"]
    assert [len(json.loads(notes)) for notes in receipts.corrections] == [1, 1, 1, 1, 0]
    assert list(receipts.review_reply) == [*map(json.dumps, replies[:4]), replies[4]]
    assert endpoint.requests[0].asked["readings"]["rsi14"] == {"value": 25, "source": "feed-a"}

    # The price never moves, so the veto is graded as the NO_TRADE that it became.
    assert list(receipts.merge(first.outcomes).result) == ["correct", "wrong", "wrong", "wrong"]
    assert len(Records(tmp_path / "records").read("outcomes")) == 4
    explained = explain_receipt(first.results, receipts.receipt_id.iloc[0])
    for words in (
        'were cut: "vix"',
        "vetoed any trade: -5",
        "It cited headline",
        "comes out the same",
    ):
        assert words in explained

    records = record_bytes(tmp_path)
    assert run_steps(tmp_path).receipts.equals(first.receipts)
    assert (len(endpoint.requests), record_bytes(tmp_path)) == (5, records)


def test_a_run_that_is_interrupted_keeps_the_replies_that_came(tmp_path, endpoint, monkeypatch):
    folder, ask = study(tmp_path, endpoint.url, map(line, range(5))), Endpoint.ask

    def interrupted(*arguments):
        if len(endpoint.requests) == 3:
            raise KeyboardInterrupt
        return ask(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Endpoint, "ask", interrupted)
        run_steps(folder)
    assert list(run_steps(folder).receipts.review) == ["none"] * 5
    asked = [request.asked["decision"]["created_at"] for request in endpoint.requests]
    assert len(asked) == len(set(asked)) == 5


def test_an_endpoint_that_is_down_loses_no_decision_and_is_soon_left_alone(tmp_path, endpoint):
    folder, now = study(tmp_path, endpoint.url, map(line, range(40)), "retries = 1"), day(39, 1)
    endpoint.answer = lambda request: (503, {})
    down = run_steps(folder, now)
    assert len(endpoint.requests) == 3 * 2
    assert endpoint.requests[0].asked["decision"]["created_at"] == "2026-04-10T12:00:00Z"
    assert (
        down.receipts[["side", "confidence", "review"]].values.tolist()
        == [["LONG", 60, "failed"]] * 40
    )
    said = [json.loads(reasons)[-1]["text"] for reasons in down.receipts.reasons]
    assert sum("HTTP 503" in text for text in said) == 3
    assert sum("not asked for" in text for text in said) == 37
    assert "no review came for 40 receipts" in down.warnings and len(down.outcomes) == 39

    records = record_bytes(folder)
    run_steps(folder, now)
    assert record_bytes(folder) == records

    # The forward receipt stands as it was written. The backfilled ones are asked about again.
    endpoint.answer = lambda request: saying({"action": "veto"})
    receipts = run_steps(folder, now).receipts
    assert list(receipts.review[~receipts.backfilled]) == ["failed"]
    assert list(receipts.review[receipts.backfilled]) == ["veto"] * 39


def test_a_closed_port_a_silence_and_a_wrong_page_each_say_so(tmp_path, endpoint):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert "could not be reached" in run_steps(study(tmp_path, url, [line(0)])).warnings

    endpoint.answer = lambda request: (200, "<html>")
    assert "no chat completion" in run_steps(study(tmp_path, endpoint.url, [line(0)])).warnings

    done = threading.Event()
    endpoint.answer = lambda request: done.wait(30) and (200, {})
    silent = run_steps(
        study(tmp_path, endpoint.url, [line(0)], "retries = 0, timeout_seconds = 0.05")
    )
    done.set()
    assert "did not answer within 0.05 s" in silent.warnings and list(silent.receipts.side) == [
        "LONG"
    ]


def test_a_server_may_refuse_the_schema_or_some_questions(tmp_path, endpoint):
    def answer(request):
        refused = "response_format" in request.body or request.asked["extras"]
        return (400, {}) if refused else saying({"action": "none"})

    endpoint.answer = answer
    lines = [line(n, extras={"long": 1} if 0 < n < 5 else {}) for n in range(6)]
    receipts = run_steps(study(tmp_path, endpoint.url, lines)).receipts.sort_values("created_at")
    assert list(receipts.review) == ["none", *["failed"] * 4, "none"]
    assert len(endpoint.requests) == 7


def test_a_key_that_the_endpoint_repeats_is_never_stored_or_logged(tmp_path, endpoint, caplog):
    def answer(request):
        if len(endpoint.requests) == 1:
            return 401, {"error": {"message": f"Incorrect key: {request.key}"}}
        return saying(json.dumps({"action": "none", "reason": KEY}).replace("/", "\\/") + KEY)

    endpoint.answer = answer
    folder = study(tmp_path, endpoint.url, [line(0), line(1)], 'api_key_env = "REVIEW_KEY"')
    with caplog.at_level(logging.DEBUG):
        found = run_steps(folder, day(1, 1))
    assert [request.key for request in endpoint.requests] == [f"Bearer {KEY}"] * 2
    assert "HTTP 401. It refused the key." in found.warnings
    files = b"".join(file.read_bytes() for file in folder.rglob("*.json*")).decode()
    assert "[key]" in files
    assert KEY[8:] not in files + caplog.text + found.receipts.to_csv()


def test_only_the_named_key_and_the_named_address_are_used(tmp_path, endpoint, monkeypatch):
    with serving() as other:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        run_steps(study(tmp_path, endpoint.url, [line(0)]))
    assert ([request.key for request in endpoint.requests], other.requests) == (["Bearer none"], [])


def test_without_the_sdk_the_mend_is_named(tmp_path, endpoint, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match=r'pip install "\.\[review\]"'):
        run_steps(study(tmp_path, endpoint.url, [line(0)]))
