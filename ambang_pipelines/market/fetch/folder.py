"""A folder of bars as `ambang fetch` fills it: new files only, and a record of what is whole.

A file is on the disk before the record names it, so a kill between the two costs nothing: the
file's sessions are held, like those of any other file.
"""

import glob
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, ValidationError

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.vendors.download import Download, runs_of
from ambang_pipelines.market.fetch.vendors.vendor import Action
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.store.files import PARTIAL, write_atomically
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import shown

RECORD = ".downloads.json"
_WINDOWS_DEVICE = re.compile(r"(CON|PRN|AUX|NUL|COM\d|LPT\d)(\..*)?", re.IGNORECASE)

Ranges = list[tuple[date, date]]


class Record(BaseModel):
    """`symbols` and `actions` hold the inclusive ranges of sessions that were downloaded whole.

    `files` and `action_files` hold what came of them, and `vendors` who was last asked.
    `own_actions` is a hash of the files of `[actions]`.
    """

    format: Literal[1] = 1
    resolution: str | None = None
    prices: str | None = None
    symbols: dict[str, Ranges] = Field(default_factory=dict)
    vendors: dict[str, str] = Field(default_factory=dict)
    files: dict[str, list[str]] = Field(default_factory=dict)
    actions: dict[str, Ranges] = Field(default_factory=dict)
    action_files: list[str] = Field(default_factory=list)
    own_actions: str | None = None


@dataclass(eq=False)
class BarFolder:
    """The folder of `[bars]` or `[daily_bars]`, which is its `kind`."""

    kind: str
    settings: BarSettings
    path: Path
    calendar: Calendar
    record: Record

    @classmethod
    def open(cls, study: Study, kind: str, calendar: Calendar) -> Self:
        """The folder, with its record less whatever has been deleted since."""
        settings: BarSettings = getattr(study, kind)
        path = _require_folder(study, kind, settings.path)
        record = _load(path / RECORD, study)
        folder = cls(kind, settings, path, calendar, record)
        if folder._forget_deleted():
            folder.save()
        folder._require_same_bars()
        for leftover in path.glob(f"**/.*{PARTIAL}"):
            leftover.unlink(missing_ok=True)
        return folder

    def sessions(self, ranges: Ranges) -> set[int]:
        start, end = self.calendar.session_from, self.calendar.session_until
        return {n for first, last in ranges for n in range(start(first), end(last) + 1)}

    def extended(self, ranges: Ranges, sessions: Iterable[int]) -> Ranges:
        dates = self.calendar.dates
        runs = runs_of(self.sessions(ranges).union(sessions))
        return [(dates[run[0]].item(), dates[run[-1]].item()) for run in runs]

    def downloaded(self, symbol: str) -> set[int]:
        return self.sessions(self.record.symbols.get(symbol, []))

    def add(self, symbol: str, download: Download, vendor: str) -> None:
        """Write the bars, then record their sessions."""
        record = self.record
        if len(download.bars):
            record.files.setdefault(symbol, []).append(self._write(symbol, download))
        if download.whole:
            if len(download.bars) or symbol not in record.files:
                record.vendors[symbol] = vendor
            record.symbols[symbol] = self.extended(record.symbols.get(symbol, []), download.whole)
            self.save()

    def add_actions(
        self, actions: Sequence[Action], whole: Mapping[str, range], today: date
    ) -> None:
        """Write the actions, then record the sessions that each symbol's are `whole` for."""
        record = self.record
        if actions:
            # By this name, a run knows that the dividends are as paid.
            file = unused_name(self.path, f"actions-{today}", ".csv")
            text = pd.DataFrame(actions).to_csv(index=False, lineterminator="\n")
            write_atomically(file, text.encode(), durable=True)
            record.action_files.append(file.name)
        for symbol, sessions in whole.items():
            record.actions[symbol] = self.extended(record.actions.get(symbol, []), sessions)
        self.save()

    def note_own_actions(self, version: str) -> None:
        """What the study listed was not written, so a change to that list may have lost some."""
        if version != self.record.own_actions:
            self.record.actions, self.record.own_actions = {}, version

    def forget_empty(self, vendor: str) -> None:
        """A symbol that another vendor had nothing for is worth asking this one for."""
        record = self.record
        for symbol in record.symbols.keys() - record.files.keys():
            if record.vendors.get(symbol) != vendor:
                del record.symbols[symbol]
                record.actions.pop(symbol, None)

    def save(self) -> None:
        write_atomically(self.path / RECORD, self.record.model_dump_json().encode(), durable=True)

    def _write(self, symbol: str, download: Download) -> str:
        bars = download.bars
        if self.settings.resolution == "daily":
            days = self.calendar.local_dates(to_stamps(bars["timestamp"]))
            bars = bars.assign(timestamp=pd.Series(days.tolist(), index=bars.index, dtype=object))
        table = pa.Table.from_pandas(bars, preserve_index=False).replace_schema_metadata()
        buffer = pa.BufferOutputStream()
        pq.write_table(
            table.add_column(0, "symbol", pa.repeat(symbol, len(table))), buffer, compression="zstd"
        )
        first, last = self.calendar.dates[[min(download.whole), max(download.whole)]]
        file = unused_name(self.path / folder_name(symbol), f"{first}_{last}", ".parquet")
        write_atomically(file, buffer.getvalue().to_pybytes(), durable=True)
        return shown(self.path, file)

    def _forget_deleted(self) -> bool:
        record = self.record
        lost = [s for s, files in record.files.items() if not _all_exist(self.path, files)]
        for symbol in lost:
            record.symbols.pop(symbol, None)
            if left := [file for file in record.files.pop(symbol) if (self.path / file).is_file()]:
                record.files[symbol] = left
        actions_lost = not _all_exist(self.path, record.action_files)
        if actions_lost:
            record.actions, record.action_files = {}, []
        return bool(lost) or actions_lost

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
    """A name that stays inside its parent, is not hidden, and that Windows allows."""
    name = re.sub(r"^\.|\.$", "%2E", quote(symbol, safe=""))
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name) else name


def unused_name(folder: Path, stem: str, suffix: str) -> Path:
    """An existing file is never written over: the second of a name ends in `_2`."""
    endings = itertools.chain([""], (f"_{n}" for n in itertools.count(2)))
    return next(file for end in endings if not (file := folder / f"{stem}{end}{suffix}").exists())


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


def _load(file: Path, study: Study) -> Record:
    try:
        return Record.model_validate_json(file.read_bytes())
    except FileNotFoundError:
        return Record()
    except ValidationError:
        raise InputError(
            f"{shown(study.folder, file)} is damaged, or from a later version of Ambang.",
            "Delete it and fetch again. Sessions that have bars are not downloaded twice.",
        ) from None
