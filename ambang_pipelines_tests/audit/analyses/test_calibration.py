"""The calibration of audited signals."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.calibration.scores import SIGNAL_CALIBRATION, calibrate_signals
from ambang_pipelines.study.audit import AuditSettings


def test_a_signal_hits_on_a_positive_adjusted_return_unless_unpriced_or_on_the_benchmark():
    markouts = pd.DataFrame(
        {
            "horizon": "1d",
            "signal_id": list("abcde"),
            "symbol": ["XYZ"] * 4 + ["SPY"],
            "confidence": [1.0, 0.9, 0.6, 0.6, 0.8],
            "adjusted_bps": [5, 0, -5, np.nan, 0],
            "session": pd.Timestamp("2026-03-02"),
            "exit_at": pd.Timestamp("2026-03-03T21:00Z"),
        }
    )
    sources, audit = markouts[["signal_id"]].assign(source=None), AuditSettings(resamples=100)
    scores, curve, _ = calibrate_signals(markouts, sources, ["1d", "5d"], audit)
    scores = SIGNAL_CALIBRATION.conform(scores).fillna({"band": "all"})
    assert scores[["horizon", "band", "n"]].values.tolist() == [
        ["1d", "all", 3],
        ["1d", "60-69", 1],
        ["1d", "90-100", 2],
        ["5d", "all", 0],
    ]
    np.testing.assert_allclose(scores.brier, [(0.81 + 0.36) / 3, 0.36, 0.405, np.nan])
    assert list(curve.calibrated) == [0, 0, 1]
