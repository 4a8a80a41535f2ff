"""LEAN's minutes and freqtrade's five minutes, against the same files read with pandas."""

import pandas as pd
import pytest

from ambang_pipelines import InputError, compute_markouts
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.cli.inputs import market_from_files, signals_from_files
from ambang_pipelines.study import load_study

MINUTE = pd.Timedelta(minutes=1)


def marked(folder, bars, call, settings=""):
    (folder / "calls.csv").write_text(f"posted_at,symbol,direction,confidence\n{call},BULLISH,0.9")
    (folder / "ambang.toml").write_text(
        '[signals]\npath = "calls.csv"\n[audit]\ncalendar = "24/7"\nhorizons = ["4h"]\n'
        f'[bars]\npath = "{bars.as_posix()}"\n{settings}'
    )
    study = load_study(folder)
    market = market_from_files(study).market
    return reprice_signals(signals_from_files(study), market, study.horizons, study.audit).iloc[0]


@pytest.fixture(scope="module")
def minutes(real):
    days = []
    for file in sorted((real / "crypto/lean/minute/btcusd").iterdir()):
        day = pd.read_csv(file, names=["ms", "open", "high", "low", "close", "volume"])
        starts = pd.Timestamp(file.name[:8], tz="UTC") + pd.to_timedelta(day["ms"], "ms")
        days.append(day.set_index(starts.rename("timestamp")))
    return pd.concat(days)


def test_a_call_at_half_past_ten_is_marked_across_midnight(tmp_path, real, minutes):
    row = marked(tmp_path, real / "crypto/lean", "2018-04-05T22:30Z,BTC")
    start, end = pd.Timestamp("2018-04-05 22:31Z"), pd.Timestamp("2018-04-06 02:31Z")
    assert (row.symbol, row.t0, row.exit_at, row.clamped) == ("BTC/USD", start, end, False)
    assert row.adjusted_bps == pytest.approx(1e4 * (minutes.close[end] / minutes.open[start] - 1))


def test_hours_built_from_minutes_give_their_returns_over_the_same_instants(minutes):
    hours = minutes.resample("1h").agg({"open": "first", "close": "last"})
    posted = pd.date_range("2018-04-05 00:30Z", "2018-04-06 18:30Z", freq="h")
    calls = pd.DataFrame({"symbol": "BTCUSD", "direction": "BEARISH", "confidence": 1}, posted)

    def on(bars, resolution, horizon, later):
        signals = calls.assign(posted_at=posted + later * MINUTE).reset_index(drop=True)
        settings = {"calendar": "24/7", "resolution": resolution, "horizons": [horizon]}
        return compute_markouts(signals, {"BTC-USD": bars}, stamp="open", **settings)

    # The minute that starts 239 minutes after the hour ends when the fourth hourly bar does.
    hourly, fine = on(hours, "1h", "4h", 0), on(minutes, "minute", "239m", 29)
    assert set(hourly["status"]) == {"ok"}
    assert list(hourly["signed_bps"]) == pytest.approx(list(fine["signed_bps"]), abs=1e-9)


def test_freqtrades_files_are_priced_only_at_their_own_size(tmp_path, real):
    folder, call = real / "crypto/freqtrade", "2018-01-15T22:30Z,ETH"
    with pytest.raises(InputError, match='Set resolution = "5m"'):
        marked(tmp_path, folder, call, 'resolution = "1h"')
    row = marked(tmp_path, folder, call, 'resolution = "5m"')
    bars = pd.read_feather(folder / "ETH_BTC-5m.feather").set_index("date")
    ratio = bars.close["2018-01-16 02:30Z"] / bars.open["2018-01-15 22:35Z"]
    assert (row.symbol, row.signed_bps) == ("ETH/BTC", pytest.approx(1e4 * (ratio - 1)))
