"""The calls whose markouts have no price at the horizon, and what is known of each.

The rank test and some hypotheses rest on the markouts, which leave these calls out. This table
lets them ask whether that matters.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.gains import bad_outcomes
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.tables import LATE_EXITS
from ambang_pipelines.audit.edge.trade_calls import one_row_each
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import MapSymbols
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon


def find_late_exits(
    markouts: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols
) -> pd.DataFrame:
    """Returns the `late_exits` table."""
    entered = markouts[markouts["t0_price_raw"].notna()]
    return LATE_EXITS.typed(LATE_EXITS.stack(_at_each_horizon(entered, conventions, map_symbols)))


def _at_each_horizon(
    entered: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols
) -> Iterator[pd.DataFrame]:
    for name, calls in entered.groupby("horizon", sort=False):
        horizon = Horizon(str(name))
        # An open trade has no exit if its symbol has fallen silent.
        if calls["status"].isin(["ok"] if horizon.is_own else ["ok", "pending"]).all():
            continue
        pieces = find_pieces(one_row_each(calls), [horizon], conventions, map_symbols)[horizon]
        benchmark = np.where(np.isnan(pieces.stock), np.nan, pieces.benchmark)
        held = np.nanprod(1 + pieces.stock, axis=1) - np.nanprod(1 + benchmark, axis=1)
        charge = bad_outcomes(pieces, pieces.stock - benchmark)
        rows = calls.assign(
            held_bps=1e4 * signs_of(calls["direction"]) * held + 0.0,
            no_exit=pieces.no_exit,
            charge_bps=1e4 * np.where(pieces.no_exit, charge, 0.0),
        )
        is_late = rows["status"].isin(["missing_exit_bar", "broken_series"])
        yield rows.loc[is_late | rows["no_exit"], list(LATE_EXITS.columns)]
