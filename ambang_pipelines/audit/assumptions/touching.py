"""Which doubts about prices touch a call, and how much the calls would gain by them.

A call's window runs from its entry to its exit. With no exit it runs to its target, as the edge
test counts it until then. A doubt about the benchmark touches every other symbol's calls.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.targets import find_targets
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.doubts import COPIED_OPENS
from ambang_pipelines.market.stamps import MINUTE, NO_STAMP, Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import OWN, Horizon

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True, eq=False)
class Touches:
    """`doubts` are the rows of `price_doubts` that touch a call, in order of time.

    `gains` has, for each kind of doubt that is weighed, the bps that each call owes to it.
    """

    doubts: pd.DataFrame
    gains: dict[str, Floats]


def find_touches(doubts: pd.DataFrame, calls: pd.DataFrame, conventions: Conventions) -> Touches:
    """Returns the doubts that touch `calls`, which are the rows of `markouts` with an entry."""
    t0, ends = to_stamps(calls["t0"]), _ends(calls, conventions)
    posted_at = to_stamps(calls["posted_at"])
    wait_minutes = (t0 - posted_at) / MINUTE
    sides = signs_of(calls["direction"])
    rows_of = calls.groupby("symbol").indices
    # Against itself, the benchmark earns zero at any price.
    rows_of[conventions.benchmark] = np.flatnonzero(calls["symbol"] != conventions.benchmark)

    doubts = doubts[doubts["symbol"].isin(list(rows_of))].reset_index(drop=True)
    since, until = to_stamps(doubts["since"]), to_stamps(doubts["until"])
    until = np.where(until == NO_STAMP, _NEVER, until)
    is_weighed = (doubts["effect"] == "weighed").to_numpy()
    moves = np.where(is_weighed, doubts["move_bps"], 0)
    leads = doubts["lead_minutes"].fillna(np.inf)

    touched = np.zeros(len(doubts), dtype=bool)
    gains = {kind: np.zeros(len(calls)) for kind in doubts["kind"][is_weighed].unique()}
    for (kind, symbol, lead), at in doubts.groupby(["kind", "symbol", leads]).indices.items():
        rows = rows_of[symbol][wait_minutes[rows_of[symbol]] < lead]
        if kind == COPIED_OPENS:
            rows = rows[~conventions.calendar.is_regular(posted_at[rows])]
        n_entered = np.searchsorted(np.sort(t0[rows]), until[at], side="left")
        n_over = np.searchsorted(np.sort(ends[rows]), since[at], side="right")
        touched[at] = n_entered > n_over
        if kind in gains:
            begun = _total_up_to(since[at], moves[at], ends[rows] - 1)
            over = _total_up_to(until[at], moves[at], t0[rows])
            way = -1 if symbol == conventions.benchmark else 1
            gains[kind][rows] += way * sides[rows] * (begun - over)
    return Touches(doubts[touched].sort_values("since", kind="stable"), gains)


def _ends(calls: pd.DataFrame, conventions: Conventions) -> Stamps:
    ends = to_stamps(calls["exit_at"]).copy()
    still_open = np.flatnonzero(ends == NO_STAMP)
    unpriced = calls.iloc[still_open]
    t0, sessions = to_stamps(unpriced["t0"]), conventions.calendar.session_from(unpriced["session"])
    at: Indices
    for horizon, at in unpriced.groupby("horizon").indices.items():
        length = conventions.max_hold if horizon == OWN else Horizon(horizon)
        targets = find_targets(t0[at], sessions[at], length, conventions)
        ends[still_open[at]] = np.minimum(targets.stamp, conventions.cutoff)
    return ends


def _total_up_to(stamps: Stamps, values: Floats, limits: Stamps) -> Floats:
    """Returns, for each limit, the sum of the values whose stamp is no later."""
    order = np.argsort(stamps)
    running = np.append(0, values[order].cumsum())
    return running[np.searchsorted(stamps[order], limits, side="right")]
