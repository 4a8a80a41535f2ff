import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.audit.analyses.positions.fifo import match_fills
from ambang_pipelines.audit.analyses.positions.prices import price_at
from ambang_pipelines.market.bars import BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.markets import at, bars_of


def positions_of(quantities, closes_only=False):
    """Each fill's price is its place in the list."""
    fills = pd.DataFrame(
        {
            "symbol": "ZA",
            "filled_at": at("2025-03-03 10:00"),
            "direction": np.where(np.array(quantities) > 0, "BULLISH", "BEARISH"),
            "quantity": np.abs(quantities),
            "price": np.arange(len(quantities)),
            "closes_only": closes_only,
        }
    )
    return match_fills(fills, [], {}, long_only=False)


@given(st.lists(st.integers(-5, 5).filter(bool), min_size=1, max_size=12))
def test_lots_agree_with_a_queue_of_single_shares(quantities):
    queue, pairs = [], []
    for fill, quantity in enumerate(quantities):
        for _ in range(abs(quantity)):
            if queue and quantities[queue[0]] * quantity < 0:
                pairs.append((queue.pop(0), fill))
            else:
                queue.append(fill)
    parts, unmatched = positions_of(quantities)
    shares = parts.loc[parts.index.repeat(parts["quantity"])].fillna({"exit_price": -1})
    found = zip(shares["entry_price"], shares["exit_price"], strict=True)
    assert sorted(found) == sorted(pairs + [(fill, -1) for fill in queue])
    assert unmatched.empty


def test_fractional_shares_leave_no_dust():
    parts, _ = positions_of([0.1, 0.2, -0.3, 0.3, -0.1, -0.2])
    assert len(parts) == 4
    assert parts["closed_at"].notna().all()


def test_a_cover_never_opens_a_long():
    parts, unmatched = positions_of([-2, 5], closes_only=[False, True])
    assert (parts["quantity"].tolist(), unmatched["price"].tolist()) == ([2], [1])


@pytest.mark.parametrize(
    ("resolution", "time", "price"),
    [
        ("minute", "03 09:30:40", 1),
        ("minute", "03 09:59:00", 2),
        ("minute", "03 12:00:00", np.nan),
        ("minute", "03 23:59:59", 4),
        ("minute", "04 08:00:00", 4),
        ("daily", "03 10:00:00", 1),
        ("daily", "03 15:00:00", 2),
        ("daily", "04 08:00:00", 2),
    ],
)
def test_the_benchmark_at_a_fill_is_fresh_or_missing(resolution, time, price):
    prices = {"2025-03-03 09:30": (1, 2), "2025-03-04 09:30": (5, 6)}
    prices |= {"2025-03-03 15:59": (3, 4)} if resolution == "minute" else {}
    bars = BarsInMemory({"SPY": bars_of("SPY", prices)}, resolution)
    history = Market(bars, Conventions.of(AuditSettings(), bars)).history("SPY")
    found = price_at(np.array([at(f"2025-03-{time}").value]), history)
    assert found.price[0] == pytest.approx(price, nan_ok=True)
