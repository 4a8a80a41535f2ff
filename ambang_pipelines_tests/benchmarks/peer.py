"""What a careful quant would write instead: pandas.merge_asof, then scipy.stats.bootstrap.

It imports nothing of Ambang's, and reads the same stored Parquet files, one symbol at a time.

    python peer.py STUDY FILES.json
"""

import json
import sys
from pathlib import Path

import exchange_calendars
import numpy as np
import pandas as pd

MINUTE = pd.Timedelta(minutes=1)
HORIZONS = {"1h": 0, "close": 0, "1d": 1, "5d": 5}


def read_inputs(study: Path):
    signals = pd.read_csv(study / "signals.csv")
    signals["posted_at"] = pd.to_datetime(signals["posted_at"]).dt.as_unit("ns")
    actions = pd.read_csv(study / "actions.csv", parse_dates=["ex_date"])
    actions["time"] = actions["ex_date"].dt.tz_localize("America/New_York").dt.tz_convert("UTC")
    calendar = exchange_calendars.get_calendar("XNYS", start="2023-01-01", end="2026-12-31")
    return signals, actions, pd.DatetimeIndex(calendar.opens), pd.DatetimeIndex(calendar.closes)


def adjusted_bars(files, dividends):
    bars = pd.read_parquet(files, columns=["time", "open", "close"])
    factor, close = np.ones(len(bars)), bars["close"].to_numpy()
    for ex, cash in zip(
        bars["time"].searchsorted(dividends["time"]), dividends["value"], strict=True
    ):
        factor[:ex] *= 1 - cash / close[ex - 1]
    return bars.assign(open=bars["open"] * factor, close=close * factor)


def markouts(files, signals, actions, opens, closes):
    dividends = dict(list(actions.groupby("symbol")))
    minute = pd.DatetimeIndex(signals["posted_at"].dt.floor("min") + MINUTE)
    session = closes.searchsorted(minute, side="right")
    signals = signals.assign(t0=minute.where(minute > opens[session], opens[session]))
    rows = []
    for horizon, sessions in HORIZONS.items():
        target = pd.Series(closes[session + sessions])
        if horizon == "1h":
            target = target.clip(upper=signals["t0"] + 60 * MINUTE)
        rows.append(signals.assign(horizon=horizon, target=target))
    rows = pd.concat(rows, ignore_index=True).sort_values("t0")

    def enter(rows, bars, name):
        bars = bars[["time", "open"]].set_axis(["t0", name], axis=1)
        return pd.merge_asof(rows, bars, on="t0", direction="forward", tolerance=5 * MINUTE)

    def leave(rows, bars, name):
        bars = bars[["time", "close"]].set_axis(["target", name], axis=1)
        return pd.merge_asof(rows.sort_values("target"), bars, on="target", tolerance=30 * MINUTE)

    spy = adjusted_bars(files["SPY"], dividends["SPY"])
    rows = leave(enter(rows, spy, "spy_in"), spy, "spy_out").sort_values("t0")
    priced = []
    for symbol, its_rows in rows.groupby("symbol"):
        bars = adjusted_bars(files[symbol], dividends[symbol])
        priced.append(leave(enter(its_rows, bars, "entry"), bars, "exit"))
    rows = pd.concat(priced, ignore_index=True)
    d = np.where(rows["direction"] == "BULLISH", 1e4, -1e4)
    signed = d * (rows["exit"] / rows["entry"] - 1)
    return rows.assign(
        signed_bps=signed, adjusted_bps=signed - d * (rows.spy_out / rows.spy_in - 1)
    )


def spearman(x, y, axis=-1):
    from scipy.stats import pearsonr, rankdata

    return pearsonr(rankdata(x, axis=axis), rankdata(y, axis=axis), axis=axis).statistic


def intervals(rows):
    """scipy has no cluster or block scheme, so its plain one runs once in place of each."""
    from scipy.stats import bootstrap

    options = {"n_resamples": 10_000, "method": "percentile", "vectorized": True, "batch": 500}
    for _, priced in rows.dropna(subset="adjusted_bps").groupby("horizon"):
        pair = (priced["confidence"].to_numpy(), priced["adjusted_bps"].to_numpy())
        for seed in (1, 2):
            yield bootstrap(pair, spearman, paired=True, rng=seed, **options).confidence_interval
            gated = (pair[1][pair[0] >= 0.85],)
            yield bootstrap(gated, np.mean, rng=seed, **options).confidence_interval


if __name__ == "__main__":
    files = json.loads(Path(sys.argv[2]).read_text())
    print(*intervals(markouts(files, *read_inputs(Path(sys.argv[1])))), sep="\n")
