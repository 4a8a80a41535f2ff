"""From the user's files to the stored bars and the actions, each checked against the other."""

import shutil
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ambang_pipelines.market.bar_store import CACHE, Kind, read_bars
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.doubts import doubts_table
from ambang_pipelines.market.ingest.actions import ListedAction, listed_in
from ambang_pipelines.market.ingest.cache import BarCache
from ambang_pipelines.market.ingest.cache_index import SectionIndex
from ambang_pipelines.market.ingest.checks import check_prices
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.days import stamp_of
from ambang_pipelines.market.ingest.downloads import DownloadRecord, downloaded_sessions
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.stamps import NO_STAMP, to_times
from ambang_pipelines.market.tables import ACTIONS, BAR_FILES, BAR_SOURCES
from ambang_pipelines.reading import read_cells, read_files
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings, PriceBasis
from ambang_pipelines.study.paths import match_files, require_files, shown
from ambang_pipelines.warnings import warn

_OWN_PRICES = (
    "The prices are the log's own, so nothing else vouches for them. A call is priced only if "
    "the log comes back to its symbol in time, and that may depend on how the price moved."
)


def ingest(
    study: Study, pool: Pool = map, now: datetime | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Returns the tables `bar_files`, `bar_sources` and `actions`. No bar ends after `now`."""
    return ingest_with_doubts(study, pool, now)[:3]


def ingest_with_doubts(
    study: Study, pool: Pool = map, now: datetime | None = None
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Returns the tables of `ingest`, and `price_doubts`."""
    sections = []
    for kind in get_args(Kind):
        if getattr(study, kind):
            sections.append(_section(study, kind, pool, stamp_of(now)))
        else:
            shutil.rmtree(study.build / CACHE / kind, ignore_errors=True)

    stored = [
        {symbol: bars.place for symbol, bars in index.symbols.items()} for _, index in sections
    ]
    return checked_tables(study, [section for section, _ in sections], stored)


def checked_tables(
    study: Study, sections: list[BarsSection], stored: list[dict[str, str]]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Returns the four tables of these sections, given where each one's symbols are `stored`."""
    listed = _listed(study, {account.file for account in sections[0].accounts})
    dividends = study.actions.dividends if study.actions else None
    bases, actions, warnings, doubts = check_prices(sections, listed, dividends)
    warn(*warnings)
    if study.has_own_prices:
        warn(_OWN_PRICES)
    files = [_bar_files(*parts) for parts in zip(sections, stored, bases, strict=True)]
    sources = [row for section in sections for row in _bar_sources(section)]
    return (
        BAR_FILES.typed(pd.concat(files)),
        BAR_SOURCES.of_rows(sources),
        ACTIONS.typed(actions),
        doubts_table(doubts),
    )


def _section(study: Study, kind: Kind, pool: Pool, now: int) -> tuple[BarsSection, SectionIndex]:
    settings, calendar = getattr(study, kind), audit_calendar(study.audit)
    cache = BarCache(study.folder, study.build, kind, settings, calendar, now)
    index = cache.update(source_files(study, kind, settings), pool)
    accounts = {account.file: account for account in index.accounts}
    section = BarsSection(
        kind=kind,
        settings=settings,
        calendar=calendar,
        accounts=index.accounts,
        summaries={symbol: stored.summary for symbol, stored in index.symbols.items()},
        sources={symbol: accounts[stored.first_source] for symbol, stored in index.symbols.items()},
        left_out={symbol: stored.left_out for symbol, stored in index.symbols.items()},
        load=lambda symbol: read_bars(study.build, index.symbols[symbol].place, symbol, ["open"]),
        downloads=downloaded_sessions(study.folder, settings.path, calendar),
        unapplied=DownloadRecord.load(study.folder, settings.path).unapplied,
    )
    check_clocks(section)
    return section, index


def source_files(study: Study, kind: Kind, settings: BarSettings) -> list[Path]:
    """Returns the files of `path`, less those that a narrower setting names as another input."""
    files = require_files(study.folder, settings.path, kind)
    others = set(study.other_files())
    other = study.daily_bars if kind == "bars" else study.bars
    if other:
        beside = set(match_files(study.folder, other.path))
        others |= set() if beside >= set(files) else beside
    return [file for file in files if file not in others] or files


def _listed(study: Study, among_bars: set[str]) -> list[ListedAction]:
    folder, settings = study.folder, study.actions
    if settings is None:
        return []
    if settings.path in study.inputs.frames:
        cells = read_cells(study.inputs, settings.path, settings, "actions")
        return listed_in(cells, audit_calendar(study.audit))
    names = {shown(folder, file): file for file in require_files(folder, settings.path, "actions")}
    files = [f for name, f in names.items() if name not in among_bars and not holds_no_bars(name)]
    if not files:
        return []
    return listed_in(read_files(folder, files, settings, "actions"), audit_calendar(study.audit))


def _bar_files(section: BarsSection, stored: dict[str, str], prices: PriceBasis) -> pd.DataFrame:
    summaries, closes = section.summaries.values(), section.calendar.closes
    reached = {
        symbol: closes[sessions[-1]]
        for symbol, sessions in section.downloads.items()
        if len(sessions)
    }
    # Bars from elsewhere can go on past the download, and nothing is known of where they end.
    ends = np.array([reached.get(symbol, NO_STAMP) for symbol in section.summaries], np.int64)
    lasts = np.array([summary.last_at for summary in summaries], np.int64)
    ends[section.calendar.session_at(lasts) > section.calendar.session_at(ends)] = NO_STAMP
    columns = {
        "kind": section.kind,
        "symbol": list(section.summaries),
        "file": [stored[symbol] for symbol in section.summaries],
        "resolution": section.resolution,
        "prices": prices,
        "n_bars": [summary.n_bars for summary in summaries],
        "n_sessions": [summary.n_sessions for summary in summaries],
        "n_missing_sessions": [len(section.missing(symbol)) for symbol in section.summaries],
        "first_at": to_times([summary.first_at for summary in summaries]),
        "last_at": to_times(lasts),
        "downloaded_to": to_times(ends),
    }
    return BAR_FILES.typed(pd.DataFrame(columns))


def _bar_sources(section: BarsSection) -> list[dict[str, Any]]:
    repeats: Counter[str] = Counter()
    for left_out in section.left_out.values():
        repeats.update(left_out.repeats)
    return [
        vars(account)
        | {"kind": section.kind, "n_repeats": repeats[account.file]}
        | {"n_kept": account.n_bars - repeats[account.file]}
        for account in section.settled
    ]
