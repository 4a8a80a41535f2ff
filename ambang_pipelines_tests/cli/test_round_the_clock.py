"""Every part of a study on 24/7, on hourly bars and on the log's own quotes. All is synthetic."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from ambang_pipelines.audit.golden.check import GoldenFile
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.cli.explain.lookup import explain
from ambang_pipelines.cli.golden.cases import write_worksheet
from ambang_pipelines.cli.inputs import market_from_files, signals_from_files
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.monitor.forward import all_call_marks_table
from ambang_pipelines.strategy.snapshot_sources import derive_snapshots
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.edge.books import sessions_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
DAYS, HOUR, DAY = 64, pd.Timedelta(hours=1), pd.Timedelta(days=1)
TIMES = pd.date_range("2025-03-01", periods=24 * DAYS + 1, freq="h", tz="UTC")
NOW = datetime(2025, 6, 1, tzinfo=UTC)
_RNG = np.random.default_rng(0)
WALKS = pd.DataFrame(
    100 * np.exp(_RNG.normal(0, 0.004, (len(TIMES), 3)).cumsum(axis=0)),
    index=TIMES,
    columns=["BTC/USDT", "ETH/USDT", "SOL/USDT"],
).round(4)
_STARTS = pd.DataFrame({"open": WALKS.stack(), "close": WALKS.shift(-1).stack()}).dropna()
BARS = _STARTS.assign(high=_STARTS.max(axis=1), low=_STARTS.min(axis=1))
BARS = BARS.rename_axis(["timestamp", "symbol"]).reset_index()
# A bot that polls about hourly, misses some polls, and calls each time. It is surer when right.
LOG = BARS[["timestamp", "symbol"]].assign(price=BARS["open"])
_AHEAD = (WALKS.shift(-5) / WALKS.shift(-1) - 1).stack().to_numpy()[: len(LOG)]
LOG["direction"] = _RNG.choice(["BULLISH", "BEARISH"], len(LOG))
_RIGHT = (_AHEAD > 0) == (LOG["direction"] == "BULLISH")
LOG["confidence"] = (_RNG.uniform(0.5, 0.8, len(LOG)) + 0.1 * _RIGHT).round(2)
LOG["timestamp"] += pd.to_timedelta(_RNG.integers(1, 600_000, len(LOG)), "ms")
LOG = LOG[_RNG.random(len(LOG)) > 0.05]
LOG = LOG[(LOG["symbol"] != "SOL/USDT") | (LOG["timestamp"] < TIMES[24 * 30])]

PRICES = {
    "hours": 'path = "bars.csv"\nresolution = "1h"',
    "quotes": 'path = "log.csv"\nresolution = "quotes"',
}
SETTINGS = """\
[signals]
path = "log.csv"
[[monitor]]
name = "gated"
since = 2025-03-01
reference_sharpe = 1.0
[audit]
calendar = "24/7"
horizons = ["4h", "close", "1d"]
gate = 0.8
resamples = 200
entry_minutes = 75
exit_minutes = 75
"""


def write_study(folder, kind, benchmark=None):
    """The log names bare coins, and the bars have Binance's spelling."""
    log = LOG if kind == "quotes" else LOG.assign(symbol=LOG["symbol"].str[:3])
    log.to_csv(folder / "log.csv", index=False)
    BARS.assign(symbol=BARS["symbol"].str.replace("/", "")).to_csv(folder / "bars.csv", index=False)
    named = f'benchmark = "{benchmark}"\n' if benchmark else ""
    (folder / "ambang.toml").write_text(f"{SETTINGS}{named}[bars]\n{PRICES[kind]}\n")
    return load_study(folder)


class Priced:
    def __init__(self, folder, kind, benchmark):
        self.kind, self.benchmark = kind, benchmark
        self.study = study = write_study(folder, kind, benchmark)
        self.signals, self.market = signals_from_files(study), market_from_files(study).market
        self.markouts = self.price(self.signals)

    def price(self, signals):
        return reprice_signals(signals, self.market, self.study.horizons, self.study.audit)


@pytest.fixture(
    scope="module", params=[(k, b) for k in PRICES for b in (None, "ETH/USDT")], ids=str
)
def priced(request, tmp_path_factory):
    return Priced(tmp_path_factory.mktemp("study"), *request.param)


