"""A watchlist that keeps itself, against a local vendor and a local receiver, on a moved clock."""

import json
import subprocess
import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from types import SimpleNamespace

import pandas as pd
import pytest
import time_machine

import ambang_pipelines
from ambang_pipelines import InputError, read_table
from ambang_pipelines.alerts.telling import tell_of_results
from ambang_pipelines.market.fetch.vendors import transport
from ambang_pipelines.store.records import Records
from ambang_pipelines.strategy.recording import revision_warnings
from ambang_pipelines_tests.market.fetch.exchanges import coin_price
from ambang_pipelines_tests.market.fetch.offline import confine
from ambang_pipelines_tests.market.fetch.servers import Server, closes, price_of, sessions
from ambang_pipelines_tests.studies import evaluated

STOCKS = """
[bars]
path = "bars"
resolution = "{size}"
[fetch]
vendor = "alpaca"
base_url = "{url}"
requests_per_minute = 100000
[strategies]
path = "rules.toml"
symbols = ["aaa", "BB"]
"""
COINS = """
[bars]
path = "bars"
resolution = "1h"
[audit]
calendar = "24/7"
[fetch]
vendor = "ccxt"
exchange = "binance"
base_url = "{url}"
requests_per_minute = 100000
[strategies]
path = "rules.toml"
symbols = ["BTCUSDT", "ETH/USDT"]
"""
RULES = """
name = "trend"
base_confidence = 60
horizon_hours = {hours}
long = ["return_1d_pct > 0"]
short = ["return_1d_pct < 0"]
"""
# It dies once its receipts are on record, and before it has graded anything.
KILLED = """
import os, sys, time_machine, ambang_pipelines
from ambang_pipelines.strategy import assets
assets.record_outcomes = lambda *_, **__: os.kill(os.getpid(), 9)
with time_machine.travel(float(sys.argv[2])):
    ambang_pipelines.run(sys.argv[1], quick=True)
"""
HOUR = timedelta(hours=1)


class Watch:
    def __init__(self, folder, server):
        self.folder, self.server = folder, server

    def write(self, settings, hours=24, size="daily"):
        (self.folder / "ambang.toml").write_text(settings.format(url=self.server.url, size=size))
        (self.folder / "rules.toml").write_text(RULES.format(hours=hours))

    def move_to(self, at):
        self.server.market.last, self.server.coins.now = str(at.date()), int(at.timestamp())

    def run(self, at, *, down=False, killed=False):
        self.move_to(at)
        self.server.meddle = lambda *_: (503, "") if down else None
        if killed:
            script = [sys.executable, "-c", KILLED, self.folder, str(at.timestamp())]
            assert subprocess.run(script, check=False).returncode == -9
            return
        with time_machine.travel(at):
            if down:
                with pytest.raises(InputError, match="503"):
                    ambang_pipelines.run(self.folder, quick=True)
            else:
                ambang_pipelines.run(self.folder, quick=True)

    def evaluate(self, at):
        """Fetches, records and tells as a run does, but without Dagster, and publishes nothing."""
        self.move_to(at)
        self.server.meddle = lambda *_: None
        with time_machine.travel(at):
            tell_of_results(evaluated(self.folder, "outcomes").results)

    def receipts(self, since):
        graded = self["receipts"].merge(self["outcomes"], "left", "receipt_id")
        return graded[graded["created_at"] >= since]

    def __getitem__(self, table):
        return read_table(self.folder, table)


@pytest.fixture
def watch(tmp_path, monkeypatch, receiver):
    server = Server()
    confine(monkeypatch, server.url, tmp_path / "yfinance", also=[f"{receiver.url}/"])
    monkeypatch.setattr(transport, "_BACKOFF", lambda _: 0)
    (tmp_path / "study").mkdir()
    yield Watch(tmp_path / "study", server)
    server.close()


def live_through(watch, receiver, moments, wait, down, killed, *, all_real=False):
    """Runs after each moment. Checks the record, and returns the receipts and each run's alerts.

    Dagster makes the first run, the last, those that fail, and the one after the kill.
    """
    real = {moments[0], *down, killed, moments[moments.index(killed) + 1], moments[-1]}
    told = {}
    for moment in moments:
        if moment in real or all_real:
            watch.run(moment + wait, down=moment in down, killed=moment == killed)
        else:
            watch.evaluate(moment + wait)
        told |= {moment: titles} if (titles := receiver.take()) else {}
    assert receiver.beats == len(moments) - len(down) - 1

    receipts = watch.receipts(moments[0])
    assert Counter(receipts["created_at"]) == dict.fromkeys(moments, 2)
    assert set(receipts.loc[receipts["backfilled"], "created_at"]) == set(down)
    forward, records = receipts[~receipts["backfilled"]], Records(watch.folder / "records")
    recorded, graded = (
        sorted(row["receipt_id"] for row in records.read(kind)) for kind in ("receipts", "outcomes")
    )
    assert recorded == sorted(forward["receipt_id"])
    assert graded == sorted(forward.loc[forward["due_at"] <= moments[-1], "receipt_id"])
    return receipts, told


