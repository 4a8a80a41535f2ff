"""The column that flags small wins with rare large losses."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import compute_edge
from ambang_pipelines.market.calendar import get_calendar


def calls_row(returns, direction="BUY"):
    """The test of one call a session on a stock with these returns, against a flat benchmark."""
    calendar = get_calendar("XNYS")
    days = pd.to_datetime(calendar.dates[calendar.session_from("2025-01-02") :][: len(returns) + 1])
    closes = {"AAA": 100 * np.cumprod([1, *(1 + np.array(returns))]), "SPY": 100.0}
    bars = pd.DataFrame(closes, days).rename_axis(index="date", columns="symbol").stack()
    signals = pd.DataFrame({"timestamp": days[:-1].tz_localize("UTC") + pd.Timedelta(hours=15)})
    signals = signals.assign(symbol="AAA", direction=direction, confidence=0.7)
    options = {"horizons": ["1d"], "resolution": "daily", "prices": "adjusted"}
    edge = compute_edge(signals, bars.reset_index(name="close"), **options)
    return edge.set_index("question").loc["calls"]


@pytest.mark.parametrize(
    ("returns", "win_share", "skewed"),
    [
        pytest.param([0.01, 0.02, 0.03, -0.005] * 5, 0.75, True, id="no large loss yet"),
        pytest.param([0.01, -0.001] * 9 + [-0.04, 0.01], 0.5, True, id="one large loss"),
        pytest.param([0.02, -0.01] * 10, 0.5, False, id="even"),
        pytest.param([0.01] * 13 + [-0.01] * 7, 0.65, False, id="as many wins as chance gives"),
        pytest.param([0.01] * 9 + [-0.01], 0.9, False, id="too short"),
        pytest.param([0.01] * 19 + [-0.3], 0.95, False, id="nothing to flatter"),
    ],
)
def test_many_wins_or_a_long_left_tail_is_flagged(returns, win_share, skewed):
    row = calls_row(returns)
    assert (row["win_share"], row["skewed"]) == (win_share, skewed)


def test_a_short_wins_when_the_stock_falls():
    assert calls_row([-0.01, -0.02, -0.03, 0.005] * 5, "SELL")["win_share"] == 0.75
