"""A fetch that stops, or gets too little, leaves no false record and goes on later."""

import shutil
import signal
import subprocess
import sys

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines_tests.market.fetch.servers import (
    is_for_bars,
    sessions,
)
from ambang_pipelines_tests.market.fetch.studies import (
    DAILY,
    SPAN,
    SPLIT_ADJUSTED,
    actions_of,
    contents,
    days_asked,
    own_file,
    recorded,
    run_fetch,
    table_of,
)

_FETCH_IN_A_CHILD = """
import sys, pytest
from ambang_pipelines.cli import app
from ambang_pipelines_tests.market.fetch.offline import confine
confine(pytest.MonkeyPatch(), sys.argv[1], sys.argv[2] + "/.cache")
pytest.MonkeyPatch().setattr("ambang_pipelines.audit.bars_needed.EARLIER_SESSIONS", 60)
app(["fetch", sys.argv[2], "--from", "alpaca"])
"""


def test_a_failure_keeps_what_was_whole_and_the_next_fetch_goes_on(server, make):
    study, server.page_size = make(), 100
    broken = {"symbols": "AAA", "page_token": "100"}

    def meddle(request, _):
        late = request.query.get("start", "") > "2024-05"
        return (200, "<html>") if late and broken.items() <= request.query.items() else None

    server.meddle = meddle
    with pytest.raises(InputError, match="not JSON"):
        run_fetch(study)
    assert recorded(study)["AAA"] == [["2024-03-11", "2024-05-20"]]

    server.requests.clear()
    broken["symbols"] = "none"
    run_fetch(study)
    assert set(days_asked(server, "AAA")) == {("2024-05-21", "2024-06-14")}
    assert recorded(study)["AAA"] == [SPAN]


@pytest.mark.whole_run
@pytest.mark.parametrize("nth", [2, 3, 5])
def test_a_killed_fetch_goes_on_to_the_same_files(server, make, pytestconfig, nth):
    study = make(["AAA", "BB"])
    run_fetch(study)
    whole = contents(study.folder / "bars")
    shutil.rmtree(study.folder / "bars")
    server.requests.clear()
    command = [sys.executable, "-c", _FETCH_IN_A_CHILD, server.url, str(study.folder)]
    child = subprocess.Popen(command, cwd=pytestconfig.rootpath, stderr=subprocess.DEVNULL)
    server.meddle = lambda *_: child.kill() if len(server.requests) == nth else None
    assert child.wait() == -signal.SIGKILL
    run_fetch(study)
    assert contents(study.folder / "bars") == whole


@pytest.mark.parametrize(
    "lost", [".downloads.json", "AAA/2024-05-21_2024-06-14.parquet", "actions-2024-07-01.csv"]
)
def test_whatever_is_deleted_is_made_good(server, make, lost):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    run_fetch(study := make())
    bar_files, _, actions = ingest(study)
    (study.folder / "bars" / lost).unlink()
    assert run_fetch(study).n_bars == (11 * 18 if lost.startswith("AAA") else 0)
    bar_files_after, _, actions_after = ingest(study)
    # A stored file is named by its content.
    assert list(bar_files_after["file"]) == list(bar_files["file"])
    pd.testing.assert_frame_equal(actions_after, actions)


def test_a_fetch_that_stopped_before_any_bar_goes_on(server, make):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    server.spoil((401, "no"))
    with pytest.raises(InputError, match="HTTP 401"):
        run_fetch(study := make())
    run_fetch(study)
    assert actions_of(study) == [("AAA", "2024-06-07", "split", 4)]


def test_a_delisting_shows_and_a_vendors_delay_does_not(server, make, caplog):
    server.market.listed["GONE"] = ("", "2024-06-06")
    server.market.last = "2024-06-06"
    study = make(["AAA", "GONE"])
    run_fetch(study)
    assert recorded(study)["GONE"] == [[SPAN[0], "2024-06-06"]]
    assert "nothing for 6 sessions (2024-06-07 to 2024-06-14)" in caplog.text

    server.market.last = "2025"
    run_fetch(study)
    assert table_of(study, "markouts").set_index("symbol")["status"].to_dict() == {
        "AAA": "ok",
        "GONE": "terminal_print",
    }


@pytest.mark.parametrize("vendor", ["alpaca", "massive"])
def test_a_symbol_that_the_vendor_spells_otherwise_is_not_recorded_as_ended(server, make, vendor):
    study = make(["AAA", "OTHER"])
    own_file(server, study, "BB", "2024-03-01", "2024-06-07", name="OTHER")
    table = run_fetch(study, vendor).downloads.set_index("symbol")
    assert "OTHER" not in recorded(study)
    assert "another name" in table.loc["OTHER", "reason"]


def test_what_one_vendor_lacks_another_is_asked_for(server, make, caplog):
    run_fetch(study := make(["AAA", "OTC"], DAILY))
    assert "no bars at all for OTC" in caplog.text
    server.market.listed["OTC"] = ("", "9999")
    assert run_fetch(study).n_bars == 0
    assert run_fetch(study, "massive").n_bars == len(sessions(*SPAN))


def test_a_symbol_that_yahoo_has_dropped_is_not_recorded(make, caplog):
    run_fetch(study := make(["AAA", "GONE"], f"{DAILY}\n{SPLIT_ADJUSTED}"), "yfinance")
    assert set(recorded(study)) == {"AAA", "SPY"}
    assert "GONE: Yahoo does not know the symbol" in caplog.text


def test_bars_are_not_fetched_for_a_symbol_whose_actions_are_refused(server, make):
    def meddle(request, _):
        refused = not is_for_bars(request) and "BB" in request.query["symbols"]
        return (400, {"message": "invalid symbol: BB"}) if refused else None

    server.meddle = meddle
    run_fetch(study := make(["AAA", "BB"], DAILY))
    assert set(recorded(study)) == {"AAA", "SPY"}


def test_a_damaged_record_and_a_missing_benchmark_are_clear_errors(server, make):
    server.market.first = "2025"
    with pytest.raises(InputError, match="no bars for the benchmark, SPY"):
        run_fetch(study := make(bars=DAILY))
    (study.folder / "bars" / ".downloads.json").write_text("{")
    with pytest.raises(InputError, match="Delete it"):
        run_fetch(study)
