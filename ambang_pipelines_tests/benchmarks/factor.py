"""A synthetic daily factor with a little skill, on closes alone, of any number of stocks."""

from pathlib import Path

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines_tests.benchmarks import tear_sheet
from ambang_pipelines_tests.benchmarks.processes import Cost, python

SESSIONS = 500
SETTINGS = """\
[signals]
path = "factor.csv"
means = "factor"

[bars]
path = "closes.csv"
resolution = "daily"

[audit]
horizons = ["1d", "5d"]
"""
GOLDEN = (
    "symbol,posted_at,direction,horizon,status,t0,t0_price_raw,t0_price,signed_bps,adjusted_bps"
)


def write_study(folder: Path, stocks: int, sessions: int = SESSIONS) -> Path:
    """Each score is posted an hour before the close at which it enters."""
    calendar, rng = get_calendar("XNYS"), np.random.default_rng(stocks)
    span = np.arange(sessions + 6) + int(calendar.session_from("2023-01-03"))
    market, own = rng.normal(3e-4, 0.008, (len(span), 1)), rng.normal(0, 0.015, (len(span), stocks))
    symbols = [f"S{n:04}" for n in range(stocks)]
    returns = np.hstack([market, rng.uniform(0.5, 1.5, stocks) * market + own])
    closes = pd.DataFrame(100 * np.cumprod(1 + returns, axis=0), columns=["SPY", *symbols]).round(4)
    closes.index = pd.Index(calendar.dates[span], name="date")

    posted = pd.to_datetime(calendar.closes[span[:sessions]] - 3600 * 10**9, utc=True)
    scores = (2 * own[1 : sessions + 1] + rng.normal(size=(sessions, stocks))).round(5)
    factor = pd.DataFrame(scores, posted.strftime("%Y-%m-%dT%H:%M:%SZ"), symbols)

    best, golden = factor.iloc[0].idxmax(), [GOLDEN]
    for n in (1, 5):
        stock, spy = 1e4 * (closes.iloc[n] / closes.iloc[0] - 1)[[best, "SPY"]]
        golden.append(f"{best},{factor.index[0]},BULLISH,{n}d,ok,,,,{stock},{stock - spy}")

    folder.mkdir(parents=True)
    closes.to_csv(folder / "closes.csv")
    factor.stack().rename("factor").rename_axis(["posted_at", "symbol"]).to_csv(
        folder / "factor.csv"
    )
    (folder / "golden.csv").write_text("\n".join(golden))
    (folder / "ambang.toml").write_text(SETTINGS)
    return folder


def alphalens(folder: Path) -> Cost:
    return python("-P", tear_sheet.__file__, folder)
