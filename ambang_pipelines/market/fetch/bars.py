"""One kind of bars: what is held, what is missing, and whether a download joins what is held."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars, BarSource
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.fetch.vendors.catalog import Offer
from ambang_pipelines.market.fetch.vendors.download import QUIET_CLOSE, Download, Downloader
from ambang_pipelines.market.fetch.vendors.vendor import Action, UnknownSymbol
from ambang_pipelines.market.stamps import Stamps, to_stamps

# Two feeds differ by a few bps on one price, and no split is as small as this.
_APART = 0.005
# Adjusted prices must join more finely: one small dividend is all that parts two downloads.
_APART_ADJUSTED = 0.00005
_HALF_CENT = 0.005
_MOVED_BY = {"raw": (), "split_adjusted": ("split",), "adjusted": ("split", "dividend")}


@dataclass(eq=False)
class Shelf:
    """A folder of bars, the sessions that each symbol has `in_files`, and a vendor to fill it.

    `reach` is the first session that the vendor keeps. Its prices have `joined` those of some
    symbols and left others `uncompared`, and it says that some symbols are `unknown`.
    """

    folder: BarFolder
    stored: BarSource
    in_files: dict[str, set[int]]
    offer: Offer
    downloader: Downloader
    reach: int

    joined: set[str] = field(default_factory=set)
    uncompared: set[str] = field(default_factory=set)
    unknown: set[str] = field(default_factory=set)

    @property
    def longest_download(self) -> int | None:
        return self.offer.minute_sessions if self.folder.settings.resolution == "minute" else None

    def has_bars(self, symbol: str) -> bool:
        return symbol in self.stored.last_at or symbol in self.folder.record.files

    def first_held(self, symbol: str) -> int:
        return min(self.in_files[symbol], default=len(self.folder.calendar.dates))

    def missing(self, symbol: str, sessions: range) -> set[int]:
        return set(sessions) - self.in_files[symbol] - self.folder.downloaded(symbol)

    def wanted(self, symbol: str, sessions: range) -> set[int]:
        return {session for session in self.missing(symbol, sessions) if session >= self.reach}

    def may_clash(self, symbol: str) -> bool:
        """One vendor's raw prices always join."""
        settled = self.folder.settings.prices == "raw" and self._fetched_before(symbol)
        return bool(self.in_files[symbol]) and not settled

    def check_join(self, symbol: str) -> None:
        """Stop unless the vendor's prices match those of the first and last session held."""
        held, sessions = self.stored.load(symbol, ["close"]), self.in_files[symbol]
        ends = sorted(end for end in {min(sessions), max(sessions)} if end >= self.reach)
        compared = [end for end in ends if self._compare(held, end)]
        (self.joined if compared else self.uncompared).add(symbol)

    def require_unmoved_by(self, new_actions: Sequence[Action]) -> None:
        """Where prices can't be compared, an action since the last one held tells the same."""
        moving, dates = _MOVED_BY[self.folder.settings.prices], self.folder.calendar.dates
        for action in new_actions:
            symbol, day = action.symbol, action.ex_date
            doubtful = symbol in self.uncompared and action.type in moving
            if doubtful and day > dates[max(self.in_files[symbol])].item():
                raise self._does_not_join(symbol, f"they end before its {action.type} of {day}")

    def fetch(self, symbol: str, sessions: range) -> int:
        """Download and store one run of sessions. Returns the number of new bars."""
        if symbol in self.unknown:
            return 0
        try:
            download = self.downloader.download(symbol, sessions)
        except UnknownSymbol:
            self.unknown.add(symbol)
            return 0
        bars = download.bars
        if bars.empty and not self._silence_counts(symbol, sessions):
            return 0
        if symbol in self.stored.last_at:
            # A file may hold the start of a session, and a second copy of a bar might differ.
            bars = bars[~np.isin(self._stamps(bars), self.stored.load(symbol, ["close"]).at)]
        self.folder.add(symbol, Download(bars, download.whole), self.offer.name)
        return len(bars)

    def _fetched_before(self, symbol: str) -> bool:
        record = self.folder.record
        return symbol in record.files and record.vendors.get(symbol) == self.offer.name

    def _silence_counts(self, symbol: str, sessions: range) -> bool:
        """Silence after the last bar reads as a delisting. So the vendor must know the symbol by
        this spelling, and no session between may be unaccounted for."""
        held = self.in_files[symbol] | self.folder.downloaded(symbol)
        if not self.has_bars(symbol):
            return True
        is_known = symbol in self.joined or self._fetched_before(symbol)
        return is_known and (sessions.start - 1 in held or max(held, default=0) > sessions.start)

    def _stamps(self, bars: pd.DataFrame) -> Stamps:
        """The stamps under which these bars would be stored."""
        stamps, calendar = to_stamps(bars["timestamp"]), self.folder.calendar
        if self.folder.settings.resolution == "minute":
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
        settings, closes = self.folder.settings, held.close[ours]
        apart = float(np.median(theirs["close"].to_numpy()[same] / closes - 1))
        allowed = _APART_ADJUSTED if settings.prices == "adjusted" else _APART
        if abs(apart) > max(allowed, _HALF_CENT / closes.min()):
            day = self.folder.calendar.dates[session]
            raise self._does_not_join(
                held.symbol, f"its prices of {day} are {apart:+.2%} from them"
            )
        return True

    def _does_not_join(self, symbol: str, why: str) -> InputError:
        kind, settings = self.folder.kind, self.folder.settings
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
            f"{settings.path} holds bars of {symbol} that a download from {self.offer.title} "
            f"would not join: {why}.",
            mend,
        )


def sessions_held(bars: Bars, calendar: Calendar, *, minute: bool) -> set[int]:
    """The sessions with a bar in regular hours, less a last one that was saved before its close."""
    if not len(bars):
        return set()
    traded = bars.at.searchsorted(calendar.closes) > bars.at.searchsorted(calendar.opens)
    if minute:
        traded &= calendar.closes - QUIET_CLOSE <= bars.at[-1]
    return set(np.flatnonzero(traded).tolist())
