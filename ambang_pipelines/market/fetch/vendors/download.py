"""Downloads that are known to be whole.

A symbol counts as delisted when a download went on past its last bar, so a session with no bars
is vouched for only when the vendor had it to give.

1. An answer that stops before the last close is asked for again from where it stopped, until
   nothing more comes.
2. Sessions before the first bar and after the last count only if the vendor has another symbol's
   bars on them. Failing that the benchmark is asked for, since it trades in every session.
3. Sessions that the vendor refuses, or lacks for the benchmark too, are not asked for again.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.vendor import (
    OutsidePlan,
    Resolution,
    UnknownSymbol,
    Vendor,
    bar_frame,
    readable,
)
from ambang_pipelines.market.stamps import MINUTE, Indices, to_stamps, to_times
from ambang_pipelines.study.bars import PriceBasis

# A session whose bars stop earlier than this before its close may not be all there yet.
QUIET_CLOSE = 30 * MINUTE
# Free plans refuse a request that reaches into the last quarter of an hour.
_DELAY = pd.Timedelta(minutes=20)


def runs_of(sessions: Iterable[int], longest: int | None = None) -> Iterator[range]:
    """The sessions as ranges of consecutive ones, none of them longer than `longest`."""
    ordered = np.array(sorted(sessions), dtype=np.int64)
    for run in np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1):
        step = longest or max(len(run), 1)
        for part in (run[start : start + step] for start in range(0, len(run), step)):
            yield range(int(part[0]), int(part[-1]) + 1)


@dataclass(frozen=True, eq=False)
class Download:
    """`whole` are the sessions vouched for, with or without bars. No other session has any."""

    bars: pd.DataFrame
    whole: frozenset[int]


@dataclass(eq=False)
class Downloader:
    """One kind of bars from one vendor. It learns which sessions are `served` or `barren`."""

    vendor: Vendor
    calendar: Calendar
    resolution: Resolution
    prices: PriceBasis
    witnesses: Sequence[str]
    now: pd.Timestamp

    served: set[int] = field(default_factory=set)
    barren: set[int] = field(default_factory=set)

    def download(self, symbol: str, sessions: range) -> Download:
        """The symbol's bars on `sessions`. Raises `UnknownSymbol` where the vendor says so."""
        bars = self.ask(symbol, sessions)
        while len(bars) == 0 or not self._reaches_close(bars, sessions[-1]):
            stopped = self.sessions_of(bars)[-1] if len(bars) else sessions.start
            more = self.ask(symbol, range(stopped, sessions.stop))
            if len(more := more[~more["timestamp"].isin(bars["timestamp"])]) == 0:
                break
            bars = pd.concat([bars, more]).sort_values("timestamp", ignore_index=True)

        shown = self._shown(bars)
        self.served |= shown
        inside = set(range(min(shown), max(shown) + 1)) if shown else set()
        if symbol in self.witnesses:
            whole = shown
            # A benchmark that the vendor lacks altogether says nothing about the other symbols.
            self.barren |= set(sessions) - self.served if shown else set()
        else:
            self._ask_witnesses(set(sessions) - inside)
            whole = (self.served | (inside - self.barren)).intersection(sessions)
        return Download(bars[np.isin(self.sessions_of(bars), list(whole))], frozenset(whole))

    def ask(self, symbol: str, sessions: range) -> pd.DataFrame:
        """One answer, in time order, for as many of the sessions as the account may have."""
        try:
            return self._request(symbol, sessions)
        except OutsidePlan:
            self._find_plan(sessions)
        try:
            return self._request(symbol, sessions)
        except OutsidePlan:
            # The dates are allowed, so it is the symbol that the plan leaves out.
            raise UnknownSymbol from None

    def sessions_of(self, bars: pd.DataFrame) -> Indices:
        """The session of each bar's local date."""
        return self.calendar.session_until(self.calendar.local_dates(to_stamps(bars["timestamp"])))

    def _request(self, symbol: str, sessions: Sequence[int]) -> pd.DataFrame:
        if not (hopeful := [session for session in sessions if session not in self.barren]):
            return bar_frame()
        first, last = self.calendar.dates[[hopeful[0], hopeful[-1]]]
        start, end = to_times(self.calendar.day_starts([first, last + np.timedelta64(1, "D")]))
        end = min(end, (self.now - _DELAY).floor("min"))
        with readable(symbol):
            bars = self.vendor.bars(symbol, start, end, self.resolution, self.prices)
        bars = bars[bars["timestamp"].between(start, end, inclusive="left")]
        return bars.drop_duplicates().sort_values("timestamp", ignore_index=True)

    def _find_plan(self, sessions: range) -> None:
        """A plan's history starts somewhere, and may leave out the latest session."""

        def allowed(session: int) -> bool:
            try:
                self._request(self.witnesses[-1], [session])
            except (OutsidePlan, UnknownSymbol):
                return False
            return session not in self.barren

        self.barren.update(sessions[: bisect_left(sessions, True, key=allowed)])
        if not allowed(sessions[-1]):
            self.barren.add(sessions[-1])

    def _reaches_close(self, bars: pd.DataFrame, session: int, slack: int = MINUTE) -> bool:
        if self.resolution == "daily":
            return bool(self.sessions_of(bars)[-1] >= session)
        return bool(to_stamps(bars["timestamp"])[-1] >= self.calendar.closes[session] - slack)

    def _shown(self, bars: pd.DataFrame) -> set[int]:
        """The sessions that these bars show the vendor to have."""
        sessions = set(np.unique(self.sessions_of(bars)).tolist())
        if sessions and not self._reaches_close(bars, max(sessions), QUIET_CLOSE):
            sessions.remove(max(sessions))
        return sessions

    def _ask_witnesses(self, sessions: set[int]) -> None:
        for run in runs_of(sessions - self.served - self.barren):
            for witness in self.witnesses:
                try:
                    shown = self._shown(self.ask(witness, run))
                except UnknownSymbol:
                    continue
                if shown:
                    self.served |= shown
                    break
            self.barren |= set(run) - self.served
