"""Whether a log seems to list only the trades that were closed, and to gain by that.

A bot that takes small profits and sits on its losses shows nothing but wins in its trade history,
since the losers are still open. A log looks so if no trade in it is open, and its longest quarter:

1. lasted over a day, and about three times as long as the others;
2. mostly ended in a gain;
3. gained little more than the others, though the price had so much longer to move.

It does not if it closes its losers about as soon as its winners, or ends by closing them, as a
backtest does.
"""

import pandas as pd

from ambang_pipelines.audit.ids import joined, matched
from ambang_pipelines.signals.tables import CLOSED_AT
from ambang_pipelines.study.horizons import OWN

_FEWEST_TRADES, _FEWEST_LOSSES = 40, 10
_LONGER, _MOSTLY, _LITTLE_MORE = 2.75, 0.6, 1.25
_ABOUT_AS_SOON = 1.5


def may_lack_open_losers(
    markouts: pd.DataFrame, signals: pd.DataFrame, sources: pd.DataFrame
) -> bool:
    """Returns whether the trades look so, all together or those of one source."""
    if CLOSED_AT not in signals:
        return False
    used = markouts.loc[markouts["horizon"] == OWN, ["signal_id", "t0", "exit_at", "signed_bps"]]
    trades = joined(matched(used, signals, CLOSED_AT), sources, "source")
    books = [trades, *(own for _, own in trades.groupby("source"))]
    closed = (book for book in books if book[CLOSED_AT].notna().all())
    return any(_waits_out_losses(book.dropna(subset="signed_bps")) for book in closed)


def _waits_out_losses(trades: pd.DataFrame) -> bool:
    if len(trades) < _FEWEST_TRADES:
        return False
    bps, held = trades["signed_bps"], trades["exit_at"] - trades["t0"]
    is_long = held > held.quantile(0.75)
    gains = bps.where(bps > 0)
    return bool(
        held[is_long].median() > max(pd.Timedelta(days=1), _LONGER * held[~is_long].median())
        and (bps[is_long] > 0).mean() >= _MOSTLY
        and gains[is_long].median() <= _LITTLE_MORE * gains[~is_long].median()
        and not _closes_its_losers(bps, held, trades[CLOSED_AT])
    )


def _closes_its_losers(bps: pd.Series, held: pd.Series, closed_at: pd.Series) -> bool:
    has_lost = bps < 0
    is_prompt = held[has_lost].median() <= _ABOUT_AS_SOON * held[~has_lost].median()
    ends_so = has_lost[closed_at == closed_at.max()].mean() > 0.5
    return bool(ends_so or (is_prompt and has_lost.sum() >= _FEWEST_LOSSES))
