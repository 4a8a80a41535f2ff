"""Download the bars and actions that a study's signals need, and that it does not hold yet.

1. Work out the symbols and sessions needed, and take away those held.
2. Check that the vendor's prices join the ones held.
3. Get the splits and dividends. They go first, so that no bar is ever held without them.
4. Get the bars, the benchmark's first, storing each run of sessions as soon as it is whole.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.actions import download_actions, joined, new_actions
from ambang_pipelines.market.fetch.bars import Shelf
from ambang_pipelines.market.fetch.held import open_shelves
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.outcome import downloads_table, fetch_warnings, require_benchmark
from ambang_pipelines.market.fetch.vendors.catalog import Offer, offer_of, open_vendor
from ambang_pipelines.market.fetch.vendors.download import runs_of
from ambang_pipelines.market.fetch.vendors.vendor import Vendor
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study import Study
from ambang_pipelines.study.fetch import FetchSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

# Told what is being asked for, how many steps are done and how many there are.
Progress = Callable[[str, int, int], None]
Piece = tuple[Shelf, str, range]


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
    offer, calendar = offer_of(vendor_name), get_calendar(study.audit.calendar)
    vendor = open_vendor(offer, _settings(study, offer), calendar, sleep, clock)
    shelves, listed = open_shelves(study, needs, offer, vendor, now, pool)

    pieces = [
        (shelf, symbol, sessions)
        for shelf in shelves
        for symbol in needs.symbols
        for sessions in runs_of(shelf.wanted(symbol, needs.sessions), shelf.longest_download)
    ]
    lacking = _lacking_actions(shelves[0], needs, pieces)
    touched = sorted({symbol for _, symbol, _ in pieces}.union(lacking))
    joins = [(shelf, symbol) for shelf in shelves for symbol in touched if shelf.may_clash(symbol)]
    total = len(joins) + len(lacking) + len(pieces)
    job = _Job(now, offer, vendor, needs, shelves, progress, total)

    job.check_joins(joins)
    n_actions = job.fetch_actions(lacking, listed)
    n_bars = job.fetch_bars(pieces)

    downloads = downloads_table(shelves, needs)
    warn(*fetch_warnings(downloads, shelves[0], needs))
    require_benchmark(shelves[0], needs)
    return Fetched(downloads, n_bars, n_actions)


@dataclass(eq=False)
class _Job:
    now: datetime
    offer: Offer
    vendor: Vendor
    needs: Needs
    shelves: list[Shelf]
    progress: Progress
    total: int
    done: int = 0

    def check_joins(self, joins: list[tuple[Shelf, str]]) -> None:
        for shelf, symbol in joins:
            self._start(f"{symbol}: comparing with the bars held")
            shelf.check_join(symbol)

    def fetch_actions(self, symbols: list[str], listed: pd.DataFrame) -> int:
        """Returns the number of actions added to the `listed` ones."""
        if not symbols:
            return 0
        shelf, calendar, size = (
            self.shelves[0],
            self.shelves[0].folder.calendar,
            self.offer.symbols_per_request,
        )
        today = pd.Timestamp(self.now).tz_convert(calendar.zone).date()
        parts = []
        for batch in (symbols[at : at + size] for at in range(0, len(symbols), size)):
            self._start(f"{listing(batch, most=1)}: splits and dividends", len(batch))
            # Files that start earlier than the study needs are adjusted from their start, too.
            first = min(self.needs.sessions.start, *(shelf.first_held(each) for each in batch))
            parts.append(download_actions(self.vendor, batch, calendar.dates[first].item(), today))
        actions = joined(parts)
        new, warnings = new_actions(actions, listed)
        for each in self.shelves:
            each.require_unmoved_by(new)
            # Bars without their actions would give wrong returns.
            each.unknown.update(actions.unknown)
        answered = [symbol for symbol in symbols if symbol not in actions.unknown]
        shelf.folder.add_actions(new, dict.fromkeys(answered, self.needs.sessions), today)
        warn(*warnings)
        return len(new)

    def fetch_bars(self, pieces: list[Piece]) -> int:
        """Returns the number of bars added."""
        n_bars = 0
        for shelf, symbol, sessions in pieces:
            first, last = self.shelves[0].folder.calendar.dates[[sessions[0], sessions[-1]]]
            self._start(f"{symbol}: {first} to {last}")
            n_bars += shelf.fetch(symbol, sessions)
        return n_bars

    def _start(self, what: str, steps: int = 1) -> None:
        self.progress(what, self.done, self.total)
        self.done += steps


def _lacking_actions(shelf: Shelf, needs: Needs, pieces: list[Piece]) -> list[str]:
    """Adjusted bars are in the shares of the day they are fetched, so they need its actions."""
    folder = shelf.folder
    renewed = {symbol for its, symbol, _ in pieces if its.folder.settings.prices != "raw"}
    return [
        symbol
        for symbol in needs.symbols
        if symbol in renewed
        or not folder.sessions(folder.record.actions.get(symbol, [])).issuperset(needs.sessions)
    ]


def _settings(study: Study, offer: Offer) -> FetchSettings:
    settings = study.fetch or FetchSettings()
    if settings.vendor in (None, offer.name):
        return settings
    if settings.base_url:
        raise InputError(
            f"ambang.toml: base_url under [fetch] is an address for {settings.vendor}, and the "
            f"requests of {offer.name} don't belong there.",
            f'Set vendor = "{offer.name}" under [fetch], or remove base_url.',
        )
    # The rate is that of the other vendor's plan.
    return FetchSettings()
