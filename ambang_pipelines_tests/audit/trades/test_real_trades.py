"""Two public logs at `own`, against values that a separate program computed."""

import json

import pandas as pd
import pytest

from ambang_pipelines_tests.studies import of_frames

OPTIONS = {"calendar": "24/7", "horizons": ["own"], "timezone": "UTC", "stamp": "open"}


def test_a_follower_of_a_freqtrade_backtest(real):
    folder = real / "trades/freqtrade"
    results = json.loads((folder / "backtest-result.json").read_text())
    log = pd.DataFrame(results["strategy"]["StrategyTestV3"]["trades"])
    log = log[["pair", "open_date", "close_date", "open_rate", "close_rate"]]
    bars = {
        file.name.split("-")[0].replace("_", "/"): pd.read_feather(file)
        for file in (folder / "bars").iterdir()
    }
    columns = {"symbol": "pair", "posted_at": "open_date", "closed_at": "close_date"}
    columns |= {"entry_price": "open_rate", "exit_price": "close_rate"}
    made, _ = of_frames(log.assign(side="BUY"), bars, resolution="5m", columns=columns, **OPTIONS)
    assert made.trades["exit_reason"].tolist() == ["closed"] * 179
    means = made.trades[["signed_bps", "logged_bps"]].mean(skipna=False)
    assert means.tolist() == pytest.approx([44.02, 58.21], abs=0.005)


def test_shorts_with_stops_and_targets(real):
    folder = real / "trades/stops"
    log = pd.read_csv(folder / "signals.csv").assign(symbol="SOLUSDT")
    bars = {"SOLUSDT": pd.read_csv(folder / "solusdt_15m_30d.csv")}
    reading = {"columns": {"stop": "sl", "take_profit": "tp"}, "key": ["timestamp", "ob_idx"]}
    made, _ = of_frames(log, bars, resolution="15m", **reading, **OPTIONS)
    assert made.trades["exit_reason"].value_counts().to_dict() == {"open": 7, "take_profit": 5}
    expected = [184.84, 267.48, 419.45, 529.08, 580.75]
    assert sorted(made.trades["signed_bps"].dropna()) == pytest.approx(expected, abs=0.005)