@pytest.mark.whole_run
def test_thirty_days_of_stocks(watch, receiver):
    watch.write(STOCKS)
    watch.server.market.splits.append(("AAA", "2024-06-20", 2))
    moments = [closes()[day] for day in sessions("2024-06-01", "2024-06-30")]
    *down, killed = (closes()[date(2024, 6, day)] for day in (13, 14, 17))
    receipts, told = live_through(watch, receiver, moments, HOUR, down, killed)

    assert told == {down[0]: ["A run failed"]}
    eve = receipts.set_index(["symbol", "created_at"]).loc["AAA", closes()[date(2024, 6, 18)]]
    before, after = (price_of("AAA", date(2024, 6, day), 390) for day in (18, 20))
    assert (eve["price"], eve["move"]) == pytest.approx((before, after - before))
    assert set(receipts["symbol"]) == {"AAA", "BB"}


@pytest.mark.whole_run
@pytest.mark.filterwarnings("ignore:UNVERIFIED")
def test_yahoos_watchlist_runs_on_through_a_split_and_a_symbol_that_fails(watch):
    settings = STOCKS.replace("alpaca", "yfinance").replace('"BB"', '"BB", "BAD"')
    settings = settings.replace("[fetch]", 'prices = "split_adjusted"\n[fetch]')
    watch.write(f'{settings}[signals]\nstrategy = "trend"\n[audit]\nhorizons = ["close"]\n')
    watch.server.fail("BAD")
    moments = [closes()[day] for day in sessions("2024-06-17", "2024-06-20")]
    for moment in moments[:-1]:
        watch.move_to(moment)
        with time_machine.travel(moment + HOUR):
            evaluated(watch.folder, "outcomes", "repricings")
    judged = Records(watch.folder / "records").read("forward_outcomes")
    assert "markouts" in {row["of"] for row in judged}
    watch.server.market.splits = [("AAA", "2024-06-20", 3)]
    watch.move_to(moments[-1])
    with time_machine.travel(moments[-1] + HOUR):
        ambang_pipelines.run(watch.folder, draft=True, quick=True)

    receipts = watch.receipts(moments[0])
    assert Counter(receipts.loc[receipts["recorded"], "symbol"]) == {"AAA": 3, "BB": 3}
    eve = receipts.set_index(["symbol", "created_at"]).loc["AAA", moments[-2]]
    before, after = (price_of("AAA", date(2024, 6, day), 390) for day in (18, 20))
    assert (eve["price"], eve["move"]) == pytest.approx((before, after - before))
    assert watch["revisions"].empty and watch["repricings"].empty
    warned = "\n".join(watch["warnings"]["message"])
    assert "Skipped BAD" in warned and "The record stands" not in warned


@pytest.mark.parametrize(
    ("rule", "restated_on", "side", "is_told"),
    [
        ("return_1d_pct > 0", 4, "LONG", False),
        ("return_1d_pct > 0", 4, "SHORT", True),
        ("return_1d_pct > 0", 2, "LONG", True),
        ("price > 100", 4, "NO_TRADE", False),
    ],
)
def test_only_a_restatement_after_a_receipt_excuses_its_other_prices(
    rule, restated_on, side, is_told
):
    row = {"receipt_id": "r", "symbol": "AAA", "created_at": "2024-06-03T20:00:00Z"}
    row |= {"rule_side": "LONG", "rule_confidence": 60, "price": 120, "atr14": 3, "readings": {}}
    today = pd.DataFrame([row | {"rule_side": side, "price": 40, "atr14": 1, "readings": "{}"}])
    strategy = SimpleNamespace(name="trend", keys=rule.split()[:1])
    restated = {"AAA": datetime(2024, 6, restated_on, tzinfo=UTC)}
    assert bool(revision_warnings(today, strategy, [row], restated)) == is_told


@pytest.mark.parametrize(
    ("n", "hours", "outage"),
    [
        pytest.param(12, 2, range(4, 7), marks=pytest.mark.whole_run),
        pytest.param(30 * 24, 4, range(14 * 24, 16 * 24), marks=pytest.mark.stress),
    ],
)
def test_crypto_by_the_hour(watch, receiver, n, hours, outage):
    watch.write(COINS, hours)
    moments = [datetime(2024, 6, 1, 19, tzinfo=UTC) + k * HOUR for k in range(n)]
    down, killed = [moments[k] for k in outage], moments[outage.stop + 2]
    wait = timedelta(minutes=2)
    receipts, told = live_through(watch, receiver, moments, wait, down, killed, all_real=True)

    assert told == {down[0]: ["A run failed"]}
    for row in receipts.dropna(subset="result").itertuples():
        at = int(row.created_at.timestamp())
        yesterday, now, then = (coin_price(row.symbol, at + 3600 * h) for h in (-24, 0, hours))
        assert (row.price, row.exit_price) == pytest.approx((now, then))
        assert row.side == ("LONG" if now > yesterday else "SHORT")


