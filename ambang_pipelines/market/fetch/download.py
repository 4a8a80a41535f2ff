"""Download the bars and actions that are needed, and that a study does not hold yet.

1. Take the sessions held away from those needed.
2. Check that the vendor's prices join the ones held.
3. Get the splits and dividends. They go first, so that no bar is ever held without them.
4. Get the bars, the benchmark's first, storing each run of sessions as soon as it is whole.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.fetch.actions import download_actions, new_actions
from ambang_pipelines.market.fetch.held import open_folders
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.outcome import check_outcome, downloads_table
from ambang_pipelines.market.fetch.updater import FolderUpdater
from ambang_pipelines.market.fetch.vendors.vendor import AnyAction, open_client, vendor_named
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study import Study
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines.wording import listing

# Told what is being asked for, how many steps are done and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Fetched:
    """`downloads` is the table of that name. The counts are of what this fetch added."""

    downloads: pd.DataFrame
    n_bars: int
    n_actions: int


def fetch(
    study: Study,
    needs: Needs,
    vendor_name: str,
    *,
    now: datetime,
    pool: Pool = map,
    progress: Progress = lambda *_: None,
    sleep: Callable[[float], None] = time.sleep,
    clock: Callable[[], float] = time.monotonic,
) -> Fetched:
    """Add what `needs` names to the study's folders of bars. The caller holds the study's lock."""
    vendor, calendar = vendor_named(vendor_name), audit_calendar(study.audit)
    client = open_client(vendor, study.fetch or FetchSettings(), calendar, sleep, clock)
    folders, listed = open_folders(study, calendar, pool)
    updaters = [FolderUpdater(*each, needs, vendor, client, now) for each in folders]
    main, today = updaters[0], pd.Timestamp(now).tz_convert(calendar.zone).date()

    gaps = [(each, s, run) for each in updaters for s in needs.symbols for run in each.gaps(s)]
    # Adjusted bars are in the shares of the day they are fetched, so they need its actions.
    renewed = {symbol for each, symbol, _ in gaps if each.settings.prices != "raw"}
    renewed |= {symbol for _, symbol, _ in gaps if vendor.lists_renames}
    lacking = [s for s in needs.symbols if s in renewed or main.lacks_actions(s)]
    touched = sorted({symbol for _, symbol, _ in gaps}.union(lacking))
    joins = [(each, symbol) for each in updaters for symbol in touched if each.may_clash(symbol)]
    total = len(joins) + len(lacking) + len(gaps)
    batches = range(0, len(lacking), vendor.symbols_per_request)
    client.transport.announce_wait(len(joins) + len(batches) + len(gaps))

    for done, (updater, symbol) in enumerate(joins):
        progress(f"{symbol}: comparing with the bars held", done, total)
        updater.check_join(symbol)

    answers: dict[str, list[AnyAction]] = {}
    for at in batches:
        batch = lacking[at : at + vendor.symbols_per_request]
        progress(f"{listing(batch, most=1)}: splits and dividends", len(joins) + at, total)
        since = calendar.dates[min(map(main.first_session, batch))].item()
        answers |= download_actions(client, batch, since, today)
    new = new_actions([action for each in answers.values() for action in each], listed)
    for updater in updaters:
        updater.require_unmoved_by(new)
        # Bars without their actions would give wrong returns.
        updater.unknown.update(lacking - answers.keys())
    if lacking:
        main.folder.add_actions(new, answers, needs.sessions, today)

    n_bars = 0
    for done, (updater, symbol, run) in enumerate(gaps, start=total - len(gaps)):
        progress(f"{symbol}: {calendar.dates[run[0]]} to {calendar.dates[run[-1]]}", done, total)
        n_bars += updater.fill(symbol, run)

    downloads = downloads_table(updaters, needs)
    check_outcome(downloads, main)
    return Fetched(downloads, n_bars, len(new))
