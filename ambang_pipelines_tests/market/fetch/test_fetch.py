"""`ambang fetch` against local servers: only what is needed, and never a false record."""

import json
import shutil
import signal
import subprocess
import sys
from datetime import UTC, date, datetime

import pandas as pd
import pytest

import ambang_pipelines
from ambang_pipelines.audit.bars_needed import bars_needed
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.download import fetch
from ambang_pipelines.market.fetch.folder import folder_name
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.market.fetch.offline import Clock
from ambang_pipelines_tests.market.fetch.servers import (
    KEYS,
    NEW_YORK,
    is_for_bars,
    price_of,
    sessions,
)

# Entered at 10:01 on 6 June 2024. 61 sessions earlier is 11 March; 1 + 5 later is 14 June.
POSTED = "2024-06-06T14:00:30Z"
SPAN = ["2024-03-11", "2024-06-14"]
DAILY = 'resolution = "daily"'
SPLIT_ADJUSTED = 'prices = "split_adjusted"'


@pytest.fixture
def make(server, tmp_path):
    def make(symbols=("AAA",), bars="", more="", horizons='["1d"]', posted=(POSTED,), path="bars"):
        rows = [f"{symbol},{time},buy,0.7\n" for symbol in symbols for time in posted]
        (tmp_path / "signals.csv").write_text(
            "symbol,posted_at,direction,confidence\n" + "".join(rows)
        )
        (tmp_path / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\n[bars]\npath = "{path}"\n{bars}\n'
            f'[fetch]\nbase_url = "{server.url}"\nrequests_per_minute = 10000\n'
            f"[audit]\nresamples = 100\nhorizons = {horizons}\n{more}\n"
        )
        return load_study(tmp_path)

    return make


def run_fetch(study, vendor="alpaca", now="2024-07-01T12:00"):
    clock = Clock()
    now = datetime.fromisoformat(now).replace(tzinfo=UTC)
    needs = bars_needed(study, study_signals(study), now)
    return fetch(study, needs, vendor, now=now, sleep=clock.sleep, clock=clock)


def markouts_of(study):
    ambang_pipelines.run(study.folder, draft=True)
    return ambang_pipelines.read_table(study.folder, "markouts")


def recorded(study, folder="bars"):
    return json.loads((study.folder / folder / ".downloads.json").read_text())["symbols"]


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def actions_of(study):
    *_, rows = ingest(study)
    return [(row.symbol, f"{row.ex_date:%F}", row.type, row.value) for row in rows.itertuples()]


def own_file(server, study, symbol, first, last, scale=1, name=None):
    """The vendor's own bars between two New York times, as a user might have saved them."""
    start, end = (datetime.fromisoformat(at).replace(tzinfo=NEW_YORK) for at in (first, last))
    rows = server.market.bars(symbol, start, end, daily=False, adjusted=False)
    file = study.folder / "bars" / f"{name or symbol}.csv"
    file.parent.mkdir(exist_ok=True)
    lines = [f"{at.isoformat()},{opening * scale},{close * scale}\n" for at, opening, close in rows]
    file.write_text("timestamp,open,close\n" + "".join(lines))
    return file


def days_asked(server, symbol):
    asked = [each.query for each in server.asked_for_bars() if each.query["symbols"] == symbol]
    return [
        tuple(str(pd.Timestamp(q[end]).tz_convert(NEW_YORK).date()) for end in ("start", "end"))
        for q in asked
    ]


@pytest.mark.parametrize(
    ("vendor", "bars"),
    [
        ("alpaca", ""),
        ("massive", SPLIT_ADJUSTED),
        ("yfinance", SPLIT_ADJUSTED),
        ("yfinance", f"{SPLIT_ADJUSTED}\n{DAILY}"),
        ("massive", DAILY),
    ],
)
def test_a_return_across_a_dividend_and_a_split_is_right(server, make, vendor, bars):
    server.market.splits = [("AAA", "2024-06-07", 4), ("AAA", "2024-06-24", 2)]
    server.market.dividends = [("AAA", "2024-06-10", 0.5)]
    study = make(bars=bars, horizons='["2d"]', posted=["2024-06-06T12:00:00Z"])
    run_fetch(study, vendor)

    entry = price_of("AAA", date(2024, 6, 6), 0) - 0.01
    before = price_of("AAA", date(2024, 6, 7), 390 if DAILY in bars else 390 + 239) / 4
    expected = price_of("AAA", date(2024, 6, 10), 390) / (entry * (1 - 0.5 / before)) - 1
    assert markouts_of(study)["signed_bps"].item() == pytest.approx(1e4 * expected, abs=1e-6)


