"""Filling one folder of bars with the sessions that it lacks."""

import math
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.currencies import is_exchange_rate
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.fetch.needs import Needs, feed_delay
from ambang_pipelines.market.fetch.vendors.downloader import QUIET_CLOSE, Downloader, runs_of
from ambang_pipelines.market.fetch.vendors.vendor import (
    VENDORS,
    BarSupply,
    Vendor,
    VendorClient,
    bar_frame,
)
from ambang_pipelines.market.stamps import MINUTE, Stamps, to_stamps
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

# A vendor may lack the study's own benchmark, but none lacks these.
_ALWAYS_TRADED = {"XNYS": "SPY", CONTINUOUS: "BTC"}


class FolderUpdater:
    """Adds one vendor's bars to a folder that holds the `stored` ones.

    Making one sends no request, and stops if the vendor has no bars of the folder's kind. It is to
    hold `sessions`. With daily bars `beside` it, those leave out a history that is not kept.
    """

    def __init__(
        self,
        folder: BarFolder,
        stored: BarSource,
        needs: Needs,
        vendor: Vendor,
        client: VendorClient,
        now: datetime,
        *,
        beside: bool = False,
    ) -> None:
        self.folder, self.stored, self.needs, self.vendor = folder, stored, needs, vendor
        self.calendar, self.settings, self.now = folder.calendar, folder.settings, now
        self.is_intraday = self.settings.resolution != "daily"
        self.supply = self._require_supply()
        self.history_start = self.supply.first_session(self.calendar, now)
        self.sessions = needs.sessions
        if beside and needs.entries:
            first = max(needs.sessions.start, min(self.history_start, needs.entries[0]))
            self.sessions = range(first, needs.sessions.stop)
        # The first session whose bars may still come, if it has none.
        self.recent_start = len(self.calendar.dates)
        days = vendor.late_bar_days
        if days:
            self.recent_start = int(self.calendar.session_from((now - timedelta(days)).date()))
        self._require_history(now)
        self.until = int(to_stamps([now])[0]) - feed_delay(self.calendar)
        # Those after the last settled one that have a bar by now.
        begun = self.calendar.opens if self.is_intraday else self.calendar.closes
        stop = int(np.searchsorted(begun, self.until)) if needs.latest else 0
        self.latest_sessions = range(needs.sessions.stop, stop)
        folder.forget_empty(vendor.source)

        self.in_files = {symbol: self._sessions_in_files(symbol) for symbol in needs.symbols}
        usual = _ALWAYS_TRADED.get(self.calendar.name)
        references = [*dict.fromkeys(filter(None, [needs.benchmark, usual]))]
        size, prices = self.settings.resolution, self.settings.prices
        self.downloader = Downloader(
            client, self.calendar, size, prices, references, pd.Timestamp(now), needs.symbols
        )
        # Symbols whose prices match the vendor's.
        self.joined: set[str] = set()
        # Symbols with a recent session that has no bars as yet.
        self.awaited: set[str] = set()

    def has_bars(self, symbol: str) -> bool:
        return symbol in self.stored.last_at or symbol in self.folder.record.files

    def first_session(self, symbol: str) -> int:
        """Returns the first session that is needed or in a file: adjustment starts from there."""
        return min({self.needs.sessions.start, *self.in_files[symbol]})

    def missing(self, symbol: str) -> set[int]:
        return set(self.sessions) - self._held(symbol) - self._holidays()

    def gaps(self, symbol: str) -> Iterator[range]:
        """Returns the missing sessions that the vendor has, in runs of one download each."""
        return self._runs(self.missing(symbol))

    def n_requests(self, sessions: range) -> int:
        """Returns the fewest requests for these sessions. Only on 24/7 is a page's size
        known.
        """
        minutes, page = bar_minutes(self.settings.resolution), self.supply.bars_per_page
        return (
            math.ceil(len(sessions) * (24 * 60 // minutes if minutes else 1) / page) if page else 1
        )

    def lacks_actions(self, symbol: str) -> bool:
        recorded = self.folder.recorded(self.folder.record.actions, symbol)
        return not recorded.issuperset(self.needs.sessions)

    def may_clash(self, symbol: str) -> bool:
        """Returns whether old and new bars may not join. One vendor's raw prices always do."""
        settled = self.settings.prices == "raw" and self._fetched_before(symbol)
        return bool(self.in_files[symbol]) and not settled

    def ask_for_a_session(self, symbol: str) -> pd.DataFrame:
        """Returns the bars of the last session needed, which show that the vendor answers."""
        return self.downloader.ask(symbol, self.needs.sessions[-1:])

    def fill(self, symbol: str, sessions: range) -> int:
        """Download and store one run of sessions. Returns the number of new bars."""
        bars, whole = self.downloader.download(symbol, sessions)
        if bars.empty and not self._can_record_as_empty(symbol, sessions):
            return 0
        late = {session for session in whole if session >= self.recent_start}
        late -= set(self.downloader.sessions_of(bars).tolist())
        if is_exchange_rate(symbol):
            late = {session for session in late if np.is_busday(self.calendar.dates[session])}
        if late:
            self.awaited.add(symbol)
        bars = self._not_held(symbol, bars)
        self.folder.add_bars(symbol, bars, whole - late, self.vendor.source)
        return len(bars)

    def fill_latest(self, symbol: str) -> int:
        """Download and store the bars that have ended since the last settled session."""
        bars = self._not_held(symbol, self.downloader.ask(symbol, self.latest_sessions))
        # A vendor sends the bar that is still forming too.
        length = bar_minutes(self.settings.resolution) * MINUTE
        ends = self.calendar.closes[self.downloader.sessions_of(bars)]
        ends = self.calendar.bar_ends(self.stamps(bars), length) if self.is_intraday else ends
        bars = bars[ends <= self.until]
        if len(bars):
            self.folder.put_latest(symbol, bars)
        return len(bars)

    def fetch_again(self, symbol: str, factor: float) -> int:
        """Replace a symbol's fetched bars with today's. Returns the number that came.

        A session that the vendor no longer keeps is not lost: its prices take the `factor`.
        """
        came = [self.downloader.download(symbol, run)[0] for run in self._runs(self._held(symbol))]
        fresh, old = pd.concat([bar_frame(), *came]), self.folder.fetched_bars(symbol)
        old = old[~np.isin(self.downloader.sessions_of(old), self.downloader.sessions_of(fresh))]
        old[["open", "high", "low", "close"]] *= factor
        old["volume"] /= factor
        bars = pd.concat([old, fresh]).sort_values("timestamp")
        self.folder.replace_bars(symbol, bars, None if factor == 1 else self.now)
        return len(fresh)

    def stamps(self, bars: pd.DataFrame) -> Stamps:
        """Returns the stamps under which these bars would be stored."""
        stamps, calendar = to_stamps(bars["timestamp"]), self.calendar
        if self.is_intraday:
            return stamps
        return calendar.opens[calendar.session_until(calendar.local_dates(stamps))]

    def _runs(self, sessions: Iterable[int]) -> Iterator[range]:
        """Returns those of the sessions that the vendor keeps, in runs that fit one download."""
        kept = (session for session in sessions if session >= self.history_start)
        days, dates = self.supply.days_per_request, self.calendar.dates
        for run in runs_of(kept, self.supply.sessions_per_request):
            while run:
                fitting = len(run)
                if days:
                    fitting = dates[run].searchsorted(dates[run.start] + np.timedelta64(days, "D"))
                yield run[:fitting]
                run = run[fitting:]

    def _not_held(self, symbol: str, bars: pd.DataFrame) -> pd.DataFrame:
        """Returns the bars that no file holds, since a second copy of a bar might differ."""
        if symbol not in self.stored.last_at:
            return bars
        return bars[~np.isin(self.stamps(bars), self.stored.load(symbol, ["close"]).at)]

    def _require_supply(self) -> BarSupply:
        vendor, kind = self.vendor, self.folder.kind
        resolution, prices = self.settings.resolution, self.settings.prices
        supply = vendor.supplies.get(resolution)
        if not supply:
            raise InputError(
                f'ambang.toml: [{kind}] has resolution = "{resolution}", which can\'t be fetched '
                f"from {vendor.title}. It has {listing(vendor.supplies, most=20)}.",
                f"Set one of those under [{kind}], with an empty folder as path.",
            )
        if prices not in supply.prices:
            others = [
                name
                for name, other in VENDORS.items()
                if resolution in other.supplies and prices in other.supplies[resolution].prices
            ]
            raise InputError(
                f'ambang.toml: [{kind}] has prices = "{prices}", and {vendor.title} has no such '
                f"{resolution} bars.",
                f'If the study has no bars yet, set prices = "{supply.prices[0]}" under [{kind}]'
                f"{'' if self.settings.stated_prices else ', or let `ambang fetch` choose'}."
                + (f" Otherwise fetch from {' or '.join(others)}." if others else ""),
            )
        return supply

    def _require_history(self, now: datetime) -> None:
        """At a first fetch, stop if the vendor's bars start after every signal, or else warn."""
        needs, calendar, start = self.needs, self.calendar, self.history_start
        is_first = not any(map(self.has_bars, needs.symbols))
        if not (is_first and needs.entries and self.sessions.start < start):
            return
        first, last = calendar.dates[[needs.entries[0], needs.entries[-1]]]
        size = self.settings.resolution
        kept = f"{self.vendor.title} keeps {size} bars only from {calendar.dates[start]}"
        covering = next(
            size
            for size, supply in self.vendor.supplies.items()
            if supply.first_session(calendar, now) <= needs.sessions[0]
        )
        mend = f'To reach back, set resolution = "{covering}" under [bars] and empty its folder.'
        if needs.entries[-1] < start:
            raise InputError(f"{kept}, and the last signal is entered on {last}.", mend)
        if needs.entries[0] < start:
            warn(f"{kept}, so the signals from {first} until then get no price. {mend}")
        else:
            warn(f"{kept}. That covers every signal, but limits beta and the placebo test. {mend}")

    def _sessions_in_files(self, symbol: str) -> set[int]:
        """Returns the sessions with a regular bar, less a last one saved before its close."""
        at, calendar = self.stored.load(symbol, ["close"]).at, self.calendar
        traded = calendar.has_bars(at)
        if self.is_intraday and len(at):
            end = at[-1] + bar_minutes(self.settings.resolution) * MINUTE
            traded &= calendar.closes - QUIET_CLOSE <= end
        return set(np.flatnonzero(traded).tolist())

    def _held(self, symbol: str) -> set[int]:
        return self.in_files[symbol] | self.folder.recorded(self.folder.record.symbols, symbol)

    def _holidays(self) -> set[int]:
        """Returns the weekdays past the calendar's end on which the bars show no trading."""
        if self.calendar.dates[self.needs.sessions[-1]] <= self.calendar.published_until:
            return set()
        symbols = [self.needs.benchmark] if self.needs.benchmark else self.needs.symbols
        traded = set().union(*map(self._held, symbols))
        return set(self.calendar.holidays_between(traded).tolist())

    def _fetched_before(self, symbol: str) -> bool:
        record = self.folder.record
        return symbol in record.files and record.vendors.get(symbol) == self.vendor.source

    def _can_record_as_empty(self, symbol: str, sessions: range) -> bool:
        """Returns whether these sessions can be recorded as having no bars.

        That reads as a delisting. So the vendor must know the symbol by this spelling, and no
        session between may be unaccounted for.
        """
        held = self._held(symbol) | self._holidays()
        if not self.has_bars(symbol):
            return True
        is_known = symbol in self.joined or self._fetched_before(symbol)
        return is_known and (sessions.start - 1 in held or max(held, default=0) > sessions.start)
