"""From a column of times to the stamp of each bar's start."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.chunks import Chunk, SourceTable, placed
from ambang_pipelines.market.ingest.clock import starts_of
from ambang_pipelines.market.ingest.layouts import LEAN_CRYPTO_MINUTE, LEAN_MINUTE, NEW_YORK
from ambang_pipelines.market.stamps import (
    DAY,
    MICROSECOND,
    MINUTE,
    NO_STAMP,
    Flags,
    Indices,
    Stamps,
    iso,
)
from ambang_pipelines.reading import Column, cells_of, under
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.inputs import BROKER_CLOCK

_NO_REASONS = pd.Series(dtype="str")
_SECOND = 10**9
BROKER_AHEAD = 7 * 60 * MINUTE
_EPOCH_SECONDS = (300_000_000, 4_200_000_000)


class WrongSetting(InputError):
    """The file needs another `setting`, most likely `value`."""

    def __init__(self, problem: str, mend: str, setting: str = "", value: str = "") -> None:
        super().__init__(problem, mend)
        self.args = (problem, mend, setting, value)
        self.setting, self.value = setting, value


@dataclass(frozen=True, eq=False)
class ParsedTimes:
    """Times as the file has them: instants where `zoned`, and otherwise on some wall clock.

    `reasons` says, by row, why a time is `NO_STAMP`.
    """

    stamps: Stamps
    zoned: Flags
    reasons: pd.Series


def parse_times(chunk: Chunk, source: SourceTable) -> ParsedTimes:
    times = chunk.table[source.mapping.time[0]]
    if source.mapping.layout in (LEAN_MINUTE, LEAN_CRYPTO_MINUTE):
        return _since_midnight(times, source.name)
    simple = len(source.mapping.time) == 1 and not source.settings.ignore_offsets
    typed = _typed(times) if simple and not times.null_count else None
    if typed is not None:
        return ParsedTimes(typed[0], np.full(len(times), typed[1]), _NO_REASONS)
    return _from_text(chunk, source)


def intraday_starts(
    parsed: ParsedTimes, lines: Indices, source: SourceTable
) -> tuple[Stamps, pd.Series]:
    """Returns the stamps, and by row the reason for each that is `NO_STAMP`."""
    at, reasons = parsed.stamps, parsed.reasons
    naive = ~parsed.zoned & (at != NO_STAMP)
    if naive.any():
        zone = source.zone
        _require_minutes_and_zone(at[naive], int(lines[naive][0]), zone, source)
        at = np.where(naive, localized(at, str(zone)), at)
        unclear = np.flatnonzero(naive & (at == NO_STAMP))
        reason = f"the time occurs twice or never in {zone}, as the clocks change"
        reasons = pd.concat([reasons, pd.Series(reason, unclear, dtype="str")])

    known = at != NO_STAMP
    if source.settings.resolution == "quotes":
        return np.where(known, at - at % MICROSECOND, NO_STAMP), reasons
    closing, past = source.is_end_stamped, at % MINUTE
    # Some feeds stamp a bar with its last second, not with the next minute.
    ends = closing & (past >= 59 * _SECOND)
    between = known & (past != 0) & ~ends
    if between.sum() > max(2, 0.05 * len(at)):
        raise _between_minutes(at[between], int(lines[between][0]), source)
    if between.any():
        reason = "the time is not on a whole minute"
        reasons = pd.concat([reasons, pd.Series(reason, np.flatnonzero(between), dtype="str")])
    if closing:
        length = bar_minutes(source.settings.resolution) * MINUTE
        at = at - past + ends * MINUTE
        at = starts_of(at, length, source.calendar) if length > MINUTE else at - length
    return np.where(known & ~between, at, NO_STAMP), reasons


def bar_dates(parsed: ParsedTimes, source: SourceTable, *, ending: bool = False) -> np.ndarray:
    """Returns the date of each daily bar.

    Midnight UTC is that date, whatever the exchange's clock says.

    With `ending`, a midnight belongs to the day before.
    """
    at, zone = parsed.stamps, source.settings.timezone
    timed = (at % DAY != 0) & (at != NO_STAMP) & (parsed.zoned | bool(zone))
    days = (at - (ending & (at != NO_STAMP))).view("datetime64[ns]").astype("datetime64[D]")
    if timed.any():
        instants = np.where(parsed.zoned, at, localized(at, zone or "UTC"))[timed]
        days[timed] = source.calendar.local_dates(instants - _SECOND * (ending & (instants > 0)))
    return days


def _typed(times: pa.ChunkedArray) -> tuple[Stamps, bool] | None:
    """Returns the stamps of a column of times or of epochs, and whether they are instants."""
    kind = times.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        zone = getattr(kind, "tz", None)
        try:
            return times.cast(pa.timestamp("ns", zone)).to_numpy().view(np.int64), bool(zone)
        except pa.ArrowInvalid:
            return None
    if pa.types.is_integer(kind):
        counts = times.to_numpy()
        for per_second in (1, 10**3, 10**6, 10**9):
            earliest, latest = (per_second * seconds for seconds in _EPOCH_SECONDS)
            if earliest <= int(counts.min()) and int(counts.max()) < latest:
                return counts.astype(np.int64) * (_SECOND // per_second), True
    return None


def _from_text(chunk: Chunk, source: SourceTable) -> ParsedTimes:
    """Each spelling is read once: a file of many symbols repeats its times."""
    frame = chunk.table.select(list(source.mapping.time)).to_pandas(types_mapper=pd.ArrowDtype)
    codes = frame.groupby(list(frame), sort=False, dropna=False).ngroup().to_numpy()
    firsts = np.unique(codes, return_index=True)[1]
    column = _time_column(frame.iloc[firsts], chunk.lines[firsts], source)
    times = column.times("UTC")
    source.account.used.add("date_order")
    if times.zoned.any():
        source.account.used.add("ignore_offsets")
    zoned = times.zoned & (not source.settings.ignore_offsets)
    values = times.values.dt.tz_localize(None).where(zoned, times.wall)
    values = values.where(values.between(pd.Timestamp.min.ceil("D"), pd.Timestamp.max.floor("D")))
    stamps = pd.DatetimeIndex(values).as_unit("ns").asi8[codes]

    unread = np.flatnonzero(stamps == NO_STAMP)
    said = ('the time "' + column.text.str[:40] + '" ' + times.reasons).fillna("it has no time")
    reasons = pd.Series(said.to_numpy()[codes[unread]], unread, dtype="str")
    return ParsedTimes(stamps, zoned.to_numpy()[codes], reasons)


def _time_column(frame: pd.DataFrame, lines: Indices, source: SourceTable) -> Column:
    cells = placed(cells_of(frame.reset_index(drop=True), source.name), lines, source.section)
    order = source.settings.date_order or source.mapping.layout.date_order
    # The general reader needs a zone only to tell what a name like CST stands for.
    zone = source.settings.civil_zone
    reading = source.settings.model_copy(update={"date_order": order, "timezone": zone})
    cells = replace(cells, reading=reading)
    day, *clock = (cells.column(name) for name in source.mapping.time)
    return day.joined(clock[0]) if clock else day


def _since_midnight(times: pa.ChunkedArray, name: str) -> ParsedTimes:
    """LEAN counts milliseconds, and keeps the date in the file's name."""
    day = pd.to_datetime(re.findall(r"(\d{8})_[^/]*$", name)[0], format="%Y%m%d", errors="coerce")
    counts = pd.to_numeric(times.to_pandas(), errors="coerce").to_numpy(float)
    known = (counts >= 0) & (counts < DAY // 10**6) & pd.notna(day)
    stamps = np.where(
        known, np.where(known, counts, 0).astype(np.int64) * 10**6 + day.value, NO_STAMP
    )
    reasons = pd.Series("it has no time of day", np.flatnonzero(~known), dtype="str")
    return ParsedTimes(stamps, np.zeros(len(stamps), dtype=bool), reasons)


def localized(walls: Stamps, zone: str) -> Stamps:
    """Returns when the zone's clock shows these times, or `NO_STAMP` if not just once."""
    if zone == BROKER_CLOCK:
        return localized(np.where(walls == NO_STAMP, NO_STAMP, walls - BROKER_AHEAD), NEW_YORK)
    naive = pd.DatetimeIndex(walls.view("datetime64[ns]"))
    return naive.tz_localize(zone, ambiguous="NaT", nonexistent="NaT").asi8


def _require_minutes_and_zone(
    walls: Stamps, line: int, zone: str | None, source: SourceTable
) -> None:
    place, where = f'{source.name}: "{" + ".join(source.mapping.time)}"', under(source.section)
    example = f"line {line}: {iso(int(walls[0])).removesuffix('Z')}"
    if not (walls % DAY).any():
        raise WrongSetting(
            f"{place} has dates with no time of day ({example.partition('T')[0]}).",
            f'These are daily bars: set resolution = "daily"{where}.',
            "resolution",
            "daily",
        )
    if not zone:
        calendar = source.calendar
        zones = (calendar.zone, "UTC")
        likeliest = max(zones, key=lambda z: calendar.is_regular(localized(walls, z)).sum())
        hint = ", as in" if calendar.is_continuous else ". Their hours suggest"
        if calendar.is_continuous and source.mapping.layout.name == "metatrader":
            hint, likeliest = ". MetaTrader keeps its broker's clock, often", BROKER_CLOCK
        raise WrongSetting(
            f"{place} has times with no offset ({example}).",
            f'Say which zone they are in{hint} timezone = "{likeliest}"{where}.',
            "timezone",
            likeliest,
        )


def _between_minutes(at: Stamps, line: int, source: SourceTable) -> InputError:
    problem = (
        f"{source.name} has times that are not on a whole minute (line {line}: {iso(int(at[0]))})."
    )
    if (at % MINUTE >= 59 * _SECOND).all():
        mend = f'Each is the last second of its bar: set stamp = "close"{under(source.section)}.'
        return WrongSetting(problem, mend, "stamp", "close")
    return WrongSetting(
        problem,
        "A bar starts on a whole minute. If each row is a price seen at its time, set "
        f'resolution = "quotes"{under(source.section)}.',
        "resolution",
        "quotes",
    )
