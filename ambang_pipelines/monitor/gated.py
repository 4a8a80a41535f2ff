"""The gated signals' own curve: each session's mean adjusted return at the close."""

from datetime import date

import numpy as np
import pandas as pd

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Floats, to_stamps

_LAST_DIGITS = (1e-6, 1e-5, 1e-4, 1e-3, 1e-2)
# Some vendors keep six significant digits, and some single precision.
_SIX_DIGITS = 5e-6
_SINGLE_PRECISION = 1e-7


def gated_marks(
    closes: pd.DataFrame,
    gate: float,
    calendar: Calendar,
    since: date,
    last_session: int,
    benchmark: Bars,
) -> pd.DataFrame:
    """Marks from the `close` markouts, from the first signal or `since` to `last_session`.

    A session with no gated signal is flat. One whose gated signals are all unpriced has no mark.
    """
    session = calendar.session_from(closes["session"])
    first = session.min(initial=calendar.session_from([since])[0])
    gated = closes.assign(session=session, rounding=_rounding(closes, benchmark))
    # Adding in the order of the values keeps the order of the rows out of the last digit.
    gated = gated[gated["confidence"] >= gate].sort_values(["adjusted_bps", "rounding"])
    marks = gated.groupby("session").agg(
        period_return=("adjusted_bps", "mean"),
        rounding=("rounding", "mean"),
        n_signals=("adjusted_bps", "size"),
        n_priced=("adjusted_bps", "count"),
    )
    marks = marks.reindex(np.arange(first, last_session + 1), fill_value=0).dropna()
    return marks.assign(
        day=calendar.dates[marks.index.to_numpy()], period_return=marks["period_return"] / 1e4
    ).reset_index(drop=True)


def _rounding(closes: pd.DataFrame, benchmark: Bars) -> pd.Series:
    """The most by which the rounding of its prices can have moved each return."""
    error = _price_error(closes["t0_price_raw"].to_numpy())
    if len(benchmark) and benchmark.open is not None:
        bar = np.searchsorted(benchmark.at, to_stamps(closes["t0"]), side="right") - 1
        error += np.nan_to_num(_price_error(benchmark.open[bar]))
    return error * (2 + closes["adjusted_bps"].abs() / 1e4)


def _price_error(prices: Floats) -> Floats:
    """Half of each price's last digit, as a share of it. None is taken to be coarser than cents."""
    digit = np.zeros(len(prices))
    for each in _LAST_DIGITS:
        digit[abs(prices - np.round(prices / each) * each) <= _SINGLE_PRECISION * prices] = each
    return digit / 2 / prices + _SIX_DIGITS
