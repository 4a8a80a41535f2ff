import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.analyses.calibration import SIGNAL_CALIBRATION, calibrate_signals
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.stats.calibration import Resampling
from ambang_pipelines.strategy.calibration import calibrate_receipts
from ambang_pipelines.strategy.calibration_tables import CALIBRATION
from ambang_pipelines.strategy.grading import grade
from ambang_pipelines_tests.strategy.examples import receipts_of, snapshots_of, strategy_of, total

RESAMPLING = Resampling(seed=1, resamples=100)


@pytest.mark.parametrize(
    ("forward", "shown"), [(1, (True, 150)), (51, (True, 100)), (121, (False, 120))]
)
def test_the_forward_record_takes_over_once_it_is_no_longer_small(forward, shown):
    strategy, rows = strategy_of(["price > 0"]), snapshots_of(*[{}] * 151)
    receipts = receipts_of(strategy, rows).assign(backfilled=np.arange(151) < 151 - forward)
    outcomes = grade(receipts, rows, restate=False)
    found = calibrate_receipts(receipts, outcomes, {"dip": strategy.version}, RESAMPLING)
    row = total(CALIBRATION.conform(found.headline), "pooled")
    assert (row.backfilled, row.n) == shown


def test_a_signal_hits_on_a_positive_adjusted_return_and_an_unpriced_one_is_in_no_score():
    markouts = pd.DataFrame(
        {
            "horizon": "1d",
            "confidence": [1.0, 0.9, 0.6, 0.6],
            "adjusted_bps": [5, 0, -5, np.nan],
            "session": pd.Timestamp("2026-03-02"),
            "exit_at": pd.Timestamp("2026-03-03T21:00Z"),
        }
    )
    scores, curve = calibrate_signals(markouts, ["1d", "5d"], get_calendar("XNYS"), RESAMPLING)
    scores = SIGNAL_CALIBRATION.conform(scores).fillna({"band": "all"})
    assert scores[["horizon", "band", "n"]].values.tolist() == [
        ["1d", "all", 3],
        ["1d", "60-69", 1],
        ["1d", "90-100", 2],
        ["5d", "all", 0],
    ]
    np.testing.assert_allclose(scores.brier, [(0.81 + 0.36) / 3, 0.36, 0.405, np.nan])
    assert list(curve.calibrated) == [0, 0, 1]
