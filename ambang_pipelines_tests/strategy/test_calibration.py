import numpy as np
import pytest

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