def test_only_what_is_needed_is_fetched_and_only_once(server, make, caplog):
    study = make(["AAA", "EUR", "BARC.L", "../../X"])
    fetched = run_fetch(study)
    assert recorded(study) == {"SPY": [SPAN], "AAA": [SPAN]}
    assert fetched.n_bars == 2 * 11 * len(sessions(*SPAN))
    assert {s for each in server.requests for s in each.query["symbols"].split(",")} == {
        "SPY",
        "AAA",
    }
    assert "BARC.L: not asked for: foreign listing" in caplog.text

    file = study.folder / "bars" / "AAA" / "2024-03-11_2024-05-20.parquet"
    columns = pd.read_parquet(file).dtypes.astype(str).to_dict()
    assert list(columns) == ["symbol", "timestamp", "open", "high", "low", "close", "volume"]
    assert columns["timestamp"] == "datetime64[us, UTC]"

    before = contents(study.folder / "bars")
    server.requests.clear()
    again = run_fetch(study)
    assert (server.requests, contents(study.folder / "bars")) == ([], before)
    pd.testing.assert_frame_equal(again.downloads, fetched.downloads)
    everything = b"".join(contents(study.folder).values()) + caplog.text.encode()
    assert not any(key.encode() in everything for key in KEYS.values())


def test_a_longer_horizon_fetches_the_rest_and_a_pinned_cutoff_ends_it(server, make):
    run_fetch(make(bars=DAILY))
    server.requests.clear()
    study = make(bars=DAILY, horizons='["3d"]', more="cutoff = 2024-06-18")
    run_fetch(study)
    # The placebo needs a longer span, too.
    earlier, later = days_asked(server, "AAA")
    assert (earlier[1], later) == ("2024-03-11", ("2024-06-18", "2024-06-18"))


@pytest.mark.parametrize(
    ("now", "last"), [("2024-06-10T21:00", "2024-06-07"), ("2024-06-11T00:31", "2024-06-10")]
)
def test_a_session_is_left_until_its_late_trading_is_over(make, now, last):
    run_fetch(study := make(), now=now)
    assert recorded(study)["AAA"] == [[SPAN[0], last]]


def test_the_users_files_are_completed_and_not_touched(server, make):
    study = make()
    file = own_file(server, study, "AAA", "2024-04-01", "2024-06-05T10:00")
    mine = file.read_bytes()
    fetched = run_fetch(study)
    downloads = [days for days in days_asked(server, "AAA") if days[0] != days[1]]
    assert downloads == [("2024-03-11", "2024-03-28"), ("2024-06-05", "2024-06-14")]
    assert (file.read_bytes(), fetched.downloads["n_missing"].sum()) == (mine, 0)
    fetched_bars = pd.read_parquet(study.folder / "bars" / "AAA")
    assert len(fetched_bars) + mine.count(b"\n") - 1 == 11 * len(sessions(*SPAN))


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


_FETCH_IN_A_CHILD = """
import sys, pytest
from ambang_pipelines.cli import app
from ambang_pipelines_tests.market.fetch.offline import confine
confine(pytest.MonkeyPatch(), sys.argv[1], sys.argv[2] + "/.cache")
app(["fetch", sys.argv[2], "--from", "alpaca"])
"""


