"""One strategy from the bars, through its receipts, to markouts, statistics and the ledger."""

import numpy as np
import pandas as pd
import pytest
import talib

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.published import open_published
from ambang_pipelines_tests.markets import at
from ambang_pipelines_tests.strategy.endpoint import serving
from ambang_pipelines_tests.strategy.examples import run_steps, total
from ambang_pipelines_tests.studies import evaluated

DAYS = pd.DatetimeIndex(get_calendar("XNYS").dates).to_series()["2024-01-02":"2024-12-31"].index
RULES = """\
name = "follow"
base_confidence = 60
horizon_hours = 24
long = ["return_1d_pct > 0.5"]
short = ["return_1d_pct < -0.5"]
adjust = [{ when = "return_1d_pct > 1.5", delta = 25 }, { when = "return_1d_pct < -1.5", delta = 25 }]
"""  # noqa: E501
ALONE = '[bars]\npath = "bars.csv"\nresolution = "daily"\n[strategies]\npath = "follow.toml"\n'
AUDITED = """\
[signals]
strategy = "follow"
[audit]
horizons = ["close"]
gate = 0.8
resamples = 200
[[monitor]]
name = "follow"
since = 2024-01-02
"""


def write(folder, settings, sessions=None):
    """Synthetic daily bars in which each return carries on half of the last. SPY stands still."""
    rng, frames = np.random.default_rng(0), []
    for symbol in ("AAA", "BBB", "CCC", "SPY"):
        returns = rng.normal(0, 0.01 * (symbol != "SPY"), len(DAYS))
        for n in range(1, len(DAYS)):
            returns[n] += 0.5 * returns[n - 1]
        close = (100 * np.cumprod(1 + returns)).round(2)
        frame = pd.DataFrame(
            {"symbol": symbol, "date": DAYS, "open": np.r_[100, close[:-1]], "close": close}
        )
        ends = frame[["open", "close"]]
        frames.append(
            frame.assign(high=ends.max(axis=1) + 0.1, low=ends.min(axis=1) - 0.1)[:sessions]
        )
    prices = pd.concat(frames, ignore_index=True)
    prices.to_csv(folder / "bars.csv", index=False)
    (folder / "follow.toml").write_text(RULES)
    (folder / "ambang.toml").write_text(settings)
    return prices


@pytest.mark.whole_run
def test_a_strategy_runs_through_markouts_statistics_and_the_monitor(tmp_path, ambang):
    prices = write(tmp_path, ALONE + AUDITED)
    before = 100 * (prices.close / prices.groupby("symbol").close.shift() - 1)
    after = (1e4 * (prices.close / prices.open - 1)).groupby(prices.symbol).shift(-1)
    calls = prices.assign(bps=np.sign(before) * after, before=before)[before.abs() > 0.5]
    case = calls.iloc[0]
    (tmp_path / "golden.csv").write_text(
        "symbol,posted_at,direction,horizon,status,t0,t0_price_raw,t0_price,signed_bps,adjusted_bps\n"
        f"AAA,{case.date:%F}T21:00Z,{'BULLISH' if case.before > 0 else 'BEARISH'},close,ok,"
        f"{DAYS[case.name + 1]:%F}T14:30Z,{case.close},,{case.bps},{case.bps}\n"
    )
    result = ambang("run", tmp_path)
    assert result.exit_code == 0, result.stderr
    assert "follow (backfilled)" in result.stdout and "are backfilled" in result.stderr

    published = open_published(tmp_path)
    names = ("receipts", "markouts", "statistics", "verdicts", "signal_calibration")
    receipts, markouts, statistics, verdicts, calibration = (
        published.read(all_tables()[n]) for n in names
    )
    assert set(markouts.signal_id) == set(receipts.receipt_id[receipts.side != "NO_TRADE"])
    assert len(markouts) == len(calls)
    gate = statistics.set_index("estimand").loc["gate_mean_bps"]
    assert gate.estimate == pytest.approx(calls.bps[calls.before.abs() > 1.5].mean())
    # The rule paid, but backfilled receipts are no forward record.
    assert verdicts.empty
    assert published.read(all_tables()["all_call_marks"])["period_return"].sum() > 0
    assert calibration.hit_rate[0] == pytest.approx((calls.bps.dropna() > 0).mean())

    explained = ambang("explain", tmp_path, markouts.signal_id[0]).stdout
    assert "Every condition for" in explained or "every condition for" in explained
    assert "adjusted_bps" in explained


def test_signals_may_only_name_a_strategy_that_exists(tmp_path):
    write(tmp_path, ALONE + '[signals]\nstrategy = "folow"', sessions=2)
    with pytest.raises(InputError, match='mean "follow"'):
        evaluated(tmp_path, "raw_signals")


def test_backfilled_receipts_from_the_bars_are_reviewed_only_on_request(tmp_path, monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with serving() as endpoint:
        for backfilled, asked in (("false", 4), ("true", 12)):
            review = f'base_url = "{endpoint.url}", model = "m", backfilled = {backfilled}'
            write(tmp_path, f"{ALONE}review = {{ {review} }}", sessions=3)
            found = run_steps(tmp_path, at("2024-01-04 17:00"))
            assert len(endpoint.requests) == found.receipts.review.count() == asked
            assert (~found.receipts.backfilled).sum() == 4


def test_real_minute_bars_with_extended_hours(copy_real):
    folder = copy_real("extended-2025")
    (folder / "follow.toml").write_text(RULES)
    with (folder / "ambang.toml").open("a") as settings:
        settings.write('\n[strategies]\npath = "follow.toml"\n')
    found = run_steps(folder)

    minutes = pd.read_csv(folder / "bars/MSFT.csv.gz", index_col=0).rename(columns=str.lower)
    minutes.index = pd.to_datetime(minutes.index, utc=True).tz_convert("America/New_York")
    regular = minutes.between_time("09:30", "15:59")
    days = regular.groupby(regular.index.date).agg({"high": "max", "low": "min", "close": "last"})
    ours = found.snapshots.query("symbol == 'MSFT'")
    np.testing.assert_array_equal(ours.price, days.close)
    np.testing.assert_allclose(ours.atr14, talib.ATR(days.high, days.low, days.close), rtol=1e-12)
    np.testing.assert_allclose(ours.rsi14, talib.RSI(days.close), rtol=1e-12)
    # Five symbols on 39 sessions: 14 have no ATR yet, and the last has no exit.
    assert total(found.calibration, "pooled", "follow").n == 5 * (39 - 14 - 1)
