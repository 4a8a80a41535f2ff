"""`ambang ui` with its real daemon, driven as the browser drives it."""

import json
import os
import signal
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import dagster as dg
import pytest
from dagster._core.test_utils import create_run_for_test

from ambang_pipelines import read_table
from ambang_pipelines.defs.instance import FROM_COMMAND, open_instance
from ambang_pipelines_tests.alerts.receiver import SECRET
from ambang_pipelines_tests.market.fetch.exchanges import coin_price
from ambang_pipelines_tests.market.fetch.servers import Server
from ambang_pipelines_tests.strategy.examples import DIP
from ambang_pipelines_tests.studies import AMBANG, edit, free_port, move_a_golden_return

pytestmark = pytest.mark.whole_run

WHERE = 'repositoryLocationName: "ambang", repositoryName: "__repository__"'
RELOAD = 'mutation { reloadRepositoryLocation(repositoryLocationName: "ambang") { __typename } }'
SCHEDULE = f'scheduleSelector: {{{WHERE}, scheduleName: "on_cron"}}'
SENSOR = f'sensorSelector: {{{WHERE}, sensorName: "input_files"}}'
ENDED = ("SUCCESS", "FAILURE", "COMPLETED_SUCCESS", "COMPLETED_FAILED", "FAILED")
WATCHLIST = """
bars = {{ path = "bars", resolution = "1h" }}
audit = {{ calendar = "24/7" }}
fetch = {{ vendor = "ccxt", exchange = "binance", base_url = "{url}" }}
strategies = {{ path = "rules.toml", symbols = ["BTC/USDT"], fields = "mood.csv" }}
schedule = {{ cron = "* * * * *" }}
"""


def until(found, seconds=300):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if value := found():
                return value
        time.sleep(1)
    pytest.fail("it did not happen in time")


@pytest.fixture
def ask(ran):
    """Sends GraphQL to the UI of the study `ran`, where a UI and a command were killed before."""
    with open_instance(ran) as instance:
        for tags in (FROM_COMMAND, {"dagster/code_location": "ambang", "killed": "yes"}):
            create_run_for_test(instance, status=dg.DagsterRunStatus.STARTED, tags=tags)
    with (ran / "ambang.toml").open("a") as settings:
        settings.write('\n[schedule]\ncron = "* * * * *"\n')
    with serving_ui(ran) as ask:
        yield ask


@pytest.fixture
def watchlist(tmp_path, monkeypatch):
    """A study that has never run, of a coin that a local exchange has up to now."""
    monkeypatch.setenv("AMBANG_TRUST", "1")
    server = Server()
    server.coins.now = int(time.time())
    (tmp_path / "ambang.toml").write_text(WATCHLIST.format(url=server.url))
    (tmp_path / "rules.toml").write_text(DIP)
    (tmp_path / "mood.csv").write_text("date,mood\n2024-01-01,50\n")
    yield tmp_path, server
    server.close()


@contextmanager
def serving_ui(study):
    port = free_port()
    # As a script's background job, which must still end on SIGTERM.
    ui = subprocess.Popen(
        [*AMBANG, "ui", study, "--port", str(port)],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(query):
        body, headers = json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}/graphql", body, headers)
        with direct.open(request, timeout=120) as reply:
            return next(iter(json.load(reply)["data"].values()))

    try:
        until(lambda: ask("{ assetNodes { id } }"))
        yield ask
        ui.terminate()
        ui.wait(180)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(ui.pid, signal.SIGKILL)


def statuses(ask, tag):
    runs = ask("{ runsOrError { ... on Runs { results { status tags { key } } } } }")["results"]
    return [run["status"] for run in runs if {"key": tag} in run["tags"]]


def outcome(ask, tag):
    return until(lambda: [status for status in statuses(ask, tag) if status in ENDED])[0]


def materialize_all(ask, *horizons):
    """As the button does: through the first job that has every asset."""
    nodes = ask("{ assetNodes { assetKey { path } isMaterializable jobNames } }")
    nodes = [node for node in nodes if node["isMaterializable"]]
    job = next(x for x in nodes[0]["jobNames"] if all(x in node["jobNames"] for node in nodes))
    repository = f"repositorySelector: {{{WHERE}}}"
    selector = f'selector: {{partitionSetName: "{job}_partition_set", {repository}}}'
    return backfill(ask, horizons, [node["assetKey"]["path"] for node in nodes], selector)


