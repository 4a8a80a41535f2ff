"""Bars from files or frames, read and checked as in a run, and held in memory."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import get_args

import pandas as pd

from ambang_pipelines.market.bar_store import BarStore, Kind
from ambang_pipelines.market.bars import Bars, BarsInMemory, BarSource
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.chunks import SourceTable, frame_chunk
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.column_map import map_columns, require_plain_close
from ambang_pipelines.market.ingest.days import stamp_of
from ambang_pipelines.market.ingest.downloads import DownloadRecord, downloaded_sessions
from ambang_pipelines.market.ingest.rows import bars_of
from ambang_pipelines.market.ingest.section import BarsSection, section_of
from ambang_pipelines.market.ingest.source import read_source, require_mostly_bars
from ambang_pipelines.market.ingest.study import checked_tables, source_files
from ambang_pipelines.names import distinct
from ambang_pipelines.reading import FileHead
from ambang_pipelines.reading.archives import Member
from ambang_pipelines.study import Study
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.paths import Inputs, shown


@dataclass(frozen=True, eq=False)
class BarsInMemoryStore(BarStore):
    """The bars that `bar_files` lists, where none was stored."""

    held: Mapping[str, Mapping[str, Bars]]

    def open(self, kind: Kind = "bars") -> BarSource:
        listed = super().open(kind)
        held = self.held.get(kind, {})
        return BarsInMemory(held, listed.resolution, listed.prices, listed.downloaded_to)


def ingest_in_memory(study: Study, now: datetime) -> tuple[BarStore, Sequence[pd.DataFrame]]:
    """Returns the study's bars, and the four tables of its ingest. No bar ends after `now`."""
    calendar, sections, held = audit_calendar(study.audit), [], {}
    for kind in get_args(Kind):
        settings = getattr(study, kind)
        if settings is None:
            continue
        is_frame = settings.path in study.inputs.frames
        files = [] if is_frame else source_files(study, kind, settings)
        read = study.inputs.take_over(kind, way_of_reading(files, settings, calendar))
        if is_frame:
            section, bars = read or read_frames(study.inputs, settings, calendar, now)
        else:
            names = {file: shown(study.folder, file) for file in files}
            section, bars = read or read_files(names, settings, calendar, kind, now=now)
            section = replace(
                section,
                downloads=downloaded_sessions(study.folder, settings.path, calendar),
                unapplied=DownloadRecord.load(study.folder, settings.path).unapplied,
            )
        check_clocks(section)
        sections.append(section)
        held[kind] = bars
    tables = checked_tables(study, sections, [dict.fromkeys(bars, "") for bars in held.values()])
    return BarsInMemoryStore(study.build, lambda: tables[0], held), tables


def way_of_reading(files: list[Path], settings: BarSettings, calendar: Calendar) -> object:
    """Returns all that reading these bars depends on, but for the time."""
    return files, settings.model_dump(), settings.model_fields_set, calendar


def read_files(
    files: Mapping[Path, str],
    settings: BarSettings,
    calendar: Calendar,
    kind: str = "bars",
    most_bars: float = math.inf,
    now: datetime | None = None,
) -> tuple[BarsSection, dict[str, Bars]]:
    """Returns the section of these files, by their names, with about `most_bars` of each."""
    accounts = {file: Account(name) for file, name in files.items()}

    def parts() -> Iterator[tuple[Bars, Account]]:
        for file, account in accounts.items():
            n_bars = 0
            for part in read_source(file, account, settings, kind, calendar, stamp_of(now)):
                yield part, account
                n_bars += len(part)
                if n_bars > most_bars:
                    break

    return section_of(parts(), [*accounts.values()], settings, calendar, kind)


def read_frames(
    inputs: Inputs, settings: BarSettings, calendar: Calendar, now: datetime | None = None
) -> tuple[BarsSection, dict[str, Bars]]:
    """Returns the section of one frame in any layout, or of a frame for each symbol."""
    given, name = inputs.frames[settings.path], settings.path.strip("<>")
    frames = {None: given} if isinstance(given, pd.DataFrame) else given
    accounts = {
        symbol: Account(name if symbol is None else f"{name}[{symbol!r}]") for symbol in frames
    }
    parts = [
        (part, accounts[symbol])
        for symbol, frame in frames.items()
        for part in _frame_bars(frame, symbol, accounts[symbol], settings, calendar, now)
    ]
    return section_of(parts, list(accounts.values()), settings, calendar, "bars")


def _frame_bars(
    frame: pd.DataFrame,
    symbol: str | None,
    account: Account,
    settings: BarSettings,
    calendar: Calendar,
    now: datetime | None,
) -> Iterator[Bars]:
    if frame.empty:
        return
    frame = flat_frame(frame)
    head = frame_head(frame)
    if symbol is not None:
        settings = settings.model_copy(update={"constants": {"symbol": str(symbol)}})
    require_plain_close(account.file, head, settings, "bars")
    mapping = map_columns(account.file, head, settings, "bars")
    member = Member(Path(), account.file)
    source = SourceTable(member, head, mapping, settings, "bars", calendar, account, stamp_of(now))
    yield from bars_of(frame_chunk(frame, source), source)
    require_mostly_bars(account, calendar, "bars")


def frame_head(flat: pd.DataFrame) -> FileHead:
    """Returns the names and the first row of a flat frame, as those of a file."""
    names = tuple(flat.columns)
    return FileHead("frame", None, names, (names,), (tuple(map(str, flat.iloc[0])),))


def flat_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """Returns the frame with its index as columns, and its header spelt as pandas saves it."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    counts = pd.api.types.is_integer_dtype(frame.index) and not frame.index.name
    # A wide frame from read_csv has a block for each column, which pandas would warn of.
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        frame = frame.reset_index(drop=counts, allow_duplicates=True)
    return frame.set_axis(distinct(map(str, frame.columns)), axis=1)
