"""Download the bars and actions that are needed, and that a study does not hold yet.

1. Take the sessions held away from those needed.
2. Get the splits and dividends. They go first, so that no bar is ever held without them.
3. Check that the vendor's prices join the ones held, and fetch again what it has restated.
4. Get the bars, the benchmark's first, storing each run of sessions as soon as it is whole.
5. For a watchlist, get the bars since then. They may yet change, so the next fetch replaces them.

A symbol that fails in one step is left out of the rest, and named.
"""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import cast

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.fetch.actions import download_actions, new_actions
from ambang_pipelines.market.fetch.choice import choose_bars
from ambang_pipelines.market.fetch.held import open_folders
from ambang_pipelines.market.fetch.joining import DoesNotJoin, join
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.outcome import Skipped, check_outcome, downloads_table
from ambang_pipelines.market.fetch.updater import FolderUpdater
from ambang_pipelines.market.fetch.vendors.transport import BadReply
from ambang_pipelines.market.fetch.vendors.vendor import (
    AnyAction,
    CoinClient,
    UnknownSymbol,
    Vendor,
    VendorClient,
    open_client,
    reporting_bad_values,
    vendor_named,
)
from ambang_pipelines.market.pairs import coin_of, held_as, pairs_fitting
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study import Study
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines.study.trust import fetch_destination, require_trust
from ambang_pipelines.warnings import announce
from ambang_pipelines.wording import listing

# Told what is being asked for, how many steps are done and how many there are.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, eq=False)
class Fetched:
    """`downloads` is the table of that name. The counts are of what this fetch added."""

    vendor_title: str
    downloads: pd.DataFrame
    n_bars: int
    n_actions: int
    skipped: Sequence[Skipped]


def fetch(
    study: Study,
    needs_of: Callable[[Study], Sequence[Needs]],
    vendor_name: str,
    *,
    now: datetime,
    choose: bool = False,
    pool: Pool = map,
    progress: Progress = lambda *_: None,
    sleep: Callable[[float], None] = time.sleep,
    clock: Callable[[], float] = time.monotonic,
) -> Fetched:
    """Add what the study needs to its folders of bars. The caller holds the study's lock.

    With `choose`, the settings of an empty folder are chosen first, and written. A run can't allow
    that, as its own settings would change under it.
    """
    settings, calendar = study.fetch or FetchSettings(), audit_calendar(study.audit)
    wanted, vendor = needs_of(study), vendor_named(vendor_name, settings)
    vendor.require_market(calendar)
    if settings.base_url and settings.vendor in (None, vendor.name):
        require_trust(study.folder, fetch_destination(settings.base_url, vendor.name))
    client = open_client(vendor, settings, calendar, sleep, clock)
    if choose and wanted:
        study = choose_bars(study, wanted[0], vendor, client, now)
        wanted = needs_of(study)
    # Any later download would delete the latest bars.
    in_turn = sorted(wanted, key=lambda needs: needs.latest)
    found = [_download(study, needs, vendor, client, now, pool, progress) for needs in in_turn]
    skipped = [its for part in found for its in part.skipped]
    _require_a_symbol(skipped)
    # Where several need a symbol, the table shows the least whole.
    rows = DOWNLOADS.stack(part.downloads for part in found)
    worst = rows.sort_values(["n_missing", "n_held"], ascending=False, kind="stable")
    return Fetched(
        vendor.title,
        worst.drop_duplicates(list(DOWNLOADS.key)).sort_index(ignore_index=True),
        sum(part.n_bars for part in found),
        sum(part.n_actions for part in found),
        skipped,
    )