@pytest.mark.stress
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
    before = markouts_of(study)
    (study.folder / "bars" / lost).unlink()
    assert run_fetch(study).n_bars == (11 * 18 if lost.startswith("AAA") else 0)
    pd.testing.assert_frame_equal(markouts_of(study), before)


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
    assert markouts_of(study).set_index("symbol")["status"].to_dict() == {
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


def test_yahoos_minutes_reach_back_a_month(make, caplog):
    study = make(bars=SPLIT_ADJUSTED)
    with pytest.raises(InputError, match='resolution = "daily"'):
        run_fetch(study, "yfinance", now="2024-09-01")
    run_fetch(study, "yfinance")
    assert recorded(study)["AAA"] == [["2024-06-03", SPAN[1]]]
    assert "only from 2024-06-03" in caplog.text


@pytest.mark.parametrize(
    ("bars", "action", "later", "said"),
    [
        (f"{DAILY}\n{SPLIT_ADJUSTED}", "splits", "2024-07-10", r"are -50\.00% from them"),
        (f'{DAILY}\nprices = "adjusted"', "dividends", "2024-07-10", r"are -1\.00% from them"),
        (SPLIT_ADJUSTED, "splits", "2024-08-01", "end before its split of 2024-07-05"),
    ],
)
def test_history_that_has_been_adjusted_since_is_not_joined(
    server, make, bars, action, later, said
):
    run_fetch(make(bars=bars), "yfinance")
    getattr(server.market, action).append(("AAA", "2024-07-05", 2))
    study = make(bars=bars, posted=[POSTED, "2024-07-08T14:00:00Z"])
    before = contents(study.folder / "bars")
    with pytest.raises(InputError, match=said):
        run_fetch(study, "yfinance", later)
    assert contents(study.folder / "bars") == before

    shutil.rmtree(study.folder / "bars" / "AAA")
    assert run_fetch(study, "yfinance", later).n_bars > 0


def test_files_that_are_not_raw_are_not_joined_to_raw_bars(server, make):
    own_file(server, study := make(), "AAA", "2024-04-01", "2024-06-01", scale=0.25)
    with pytest.raises(InputError, match="Your files may be adjusted"):
        run_fetch(study)


@pytest.mark.parametrize(
    ("options", "vendor", "mend"),
    [
        ({}, "yfinance", SPLIT_ADJUSTED),
        ({"bars": 'prices = "adjusted"'}, "yfinance", SPLIT_ADJUSTED),
        ({"bars": 'prices = "adjusted"'}, "massive", 'prices = "raw"'),
        ({"more": 'calendar = "XLON"'}, "alpaca", "yfinance"),
        ({"bars": 'stamp = "close"'}, "alpaca", "Remove stamp"),
        ({"bars": 'columns = { close = "px" }'}, "alpaca", "Remove columns"),
        ({"path": "bars.csv"}, "alpaca", "folder of their own"),
        ({"path": "bars/*.csv"}, "alpaca", "folder of their own"),
        ({"path": "."}, "alpaca", "folder of their own"),
        ({"more": "end = 2020-01-01"}, "alpaca", "nothing to fetch"),
    ],
)
def test_what_cannot_work_stops_before_any_request(server, make, options, vendor, mend):
    with pytest.raises(InputError, match=mend):
        run_fetch(make(**options), vendor)
    assert server.requests == []


@pytest.mark.parametrize("changed", [SPLIT_ADJUSTED + "\n" + DAILY, ""])
def test_a_folder_holds_one_kind_of_bars(make, changed):
    run_fetch(make(bars=DAILY))
    with pytest.raises(InputError, match="holds bars fetched with"):
        run_fetch(make(bars=changed))


def test_a_damaged_record_and_a_missing_benchmark_are_clear_errors(server, make):
    server.market.first = "2025"
    with pytest.raises(InputError, match="no bars for the benchmark, SPY"):
        run_fetch(study := make(bars=DAILY))
    (study.folder / "bars" / ".downloads.json").write_text("{")
    with pytest.raises(InputError, match="Delete it"):
        run_fetch(study)


def test_the_studys_own_actions_stand_and_the_rest_are_added(server, make, caplog):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    paid = [("AAA", "2024-04-10", 0.4), ("BB", "2024-05-01", 0.3), ("AAA", "2024-05-15", 0.8)]
    server.market.dividends = paid
    study = make(
        ["AAA", "BB"], DAILY, '[actions]\npath = "actions.csv"\ndividends = "split_adjusted"'
    )
    mine = "symbol,ex_date,type,value\nAAA,2024-06-07,split,4\n"
    mine += "AAA,2024-04-10,dividend,0.1\nBB,2024-05-02,dividend,0.3\n"
    (study.folder / "actions.csv").write_text(mine)
    run_fetch(study)
    assert actions_of(study) == [
        ("AAA", "2024-04-10", "dividend", 0.4),
        ("AAA", "2024-05-15", "dividend", 0.8),
        ("AAA", "2024-06-07", "split", 4),
        ("BB", "2024-05-02", "dividend", 0.3),
    ]
    assert "BB (0.3 on 2024-05-02 against 0.3 on 2024-05-01)" in caplog.text
    assert (study.folder / "actions.csv").read_text() == mine

    (study.folder / "actions.csv").write_text(mine.splitlines()[0])
    assert run_fetch(study).n_actions == 3


def test_official_closes_are_fetched_beside_the_minutes(make):
    run_fetch(study := make(more='session_close = "official"\n[daily_bars]\npath = "daily"'))
    assert recorded(study, "daily") == recorded(study) == {"SPY": [SPAN], "AAA": [SPAN]}
    daily = pd.read_parquet(study.folder / "daily" / "AAA")
    assert list(daily["timestamp"]) == sessions(*SPAN)
    assert markouts_of(study)["status"].item() == "ok"


@pytest.mark.parametrize("symbol", ["../up", "..", ".", "a/b", "a\\b", "C:x", "PRN", "nul.x", "X."])
def test_a_symbols_folder_is_one_plain_name(symbol):
    name = folder_name(symbol)
    assert not set(name) & set("/\\:")
    assert name.strip(".") == name
    assert name.upper().split(".")[0] not in ("PRN", "NUL")


def test_one_vendors_address_never_gets_anothers_key(server, make):
    settings = make().folder / "ambang.toml"
    settings.write_text(settings.read_text().replace("[fetch]", '[fetch]\nvendor = "massive"'))
    with pytest.raises(InputError, match="an address for massive"):
        run_fetch(load_study(settings))
    assert server.requests == []


def test_the_command_shows_progress_apart_from_its_result(ambang, make):
    folder = make(bars=DAILY).folder
    assert ambang("fetch", folder).exit_code == 2
    assert 'Did you mean "alpaca"' in ambang("fetch", folder, "--from", "alpacca").stderr
    done = ambang("fetch", folder, "--from", "alpaca")
    assert done.stdout.startswith("Fetched 136 bars and 0 actions from Alpaca.")
    assert "%  AAA: 2024-03-12 to 2024-06-17" in done.stderr


@pytest.mark.stress
def test_a_run_with_a_vendor_fetches_first(ambang, server, make):
    server.market.splits = [("AAA", "2024-06-07", 4)]
    posted = [POSTED, "2024-06-05T14:00:30Z"]
    settings = (
        make(horizons='["1d", "10d"]', posted=posted, more="gate = 0.5").folder / "ambang.toml"
    )
    settings.write_text(settings.read_text().replace("[fetch]", '[fetch]\nvendor = "massive"'))
    assert ambang("run", settings, "--draft").exit_code == 0
    assert any(map(is_for_bars, server.requests))

    def query(sql):
        result = ambang("query", settings, sql, "--format", "json")
        assert "out of date" not in result.stderr
        return json.loads(result.stdout)[0]

    assert query("SELECT count(*) AS n FROM downloads WHERE n_missing = 0")["n"] == 2
    expected = (
        price_of("AAA", date(2024, 6, 7), 390) / (price_of("AAA", date(2024, 6, 6), 31) - 0.01) - 1
    )
    found = query("SELECT signed_bps FROM markouts WHERE horizon = '1d' ORDER BY posted_at DESC")
    assert found["signed_bps"] == pytest.approx(1e4 * expected)
    spare = (
        "SELECT min(n_shifts - shifts_needed) AS n FROM headline_tests WHERE estimand LIKE 'gate%'"
    )
    assert query(spare)["n"] >= 0


@pytest.mark.stress
@pytest.mark.parametrize("vendor", ["alpaca", "massive"])
def test_real_bars_pass_their_golden_cases_after_init_and_fetch(
    ambang, server, real, tmp_path, vendor
):
    source, study = real / "extended-2025", tmp_path / "study"
    held = {file.name.split(".")[0]: pd.read_csv(file) for file in (source / "bars").iterdir()}

    def bars(symbol, start, end, *_):
        rows = held.get(symbol, held["SPY"][:0])
        times = pd.to_datetime(rows["timestamp"], utc=True)
        return list(
            rows.assign(at=times)[times.between(*pd.to_datetime([start, end], utc=True))][
                ["at", "open", "close"]
            ].to_numpy()
        )

    server.market.bars = bars
    paid = pd.read_csv(source / "actions.csv")
    server.market.dividends = paid[["symbol", "ex_date", "value"]].to_numpy().tolist()
    assert ambang("init", study, "--signals", source / "signals.csv").exit_code == 0
    with (study / "ambang.toml").open("a") as settings:
        settings.write(f'\n[fetch]\nbase_url = "{server.url}"\nrequests_per_minute = 1000\n')
    assert ambang("fetch", study, "--from", vendor).exit_code == 0
    shutil.copyfile(source / "golden.csv", study / "golden.csv")
    assert ambang("run", study).exit_code == 0
