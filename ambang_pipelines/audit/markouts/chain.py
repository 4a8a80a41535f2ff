"""From the stored bars and entries to the markouts."""

from collections.abc import Iterable
from functools import partial

import pandas as pd

from ambang_pipelines.audit.markouts.entries import find_entries, screen_warnings
from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.markouts.warnings import closing_jump_warnings, ending_warnings
from ambang_pipelines.market.bar_store import open_bars
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.tables import ACTIONS, ADJUSTMENTS
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.parts import TableReader
from ambang_pipelines.store.run import Run
from ambang_pipelines.study import Study


def unadjusted_market(study: Study, tables: TableReader) -> Market:
    """The study's stored bars, with no factors yet."""
    bars = open_bars(tables, "bars")
    conventions = Conventions.of(study.audit, bars, audited=study.signals is not None)
    beside_minutes = study.daily_bars is not None and bars.resolution == "minute"
    daily_bars = open_bars(tables, "daily_bars") if beside_minutes else None
    return Market(bars, conventions, daily_bars=daily_bars)


def open_market(study: Study, tables: TableReader) -> Market:
    """The study's market. A step that calls this depends on `adjustments`."""
    market = unadjusted_market(study, tables)
    return market.adjusted_by(tables.read(ADJUSTMENTS), tables.read(ACTIONS))


def price_entries(
    run: Run, market: Market, entries: pd.DataFrame, horizons: Iterable[str]
) -> pd.DataFrame:
    """The markouts of any entries, on the run's threads or cluster."""
    map_symbols = partial(market.map_symbols, pool=run.pool)
    minutes = run.study.audit.cluster_minutes
    return find_markouts(entries, horizons, market.conventions, map_symbols, minutes)


def study_adjustments(run: Run) -> pd.DataFrame:
    return unadjusted_market(run.study, run).adjustments(run.read(ACTIONS), run.pool)


def study_entries(run: Run) -> pd.DataFrame:
    signals = run.read(SIGNALS)
    equities = signals[signals["funnel_stage"] == "equities"]
    found = find_entries(equities, run.calendar, unadjusted_market(run.study, run).bars.resolution)
    run.warn(*screen_warnings(found))
    return found


def study_markouts(run: Run) -> pd.DataFrame:
    """The `markouts` of the horizons that this run materializes."""
    market, entries = open_market(run.study, run), run.read(ENTRIES)
    markouts = price_entries(run, market, entries, run.horizons)

    bars, conventions, symbols = market.bars, market.conventions, set(entries["symbol"])
    ended_at = {
        symbol: last
        for symbol, last in bars.last_at.items()
        if symbol in symbols and conventions.has_ended(last, bars.downloaded_to.get(symbol))
    }
    run.warn(*closing_jump_warnings(markouts), *ending_warnings(ended_at, conventions))
    return markouts