def _download(
    study: Study,
    needs: Needs,
    vendor: Vendor,
    client: VendorClient,
    now: datetime,
    pool: Pool,
    progress: Progress,
) -> Fetched:
    calendar = audit_calendar(study.audit)
    folders, listed = open_folders(study, calendar, pool)
    if calendar.is_continuous:
        needs = _in_pairs(needs, folders[0][1].last_at, cast(CoinClient, client))
    if needs.latest:
        needs = _with_no_gap(needs, folders[0][1].last_at, calendar)
    beside = len(folders) > 1
    updaters = [FolderUpdater(*held, needs, vendor, client, now, beside=beside) for held in folders]
    main, today = updaters[0], pd.Timestamp(now).tz_convert(calendar.zone).date()

    gaps = [
        (updater, s, run) for updater in updaters for s in needs.symbols for run in updater.gaps(s)
    ]
    # Adjusted bars are in the shares of the day they are fetched, so they need its actions.
    renewed = {symbol for updater, symbol, _ in gaps if updater.settings.prices != "raw"}
    renewed |= {symbol for _, symbol, _ in gaps if vendor.lists_renames}
    # So do the latest bars: a split would pass for a crash, and be recorded as one.
    latest = needs.symbols if main.latest_sessions else ()
    renewed.update(latest)
    lacking = [s for s in needs.symbols if s in renewed or main.lacks_actions(s)]
    touched = sorted({symbol for _, symbol, _ in gaps}.union(lacking))
    joins = [
        (updater, symbol) for updater in updaters for symbol in touched if updater.may_clash(symbol)
    ]
    total = len(joins) + len(lacking) + len(gaps)
    batches = range(0, len(lacking), vendor.symbols_per_request)
    pages = sum(updater.n_requests(run) for updater, _, run in gaps)
    client.transport.announce_wait(len(joins) + len(batches) + pages + len(latest))

    skipped = Skipped(vendor.title, needs)
    client.transport.failed_before = set(main.folder.record.failed) - {needs.benchmark}

    def attempt(updater: FolderUpdater, symbol: str, step: Callable[[], int]) -> int:
        """Returns the number of bars that a step got. A symbol that is skipped gets none."""
        try:
            return 0 if symbol in skipped else step()
        except (BadReply, DoesNotJoin, UnknownSymbol) as error:
            skipped.add(symbol, error, updater.ask_for_a_session)
            return 0

    def since(symbols: Sequence[str]) -> date:
        return calendar.dates[min(map(main.first_session, symbols))].item()

    def ask_for_actions(symbol: str) -> list[AnyAction]:
        with reporting_bad_values(symbol):
            return [*client.actions([symbol], since([symbol]), today)]

    answers: dict[str, list[AnyAction]] = {}
    skip = partial(skipped.add, ask=ask_for_actions)
    for at in batches:
        batch = lacking[at : at + vendor.symbols_per_request]
        progress(f"{listing(batch, most=1)}: splits and dividends", at, total)
        answers |= download_actions(client, batch, since(batch), today, skip)
    new = new_actions([action for answer in answers.values() for action in answer], listed)

    n_bars = 0
    for done, (updater, symbol) in enumerate(joins, start=len(lacking)):
        progress(f"{symbol}: comparing with the bars held", done, total)
        step = partial(join, updater, symbol, answers.get(symbol, []), new)
        n_bars += attempt(updater, symbol, step)
    # A split that is listed beside bars which lack it would misstate their dividends and stops.
    new = [action for action in new if action.symbol not in skipped]
    answers = {symbol: actions for symbol, actions in answers.items() if symbol not in skipped}
    if lacking:
        main.folder.add_actions(new, answers, needs.sessions, today)

    for done, (updater, symbol, run) in enumerate(gaps, start=total - len(gaps)):
        progress(f"{symbol}: {calendar.dates[run[0]]} to {calendar.dates[run[-1]]}", done, total)
        n_bars += attempt(updater, symbol, partial(updater.fill, symbol, run))
    for symbol in latest:
        progress(f"{symbol}: the latest bars", total, total)
        n_bars += attempt(main, symbol, partial(main.fill_latest, symbol))

    main.folder.note_failures(needs.symbols, skipped.failed)
    downloads = downloads_table(updaters, skipped)
    check_outcome(downloads, main, skipped)
    return Fetched(vendor.title, downloads, n_bars, len(new), [skipped])


def _require_a_symbol(skipped: Sequence[Skipped]) -> None:
    """Stop if every symbol but the benchmarks has failed, which leaves nothing to go on with."""
    failed = {symbol: error for part in skipped for symbol, error in part.failed.items()}
    needed = {s for part in skipped for s in part.needs.symbols if s != part.needs.benchmark}
    if failed and needed <= failed.keys():
        symbol, error = next(iter(failed.items()))
        raise InputError(f"{symbol}: {error.problem}", error.mend)


def _with_no_gap(needs: Needs, last_at: Mapping[str, int], calendar: Calendar) -> Needs:
    """Returns the needs from the watchlist's last bar on, however long the runs had stopped."""
    held = [int(calendar.session_at(last_at[s])) for s in needs.symbols if s in last_at]
    first = min([needs.sessions.start, *held])
    return replace(needs, sessions=range(first, needs.sessions.stop))


def _in_pairs(needs: Needs, held: Collection[str], client: CoinClient) -> Needs:
    """Returns the needs with each bare coin as a pair: one held or needed, or the vendor's."""
    known = {*held, *(name for name in needs.symbols if "/" in name or name.endswith("=X"))}
    bare = [symbol for symbol in needs.symbols if not pairs_fitting(symbol, known)]
    if bare:
        taken = {symbol: client.pair_for(coin_of(symbol)) for symbol in bare}
        announce(f"Asking for {listing(f'{coin} as {pair}' for coin, pair in taken.items())}.")
        known.update(taken.values())
    symbols = tuple(dict.fromkeys(held_as(symbol, known) for symbol in needs.symbols))
    benchmark = needs.benchmark and held_as(needs.benchmark, known)
    return replace(needs, benchmark=benchmark, symbols=symbols)
