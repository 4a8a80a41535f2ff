"""What the checks know of `[bars]` or `[daily_bars]`: its settings, files and symbols."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from itertools import pairwise

import numpy as np

from ambang_pipelines.market.bars import Bars, Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.actions import ListedAction
from ambang_pipelines.market.ingest.series import LeftOut, finish_series
from ambang_pipelines.market.ingest.summary import SymbolSummary
from ambang_pipelines.market.stamps import Flags, Indices
from ambang_pipelines.reading import under
from ambang_pipelines.study.bars import BarSettings


@dataclass(frozen=True, eq=False)
class BarsSection:
    """`sources` has each symbol's first file. `downloads` has the sessions that were fetched.

    `unapplied` is the download record's.
    `load` reads a symbol's bars, for the rare doubt that its summary can't settle.
    """

    kind: str
    settings: BarSettings
    calendar: Calendar
    accounts: Sequence[Account]
    summaries: Mapping[str, SymbolSummary]
    sources: Mapping[str, Account]
    left_out: Mapping[str, LeftOut]
    load: Callable[[str], Bars]
    downloads: Mapping[str, Indices] = field(default_factory=dict)
    unapplied: Mapping[str, Mapping[date, str]] = field(default_factory=dict)

    @property
    def under(self) -> str:
        return under(self.kind)

    @cached_property
    def resolution(self) -> Resolution:
        opens = all(summary.has_opens for summary in self.summaries.values())
        return (
            self.settings.resolution if opens or self.settings.resolution == "quotes" else "closes"
        )

    @property
    def first_days(self) -> dict[str, np.datetime64]:
        days = self.calendar.local_dates([summary.first_at for summary in self.summaries.values()])
        return dict(zip(self.summaries, days, strict=True))

    @cached_property
    def traded(self) -> Flags:
        """For each session of the calendar, whether any symbol has bars."""
        traded = np.zeros(len(self.calendar.dates), dtype=bool)
        for first, last in {run for summary in self.summaries.values() for run in summary.runs}:
            traded[first : last + 1] = True
        return traded

    @cached_property
    def holidays(self) -> Indices:
        """The weekdays past the calendar's published end on which nothing traded."""
        return self.calendar.holidays_between(np.flatnonzero(self.traded))

    def missing(self, symbol: str) -> Indices:
        """Returns the sessions between a symbol's first and last that it should have, and lacks."""
        runs = self.summaries[symbol].runs
        gaps = (np.arange(last + 1, first) for (_, last), (first, _) in pairwise(runs))
        missing = np.setdiff1d(np.concatenate([np.empty(0, dtype=np.intp), *gaps]), self.holidays)
        if symbol in self.downloads:
            return missing[np.isin(missing, self.downloads[symbol])]
        return missing

    def spans(self, action: ListedAction) -> bool:
        """Returns whether its symbol has bars before its ex-date, and from then on."""
        summary = self.summaries.get(action.symbol)
        return bool(summary and summary.around(int(self.calendar.session_from(action.ex_date))))

    def night_before(self, symbol: str, session: int) -> tuple[int, int]:
        """Returns the `since` and `until` of a doubt about the night that ends in this session.

        The symbol must have bars before the session, and from it on.
        """
        around = self.summaries[symbol].around(session)
        assert around is not None
        first_prices = self.calendar.closes if self.resolution == "closes" else self.calendar.opens
        return int(self.calendar.closes[around[0]]), int(first_prices[around[1]])

    def skipping(self, check: str) -> str:
        """Returns the setting that adds this check to those that are skipped."""
        checks = ", ".join(f'"{name}"' for name in (*self.settings.skip_checks, check))
        return f"skip_checks = [{checks}]{self.under}"

    @cached_property
    def settled(self) -> list[Account]:
        """The accounts, with what their symbols' whole series showed to be untradable."""
        accounts = {account.file: replace(account) for account in self.accounts}
        for left_out in self.left_out.values():
            for file, n in left_out.no_trades.items():
                accounts[file].n_empty += n
                accounts[file].n_bars -= n
            for file, n in left_out.other_units.items():
                account = accounts[file]
                account.n_rejected += n
                account.n_bars -= n
                account.first_rejection = account.first_rejection or left_out.reasons[file]
        return list(accounts.values())

    def date(self, session: int) -> str:
        return str(self.calendar.dates[session])


def section_of(
    parts: Iterable[tuple[Bars, Account]],
    accounts: Sequence[Account],
    settings: BarSettings,
    calendar: Calendar,
    section: str,
) -> tuple[BarsSection, dict[str, Bars]]:
    """Merge and summarize parts that fit in memory together."""
    by_symbol: dict[str, list[tuple[Bars, Account]]] = {}
    for part, account in parts:
        by_symbol.setdefault(part.symbol, []).append((part, account))
    bars, summaries, left_out = {}, {}, {}
    for symbol, own in sorted(by_symbol.items()):
        bars[symbol], _, summaries[symbol], left_out[symbol] = finish_series(
            [part for part, _ in own],
            [account for _, account in own],
            calendar,
            settings.resolution,
        )
    sources = {symbol: own[0][1] for symbol, own in by_symbol.items()}
    made = BarsSection(
        section, settings, calendar, accounts, summaries, sources, left_out, bars.__getitem__
    )
    return made, bars
