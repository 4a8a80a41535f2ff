"""A folder of bars as `ambang fetch` fills it: its files, and a record of what is whole.

A file is on the disk before the record names it, so a kill between the two costs nothing: the
file's sessions are held, like those of any other file. A watchlist's latest bars are the
exception: their file lasts only until the next fetch.

A symbol that is fetched again gets one hidden file. The record then says that it replaces the
others, and only after that do they go. So no kill leaves bars in two kinds of shares.
"""

import glob
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from urllib.parse import quote

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import Kind
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.downloader import runs_of
from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    AnyAction,
    UnusableAction,
    bar_frame,
)
from ambang_pipelines.market.ingest import downloads
from ambang_pipelines.market.stamps import to_stamps, to_times
from ambang_pipelines.store.containment import links_in, refuse_links
from ambang_pipelines.store.files import PARTIAL, sync_folder, write_atomically
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import shown

LATEST = "latest-unsettled.parquet"
_REPLACEMENT = f".replacement{PARTIAL}"
_FETCHED = re.compile(r"\d{4}-\d\d-\d\d_\d{4}-\d\d-\d\d(_\d+)?\.parquet")
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\..*)?", re.IGNORECASE)


class BarFolder:
    """The folder of `[bars]` or `[daily_bars]`, which is its `kind`.

    Opening it takes out of its record whatever has been deleted since.
    """

    def __init__(self, study: Study, kind: Kind, calendar: Calendar) -> None:
        self.kind, self.calendar = kind, calendar
        self.settings: BarSettings = getattr(study, kind)
        self.path = _require_folder(study, kind, self.settings.path)
        # A folder that the settings name outside the study is the user's own choice.
        is_inner = self.path.is_relative_to(study.folder) and ".." not in self.path.parts
        self._root = study.folder if is_inner else self.path
        self.record = downloads.DownloadRecord.load(study.folder, self.settings.path)
        self._finish_replacing()
        self._forget_deleted()
        self._require_same_bars()
        for leftover in [*self.path.glob(f"**/.*{PARTIAL}"), *self.path.glob(f"*/{LATEST}")]:
            if not any(links_in(self._root, shown(self._root, leftover))):
                leftover.unlink(missing_ok=True)

    def recorded(self, ranges: dict[str, downloads.DateRanges], symbol: str) -> set[int]:
        """Returns the symbol's sessions in `ranges`: the record's `symbols` or `actions`."""
        return set(downloads.sessions_in(ranges.get(symbol, []), self.calendar).tolist())

    def add_bars(self, symbol: str, bars: pd.DataFrame, whole: set[int], vendor: str) -> None:
        """Write the bars, then record the sessions that they are `whole` for."""
        record = self.record
        if len(bars):
            record.files.setdefault(symbol, []).append(self._write(symbol, bars, whole))
        if whole:
            if len(bars) or symbol not in record.files:
                record.vendors[symbol] = vendor
            self._extend(record.symbols, symbol, whole)
            self._save()

    def fetched_bars(self, symbol: str) -> pd.DataFrame:
        """Returns the bars that fetches have written for a symbol, as a `bar_frame`."""
        files = self._fetched_files(symbol) if symbol in self.record.files else []
        if not files:
            return bar_frame()
        bars = pd.concat(map(pd.read_parquet, files), ignore_index=True).drop(columns="symbol")
        if self.settings.resolution == "daily":
            starts = to_times(self.calendar.day_starts(pd.to_datetime(bars["timestamp"])))
            bars["timestamp"] = starts.as_unit("us")
        return bars

    def replace_bars(self, symbol: str, bars: pd.DataFrame, restated_at: datetime | None) -> None:
        """Put these bars, which are in time order, in the place of the symbol's `fetched_bars`."""
        self._put(self.path / folder_name(symbol) / _REPLACEMENT, self._as_parquet(symbol, bars))
        first, last = self.calendar.local_dates(to_stamps(bars["timestamp"])[[0, -1]]).tolist()
        self.record.replacing[symbol] = first, last
        if restated_at:
            self.record.restated[symbol] = restated_at
        self._save()
        self._finish_replacing()

    def put_latest(self, symbol: str, bars: pd.DataFrame) -> None:
        self._put(self.path / folder_name(symbol) / LATEST, self._as_parquet(symbol, bars))

    def add_actions(
        self,
        actions: Sequence[Action],
        answers: Mapping[str, Sequence[AnyAction]],
        whole: range,
        today: date,
    ) -> None:
        """Write the new `actions`, then record the sessions that the `answers` are `whole` for.

        Actions that can't be applied go into the record too, where every later run finds them.
        """
        if actions:
            # By this name, a run knows that the dividends are as paid.
            file = _unused_name(self.path, f"actions-{today}", ".csv")
            text = pd.DataFrame(actions).to_csv(index=False, lineterminator="\n")
            self._put(file, text.encode())
            self.record.action_files.append(file.name)
        for symbol, reported in answers.items():
            self._extend(self.record.actions, symbol, set(whole))
            for action in reported:
                if isinstance(action, UnusableAction):
                    unapplied = self.record.unapplied.setdefault(symbol, {})
                    unapplied[action.ex_date] = action.description
        self._save()

    def note_own_actions(self, version: str) -> None:
        """Forget which actions were fetched if the study's own list has changed."""
        if version != self.record.own_actions:
            self.record.actions, self.record.own_actions = {}, version

    def note_failures(self, asked: Iterable[str], failed: Iterable[str]) -> None:
        """Record which of the symbols that were `asked` for have `failed`, and forget the rest."""
        failing = sorted(set(self.record.failed).difference(asked).union(failed))
        if failing != self.record.failed:
            self.record.failed = failing
            self._save()

    def forget_empty(self, vendor: str) -> None:
        """Forget the symbols that another vendor had nothing for, so that this one is asked."""
        record = self.record
        for symbol in record.symbols.keys() - record.files.keys():
            if record.vendors.get(symbol) != vendor:
                del record.symbols[symbol]
                record.actions.pop(symbol, None)

    def _extend(self, ranges: dict[str, downloads.DateRanges], symbol: str, more: set[int]) -> None:
        dates, runs = self.calendar.dates, runs_of(self.recorded(ranges, symbol) | more)
        ranges[symbol] = [(dates[run[0]].item(), dates[run[-1]].item()) for run in runs]

    def _put(self, file: Path, data: bytes) -> None:
        refuse_links(self._root, shown(self._root, file))
        write_atomically(file, data, durable=True)

    def _save(self) -> None:
        file = self.path / downloads.RECORD_FILE
        self._put(file, self.record.model_dump_json().encode())

    def _write(self, symbol: str, bars: pd.DataFrame, whole: set[int]) -> str:
        first, last = self.calendar.dates[[min(whole), max(whole)]]
        file = _unused_name(self.path / folder_name(symbol), f"{first}_{last}", ".parquet")
        self._put(file, self._as_parquet(symbol, bars))
        return shown(self.path, file)

    def _as_parquet(self, symbol: str, bars: pd.DataFrame) -> bytes:
        bars = bars.assign(symbol=symbol)[["symbol", *bars]]
        if self.settings.resolution == "daily":
            bars["timestamp"] = self.calendar.local_dates(to_stamps(bars["timestamp"])).tolist()
        return bars.to_parquet(index=False, compression="zstd")

    def _fetched_files(self, symbol: str) -> list[Path]:
        """Returns them by their names, as a kill may have kept one out of the record."""
        files = (self.path / folder_name(symbol)).glob("*.parquet")
        return sorted(file for file in files if _FETCHED.fullmatch(file.name))

    def _finish_replacing(self) -> None:
        while self.record.replacing:
            symbol, (first, last) = self.record.replacing.popitem()
            replacement = self.path / folder_name(symbol) / _REPLACEMENT
            file = replacement.with_name(f"{first}_{last}.parquet")
            refuse_links(self._root, shown(self._root, replacement))
            if replacement.exists():
                for replaced in self._fetched_files(symbol):
                    replaced.unlink()
                replacement.replace(file)
                sync_folder(file.parent)
            self.record.files[symbol] = [shown(self.path, file)]
            self._save()

    def _forget_deleted(self) -> None:
        record = self.record
        lost = [s for s, files in record.files.items() if not _all_exist(self.path, files)]
        for symbol in lost:
            record.symbols.pop(symbol, None)
            left = [file for file in record.files.pop(symbol) if (self.path / file).is_file()]
            if left:
                record.files[symbol] = left
        actions_lost = not _all_exist(self.path, record.action_files)
        if actions_lost:
            record.actions, record.action_files = {}, []
        if lost or actions_lost:
            self._save()

    def _require_same_bars(self) -> None:
        for name in ("resolution", "prices"):
            fetched, wanted = getattr(self.record, name), getattr(self.settings, name)
            if fetched not in (None, wanted):
                if self.record.files:
                    raise InputError(
                        f'{self.settings.path} holds bars fetched with {name} = "{fetched}", '
                        f'and [{self.kind}] now says "{wanted}".',
                        f'Set {name} = "{fetched}" again, or set path to a new folder.',
                    )
                self.record.symbols.clear()
            setattr(self.record, name, wanted)


