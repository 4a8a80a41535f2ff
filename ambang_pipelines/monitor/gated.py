"""The gated signals' own curve: each session's mean adjusted return at the close, less costs."""

from dataclasses import dataclass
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


@dataclass(frozen=True, eq=False)
class GatedRecord:
    """What stands behind a gated curve: the row of `gated_record`, and the two tables beside it."""

    n_forward: int
    n_revisions: int
    cost_bps: float
    withheld: str | None
    unexited_calls: pd.DataFrame
    all_call_marks: pd.DataFrame

    @classmethod
    def of(
        cls, record: pd.DataFrame | None, unexited: pd.DataFrame | None, marks: pd.DataFrame | None
    ) -> "GatedRecord | None":
        """Returns the record in these three tables, or None if the run did not make them."""
        if record is None or record.empty:
            return None
        row = record.iloc[0]
        withheld = row["withheld"] if pd.notna(row["withheld"]) else None
        counts = int(row["n_forward"]), int(row["n_revisions"])
        return cls(*counts, float(row["cost_bps"]), withheld, unexited, marks)


def gated_marks(
    closes: pd.DataFrame,
    gate: float,
    calendar: Calendar,
    since: date,
    last_session: int,
    benchmark: Bars,
    cost_bps: float = 0.0,
) -> pd.DataFrame:
    """Returns the marks from the `close` markouts, from the first signal or `since` to
    `last_session`.

    Each call is a round trip, and pays `cost_bps`. A session with no gated signal is flat, and
    pays nothing. One whose gated signals are all unpriced has no mark.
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
    marks["period_return"] -= cost_bps
    marks = marks.reindex(np.arange(first, last_session + 1), fill_value=0).dropna()
    return marks.assign(
        day=calendar.dates[marks.index.to_numpy()], period_return=marks["period_return"] / 1e4
    ).reset_index(drop=True)


def _rounding(closes: pd.DataFrame, benchmark: Bars) -> pd.Series:
    """Returns the most by which the rounding of its prices can have moved each return."""
    error = _price_error(closes["t0_price_raw"].to_numpy())
    if len(benchmark) and benchmark.open is not None:
        bar = np.searchsorted(benchmark.at, to_stamps(closes["t0"]), side="right") - 1
        error += np.nan_to_num(_price_error(benchmark.open[bar]))
    return error * (2 + closes["adjusted_bps"].abs() / 1e4)


def _price_error(prices: Floats) -> Floats:
    """Returns half of each price's last digit, a cent at the most, as a share of the price."""
    digit = np.zeros(len(prices))
    for step in _LAST_DIGITS:
        digit[abs(prices - np.round(prices / step) * step) <= _SINGLE_PRECISION * prices] = step
    return digit / 2 / prices + _SIX_DIGITS
