"""The ways to follow a source, as a weight for each call."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.tables import AS_LOGGED, BY_EDGE, FLAT, GATED, LEARNED_GATE
from ambang_pipelines.audit.edge.calls import has_thresholds
from ambang_pipelines.audit.edge.gains import Grouping, groupings
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.tables import TRADE_VALUE
from ambang_pipelines.market.stamps import NO_STAMP, Floats
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class FollowRule:
    """One rule at one horizon, for all sources together or for each apart."""

    name: str
    horizon: Horizon
    pieces: Pieces
    grouping: Grouping
    weights: Floats

    def labelled(self, rows: pd.DataFrame) -> pd.DataFrame:
        source = self.grouping.names.take(rows["group"].to_numpy())
        return rows.assign(source=source, horizon=self.horizon, rule=self.name)


def rules_of(
    calls: pd.DataFrame, walk_forward: pd.DataFrame, pieces: Mapping[Horizon, Pieces]
) -> Iterator[FollowRule]:
    """Yields the rules for calls that take part. One takes no call until its gate or map exists.

    A call's edge is what a bet on it at even odds would make: twice its chance, less one. That
    rule is left out where `walk_forward` has the gates alone. At `own`, `logged` weighs each trade
    by its value in the log, or as 1 where the log has no sizes.
    """
    confidence, ways = calls["confidence"].to_numpy(float), groupings(calls)
    can_be_gated = len(calls) > 0 and has_thresholds(calls)
    for horizon, cut in pieces.items():
        its = walk_forward[walk_forward["horizon"] == horizon]
        judged = (calls["only_horizon"].fillna(horizon) == horizon).to_numpy()
        if cut.entered_at is not None:
            judged = cut.entered_at != NO_STAMP
        learned = joined(calls[["signal_id"]], its, *its.columns.drop(["signal_id", "horizon"]))
        for prefix, grouping in zip(("pooled_", ""), ways, strict=False):
            gate = learned[f"{prefix}gate"].to_numpy(float)
            weights = {FLAT: np.ones(len(calls))}
            if horizon.is_own:
                weights[AS_LOGGED] = _logged_weights(calls, cut, grouping)
            if can_be_gated:
                weights[GATED] = calls["gated"].to_numpy(float)
                if f"{prefix}calibrated" in learned:
                    chance = learned[f"{prefix}calibrated"].to_numpy(float)
                    weights[BY_EDGE] = np.fmax(2 * chance - 1, 0).round(12)
                weights[LEARNED_GATE] = (confidence >= gate).astype(float)
            yield from (
                FollowRule(n, horizon, cut, grouping, u * judged) for n, u in weights.items()
            )


def _logged_weights(calls: pd.DataFrame, pieces: Pieces, grouping: Grouping) -> Floats:
    """Returns the trades' values, or their relative sizes where those would not be in one unit."""
    if TRADE_VALUE not in calls:
        return pieces.sizes
    values, is_entered = calls[TRADE_VALUE], calls["own_t0_price_raw"].notna()
    is_one_book = calls["source"].nunique() <= len(grouping.names)
    if is_one_book and values[is_entered].notna().all():
        return values.fillna(0).to_numpy(float)
    return pieces.sizes
