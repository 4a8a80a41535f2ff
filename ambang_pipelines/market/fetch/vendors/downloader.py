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
from ambang_pipelines.market.fetch.needs import feed_delay
from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import BadReply
from ambang_pipelines.market.fetch.vendors.vendor import BarRequest, OutsidePlan, UnknownSymbol
from ambang_pipelines.market.stamps import MINUTE, Indices, to_stamps, to_times, unbroken_runs
from ambang_pipelines.study.bars import PriceBasis, bar_minutes

# A session whose last bar ends earlier than this before its close may not be all there yet.
QUIET_CLOSE = 29 * MINUTE


def runs_of(sessions: Iterable[int], longest: int | None = None) -> Iterator[range]:
    """Yields the sessions as ranges of consecutive ones, none of them longer than `longest`."""
    ordered = np.array(sorted(sessions), dtype=np.int64)
    for run in unbroken_runs(ordered):
        step = longest or len(run)
        for part in (run[start : start + step] for start in range(0, len(run), step)):
            yield range(int(part[0]), int(part[-1]) + 1)


@dataclass(eq=False)
class Downloader:
    """Downloads one kind of bars from one vendor.

    It learns which sessions the vendor has `available`, and which `unavailable`. Where a download
    does not show that, it asks for the `reference_symbols`, which trade in every session.
    A study with no such symbol has its `other_symbols` asked for, until one shows the session.
    """

    client: vendor.VendorClient
    calendar: Calendar
    resolution: str
    prices: PriceBasis
    reference_symbols: Sequence[str]
    now: pd.Timestamp
    other_symbols: Sequence[str] = ()

    available: set[int] = field(default_factory=set)
    unavailable: set[int] = field(default_factory=set)

    def download(self, symbol: str, sessions: range) -> tuple[pd.DataFrame, set[int]]:
        """Returns the symbol's bars, and the sessions that they are whole for, even if empty.

        Raises `UnknownSymbol` where the vendor says so.
        """
        bars = self.ask(symbol, sessions)
        while len(bars) == 0 or not self._reaches_close(bars, sessions[-1]):
            stopped = self.sessions_of(bars)[-1] if len(bars) else sessions.start
            more = self.ask(symbol, range(stopped, sessions.stop))
            more = more[~more["timestamp"].isin(bars["timestamp"])]
            if len(more) == 0:
                break
            bars = pd.concat([bars, more]).sort_values("timestamp", ignore_index=True)

        shown = self._sessions_shown(bars)
        self.available |= shown
        inside = set(range(min(shown), max(shown) + 1)) if shown else set()
        if symbol in self.reference_symbols:
            whole = shown
            # A benchmark that the vendor lacks altogether says nothing about the other symbols.
            self.unavailable |= set(sessions) - self.available if shown else set()
        else:
            self._probe_availability(set(sessions) - inside)
            whole = (self.available | (inside - self.unavailable)).intersection(sessions)
        return bars[np.isin(self.sessions_of(bars), list(whole))], whole

    def ask(self, symbol: str, sessions: range) -> pd.DataFrame:
        """Returns one answer, in time order, for as many sessions as the account may have."""
        try:
            return self._request(symbol, sessions)
        except OutsidePlan:
            self._find_plan_limits([symbol, *self.reference_symbols][-1], sessions)
        try:
            return self._request(symbol, sessions)
        except OutsidePlan:
            # The dates are allowed, so it is the symbol that the plan leaves out.
            raise UnknownSymbol from None

    def sessions_of(self, bars: pd.DataFrame) -> Indices:
        """Returns the session of each bar's local date."""
        return self.calendar.session_until(self.calendar.local_dates(to_stamps(bars["timestamp"])))

    def _request(self, symbol: str, sessions: Sequence[int]) -> pd.DataFrame:
        asked = [session for session in sessions if session not in self.unavailable]
        if not asked:
            return vendor.bar_frame()
        first, last = self.calendar.dates[[asked[0], asked[-1]]]
        start, end = to_times(self.calendar.day_starts([first, last + np.timedelta64(1, "D")]))
        end = min(end, (self.now - pd.Timedelta(feed_delay(self.calendar))).floor("min"))
        request = BarRequest(symbol, start, end, self.resolution, self.prices, self.now)
        with vendor.reporting_bad_values(symbol), self.client.transport.asking_about([symbol]):
            bars = self.client.bars(request)
        bars = bars[bars["timestamp"].between(start, end, inclusive="left")]
        return bars.drop_duplicates().sort_values("timestamp", ignore_index=True)

    def _find_plan_limits(self, symbol: str, sessions: range) -> None:
        """Mark as `unavailable` what comes before the plan's history, and a refused last day."""

        def allowed(session: int) -> bool:
            try:
                self._request(symbol, [session])
            except (OutsidePlan, UnknownSymbol):
                return False
            return session not in self.unavailable

        self.unavailable.update(sessions[: bisect_left(sessions, True, key=allowed)])
        if not allowed(sessions[-1]):
            self.unavailable.add(sessions[-1])

    def _reaches_close(self, bars: pd.DataFrame, session: int, slack: int = 0) -> bool:
        if self.resolution == "daily":
            return bool(self.sessions_of(bars)[-1] >= session)
        end = to_stamps(bars["timestamp"])[-1] + bar_minutes(self.resolution) * MINUTE
        return bool(end >= self.calendar.closes[session] - slack)

    def _sessions_shown(self, bars: pd.DataFrame) -> set[int]:
        """Returns the sessions that these bars show the vendor to have."""
        sessions = set(np.unique(self.sessions_of(bars)).tolist())
        if sessions and not self._reaches_close(bars, max(sessions), QUIET_CLOSE):
            sessions.remove(max(sessions))
        return sessions

    def _probe_availability(self, sessions: set[int]) -> None:
        for run in runs_of(sessions - self.available - self.unavailable):
            for symbol in self.reference_symbols or self.other_symbols:
                try:
                    shown = self._sessions_shown(self.ask(symbol, run))
                except UnknownSymbol:
                    continue
                except BadReply:
                    if self.reference_symbols:
                        raise
                    # Another symbol's fault must not be laid on the one that is being downloaded.
                    self.other_symbols = [name for name in self.other_symbols if name != symbol]
                    continue
                self.available |= shown
                if (shown and self.reference_symbols) or self.available.issuperset(run):
                    break
            self.unavailable |= set(run) - self.available