def solve(case, bars, quotes, benchmark, cutoff):
    """One row of a worksheet, by its instructions. No hourly bar is missing."""
    own = bars[bars["symbol"] == case.symbol]
    wait = pd.Timedelta(minutes=75 if quotes else 60)

    def first(rows, since, until, field):
        rows = rows[rows["time"].between(since, until)]
        return (rows["time"].iloc[0], rows[field].iloc[0]) if len(rows) else (None, None)

    def window(rows, t0=None):
        since = case.posted_at + pd.Timedelta("1us")
        at, entry = first(rows, since, since + wait, "close" if quotes else "open")
        if at is None:
            return "pending" if since + wait >= cutoff else "missing_t0_bar", None, None
        t0 = t0 or at
        target = {"4h": t0 + 4 * HOUR, "close": t0.floor("D") + DAY, "1d": t0.floor("D") + 2 * DAY}
        due = target[case.horizon]
        _, leave = first(rows, *((due, due + wait) if quotes else (due - HOUR,) * 2), "close")
        if due > cutoff or leave is None:
            return "pending" if due + wait >= cutoff else "missing_exit_bar", at, None
        return "ok", at, (1e4 if case.direction == "BULLISH" else -1e4) * (leave / entry - 1)

    status, t0, signed = window(own)
    known = {"t0": t0 and t0.isoformat(), "status": status, "signed_bps": None}
    if status != "ok":
        return known
    hedge = window(bars[bars["symbol"] == benchmark], t0)[2] if benchmark else 0
    if hedge is None:
        return known | {"status": "missing_benchmark"}
    return known | {"signed_bps": signed, "adjusted_bps": signed - hedge}


def fill_in(study, benchmark):
    folder = write_worksheet(study).folder
    settings = pd.read_csv(folder / "settings.csv").set_index("setting")["value"]
    cases = pd.read_csv(folder / "cases.csv")
    rows = []
    for case in cases.assign(posted_at=cases["posted_at"].map(pd.Timestamp)).itertuples():
        bars = pd.read_csv(folder / f"bars/case-{re.search(r'[0-9]+', case.note)[0]}.csv")
        bars["time"] = pd.to_datetime(bars["time"], format="ISO8601")
        quotes, cutoff = settings["resolution"] == "quotes", pd.Timestamp(settings["cutoff"])
        rows.append(solve(case, bars, quotes, benchmark, cutoff))
    golden = cases.assign(**pd.DataFrame(rows))
    golden.to_csv(study.folder / "golden.csv", index=False)
    return golden


def test_golden_cases_come_from_the_worksheet_alone_and_explain_agrees(priced):
    study, golden = priced.study, fill_in(priced.study, priced.benchmark)
    assert golden["note"].str.contains("held over midnight").any()
    words = (study.folder / "worksheet/README.md").read_text()
    assert ("benchmark exit" in words, "exchange" in words) == (bool(priced.benchmark), False)

    def check():
        return GoldenFile.of(study).check(priced.markouts, study.horizons, draft=False)

    assert check().count("passed") == len(golden)
    told = explain(study, "golden:2").text
    assert f"− 1) = {golden['signed_bps'][0]:+.3f}" in told
    assert (told.endswith("line 2: passed"), "stock" in told) == (True, False)

    for spelling in ("USDT", "-USDT", ""):
        respelt = golden.assign(symbol=golden["symbol"].str.replace("/USDT", spelling))
        respelt.to_csv(study.folder / "golden.csv", index=False)
        assert check().count("passed") == len(golden)
    golden.assign(signed_bps=golden["signed_bps"] + 1).to_csv(study.folder / "golden.csv")
    with pytest.raises(CheckFailed, match="signed_bps"):
        check()


def test_a_coin_that_is_no_longer_polled_is_not_priced_as_delisted(priced):
    statuses = set(priced.markouts.query("symbol == 'SOL/USDT'")["status"])
    assert statuses - {"missing_benchmark"} == (
        {"ok", "missing_t0_bar", "missing_exit_bar"} if priced.kind == "quotes" else {"ok"}
    )


