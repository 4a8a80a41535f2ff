"""What each trade gets of an account at `own`, where nobody knows how long it will be held.

1. The *pace* is the most weight that the rule has had open at once, over its last 20 sessions with
   an entry, this one included. The first session assumes 20 trades.
2. A trade gets its weight over the pace, of the account with its open trades at cost.
3. It gets no more than the cash that is left, so the account never borrows.
"""

import heapq
from collections import deque

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import Floats

PACE_SESSIONS = 20
FIRST_PACE = 20


def fund_trades(taken: pd.DataFrame) -> Floats:
    """Returns what each trade is worth at its entry, in an account that starts at 1.

    The rows have `group`, `session`, `t0`, `weight`, `freed_at` and `earned`, which is the trade's
    return and reaches the account at `freed_at`. Each group has an account of its own.
    """
    positions = np.zeros(len(taken))
    for rows in taken.groupby("group").indices.values():
        positions[rows] = _fund_account(taken.iloc[rows])
    return positions


def _fund_account(trades: pd.DataFrame) -> list[float]:
    session, weight, freed_at, earned = (
        trades[name].tolist() for name in ("session", "weight", "freed_at", "earned")
    )
    positions = [0.0] * len(trades)
    cash, invested, open_weight = 1.0, 0.0, 0.0
    running: list[tuple[int, int]] = []
    peaks: deque[float] = deque(maxlen=PACE_SESSIONS)
    today = None
    for t0, together in sorted(trades.groupby("t0").indices.items()):
        while running and running[0][0] <= t0:
            _, n = heapq.heappop(running)
            cash += positions[n] * (1 + earned[n])
            invested, open_weight = invested - positions[n], open_weight - weight[n]

        new = together.tolist()
        wanted = sum(weight[n] for n in new)
        open_weight += wanted
        if session[new[0]] != today:
            today = session[new[0]]
            peaks.append(0.0 if peaks else FIRST_PACE * wanted / len(new))
        peaks[-1] = max(peaks[-1], open_weight)

        granted = min((cash + invested) * wanted / max(peaks), cash)
        granted = granted if granted > 1e-12 else 0.0
        cash, invested = cash - granted, invested + granted
        for n in new:
            positions[n] = granted * weight[n] / wanted
            heapq.heappush(running, (freed_at[n], n))
    return positions
