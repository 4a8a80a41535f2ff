"""One symbol's parts, from any number of files, into its finished series.

1. They are merged in order of time, without repeats.
2. Bars that nobody could have traded at are left out. Those show only beside the rest of the
   series, so its division into files changes nothing.
3. The rest is summarized for the checks.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import FIELDS, PRICE_FIELDS, Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.session_facts import SessionFacts
from ambang_pipelines.market.ingest.summary import SymbolSummary, find_facts, summarize
from ambang_pipelines.market.ingest.texture import FEWEST_MOVES
from ambang_pipelines.market.stamps import Flags, Indices, iso, unbroken_runs
from ambang_pipelines.wording import count

# Two downloads of one bar can differ by the noise of single precision.
_NOISE = 1e-6
# Pence and pounds are 100 times apart, give or take the day's move. No market moves so and back.
OTHER_UNITS = 50
_MOST_SESSIONS = 5
# A price that repeats on one day in ten would not, by chance, do so on ten days in a row.
_LONG_RUN, _RARELY = 10, 0.1


@dataclass(frozen=True)
class LeftOut:
    """A symbol's rows that are not stored, counted by file. `reasons` are for `other_units`."""

    repeats: dict[str, int] = field(default_factory=dict)
    no_trades: dict[str, int] = field(default_factory=dict)
    other_units: dict[str, int] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)

    @property
    def is_repeats_alone(self) -> bool:
        """Whether no bar was judged untradable. Beside more bars, it might be judged otherwise."""
        return not (self.no_trades or self.other_units)


class Series(NamedTuple):
    bars: Bars
    facts: SessionFacts
    summary: SymbolSummary
    left_out: LeftOut


def finish_series(
    parts: Sequence[Bars], sources: Sequence[Account], calendar: Calendar, resolution: str
) -> Series:
    """`sources` has each part's file. At least one bar is always kept."""
    daily = resolution == "daily"
    names = [account.file for account in sources]
    bars, repeats = merge(parts, names)
    left_out = LeftOut(repeats)

    idle = _no_trades(bars, calendar)
    if daily:
        idle |= _filled_in(bars)
    odd = np.zeros(len(bars), dtype=bool)
    odd[~idle] = _in_other_units(bars.only(~idle) if idle.any() else bars, calendar)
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
    facts = find_facts(bars, calendar, resolution)
    summary = summarize(bars, facts, calendar, resolution, has_opens=has_opens)
    return Series(bars, facts, summary, left_out)


def merge(parts: Sequence[Bars], sources: Sequence[str]) -> tuple[Bars, Counter[str]]:
    """Returns the bars, and how many repeats each file had. `sources` names each part's file.

    Rows of one stamp must agree on their prices. The one with the most volume is kept, so the
    order of the rows changes nothing.
    """
    symbol = parts[0].symbol
    held = [name for name in FIELDS if any(getattr(part, name) is not None for part in parts)]
    in_turn = sorted(parts, key=lambda part: part.at[:1].tolist())
    at = joined(in_turn, "at")
    if (at[1:] > at[:-1]).all():
        fields = {name: joined(in_turn, name) for name in held}
        return Bars(symbol, at, **fields), Counter()

    at, fields = joined(parts, "at"), {name: joined(parts, name) for name in held}
    order = np.argsort(at, kind="stable")
    repeat = np.append(False, np.diff(at[order]) == 0)
    repeats = Counter[str]()
    if repeat.any():
        part_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        n_repeats = np.bincount(part_of[order[repeat]])
        for part in np.flatnonzero(n_repeats).tolist():
            repeats[sources[part]] += int(n_repeats[part])
        files = np.array(sources, dtype=object)[part_of]
        shared = repeat | np.append(repeat[1:], False)
        rows = order[shared]
        order[shared] = rows[np.lexsort([*(-values[rows] for values in fields.values()), at[rows]])]
        kept = order[np.maximum.accumulate(np.where(repeat, 0, np.arange(len(at))))]
        _require_agreement(Bars(symbol, at, **fields), kept[repeat], order[repeat], files)
    rows = order[~repeat]
    return Bars(symbol, at[rows], **{name: x[rows] for name, x in fields.items()}), repeats


