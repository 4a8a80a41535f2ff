"""The one pricing chain: signals to entries, and entries to markouts.

The assets take it a link at a time. `compute_markouts`, `explain`, `golden` and `verify` call
`price_signals`.
"""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.markouts.entries import find_entries, in_time_order, screen_warnings
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.audit.markouts.warnings import (
    adjusted_level_warnings,
    benchmark_warnings,
    closing_jump_warnings,
    ending_warnings,
    stale_quote_warnings,
)
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.symbols import spelling_advice
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.warnings import collecting_warnings, warn


def price_signals(
    signals: pd.DataFrame, market: Market, horizons: Sequence[Horizon], audit: AuditSettings
) -> pd.DataFrame:
    """Returns the markouts of the equity signals among these rows of `signals`."""
    entries = enter_signals(signals, market.conventions.calendar, market.bars)
    return price_entries(entries, market, horizons, audit)


def enter_signals(signals: pd.DataFrame, calendar: Calendar, bars: BarSource) -> pd.DataFrame:
    equities = signals[signals["funnel_stage"] == "equities"]
    entries = find_entries(equities, calendar, bars.resolution, bars.last_at)
    warn(*screen_warnings(entries))
    advice = spelling_advice(entries["symbol"].unique(), bars.last_at, calendar.name)
    if advice:
        warn(f"Some symbols of the calls have no bars. {advice}")
    return entries


def price_entries(
    entries: pd.DataFrame, market: Market, horizons: Sequence[Horizon], audit: AuditSettings
) -> pd.DataFrame:
    bars, conventions, symbols = market.bars, market.conventions, set(entries["symbol"].unique())
    markouts = find_markouts(
        entries, horizons, conventions, market.map_symbols, audit.cluster_minutes
    )
    ended_at = {
        symbol: last
        for symbol, last in bars.last_at.items()
        if symbol in symbols and conventions.has_ended(last, bars.downloaded_to.get(symbol))
    }
    warn(*benchmark_warnings(entries, conventions.benchmark))
    warn(*closing_jump_warnings(markouts), *ending_warnings(ended_at, conventions))
    warn(*stale_quote_warnings(markouts, conventions))
    if OWN in horizons:
        warn(*adjusted_level_warnings(entries, bars, conventions.calendar))
    return markouts


def reprice_signals(
    signals: pd.DataFrame, market: Market, horizons: Sequence[Horizon], audit: AuditSettings
) -> pd.DataFrame:
    """Returns the same as `price_signals`, with none of the warnings that the study has given."""
    with collecting_warnings(silent=True):
        return price_signals(signals, market, horizons, audit)


def equity_signals(signals: pd.DataFrame) -> pd.DataFrame:
    """Returns the signals that get markouts, with all their columns, in the markouts' order."""
    return in_time_order(signals[signals["funnel_stage"] == "equities"], "posted_at")
