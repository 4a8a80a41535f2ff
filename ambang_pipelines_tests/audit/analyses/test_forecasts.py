"""The slope of realized against forecast returns, on synthetic returns."""

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from ambang_pipelines.audit.analyses.forecasts import forecast_slopes, slope_of
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.planted import DAYS

DAY, WEEK = Horizon("1d"), Horizon("5d")


@pytest.mark.parametrize(
    ("slope", "noise", "verdict"),
    [
        (0.3, 100, "too_large"),
        (2, 100, "too_small"),
        (1, 100, "consistent"),
        (1, 1e5, "inconclusive"),
    ],
)
def test_a_planted_slope_is_found_on_both_sides(slope, noise, verdict):
    rng = np.random.default_rng(0)
    forecast = rng.normal(0, 100, 1000)
    realized = slope * forecast + rng.normal(0, noise, 1000)
    calls = pd.DataFrame({"signal_id": range(1000), "forecast_bps": forecast, "source": "a"})
    markouts = calls[["signal_id"]].assign(
        horizon="1d",
        session=DAYS[:100].repeat(10),
        direction=np.where(forecast > 0, "BULLISH", "BEARISH"),
        signed_bps=np.sign(forecast) * realized,
    )
    sources = calls[["signal_id", "source"]]
    found = forecast_slopes(markouts, calls, sources, [DAY, WEEK], AuditSettings())
    assert found["verdict"].tolist() == [verdict] * 2
    assert found["slope"][0] == pytest.approx(np.linalg.lstsq(forecast[:, None], realized)[0][0])
    assert found["low"][0] < slope < found["high"][0]


def test_few_sessions_or_one_huge_forecast_give_no_interval():
    x, session = np.ones(100), np.arange(100)
    assert np.isnan(slope_of(x, x, session // 10, DAY)["low"])
    assert np.isnan(slope_of(np.append(1e3, x[1:]), x, session, DAY)["low"])
    assert slope_of(x, x, session, DAY)["low"] == pytest.approx(1)


FORECASTS = {
    "always_long": lambda rng, prices: rng.uniform(0.5, 1.5, prices.shape),
    "heavy_tailed": lambda rng, prices: np.abs(rng.standard_t(2, prices.shape)),
    "fixed_target": lambda rng, prices: -prices,
}


@pytest.mark.parametrize("kind", FORECASTS)
def test_with_no_skill_the_interval_holds_zero_though_windows_overlap(kind):
    rng, session, missed = np.random.default_rng(1), np.arange(120).repeat(8), []
    for _ in range(400):
        daily = rng.normal(size=(126, 8)) + rng.normal(size=(126, 1))
        forecast = FORECASTS[kind](rng, (daily.cumsum(axis=0) - daily)[:120])
        realized = sliding_window_view(daily, 6, axis=0).sum(axis=2)[:120]
        found = slope_of(forecast.ravel(), realized.ravel(), session, WEEK)
        missed.append(found["low"] > 0 or found["high"] < 0)
    assert 0.005 < np.mean(missed) < 0.085
