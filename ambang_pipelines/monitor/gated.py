"""The gated signals' own curve: each session's mean adjusted return at the close."""

from datetime import date

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import Calendar


def gated_marks(
    closes: pd.DataFrame, gate: float, calendar: Calendar, since: date, last_session: int
) -> pd.DataFrame:
    """Marks from the `close` markouts, from the first signal or `since` to `last_session`.

    A session with no gated signal is flat. One whose gated signals are all unpriced has no mark.
    """
    session = calendar.session_from(closes["session"])
    first = session.min(initial=calendar.session_from([since])[0])
    gated = pd.DataFrame({"session": session, "bps": closes["adjusted_bps"].to_numpy()})
    # Adding in the order of the values keeps the order of the rows out of the last digit.
    gated = gated[closes["confidence"].to_numpy() >= gate].sort_values("bps")
    means = gated.groupby("session")["bps"].mean()
    means = means.reindex(np.arange(first, last_session + 1), fill_value=0.0).dropna()
    return pd.DataFrame(
        {"day": calendar.dates[means.index.to_numpy()], "period_return": means.to_numpy() / 1e4}
    )
