"""Each call's weights, from what was known at its entry.

For `calls` the weight is 1, and for `gate` 1 or 0. For `confidence`, calls are compared within a
stratum: one source, one side and, where each call has its own, one horizon. So a bolder model, or
bolder longs, can't pose as skill.

1. v is the confidence less the stratum's mean over this session and the 19 before, counting the
   calls that were entered by then, this one included.
2. The weight is v less a shrunken mean of v over the stratum's calls on that symbol in earlier
   sessions: their sum over one more than their number. That removes a lasting taste for a stock.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE
from ambang_pipelines.audit.edge.renewals import RENEWAL_COLUMNS, with_renewals
from ambang_pipelines.audit.edge.tables import (
    EDGE_CALLS,
    NOT_ENTERED,
    NOT_FILLED,
    ON_BENCHMARK,
    REMEMBERED,
    TAKES_PART,
)
from ambang_pipelines.audit.edge.trade_calls import OF_TRADES, one_row_each
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.entries import in_time_order, on_benchmark
from ambang_pipelines.audit.markouts.tables import TRADE_WEIGHT
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import Floats, Indices, Stamps, to_stamps
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import TrainedUntil

USUAL_SESSIONS = 20
LEAST_WEIGHT = 1e-9
# These are a third of the markouts' bytes.
_UNUSED = ["cluster_id", "posted_at", "t0_price", "exit_price", "closing_jump_bps", "adjusted_bps"]


def find_calls(
    markouts: pd.DataFrame,
    sources: pd.DataFrame,
    audit: AuditSettings,
    trained_until: TrainedUntil = None,
    *,
    counted: Collection[str] = (),
) -> pd.DataFrame:
    """Returns the `edge_calls` table, in order of entry.

    The signals whose ids are `counted` take part, whatever their role would be.
    """
    calls = in_time_order(one_row_each(markouts.drop(columns=_UNUSED, errors="ignore")), "t0")
    calls = with_renewals(joined(calls, sources, "source"))
    roles = {
        TAKES_PART: calls["signal_id"].isin(counted),
        ON_BENCHMARK: on_benchmark(calls, audit),
        NOT_FILLED: calls["status"] == "not_filled",
        NOT_ENTERED: calls["t0_price_raw"].isna(),
        REMEMBERED: may_remember(calls, trained_until),
    }
    case = np.select(list(roles.values()), range(len(roles)), 0)
    role = pd.array(list(roles), dtype="str").take(case)
    calls = calls.assign(role=role, gated=calls["confidence"] >= audit.gate)
    weighed = taking_part(calls)
    sessions = audit_calendar(audit).session_from(weighed["session"])
    calls = calls.join(_confidence_weights(weighed, sessions))
    return EDGE_CALLS.typed(calls.filter([*EDGE_CALLS.columns, *OF_TRADES, *RENEWAL_COLUMNS]))


def may_remember(calls: pd.DataFrame, trained_until: TrainedUntil) -> pd.Series:
    """Returns which calls were entered in a session that their source may have trained on."""
    if isinstance(trained_until, dict):
        return calls["session"] <= pd.to_datetime(calls["source"].map(trained_until))
    return calls["session"] <= pd.Timestamp(trained_until)


def taking_part(calls: pd.DataFrame) -> pd.DataFrame:
    return calls[calls["role"] == TAKES_PART]


def has_thresholds(calls: pd.DataFrame) -> bool:
    """Returns False for bare calls, and for a book of equal weights, which has no bolder half."""
    return calls.empty or calls["confidence"].nunique() >= (2 if TRADE_WEIGHT in calls else 1)


def weights_of(calls: pd.DataFrame) -> dict[str, Floats]:
    """Returns each question's weights, for calls that take part."""
    return {
        CONFIDENCE: calls["weight"].to_numpy(float),
        CALLS: np.ones(len(calls)),
        GATE: calls["gated"].to_numpy(float),
    }


def _confidence_weights(calls: pd.DataFrame, sessions: Indices) -> pd.DataFrame:
    confidence, t0 = calls["confidence"].to_numpy(float), to_stamps(calls["t0"])
    strata = calls.groupby(["source", "direction", "only_horizon"], dropna=False)
    stratum = strata.ngroup().to_numpy()
    v = np.zeros(len(calls))
    for rows in pd.Series(stratum).groupby(stratum).indices.values():
        v[rows] = _above_usual(confidence[rows], t0[rows], sessions[rows])

    keys = [stratum, pd.factorize(calls["symbol"])[0], sessions]
    by_session = pd.Series(v).groupby(keys)
    so_far = by_session.agg(["sum", "count"]).groupby(level=[0, 1]).cumsum()
    earlier = so_far.groupby(level=[0, 1]).shift(fill_value=0)
    taste = (earlier["sum"] / (earlier["count"] + 1)).to_numpy()[by_session.ngroup()]
    weight = np.where(np.abs(v - taste) > LEAST_WEIGHT, v - taste, 0.0)
    return pd.DataFrame({"usual_confidence": confidence - v, "weight": weight}, calls.index)


def _above_usual(confidence: Floats, t0: Stamps, sessions: Indices) -> Floats:
    """Returns v for one stratum's calls, which are in order of entry."""
    # Measured from the first, a constant confidence gives exact zeros.
    shifted = confidence - confidence[0]
    sums = np.append(0.0, np.cumsum(shifted))
    first = np.searchsorted(sessions, sessions - (USUAL_SESSIONS - 1), side="left")
    last = np.searchsorted(t0, t0, side="right")
    return shifted - (sums[last] - sums[first]) / (last - first)
