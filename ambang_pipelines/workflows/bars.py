"""From the user's files to the stored bars and the actions, each checked against the other."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from ambang_pipelines.inputs.actions import Listed, listed_in
from ambang_pipelines.inputs.actions_table import actions_table
from ambang_pipelines.inputs.bars.checks import bar_warnings, price_basis
from ambang_pipelines.inputs.bars.clock_checks import check_clocks
from ambang_pipelines.inputs.bars.downloads import downloaded_sessions
from ambang_pipelines.inputs.bars.held import Held
from ambang_pipelines.inputs.bars.layouts import holds_no_bars
from ambang_pipelines.inputs.bars.splits import check_splits
from ambang_pipelines.inputs.reader import read_files
from ambang_pipelines.market.stamps import NO_STAMP, to_times
from ambang_pipelines.schemas.bars import BAR_FILES, BAR_SOURCES
from ambang_pipelines.store.bar_cache import forget
from ambang_pipelines.store.bars import Kind
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings, PriceBasis
from ambang_pipelines.study.paths import match_files, require_files, shown
from ambang_pipelines.wording import listing
from ambang_pipelines.workflows.bars_cache import Catalog, Ingest
from ambang_pipelines.workflows.run import Run


def ingest(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The tables `bar_files`, `bar_sources` and `actions`."""
    study, sections = run.study, []
    for kind in get_args(Kind):
        if settings := getattr(study, kind):
            sections.append(_section(run, kind, settings))
        else:
            forget(run.folder, kind)

    main = sections[0][0]
    listed = _listed(run, {account.file for account in main.accounts})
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
    run.warn(*warnings)
    return pd.concat(files), pd.DataFrame(sources, columns=list(BAR_SOURCES.columns)), actions


def _section(run: Run, kind: Kind, settings: BarSettings) -> tuple[Held, Catalog]:
    study = run.study
    work = Ingest(study.folder, run.folder, kind, settings, run.calendar)
    catalog = work.catalog(_files(study, kind, settings), run.pool)
    accounts = {account.file: account for account in catalog.accounts}
    held = Held(
        section=kind,
        settings=settings,
        calendar=run.calendar,
        accounts=catalog.accounts,
        surveys={symbol: stored.survey for symbol, stored in catalog.symbols.items()},
        sources={symbol: accounts[each.first_source] for symbol, each in catalog.symbols.items()},
        downloads=downloaded_sessions(study.folder, settings.path, run.calendar),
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


def _listed(run: Run, among_bars: set[str]) -> list[Listed]:
    folder, settings = run.study.folder, run.study.actions
    if settings is None:
        return []
    names = {shown(folder, file): file for file in require_files(folder, settings.path, "actions")}
    files = [f for name, f in names.items() if name not in among_bars and not holds_no_bars(name)]
    if not files:
        return []
    if empty := [shown(folder, file) for file in files if not file.stat().st_size]:
        run.warn(f"{listing(empty)}: the file is empty, as a failed export is. No action is read.")
    return listed_in(read_files(folder, files, settings, "actions"), run.calendar)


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
