"""What any frame of calls can be asked: its signals, entries or markouts."""

import numpy as np
import pandas as pd

from ambang_pipelines.signals.tables import OWN_HORIZON
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.study.inputs import SignalSettings


def at_horizon(calls: pd.DataFrame, horizon: str) -> pd.DataFrame:
    """Returns the signals, or entries, that are marked at `horizon`: a row for each markout."""
    if OWN_HORIZON not in calls or horizon == OWN:
        return calls
    return calls[calls[OWN_HORIZON] == horizon].reset_index(drop=True)


def states_confidence(calls: pd.DataFrame) -> bool:
    """Returns False for signals, entries or markouts from a log of bare calls."""
    return calls.empty or bool(calls["confidence"].notna().any())


def claims_probability(settings: SignalSettings | None, calls: pd.DataFrame) -> bool:
    """Returns whether the confidences of these calls can be judged as chances of being right.

    Whoever gave a call under a half would make the opposite one. So where three quarters are under
    a half, the number is a strength, such as 2·|p − ½|, unless `probability` says otherwise.
    """
    if settings and (not settings.is_probability or settings.probability):
        return settings.is_probability
    confidence = calls["confidence"].to_numpy(float, na_value=np.nan)
    n_stated = np.count_nonzero(~np.isnan(confidence))
    return not n_stated or bool(np.count_nonzero(confidence < 0.5) < 0.75 * n_stated)