def test_the_placebo_moves_the_calls_by_whole_days(priced):
    horizon, market = priced.study.horizons[0], priced.market
    real = priced.markouts.query("horizon == @horizon").dropna(subset="adjusted_bps")[::7]
    _, shifts = find_placebo(real, [horizon], 0.8, market.conventions, market.map_symbols)
    row = shifts[shifts["estimand"] == "spearman"].iloc[3]

    calls = priced.signals[priced.signals["signal_id"].isin(real["signal_id"])]
    later = TIMES[0] + (calls["posted_at"] - TIMES[0] + row["shift_sessions"] * DAY) % (DAYS * DAY)
    moved = priced.price(calls.assign(posted_at=later)).query("horizon == @horizon")
    moved = moved.dropna(subset="adjusted_bps")
    assert row["n"] == len(moved)
    rho = spearmanr(moved["confidence"], moved["adjusted_bps"])[0]
    assert row["estimate"] == pytest.approx(rho, abs=1e-6)


def test_the_monitor_has_a_mark_for_every_day_of_the_week(priced):
    study, closes = priced.study, priced.markouts.query("horizon == 'close' and confidence >= 0.8")
    marks = all_call_marks_table(study, priced.markouts, priced.market)
    means = closes.groupby(closes["t0"].dt.floor("D"))["adjusted_bps"].mean().dropna()
    assert len(means) > DAYS - 5
    assert list(marks["date"]) == list(means.index.tz_localize(None))
    assert list(marks["period_return"]) == pytest.approx(list(means / 1e4))


def test_a_strategy_sees_each_utc_days_last_price_and_no_later_one(priced):
    snapshots = derive_snapshots(priced.market, ["BTC/USDT"], pd.Timestamp(NOW).value)
    quotes = LOG[LOG["symbol"] == "BTC/USDT"].set_index("timestamp")["price"]
    known = quotes if priced.kind == "quotes" else WALKS["BTC/USDT"]
    assert len(snapshots) > DAYS - 6
    assert (snapshots["taken_at"] == snapshots["taken_at"].dt.floor("D")).all()
    assert list(snapshots["price"]) == [known[:at].iloc[-1] for at in snapshots["taken_at"]]
    assert snapshots["atr14"].notna().any() == (priced.kind == "hours")


def test_the_edge_test_cuts_quotes_at_the_first_one_after_midnight():
    times = pd.to_datetime(["2025-03-01 22:10Z", "2025-03-02 00:20Z", "2025-03-02 02:15Z"])
    quotes = pd.DataFrame({"symbol": "BTCUSD", "timestamp": times, "price": [100, 102, 96.9]})
    call = {"posted_at": ["2025-03-01 22:07Z"], "symbol": "BTC", "direction": "BEARISH"}
    call = pd.DataFrame(call | {"confidence": 0.9})
    found = sessions_of(call, quotes, ["4h"], resolution="quotes", calendar="24/7")
    assert list(found.query("question == 'calls'")["gain"]) == pytest.approx([-1, 2.5])


@pytest.mark.whole_run
@pytest.mark.parametrize("kind", PRICES)
def test_a_whole_run_finds_planted_skill_in_words_that_fit_and_can_be_verified(
    ambang, tmp_path, kind
):
    (folder := tmp_path / "study").mkdir()
    fill_in(write_study(folder, kind), None)
    (folder / "rule.toml").write_text(
        'name = "dip"\nbase_confidence = 60\nhorizon_hours = 24\nlong = ["return_1d_pct < 0"]'
    )
    with (folder / "ambang.toml").open("a") as settings:
        # The file ends in [bars]. Until their stamp is stated, there is no verdict in favour.
        if kind == "hours":
            settings.write('stamp = "open"\n')
        settings.write('[strategies]\npath = "rule.toml"\n')
    run = ambang("run", folder)
    assert run.exit_code == 0
    page = (folder / "build/report.html").read_text()
    assert "Surer calls did better" in page
    assert not re.search("equity signal|equities|SPY|against the benchmark", page + run.stdout)
    assert ("own, so nothing else vouches" in page) == (kind == "quotes")
    graded = ambang("query", folder, "select max(n) > 0 as graded from calibration").stdout
    assert ("true" in graded.lower()) == (kind == "hours")
    assert ambang("freeze", folder, "--out", tmp_path / "evidence").exit_code == 0
    verified = ambang("verify", tmp_path / "evidence", "--inputs", folder)
    assert verified.exit_code == 0, verified.output
