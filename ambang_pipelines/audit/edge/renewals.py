"""Holdings that carry on from one row to the next, and so pay no second round trip.

1. Under `means = "weight"` each row is a trade of its own. It *renews* the row of its source,
   symbol and side that left at the very price at which it entered.
2. Only what it adds to that position is traded. A weight of 10% that has grown to 11%, and is then
   set to 20%, keeps 0.55 of the new position and trades 0.45.
3. All that is bought is sold some day, so what is added pays the whole round trip at once, and a
   sale pays nothing more.
4. A rule that did not take the earlier row has nothing to keep.
"""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ids import places_of
from ambang_pipelines.audit.markouts.tables import TRADE_WEIGHT
from ambang_pipelines.market.stamps import Flags, Floats
from ambang_pipelines.signals.sides import signs_of

RENEWS, KEPT_SHARE = RENEWAL_COLUMNS = ("renews", "kept_share")
_POSITION = ["source", "symbol", "direction"]


def with_renewals(calls: pd.DataFrame) -> pd.DataFrame:
    """Returns rows of `one_row_each` that have their `source`, with `RENEWAL_COLUMNS` if holdings.

    `RENEWS` is the earlier row's `signal_id`. Both columns are null where there is none.
    """
    if TRADE_WEIGHT not in calls:
        return calls
    left = calls[(calls["own_status"] == "ok") & (calls["own_exit_at"] > calls["own_t0"])]
    growth = 1 + signs_of(left["direction"]) * left["own_signed_bps"] / 1e4
    held = left[_POSITION].assign(
        own_t0=left["own_exit_at"], earlier=left["signal_id"], held=left[TRADE_WEIGHT] * growth
    )
    entered = calls.loc[calls["own_t0_price_raw"].notna(), [*_POSITION, "own_t0"]]
    # A position is handed on once, however many rows share the instant.
    entered, held = (rows.drop_duplicates([*_POSITION, "own_t0"]) for rows in (entered, held))
    found = entered.merge(held, "left").set_axis(entered.index)
    kept_share = (found["held"] / calls[TRADE_WEIGHT]).clip(upper=1)
    return calls.assign(**{RENEWS: found["earlier"], KEPT_SHARE: kept_share})


def traded_shares(calls: pd.DataFrame, is_taken: Flags) -> Floats:
    """Returns the share of each call's position that is traded, by a rule that takes these."""
    earlier = places_of(calls[RENEWS], calls["signal_id"])
    keeps = (earlier >= 0) & is_taken[earlier]
    return np.where(keeps, 1 - calls[KEPT_SHARE].to_numpy(float), 1.0)
