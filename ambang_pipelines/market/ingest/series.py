"""One symbol's parts into its finished series: merged, rid of what is untradable, summarized."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.merge import joined, merge
from ambang_pipelines.market.ingest.summary import SymbolSummary, summarize
from ambang_pipelines.market.ingest.untradable import OTHER_UNITS, in_other_units, no_trades
from ambang_pipelines.market.stamps import iso


@dataclass(frozen=True)
class LeftOut:
    """A symbol's rows that are not stored, counted by file. `reasons` are for `other_units`."""

    repeats: dict[str, int] = field(default_factory=dict)
    no_trades: dict[str, int] = field(default_factory=dict)
    other_units: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)


def finish_series(
    parts: Sequence[Bars], sources: Sequence[Account], calendar: Calendar, resolution: str
) -> tuple[Bars, SymbolSummary, LeftOut]:
    """`sources` has each part's file. At least one bar is always kept."""
    daily = resolution == "daily"
    names = [account.file for account in sources]
    bars, counts = merge(parts, names)
    repeats = Counter[str]()
    for n in counts.nonzero()[0]:
        repeats[names[n]] += int(counts[n])
    left_out = LeftOut(repeats)

    idle = no_trades(bars, calendar)
    odd = np.zeros(len(bars), dtype=bool)
    odd[~idle] = in_other_units(bars.only(~idle) if idle.any() else bars, calendar)
    if (idle | odd).any():
        files = np.repeat(np.array(names, dtype=object), [len(part) for part in parts])
        files = files[np.unique(joined(parts, "at"), return_index=True)[1]]
        reasons = {
            files[n]: f"{files[n]}: {bars.symbol} is at {bars.close[n]:g} on "
            f"{calendar.local_dates([bars.at[n]])[0] if daily else iso(bars.at[n])}, over "
            f"{OTHER_UNITS} times from its price before and after: other units, such as pounds "
            "among pence"
            for n in np.flatnonzero(odd)[::-1]
        }
        left_out = LeftOut(repeats, Counter(files[idle]), Counter(files[odd]), reasons)
        bars = bars.only(~(idle | odd))

    has_opens = not any(bars.symbol in account.closes_only for account in sources)
    return bars, summarize(bars, calendar, resolution, has_opens=has_opens), left_out
