"""The `[bars]` settings that some files need: read a sample, and do as each check says."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import Bars, Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.checks import possible_prices
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.days import stamp_of
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.section import BarsSection, section_of
from ambang_pipelines.market.ingest.source import read_source
from ambang_pipelines.market.ingest.times import WrongSetting
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.reading.ambiguity import Ambiguity
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import require_files, shown

_FILES = 9
_BARS_A_FILE = 200_000


@dataclass
class Inspection:
    """What a sample of the files shows.

    settings: the lines to write under `[bars]` besides `path`, each with its reason in `reasons`.
    questions: by setting, what the files can't tell; `guesses` has a likely value for it.
    problem: what stops them being read whatever is set here, with its mend.
    has_actions: the files carry or include splits or dividends.
    symbols: all that the bars hold, where the files' names tell; else none.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)
    questions: dict[str, str] = field(default_factory=dict)
    guesses: dict[str, Any] = field(default_factory=dict)
    problem: InputError | None = None
    layouts: tuple[str, ...] = ()
    resolution: Resolution | None = None
    has_actions: bool = False
    symbols: frozenset[str] = frozenset()


def inspect_bars(folder: Path, path: str, calendar: Calendar) -> Inspection:
    """`path` is as it will stand in the `ambang.toml` of `folder`."""
    files = [f for f in require_files(folder, path, "bars") if not holds_no_bars(shown(folder, f))]
    sample, found = files[:: max(1, len(files) // _FILES) | 1], Inspection()
    tried: set[tuple[str, str]] = set()
    while True:
        try:
            section = _read(
                folder, sample, BarSettings(path=path, **found.guesses | found.settings), calendar
            )
            check_clocks(section)
        except WrongSetting as wrong:
            if (wrong.setting, wrong.value) not in tried:
                tried.add((wrong.setting, wrong.value))
                _follow(wrong, found)
                continue
            found.problem = wrong
        except Ambiguity as ambiguity:
            if ambiguity.setting.keys().isdisjoint(found.guesses):
                found.guesses |= ambiguity.setting
                found.questions |= dict.fromkeys(ambiguity.setting, ambiguity.problem)
                continue
            found.problem = ambiguity
        except InputError as error:
            found.problem = error
        else:
            _conclude(section, found)
            named = [canonical(symbol_of(shown(folder, f)) or "", calendar.name) for f in files]
            if all(named) and section.summaries.keys() <= set(named):
                found.symbols = frozenset(filter(None, named))
        return found


def _read(
    folder: Path, files: list[Path], settings: BarSettings, calendar: Calendar
) -> BarsSection:
    def start_of(file: Path, account: Account) -> Iterator[Bars]:
        n_bars = 0
        for part in read_source(file, account, settings, "bars", calendar, stamp_of(None)):
            yield part
            if (n_bars := n_bars + len(part)) > _BARS_A_FILE:
                return

    accounts = {file: Account(shown(folder, file)) for file in files}
    parts = [
        (part, account) for file, account in accounts.items() for part in start_of(file, account)
    ]
    return section_of(parts, list(accounts.values()), settings, calendar, "bars")[0]


def _follow(wrong: WrongSetting, found: Inspection) -> None:
    changes: dict[str, Any] = {wrong.setting: wrong.value}
    if wrong.setting == "ignore_offsets":
        changes = {"timezone": wrong.value, "ignore_offsets": True}
    found.settings |= changes
    found.reasons |= {setting: _REASONS[setting] for setting in changes}


_REASONS = {
    "resolution": "From the spacing of the bars.",
    "stamp": "The bars fit the exchange's sessions if each time marks the end of its bar.",
    "timezone": "In this zone, trading starts and ends with the exchange's hours.",
    "ignore_offsets": "The offsets that the files give don't fit the exchange's hours.",
}


def _conclude(section: BarsSection, found: Inspection) -> None:
    read = [account for account in section.accounts if account.n_rows]
    found.layouts = tuple(dict.fromkeys(account.layout for account in read))
    found.resolution = section.resolution if section.summaries else None
    found.has_actions = any(account.actions for account in section.accounts)

    if "timezone" in found.settings and not any(
        s.clock.n_on_time for s in section.summaries.values()
    ):
        found.guesses["timezone"] = found.settings.pop("timezone")
        found.questions["timezone"] = (
            "The times have no offset, and too few bars to show their zone."
        )
        del found.reasons["timezone"]

    options = list(possible_prices(section.accounts))
    if len(options) == 1 and all(account.prices for account in read):
        found.settings["prices"] = options[0]
        found.reasons["prices"] = f"From the files' columns ({', '.join(found.layouts)})."
    elif found.has_actions or not section.calendar.is_continuous:
        found.guesses["prices"] = next(iter(options), "raw")
        found.questions["prices"] = (
            "The files don't say whether their prices are raw, split_adjusted, or adjusted for "
            "dividends too."
        )
