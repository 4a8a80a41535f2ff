"""Filling one folder of bars: what is missing, and whether a download joins what is held."""

import math
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars, BarSource
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.fetch.needs import Needs, feed_delay
from ambang_pipelines.market.fetch.vendors.downloader import QUIET_CLOSE, Downloader, runs_of
from ambang_pipelines.market.fetch.vendors.vendor import (
    VENDORS,
    Action,
    BarSupply,
    UnknownSymbol,
    Vendor,
    VendorClient,
)
from ambang_pipelines.market.stamps import MINUTE, Stamps, to_stamps
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

# Two feeds differ by a few bps on one price, and no split is as small as this.
_APART = 0.005
# Adjusted prices must join more finely: one small dividend is all that parts two downloads.
_APART_ADJUSTED = 0.00005
_HALF_CENT = 0.005
# A vendor may lack the study's own benchmark, but none lacks these.
_ALWAYS_TRADED = {"XNYS": "SPY", CONTINUOUS: "BTC"}
_MOVED_BY = {"raw": (), "split_adjusted": ("split",), "adjusted": ("split", "dividend")}


class FolderUpdater:
    """Adds one vendor's bars to a folder that holds the `stored` ones.

    Making one sends no request, and stops if the vendor has no bars of the folder's kind.
    """

    def __init__(
        self,
        folder: BarFolder,
        stored: BarSource,
        needs: Needs,
        vendor: Vendor,
        client: VendorClient,
        now: datetime,
    ) -> None:
        self.folder, self.stored, self.needs, self.vendor = folder, stored, needs, vendor
        self.calendar, self.settings = folder.calendar, folder.settings
        self.is_intraday = self.settings.resolution != "daily"
        self.supply = self._require_supply()
        self.history_start = self.supply.first_session(self.calendar, now)
        # The first session whose bars may still come, if it has none.
        self.recent_start = len(self.calendar.dates)
        if days := vendor.late_bar_days:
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
        # Symbols whose prices match the vendor's, can't be compared, or that it won't answer for.
        self.joined: set[str] = set()
        self.uncompared: set[str] = set()
        self.unknown: set[str] = set()
        # Symbols with a recent session that has no bars as yet.
        self.awaited: set[str] = set()

    def has_bars(self, symbol: str) -> bool:
        return symbol in self.stored.last_at or symbol in self.folder.record.files

    def first_session(self, symbol: str) -> int:
        """Files that start earlier than the study needs are adjusted from their start, too."""
        return min({self.needs.sessions.start, *self.in_files[symbol]})

    def missing(self, symbol: str) -> set[int]:
        return set(self.needs.sessions) - self._held(symbol) - self._holidays()

    def gaps(self, symbol: str) -> Iterator[range]:
        """The missing sessions that the vendor keeps, in runs that each fit one download."""
        kept = (session for session in self.missing(symbol) if session >= self.history_start)
        days, dates = self.supply.days_per_request, self.calendar.dates
        for run in runs_of(kept, self.supply.sessions_per_request):
            while run:
                fitting = len(run)
                if days:
                    fitting = dates[run].searchsorted(dates[run.start] + np.timedelta64(days, "D"))
                yield run[:fitting]
                run = run[fitting:]

    def n_requests(self, sessions: range) -> int:
        """How many a run of sessions takes at least. Only on 24/7 is a page's size known."""
        minutes, page = bar_minutes(self.settings.resolution), self.supply.bars_per_page
        return (
            math.ceil(len(sessions) * (24 * 60 // minutes if minutes else 1) / page) if page else 1
        )

    def lacks_actions(self, symbol: str) -> bool:
        recorded = self.folder.recorded(self.folder.record.actions, symbol)
        return not recorded.issuperset(self.needs.sessions)

    def may_clash(self, symbol: str) -> bool:
        """One vendor's raw prices always join."""
        settled = self.settings.prices == "raw" and self._fetched_before(symbol)
        return bool(self.in_files[symbol]) and not settled

    def check_join(self, symbol: str) -> None:
        """Stop unless the vendor's prices match those of the first and last session held."""
        held, sessions = self.stored.load(symbol, ["close"]), self.in_files[symbol]
        ends = sorted(end for end in {min(sessions), max(sessions)} if end >= self.history_start)
        compared = [end for end in ends if self._compare(held, end)]
        (self.joined if compared else self.uncompared).add(symbol)

    def require_unmoved_by(self, new_actions: Sequence[Action]) -> None:
        """Where prices can't be compared, an action since the last one held tells the same."""
        moving, dates = _MOVED_BY[self.settings.prices], self.calendar.dates
        for action in new_actions:
            symbol, day = action.symbol, action.ex_date
            doubtful = symbol in self.uncompared and action.type in moving
            if doubtful and day > dates[max(self.in_files[symbol])].item():
                raise self._does_not_join(symbol, f"they end before its {action.type} of {day}")

    def fill(self, symbol: str, sessions: range) -> int:
        """Download and store one run of sessions. Returns the number of new bars."""
        if symbol in self.unknown:
            return 0
        try:
            bars, whole = self.downloader.download(symbol, sessions)
        except UnknownSymbol:
            self.unknown.add(symbol)
            return 0
        if bars.empty and not self._can_record_as_empty(symbol, sessions):
            return 0
        late = {each for each in whole if each >= self.recent_start}
        late -= set(self.downloader.sessions_of(bars).tolist())
        self.awaited.update([symbol] if late else [])
        bars = self._not_held(symbol, bars)
        self.folder.add_bars(symbol, bars, whole - late, self.vendor.source)
        return len(bars)

    def fill_latest(self, symbol: str) -> int:
        """Download and store the bars that have ended since the last settled session."""
        if symbol in self.unknown:
            return 0
        try:
            bars = self._not_held(symbol, self.downloader.ask(symbol, self.latest_sessions))
        except UnknownSymbol:
            return 0
        # A vendor sends the bar that is still forming too.
        length = bar_minutes(self.settings.resolution) * MINUTE
        ends = self.calendar.closes[self.downloader.sessions_of(bars)]
        ends = self.calendar.bar_ends(self._stamps(bars), length) if self.is_intraday else ends
        bars = bars[ends <= self.until]
        if len(bars):
            self.folder.put_latest(symbol, bars)
        return len(bars)

    def _not_held(self, symbol: str, bars: pd.DataFrame) -> pd.DataFrame:
        """A file may hold the start of a session, and a second copy of a bar might differ."""
        if symbol not in self.stored.last_at:
            return bars
        return bars[~np.isin(self._stamps(bars), self.stored.load(symbol, ["close"]).at)]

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
                for name, each in VENDORS.items()
                if resolution in each.supplies and prices in each.supplies[resolution].prices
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
        if (
            not needs.entries
            or needs.sessions[0] >= start
            or any(map(self.has_bars, needs.symbols))
        ):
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
        """The sessions with a bar in regular hours, less a last one saved before its close."""
        at, calendar = self.stored.load(symbol, ["close"]).at, self.calendar
        traded = at.searchsorted(calendar.closes) > at.searchsorted(calendar.opens)
        if self.is_intraday and len(at):
            end = at[-1] + bar_minutes(self.settings.resolution) * MINUTE
            traded &= calendar.closes - QUIET_CLOSE <= end
        return set(np.flatnonzero(traded).tolist())

    def _held(self, symbol: str) -> set[int]:
        return self.in_files[symbol] | self.folder.recorded(self.folder.record.symbols, symbol)

    def _holidays(self) -> set[int]:
        """Return the weekdays past the calendar's end on which the bars show no trading."""
        if self.calendar.dates[self.needs.sessions[-1]] <= self.calendar.published_until:
            return set()
        symbols = [self.needs.benchmark] if self.needs.benchmark else self.needs.symbols
        traded = set().union(*map(self._held, symbols))
        return set(self.calendar.holidays_between(traded).tolist())

    def _fetched_before(self, symbol: str) -> bool:
        record = self.folder.record
        return symbol in record.files and record.vendors.get(symbol) == self.vendor.source

    def _can_record_as_empty(self, symbol: str, sessions: range) -> bool:
        """No bars after the last one reads as a delisting. So the vendor must know the symbol by
        this spelling, and no session between may be unaccounted for."""
        held = self._held(symbol) | self._holidays()
        if not self.has_bars(symbol):
            return True
        is_known = symbol in self.joined or self._fetched_before(symbol)
        return is_known and (sessions.start - 1 in held or max(held, default=0) > sessions.start)

    def _stamps(self, bars: pd.DataFrame) -> Stamps:
        """The stamps under which these bars would be stored."""
        stamps, calendar = to_stamps(bars["timestamp"]), self.calendar
        if self.is_intraday:
            return stamps
        return calendar.opens[calendar.session_until(calendar.local_dates(stamps))]

    def _compare(self, held: Bars, session: int) -> bool:
        """Whether the vendor has bars of this session to compare with."""
        try:
            theirs = self.downloader.ask(held.symbol, range(session, session + 1))
        except UnknownSymbol:
            return False
        _, ours, same = np.intersect1d(held.at, self._stamps(theirs), return_indices=True)
        if not len(ours):
            return False
        settings, closes = self.settings, held.close[ours]
        apart = float(np.median(theirs["close"].to_numpy()[same] / closes - 1))
        allowed = _APART_ADJUSTED if settings.prices == "adjusted" else _APART
        if abs(apart) > max(allowed, _HALF_CENT / closes.min()):
            day = self.calendar.dates[session]
            raise self._does_not_join(
                held.symbol, f"its prices of {day} are {apart:+.2%} from them"
            )
        return True

    def _does_not_join(self, symbol: str, why: str) -> InputError:
        kind, settings = self.folder.kind, self.settings
        if settings.prices == "raw":
            mend = f"Your files may be adjusted: check prices under [{kind}] in ambang.toml."
        else:
            mend = (
                f'With prices = "{settings.prices}", history changes at each '
                f"{' or '.join(_MOVED_BY[settings.prices])}. Move the "
                f"files of {symbol} out of {settings.path} and fetch again. In a new folder, "
                'prices = "raw" from alpaca or massive always joins.'
            )
        return InputError(
            f"{settings.path} holds bars of {symbol} that a download from {self.vendor.title} "
            f"would not join: {why}.",
            mend,
        )
