"""A price that is missing is never found."""

import pandas as pd
import pytest

from ambang_pipelines import compute_markouts
from ambang_pipelines_tests.market.ingest.made import WEEK


@pytest.mark.parametrize(
    ("change", "statuses"),
    [
        ({"open": 0}, ["ok", "missing_t0_bar"]),
        ({"open": 22, "volume": 0}, ["missing_exit_bar", "missing_t0_bar"]),
    ],
)
def test_a_day_with_a_bad_open_ends_a_return_and_a_halt_does_not(change, statuses):
    flat = pd.DataFrame({"date": WEEK, "open": 20, "close": 20, "volume": 9})
    stock = flat.assign(close=[20, 22, 20, 20, 20])
    stock.loc[1, list(change)] = list(change.values())
    posted_at = [f"{day}T12:00Z" for day in WEEK[:2]]
    signals = pd.DataFrame({"posted_at": posted_at, "symbol": "XYZ", "direction": "buy"})
    with pytest.warns(UserWarning, match="(?i)no call is entered|Days are missing"):
        found = compute_markouts(
            signals.assign(confidence=[0.6, 0.9]),
            {"SPY": flat, "XYZ": stock},
            resolution="daily",
            horizons=["1d"],
        )
    assert found["status"].tolist() == statuses
    assert found["adjusted_bps"].dropna().tolist() == pytest.approx([1000] * statuses.count("ok"))
