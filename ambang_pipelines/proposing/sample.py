"""What a sample of the bars shows: read it as a run would, and follow each check."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.checks import possible_prices
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.column_map import NoSymbol
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.ingest.in_memory import read_files, read_frames, way_of_reading
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.time_doubts import time_doubts
from ambang_pipelines.market.ingest.times import WrongSetting
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.proposing.proposal import Proposal, Setting, problem
from ambang_pipelines.reading import Ambiguity
from ambang_pipelines.study.bars import BarSettings, bar_minutes
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.paths import Inputs, require_files, shown
from ambang_pipelines.study.toml import from_arguments

_FILES = 9
_BARS_A_FILE = 200_000
_MOST_ROUNDS = 10
_EVIDENCE = {
    "resolution": "From the spacing of the times.",
    "stamp": "The bars fit the exchange's sessions if each time marks the end of its bar.",
    "timezone": "In this zone, trading starts and ends with the exchange's hours.",
    "ignore_offsets": "The offsets that the files give don't fit the exchange's hours.",
}


@dataclass(frozen=True)
class BarsSample:
    """`symbols` are all that the bars hold, and none where the sample can't tell."""

    section: BarsSection
    symbols: frozenset[str]

    @property
    def has_actions(self) -> bool:
        return any(account.actions for account in self.section.accounts)

    @property
    def has_opens(self) -> bool:
        accounts = self.section.accounts
        return self.section.resolution != "quotes" and not any(a.closes_only for a in accounts)

    @cached_property
    def spacing(self) -> tuple[float, float] | None:
        """The minutes within which half of the quotes follow the last, and nine in ten."""
        gaps = self._gaps() if self.section.resolution == "quotes" else ()
        return (float(np.median(gaps)), float(np.quantile(gaps, 0.9))) if len(gaps) else None

    def can_mark(self, horizon: Horizon) -> bool:
        resolution = self.section.settings.resolution
        if resolution == "daily":
            return horizon.sessions > 0
        # Polling is never quite on time.
        shortest = 0.9 * self.spacing[0] if self.spacing else bar_minutes(resolution)
        return horizon.minutes is None or horizon.minutes >= shortest

    def _gaps(self) -> np.ndarray:
        """Returns the minutes from each price to its symbol's next, except over a night."""
        calendar, gaps = self.section.calendar, [np.empty(0)]
        for at in (self.section.load(symbol).at for symbol in self.section.summaries):
            days = calendar.local_dates(at)
            gaps.append(np.diff(at)[calendar.is_continuous | (days[1:] == days[:-1])] / MINUTE)
        return np.concatenate(gaps)


def sample_bars(
    home: Inputs, bars: Proposal, calendar: Calendar, if_unnamed: Setting | None
) -> BarsSample | None:
    """Adds to `bars` what the files need. Returns None if no setting gets them read.

    `if_unnamed` is the line for one file whose bars name no symbol.
    """
    path = bars.settings["path"]
    files = [] if path in home.frames else require_files(home.folder, path, "bars")
    names = {file: shown(home.folder, file) for file in files}
    names = {file: name for file, name in names.items() if not holds_no_bars(name)}
    chosen = dict([*names.items()][:: max(1, len(names) // _FILES) | 1])
    lines: dict[str, Setting] = {}
    section = None
    for n in range(_MOST_ROUNDS):
        values = {key: line.values[key] for key, line in lines.items()} | bars.settings
        try:
            settings = from_arguments(BarSettings, **values)
            if path in home.frames:
                read, held = read_frames(home, settings, calendar)
            else:
                read, held = read_files(chosen, settings, calendar, most_bars=_BARS_A_FILE)
            check_clocks(read)
        except InputError as error:
            mends = _mends(error)
            if isinstance(error, NoSymbol) and if_unnamed and len(names) <= 1:
                mends = {"constants": if_unnamed}
            new = {k: v for k, v in mends.items() if not bars.is_given(k)}
            if n + 1 == _MOST_ROUNDS or all(lines.get(k) == v for k, v in new.items()):
                bars.add(*lines.values(), problem(error))
                return None
            lines |= new
        else:
            section = read
            break
    assert section is not None
    if "timezone" in lines and not any(s.clock.n_on_time for s in section.summaries.values()):
        comment = "The bars' times have no offset, and their hours don't show their zone."
        lines["timezone"] = Setting("question", comment, lines["timezone"].values)
        if "stamp" in lines:
            comment = "In that zone, each time marks the end of its bar. In another, it may not."
            lines["stamp"] = Setting("question", comment, lines["stamp"].values)
    is_all = len(chosen) == len(names)
    bars.add(*lines.values(), _prices(section, is_all=is_all), _stamp(section))
    if files and not (
        is_all and all(account.n_bars <= _BARS_A_FILE for account in section.accounts)
    ):
        return BarsSample(section, _named_symbols(section, names.values()))
    home.hand_over("bars", way_of_reading(files, settings, calendar), (section, held))
    return BarsSample(section, frozenset(section.summaries))


def _mends(error: InputError) -> dict[str, Setting]:
    if isinstance(error, Ambiguity):
        return {k: Setting("question", error.problem, {k: v}) for k, v in error.setting.items()}
    if not isinstance(error, WrongSetting):
        return {}
    values: dict[str, Any] = {error.setting: error.value}
    if error.setting == "ignore_offsets":
        values = {"timezone": error.value, "ignore_offsets": True}
    return {key: Setting("found", _EVIDENCE[key], {key: value}) for key, value in values.items()}


def _prices(section: BarsSection, *, is_all: bool) -> Setting | None:
    """Returns the line for `prices`. What trades around the clock seldom has splits or dividends.

    It is in force only if the sample `is_all` the files, as it would overrule the others' layouts.
    """
    if section.calendar.is_continuous and not any(account.actions for account in section.accounts):
        return None
    read = [account for account in section.accounts if account.n_rows]
    likeliest, *others = possible_prices(read) or ["raw"]
    if read and not others and all(account.prices for account in read):
        layouts = ", ".join(dict.fromkeys(account.layout for account in read))
        comment = f"From the files' columns ({layouts})."
        return Setting("found" if is_all else "option", comment, {"prices": likeliest})
    comment = (
        "The files don't say whether their prices are raw, split_adjusted, or adjusted for "
        "dividends too."
    )
    return Setting("question", comment, {"prices": likeliest})


def _stamp(section: BarsSection) -> Setting | None:
    """A stamp that nothing shows is left for the user to state, as no yes may rest on a guess."""
    doubt = next((doubt for doubt in time_doubts(section) if doubt.kind == "stamp"), None)
    if doubt is None:
        return None
    if doubt.effect == "asks":
        return Setting("question", f"{doubt.text} {doubt.remedy}", {"stamp": "close"})
    comment = (
        'Nothing shows whether a bar\'s time is its start ("open") or its end ("close"). There is '
        "no verdict in favour until stamp says which."
    )
    return Setting("note", comment, {"stamp": "open"})


def _named_symbols(section: BarsSection, files: Iterable[str]) -> frozenset[str]:
    """Returns the symbols in the files' names, or none if the sample has others."""
    named = {canonical(symbol_of(file) or "", section.calendar.name) for file in files}
    return frozenset(named if all(named) and section.summaries.keys() <= named else ())
