"""How much of a session's capital each call gets, from what was known at its entry.

1. The pace is the most weight that the rule took in one session: over its last 20 sessions with
   any, and this one so far. A call gets its weight over the pace, so equal weights get about equal
   sizes from day to day, and a quiet day leaves capital idle.
2. With intraday bars, nobody knows at the first call how many will follow. So the rule's very first
   session assumes 20, and on a session busier than its pace, the last calls find no capital left.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Floats

PACE_SESSIONS = 20
FIRST_PACE = 20


def sizes_of(taken: pd.DataFrame, *, is_intraday: bool) -> Floats:
    """For rows with a `group`, a `session`, a `t0` and a positive `weight`. A session's sum ≤ 1."""
    together = taken.groupby(["group", "session", "t0"])
    entries = together["weight"].agg(["sum", "count"])
    days = entries.groupby(level=["group", "session"])
    so_far, totals = days.cumsum(), days["sum"].sum()
    busiest = totals.groupby(level="group").rolling(PACE_SESSIONS, 1).max().droplevel(0)
    before = busiest.groupby(level="group").shift().to_numpy()[days.ngroup()]

    first = FIRST_PACE * so_far["sum"] / so_far["count"] if is_intraday else 0.0
    pace = np.maximum(so_far["sum"], np.where(np.isnan(before), first, before))
    wanted = entries["sum"] / pace
    left = 1 - (wanted.groupby(level=["group", "session"]).cumsum() - wanted)
    granted = np.minimum(wanted, left.where(left > 1e-12, 0.0))
    return taken["weight"].to_numpy() * (granted / entries["sum"]).to_numpy()[together.ngroup()]
