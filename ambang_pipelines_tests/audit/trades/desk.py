"""Synthetic trades and their bars, priced at `own` with no study around them."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.chain import enter_signals, price_entries
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.markouts.trades import find_trades
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals import tables
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

CALENDAR = get_calendar("XNYS")
FIRST = int(CALENDAR.session_from("2025-01-13"))
OWN = Horizon("own")
_NAMES = {
    "stop": tables.STOP,
    "take_profit": tables.TAKE_PROFIT,
    "stop_pct": tables.STOP_PCT,
    "take_profit_pct": tables.TAKE_PROFIT_PCT,
    "limit": tables.LIMIT,
    "closed_at": tables.CLOSED_AT,
    "size": tables.SIZE,
    "parts": tables.PARTIAL_CLOSES,
    "horizon": tables.OWN_HORIZON,
}


def before(day):
    """Returns an hour before the open of a session, counted from the first."""
    return pd.Timestamp(CALENDAR.opens[FIRST + day], tz="UTC") - pd.Timedelta(hours=1)


def daily(*rows, symbol="XYZ"):
    """Returns daily bars, from an open, a high, a low and a close, or one price, a session."""
    held = [day for day, row in enumerate(rows) if row is not None]
    opens, highs, lows, closes = np.array([np.broadcast_to(rows[d], 4) for d in held], float).T
    return Bars(symbol, CALENDAR.opens[FIRST + np.array(held)], closes, opens, highs, lows)


class Desk:
    """Calls, each a dict of its terms, on bars. By default one buys XYZ before any open."""

    def __init__(self, calls, *bars, resolution="daily", prices="raw", actions=(), **audit):
        self.audit = AuditSettings(**{"benchmark": "none", "horizons": ["own"]} | audit)
        source = BarsInMemory({symbol.symbol: symbol for symbol in bars}, resolution, prices)
        self.market = Market(source, Conventions.of(self.audit, source))
        if actions:
            listed = pd.DataFrame(actions, columns=["symbol", "ex_date", "type", "value"])
            listed["ex_date"] = pd.to_datetime(listed["ex_date"])
            self.market = self.market.adjusted_by(self.market.adjustments(listed), listed)
        usual = {"symbol": "XYZ", "posted_at": before(0), "direction": "BULLISH", "confidence": 0.5}
        signals = pd.DataFrame([usual | call for call in calls]).rename(columns=_NAMES)
        signals = signals.assign(
            signal_id=[f"{n:05}" for n in signals.index],
            funnel_stage="equities",
            source_file="log.csv",
            source_line=signals.index + 2,
        )
        self.entries = enter_signals(signals, self.market.conventions.calendar, source)

    def markouts(self):
        """Returns the markouts, in the order of the horizons and then of the entries."""
        found = price_entries(self.entries, self.market, self.audit.horizons, self.audit)
        return MARKOUTS.conform(found)

    def trades(self):
        """Returns each call's markout at `own` beside how it ended, in the order of the calls."""
        found = find_trades(self.entries, self.market.conventions, self.market.map_symbols)
        own = self.markouts().query("horizon == 'own'").reset_index(drop=True)
        both = own.join(found.drop(columns=own.columns, errors="ignore"))
        return both.sort_values("signal_id", ignore_index=True)


def one(call, *bars, **options):
    return Desk([call], *bars, **options).trades().iloc[0]
