"""From the user's files to the stored bars and the actions, each checked against the other."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ambang_pipelines.market.bar_store import Kind
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.ingest.actions import Listed, listed_in
from ambang_pipelines.market.ingest.actions_table import actions_table
from ambang_pipelines.market.ingest.cache import Catalog, Ingest
from ambang_pipelines.market.ingest.checks import bar_warnings, price_basis
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.downloads import downloaded_sessions
from ambang_pipelines.market.ingest.held import Held
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.notes import forget
from ambang_pipelines.market.ingest.splits import check_splits
from ambang_pipelines.market.stamps import NO_STAMP, to_times
from ambang_pipelines.market.tables import ACTIONS, BAR_FILES, BAR_SOURCES
from ambang_pipelines.reading import read_files
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings, PriceBasis
from ambang_pipelines.study.paths import match_files, require_files, shown
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing


def ingest(study: Study, pool: Pool = map) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The tables `bar_files`, `bar_sources` and `actions`."""
    sections = []
    for kind in get_args(Kind):
        if settings := getattr(study, kind):
            sections.append(_section(study, kind, settings, pool))
        else:
            forget(study.build, kind)

    main = sections[0][0]
    listed = _listed(study, {account.file for account in main.accounts})
    carried = [
        each for held, _ in sections for account in held.accounts for each in account.actions
    ]
    bases = [price_basis(held, [*listed, *carried]) for held, _ in sections]
    actions, warnings = actions_table(
        listed,
        carried,
        dividends=study.actions.dividends if study.actions else None,
        prices=bases[0],
        first_days=main.first_days,
    )
    files, sources = [], []
    for (held, catalog), prices in zip(sections, bases, strict=True):
        warnings += check_splits(held, actions, prices) + bar_warnings(held, actions, prices)
        files.append(_bar_files(held, catalog, prices))
        sources += _bar_sources(held.section, catalog)
    warn(*warnings)
    accounts = pd.DataFrame(sources, columns=list(BAR_SOURCES.columns))
    return (
        BAR_FILES.conform(pd.concat(files)),
        BAR_SOURCES.conform(accounts),
        ACTIONS.conform(actions),
    )


def _section(study: Study, kind: Kind, settings: BarSettings, pool: Pool) -> tuple[Held, Catalog]:
    calendar = get_calendar(study.audit.calendar)
    work = Ingest(study.folder, study.build, kind, settings, calendar)
    catalog = work.catalog(_files(study, kind, settings), pool)
    accounts = {account.file: account for account in catalog.accounts}
    held = Held(
        section=kind,
        settings=settings,
        calendar=calendar,
        accounts=catalog.accounts,
        surveys={symbol: stored.survey for symbol, stored in catalog.symbols.items()},
        sources={symbol: accounts[each.first_source] for symbol, each in catalog.symbols.items()},
        downloads=downloaded_sessions(study.folder, settings.path, calendar),
    )
    check_clocks(held)
    return held, catalog


def _files(study: Study, kind: Kind, settings: BarSettings) -> list[Path]:
    """The files of `path`, less those that a narrower setting names as another input."""
    files = require_files(study.folder, settings.path, kind)
    others = set(study.other_files())
    if other := (study.daily_bars if kind == "bars" else study.bars):
        beside = set(match_files(study.folder, other.path))
        others |= set() if beside >= set(files) else beside
    return [file for file in files if file not in others] or files


def _listed(study: Study, among_bars: set[str]) -> list[Listed]:
    folder, settings = study.folder, study.actions
    if settings is None:
        return []
    names = {shown(folder, file): file for file in require_files(folder, settings.path, "actions")}
    files = [f for name, f in names.items() if name not in among_bars and not holds_no_bars(name)]
    if not files:
        return []
    if empty := [shown(folder, file) for file in files if not file.stat().st_size]:
        warn(f"{listing(empty)}: the file is empty, as a failed export is. No action is read.")
    return listed_in(
        read_files(folder, files, settings, "actions"), get_calendar(study.audit.calendar)
    )


def _bar_files(held: Held, catalog: Catalog, prices: PriceBasis) -> pd.DataFrame:
    surveys, closes = held.surveys.values(), held.calendar.closes
    reached = {symbol: closes[each[-1]] for symbol, each in held.downloads.items() if len(each)}
    # Bars from elsewhere can go on past the download, and nothing is known of where they end.
    ends = np.array([reached.get(symbol, NO_STAMP) for symbol in held.surveys], np.int64)
    lasts = np.array([survey.last_at for survey in surveys], np.int64)
    ends[held.calendar.session_at(lasts) > held.calendar.session_at(ends)] = NO_STAMP
    columns = {
        "kind": held.section,
        "symbol": list(held.surveys),
        "file": [stored.written.file for stored in catalog.symbols.values()],
        "resolution": held.resolution,
        "prices": prices,
        "n_bars": [survey.n_bars for survey in surveys],
        "n_sessions": [survey.n_sessions for survey in surveys],
        "n_missing_sessions": [len(held.missing(symbol)) for symbol in held.surveys],
        "first_at": to_times([survey.first_at for survey in surveys]),
        "last_at": to_times(lasts),
        "downloaded_to": to_times(ends),
    }
    return BAR_FILES.typed(pd.DataFrame(columns))


def _bar_sources(kind: str, catalog: Catalog) -> list[dict[str, Any]]:
    repeats: Counter[str] = Counter()
    for stored in catalog.symbols.values():
        repeats.update(stored.repeats)
    return [
        vars(account)
        | {"kind": kind, "n_repeats": repeats[account.file]}
        | {"n_kept": account.n_bars - repeats[account.file]}
        for account in catalog.accounts
    ]