def folder_name(symbol: str) -> str:
    """Returns a name that stays inside its parent, is not hidden, and that Windows allows."""
    name = re.sub(r"^\.|\.$", "%2E", quote(symbol, safe=""))
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def _unused_name(folder: Path, stem: str, suffix: str) -> Path:
    """Returns a name that no file has yet: the second of a name ends in `_2`."""
    endings = itertools.chain([""], (f"_{n}" for n in itertools.count(2)))
    files = (folder / f"{stem}{ending}{suffix}" for ending in endings)
    return next(file for file in files if not file.exists())


def _all_exist(folder: Path, files: Iterable[str]) -> bool:
    return all((folder / file).is_file() for file in files)


def _require_folder(study: Study, kind: str, setting: str) -> Path:
    path = study.folder / Path(setting).expanduser()
    is_file = path.is_file() or (not path.exists() and path.suffix[1:].isalpha())
    if is_file or (glob.has_magic(setting) and not path.is_dir()):
        problem = "is not a folder"
    elif study.folder.is_relative_to(path.resolve()):
        problem = "holds the study itself"
    else:
        return path
    raise InputError(
        f'ambang.toml: path = "{setting}" under [{kind}] {problem}, '
        "so there is nowhere to put fetched bars.",
        f'Move your bars into a folder of their own, and set path = "{kind}".',
    )
