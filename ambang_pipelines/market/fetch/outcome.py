"""What a fetch has given up on or left missing, and why.

After a symbol has failed, another is asked for in the same way. If that fails too, the fault is the
vendor's, and the fetch stops. So it does when the benchmark fails, since no call is priced past it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.fetch.needs import Needs
from ambang_pipelines.market.fetch.updater import FolderUpdater
from ambang_pipelines.market.fetch.vendors.transport import BadReply
from ambang_pipelines.market.fetch.vendors.vendor import OutsidePlan, UnknownSymbol
from ambang_pipelines.market.tables import DOWNLOADS
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing


@dataclass(eq=False)
class Skipped:
    """`unknown` says why the vendor lacks a symbol, and `failed` has each other one's error."""

    vendor_title: str
    needs: Needs
    unknown: dict[str, str] = field(default_factory=dict)
    failed: dict[str, InputError] = field(default_factory=dict)

    def __contains__(self, symbol: str) -> bool:
        return symbol in self.unknown or symbol in self.failed

    def add(self, symbol: str, error: Exception, ask: Callable[[str], object]) -> None:
        """Give up on a symbol, or stop the fetch. `ask` makes a like request for another symbol."""
        if not isinstance(error, InputError):
            usual = f"{self.vendor_title} does not know the symbol, or the plan leaves it out"
            self.unknown[symbol] = str(error) or usual
            return
        if symbol == self.needs.benchmark:
            raise InputError(f"{symbol}, the benchmark: {error.problem}", error.mend) from None
        others = (name for name in self._witnesses() if name != symbol and name not in self)
        witness = next(others, None)
        if witness and isinstance(error, BadReply):
            try:
                with suppress(UnknownSymbol, OutsidePlan):
                    ask(witness)
            except BadReply:
                raise InputError(f"{symbol} and {witness}: {error.problem}", error.mend) from None
        self.failed[symbol] = error

    def _witnesses(self) -> list[str]:
        """Returns the benchmark, and then the symbols from the last: bad ones may be neighbours."""
        needs = self.needs
        return [needs.benchmark] if needs.benchmark else [*reversed(needs.symbols)]


def downloads_table(updaters: Sequence[FolderUpdater], skipped: Skipped) -> pd.DataFrame:
    """Returns the `downloads` table: what each symbol holds and lacks, in each folder."""
    needs, rows = skipped.needs, []
    for updater in updaters:
        sessions = updater.sessions
        first, last = updater.calendar.dates[[sessions[0], sessions[-1]]]
        for symbol in sorted([*needs.symbols, *needs.skipped]):
            if symbol in needs.skipped:
                missing, why = set(sessions), f"not asked for: {needs.skipped[symbol]}"
            else:
                missing = updater.missing(symbol)
                why = _reason(updater, symbol, missing, skipped) if missing else ""
            held = len(sessions) - len(missing)
            rows.append((updater.folder.kind, symbol, first, last, held, len(missing), why or None))
    return DOWNLOADS.conform(pd.DataFrame(rows, columns=list(DOWNLOADS.columns)))


def _reason(updater: FolderUpdater, symbol: str, missing: set[int], skipped: Skipped) -> str:
    vendor, dates = updater.vendor.title, updater.calendar.dates
    if symbol in skipped.failed:
        return skipped.failed[symbol].problem.rstrip(".")
    if symbol in skipped.unknown:
        return skipped.unknown[symbol]
    if max(missing) < updater.history_start:
        resolution = updater.settings.resolution
        return f"{vendor} keeps {resolution} bars only from {dates[updater.history_start]}"
    if symbol in updater.awaited:
        return f"{vendor} has no bars as yet for some recent sessions, so the next fetch asks again"
    absent = sorted(missing & updater.downloader.unavailable)
    if len(absent) < len([session for session in missing if session >= updater.history_start]):
        return f"{vendor} has none of the bars held, so it may know the symbol by another name"
    span = " to ".join(dict.fromkeys(str(day) for day in dates[[absent[0], absent[-1]]]))
    why = "as it may keep only recent bars" if updater.vendor.exchange else "on this plan or as yet"
    return f"{vendor} has nothing for {count(len(absent), 'session')} ({span}), {why}"


def check_outcome(downloads: pd.DataFrame, main: FolderUpdater, skipped: Skipped) -> None:
    """Warn of what is still missing, and stop if `[bars]` lacks the benchmark, or every symbol."""
    vendor, benchmark = main.vendor.title, main.needs.benchmark
    failed = defaultdict(list)
    for symbol, error in skipped.failed.items():
        failed[f"{error.problem} {error.mend}"].append(symbol)
    for error_text, symbols in failed.items():
        warn(f"Skipped {listing(symbols, most=20)}: {error_text}")
    downloads = downloads[~downloads["symbol"].isin(skipped.failed)]
    for reason, rows in downloads.groupby("reason"):
        warn(f"Sessions are missing for {listing(rows['symbol'].unique())}: {reason}.")
    complete = downloads["symbol"][downloads["n_missing"] == 0].unique()
    empty = listing([symbol for symbol in complete if not main.has_bars(symbol)])
    if empty:
        warn(f"{vendor} has no bars at all for {empty}. Check the spelling, or try another vendor.")
    unknown = listing(sorted(skipped.unknown.keys() & set(complete)))
    if unknown:
        warn(f"{vendor} does not know {unknown}. List their splits and dividends under [actions].")
    essential = [benchmark] if benchmark else set(main.needs.symbols) - skipped.failed.keys()
    if essential and not any(map(main.has_bars, essential)):
        lacking = f"the benchmark, {benchmark}" if benchmark else listing(main.needs.symbols)
        mend = "Check that your plan reaches back far enough"
        if main.vendor.exchange:
            mend = (
                "An exchange may keep only its latest bars: with no resolution under [bars], "
                "`ambang fetch` takes a size that reaches back. Check the pairs' names too"
            )
        raise InputError(
            f"{vendor} gave no bars for {lacking}, so nothing can be priced.",
            f"{mend}, and benchmark under [audit]." if benchmark else f"{mend}.",
        )