@pytest.mark.whole_run
def test_thirty_days_of_hourly_crypto_that_decides_once_a_day(watch, receiver):
    watch.write(COINS + 'every = "session"\nfields = "mood.csv"')
    days = (f"2024-06-{day:02},50\n" for day in [*range(1, 6), *range(15, 31)])
    (watch.folder / "mood.csv").write_text("date,mood\n" + "".join(days))
    moments = [datetime(2024, 6, day, tzinfo=UTC) for day in range(1, 31)]
    *down, killed = (datetime(2024, 6, 21 + n, tzinfo=UTC) for n in range(3))
    _, told = live_through(watch, receiver, moments, HOUR, down, killed)
    # The mood of the 5th is known at its end, and is 96 hours old as the 10th begins.
    tenth = datetime(2024, 6, 10, tzinfo=UTC)
    assert told == {tenth: ["The feed of mood is stale"], down[0]: ["A run failed"]}


def test_a_bar_that_is_still_forming_is_never_decided_on(watch):
    watch.write(STOCKS, size="30m")
    made = evaluated(watch.folder, "feeds", now=datetime(2024, 6, 3, 15, 49, tzinfo=UTC))
    # The bar that ended at 11:30 in New York is under 20 minutes old, and a free feed lacks it.
    last = made["snapshots"].query("symbol == 'AAA'").iloc[-1]
    assert last["taken_at"] == pd.Timestamp("2024-06-03 15:00Z")
    today, friday = (price_of("AAA", day, 89) for day in (date(2024, 6, 3), date(2024, 5, 31)))
    assert (last["price"], last["return_1d_pct"]) == pytest.approx(
        (today, 100 * (today / friday - 1))
    )
    assert not made["feeds"]["stale"].any()
    whole = json.loads((watch.folder / "bars/.downloads.json").read_text())["symbols"]
    assert whole["AAA"][-1][-1] == "2024-05-31"


@pytest.mark.whole_run
def test_a_symbol_that_stops_coming_is_told_once(watch, receiver):
    watch.write(STOCKS)
    watch.server.market.listed["BB"] = ("2023-01-01", "2024-06-03")
    told = []
    for day in (3, 4, 5):
        watch.run(closes()[date(2024, 6, day)] + HOUR)
        told.append(receiver.take())
        if day == 4:
            assert "The last is of 2024-06-03T20:00:00Z" in receiver.last[0]["message"]
    assert told == [[], ["The feed of BB is stale"], []]


def test_the_fetch_command_fills_a_watchlist_with_daily_bars(watch, ambang):
    watch.write(STOCKS.replace('resolution = "{size}"', ""))
    with time_machine.travel(datetime(2024, 6, 3, 21, tzinfo=UTC)):
        result = ambang("fetch", watch.folder)
    assert "Complete for 3 of 3 symbols" in result.stdout
    assert 'resolution = "daily"' in (watch.folder / "ambang.toml").read_text()


def test_positions_and_a_monitors_benchmark_are_fetched(watch, ambang):
    folder = watch.folder
    watch.server.market.knows_all = True
    watch.write(
        STOCKS.partition("[strategies]")[0]
        + '[signals]\npath = "log.csv"\n[positions]\npath = "held.csv"\n'
        + '[[monitor]]\nname = "m"\npath = "curve.csv"\nsince = 2024-05-01\nbenchmark = "QQQ"\n'
    )
    (folder / "log.csv").write_text("symbol,posted_at,side\nAAA,2024-03-04T12:00Z,buy\n")
    (folder / "held.csv").write_text(
        "symbol,side,opened_at,entry_price\nZZ,long,2024-04-02T15:00Z,100\n"
    )
    with time_machine.travel(datetime(2024, 6, 4, 12, tzinfo=UTC)):
        assert ambang("fetch", folder).exit_code == 0
    held = json.loads((folder / "bars/.downloads.json").read_text())["symbols"]
    assert held["ZZ"] == [["2024-04-01", "2024-06-03"]]
    assert held["QQQ"] == [["2024-04-24", "2024-06-03"]]
    assert held["AAA"][-1][-1] == "2024-03-18"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('symbols = ["aaa", "BB"]', "", "list symbols under [strategies]"),
        ("symbols", 'snapshots = "own.csv"\nsymbols', "symbols applies to snapshots from the bars"),
        ("symbols", "max_age_hours = 5\nsymbols", "max_age_hours applies to fields"),
    ],
)
def test_settings_that_do_not_fit_are_explained(watch, ambang, old, new, words):
    watch.write(STOCKS.replace(old, new))
    result = ambang("run", watch.folder)
    assert (result.exit_code, words in result.stderr) == (2, True), result.stderr