def _require_agreement(bars: Bars, kept: Indices, repeats: Indices, files: np.ndarray) -> None:
    for name in reversed(PRICE_FIELDS):
        prices = getattr(bars, name)
        if prices is None:
            continue
        differ = np.flatnonzero(abs(prices[repeats] / prices[kept] - 1) > _NOISE)
        if len(differ):
            one, other = sorted([kept[differ[0]], repeats[differ[0]]])
            raise InputError(
                f"{' and '.join(dict.fromkeys(files[[one, other]]))}: {bars.symbol} has two "
                f"different bars for {iso(bars.at[one])}, with the {name} {prices[one]:.10g} and "
                f"{prices[other]:.10g} ({count(len(differ), 'conflict')} in all).",
                "Keep one of them: remove the other file or rows, or leave them out with `where`. "
                "Adjusted prices from two downloads, and bars from two venues, rarely agree.",
            )


def joined(parts: Sequence[Bars], name: str) -> np.ndarray:
    """Returns one field of all the parts, end to end. It is NaN where a part lacks it."""
    held = [(getattr(part, name), len(part)) for part in parts]
    arrays = [np.full(n, np.nan) if values is None else values for values, n in held]
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _no_trades(bars: Bars, calendar: Calendar) -> Flags:
    """Bars with no volume that are flat, or a copy of the bar before: halts and fillers.

    Volume says nothing in a series that mostly moves without it, such as an index or a fund.
    """
    if bars.volume is None or bars.volume.all():
        return np.zeros(len(bars), dtype=bool)
    idle = bars.volume == 0
    held = np.array([x for x in (bars.open, bars.high, bars.low, bars.close) if x is not None])
    known = ~np.isnan(held)
    repeats = np.insert((held[:, 1:] == held[:, :-1]) | ~known[:, 1:], 0, False, axis=1)
    flat = np.fmax.reduce(held) == np.fmin.reduce(held)
    carried = repeats.all(axis=0) | (flat & repeats[-1])
    traded = bars.volume > 0
    if not traded.any() or traded.sum() < (idle & ~carried).sum():
        return np.zeros(len(bars), dtype=bool)
    # Some feeds give the closing auction's price as a last minute with no volume.
    auction = bars.at == calendar.closes[calendar.session_at(bars.at)]
    return idle & (carried | (flat & (known.sum(axis=0) > 1) & ~auction))


def _filled_in(bars: Bars) -> Flags:
    """Returns the long runs of copies of one daily bar, in a series that seldom repeats a price.

    A halt or a delisting looks so once its gap is filled, and would pass for a return of zero. The
    first of a run is the bar that traded. Before a listing, which is filled backwards, the last is.
    """
    fields = (getattr(bars, name) for name in FIELDS)
    held = np.nan_to_num([values for values in fields if values is not None])
    copies = np.flatnonzero((held[:, 1:] == held[:, :-1]).all(axis=0)) + 1
    is_filled = np.zeros(len(bars), dtype=bool)
    for run in unbroken_runs(copies) if len(copies) >= _LONG_RUN else []:
        if len(run) >= _LONG_RUN:
            is_filled[run - 1 if run[0] == 1 else run] = True
    has_moved = np.diff(bars.close[~is_filled]) != 0
    moves_freely = has_moved.sum() >= FEWEST_MOVES and has_moved.mean() > 1 - _RARELY
    return is_filled & moves_freely


def _in_other_units(bars: Bars, calendar: Calendar) -> Flags:
    """Returns the bars of a few sessions at 100 times the usual price, or a hundredth of it."""
    odd = np.zeros(len(bars), dtype=bool)
    if bars.close.max() < OTHER_UNITS * bars.close.min():
        return odd
    steps = np.diff(np.log10(bars.close))
    starts = np.flatnonzero(abs(steps) > np.log10(OTHER_UNITS)) + 1
    levels = np.append(0, steps[starts - 1].round().cumsum())
    edges = np.array([0, *starts, len(bars)])
    usual = max(levels, key=lambda level: np.diff(edges)[levels == level].sum())
    for n in range(1, len(levels) - 1):
        first, last = calendar.session_at(bars.at[[edges[n], edges[n + 1] - 1]])
        if levels[n - 1] == levels[n + 1] == usual and last - first < _MOST_SESSIONS:
            odd[edges[n] : edges[n + 1]] = True
    return odd