def backfill(ask, horizons, paths, selector=""):
    assets = ", ".join(f"{{path: {json.dumps(path)}}}" for path in paths)
    launched = ask(
        "mutation { launchPartitionBackfill(backfillParams: {"
        f"partitionNames: {json.dumps(horizons)}, "
        f"assetSelection: [{assets}], {selector}}}) "
        "{ ... on LaunchBackfillSuccess { backfillId } } }"
    )
    query = (
        f'{{ partitionBackfillOrError(backfillId: "{launched["backfillId"]}") '
        "{ ... on PartitionBackfill { status } } }"
    )
    return until(lambda: (status := ask(query)["status"]) in ENDED and status, seconds=600)


def test_a_tick_fetches_runs_alerts_and_calls_the_heartbeat(watchlist, receiver):
    folder, server = watchlist
    with serving_ui(folder) as ask:
        ask(f"mutation {{ startSchedule({SCHEDULE}) {{ __typename }} }}")
        until(lambda: receiver.beats)
    assert receiver.take() == ["The feed of mood is stale"]
    assert server.asked_for_bars()
    last = read_table(folder, "snapshots").iloc[-1]
    assert time.time() - last["taken_at"].timestamp() < 2 * 3600
    # The exchange's clock stands still, and an hour may have ended since.
    traded_at = min(last["taken_at"].timestamp(), server.coins.now)
    assert last["price"] == coin_price("BTC/USDT", traded_at)
    files = (file for file in folder.rglob("*") if file.is_file())
    assert [file for file in files if SECRET.encode() in file.read_bytes()] == []


def test_a_backfill_the_sensor_and_the_schedule_each_run_beside_the_command(ask, ran):
    """They share one UI, which is slow to start."""
    assert statuses(ask, "ambang/from") == ["STARTED", "SUCCESS"]
    assert statuses(ask, "killed") == ["FAILURE"]
    check_that_a_backfill_adds_a_horizon(ask, ran)
    check_that_a_changed_file_makes_the_sensor_run(ask, ran)
    check_that_a_backfill_fails_over_a_failing_golden_case(ask, ran)
    ask(f"mutation {{ startSchedule({SCHEDULE}) {{ __typename }} }}")
    assert outcome(ask, "dagster/schedule_name") == "SUCCESS"


def stored(study):
    patterns = ("bars/*.parquet", "tables/markouts/*", "tables/statistics/*")
    files = (file for pattern in patterns for file in (study / "build").glob(pattern))
    return {file: file.stat().st_mtime_ns for file in files}


def check_that_a_backfill_adds_a_horizon(ask, ran):
    before = stored(ran)
    edit(ran / "ambang.toml", '"5d"]', '"5d", "ten days"]')
    ask(RELOAD)
    assert not ask("{ assetNodes { id } }")
    assert "A later run stopped" not in (ran / "build/report.html").read_text()
    edit(ran / "ambang.toml", "ten days", "10d")
    ask(RELOAD)
    assert materialize_all(ask, "10d") == "COMPLETED_SUCCESS"
    assert statuses(ask, "dagster/backfill") == ["SUCCESS"]
    assert "10d" in set(read_table(ran, "statistics")["horizon"])
    assert before.items() < stored(ran).items()

    assert materialize_all(ask, "1h", "close", "1d", "5d", "10d") == "COMPLETED_SUCCESS"
    assert statuses(ask, "dagster/backfill") == ["SUCCESS"] * 2


def check_that_a_changed_file_makes_the_sensor_run(ask, ran):
    rows = (ran / "signals.csv").read_text().splitlines(keepends=True)
    (ran / "signals.csv").write_text("".join(rows[:-1]))
    # Otherwise the sensor would wait until its next tick, for the file to settle.
    os.utime(ran / "signals.csv", (time.time() - 60, time.time() - 60))
    ask(f"mutation {{ startSensor({SENSOR}) {{ __typename }} }}")
    assert outcome(ask, "dagster/sensor_name") == "SUCCESS"
    assert read_table(ran, "funnel").set_index("stage").n["rows"] == len(rows) - 2
    assert ask(f"mutation {{ resetSensor({SENSOR}) {{ __typename }} }}")["__typename"] == "Sensor"


def check_that_a_backfill_fails_over_a_failing_golden_case(ask, ran):
    before, golden = stored(ran), (ran / "golden.csv").read_bytes()
    move_a_golden_return(ran)
    assets = [["markouts"], ["statistics"], ["resamples"]]
    assert backfill(ask, ["1h"], assets) == "COMPLETED_FAILED"
    assert stored(ran) == before
    (ran / "golden.csv").write_bytes(golden)
