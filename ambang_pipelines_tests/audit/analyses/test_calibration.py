"""The calibration of audited signals."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.calibration import SIGNAL_CALIBRATION, calibrate_signals
from ambang_pipelines.study.audit import AuditSettings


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
    scores, curve = calibrate_signals(markouts, ["1d", "5d"], AuditSettings(resamples=100))
    scores = SIGNAL_CALIBRATION.conform(scores).fillna({"band": "all"})
    assert scores[["horizon", "band", "n"]].values.tolist() == [
        ["1d", "all", 3],
        ["1d", "60-69", 1],
        ["1d", "90-100", 2],
        ["5d", "all", 0],
    ]
    np.testing.assert_allclose(scores.brier, [(0.81 + 0.36) / 3, 0.36, 0.405, np.nan])
    assert list(curve.calibrated) == [0, 0, 1]
