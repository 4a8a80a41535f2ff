"""How many sessions would show an edge of a given size.

After n₀ sessions, the estimate's standard error is SE = sd(P) · √n₀ / ΣD. An edge of e bps above
the cost is found four times in five by the least n with

    e / SE · √(n / n₀) ≥ b(n, α) + 0.84

That rests on the noise of the record so far, and not on its estimate, which is mostly luck.
"""

from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.gains import ALPHA, ALPHA_SHARES, FEWEST_SESSIONS
from ambang_pipelines.audit.why.tables import PLAN
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.stats.anytime import anytime_bar

EDGES_BPS = (5.0, 10.0, 20.0, 50.0)
USUAL_EDGE_BPS = 10.0
SOON_YEARS = 2
FOUR_IN_FIVE = 0.84
_SESSIONS = np.arange(FEWEST_SESSIONS, 40 * 252 + 1.0)


def find_plan(sessions: pd.DataFrame, n_horizons: int, calendar: Calendar) -> pd.DataFrame:
    """Returns the `plan` table of `edge_sessions`, at the α that the advice has."""
    sessions = sessions[sessions["question"] == CALLS]
    tests = sessions.groupby(["source", "horizon"], dropna=False, sort=False).agg(
        n=("gain", "size"),
        spread=("gain", "std"),
        exposure=("exposure", "sum"),
        last=("session", "max"),
    )
    together = ALPHA * ALPHA_SHARES[CALLS] / n_horizons
    apart = together / max(sessions["source"].nunique(), 1)
    # The most that SE · √n₀ / e may be, for each n. It only grows.
    tolerated = {
        alpha: np.sqrt(_SESSIONS) / (anytime_bar(_SESSIONS, alpha) + FOUR_IN_FIVE)
        for alpha in (together, apart)
    }
    rows = []
    for test in tests.reset_index().itertuples():
        reach = tolerated[together if pd.isna(test.source) else apart]
        noise = 1e4 * test.spread * test.n / test.exposure if test.exposure else np.nan
        key: dict[str, Any] = {"source": test.source, "horizon": test.horizon}
        for edge_bps in EDGES_BPS:
            row = key | {"edge_bps": edge_bps}
            place = np.searchsorted(reach, noise / edge_bps)
            if test.n >= FEWEST_SESSIONS and noise > 0 and place < len(_SESSIONS):
                more = max(int(_SESSIONS[place]) - test.n, 0)
                end = calendar.session_from([test.last])[0] + more
                date = pd.Timestamp(calendar.dates[end]) if end < len(calendar.dates) else pd.NaT
                row |= {"sessions": int(_SESSIONS[place]), "more_sessions": more, "date": date}
            rows.append(row)
    return PLAN.of_rows(rows)
