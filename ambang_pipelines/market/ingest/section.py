"""What the checks know of `[bars]` or `[daily_bars]`: its settings, files and symbols."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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

    @property
    def under(self) -> str:
        return under(self.kind)

    @property
    def resolution(self) -> Resolution:
        opens = all(each.has_opens for each in self.summaries.values())
        return (
            self.settings.resolution if opens or self.settings.resolution == "quotes" else "closes"
        )

    @property
    def first_days(self) -> dict[str, np.datetime64]:
        days = self.calendar.local_dates([each.first_at for each in self.summaries.values()])
        return dict(zip(self.summaries, days, strict=True))

    @cached_property
    def traded(self) -> Flags:
        """For each session of the calendar, whether any symbol has bars."""
        traded = np.zeros(len(self.calendar.dates), dtype=bool)
        for first, last in {run for each in self.summaries.values() for run in each.runs}:
            traded[first : last + 1] = True
        return traded

    def missing(self, symbol: str) -> Indices:
        """The sessions that a symbol lacks between its first and last, of those it should have."""
        runs = self.summaries[symbol].runs
        gaps = (np.arange(last + 1, first) for (_, last), (first, _) in pairwise(runs))
        missing = np.concatenate([np.empty(0, dtype=np.intp), *gaps])
        if symbol in self.downloads:
            return missing[np.isin(missing, self.downloads[symbol])]
        return missing

    def spans(self, action: ListedAction) -> bool:
        """Whether its symbol has bars before its ex-date, and from then on."""
        summary = self.summaries.get(action.symbol)
        return bool(summary and summary.around(int(self.calendar.session_from(action.ex_date))))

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
    for symbol, each in sorted(by_symbol.items()):
        bars[symbol], summaries[symbol], left_out[symbol] = finish_series(
            [part for part, _ in each],
            [account for _, account in each],
            calendar,
            settings.resolution,
        )
    sources = {symbol: each[0][1] for symbol, each in by_symbol.items()}
    made = BarsSection(
        section, settings, calendar, accounts, summaries, sources, left_out, bars.__getitem__
    )
    return made, bars
