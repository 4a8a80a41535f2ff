"""What any frame of calls can be asked: its signals, entries or markouts."""

import pandas as pd

from ambang_pipelines.signals.tables import OWN_HORIZON


def at_horizon(calls: pd.DataFrame, horizon: str) -> pd.DataFrame:
    """Those of these signals, or entries, that are marked at `horizon`: a row for each markout."""
    if OWN_HORIZON not in calls:
        return calls
    return calls[calls[OWN_HORIZON] == horizon].reset_index(drop=True)


def states_confidence(calls: pd.DataFrame) -> bool:
    """False of signals, entries or markouts from a log of bare calls."""
    return calls.empty or bool(calls["confidence"].notna().any())
