"""One column of cells, and its values as numbers, times, dates or flags."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading.ambiguity import ambiguity, under
from ambang_pipelines.reading.dates import dates_by_order, possible_orders
from ambang_pipelines.reading.numbers import as_fractions, is_blank, plain_numbers, read_with, tidy
from ambang_pipelines.reading.sheet import no_text
from ambang_pipelines.reading.times import (
    day_ends,
    iso_times,
    localize,
    numeric_times,
    split_times,
    zone_of,
)
from ambang_pipelines.study.inputs import BROKER_CLOCK, Reading

Midnight = Literal["date", "time"] | None

# Each word for true, with its word for false.
FLAG_WORDS = (
    ("true", "false"),
    ("t", "f"),
    ("yes", "no"),
    ("y", "n"),
    ("1", "0"),
    ("1.0", "0.0"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
)
_FLAGS = {word: word == pair[0] for pair in FLAG_WORDS for word in pair}


def map_distinct(text: pd.Series, meaning: Callable[[str], Any], dtype: str = "str") -> pd.Series:
    """Returns the meaning of each cell, which is found once for each text. A null stays null."""
    codes, distinct = text.array.factorize()
    meanings = pd.Series([*map(meaning, distinct.tolist()), None], dtype=dtype)
    return pd.Series(meanings.array.take(codes), text.index, copy=False)


@dataclass(frozen=True, eq=False)
class Column:
    """`text` is null where blank. `places` has each row's source_file and source_line.

    `sources` are the columns that it was made of: usually the one, `name`.
    """

    name: str
    text: pd.Series
    places: pd.DataFrame
    reading: Reading
    section: str
    sources: tuple[str, ...] = ()

    def numbers(self) -> "Parsed":
        """Returns finite floats. `12.5%` is 0.125, and `(1,200)` is −1200."""
        return self.parsed(_numbers(self), "is not a number")

    def dates(self) -> "Parsed":
        """Returns each date as written, whatever time follows it. An epoch's is in UTC."""
        return self.parsed(_wall_clock(self)["wall"].dt.normalize(), "is not a date")

    def times(
        self, zone: str | None = None, *, day_ends_in: str | None = None, midnight: Midnight = None
    ) -> "Times":
        """Instants in UTC. A time with no offset is in `timezone`, or else in `zone`.

        A bare date is the midnight that starts it. With `day_ends_in` it is instead the day's last
        microsecond, there or in the column's zone, whichever is later. `midnight` says whether
        00:00:00 is such a date. Unless it does, that holds of a column of midnights with no offset.
        """
        # Many rows share a time, so each is read once, in the first row that has it.
        codes, distinct = self.text.array.factorize(use_na_sentinel=False)
        zone = self.reading.timezone or zone
        if len(distinct) == len(codes):
            return _times(self, zone, day_ends_in, midnight)
        firsts = self.only(~pd.Series(codes, self.text.index).duplicated())
        read = _times(firsts, zone, day_ends_in, midnight)
        parts = (read.values, read.reasons, read.wall, read.zoned, read.date_only)
        return Times(self, *(part.iloc[codes].set_axis(self.text.index) for part in parts))

    def flags(self) -> "Parsed":
        return self.parsed(
            self.text.str.lower().map(_FLAGS).astype("boolean"), "is not true or false"
        )

    def parsed(self, values: pd.Series, reason: str) -> "Parsed":
        """Returns `values`, with `reason` wherever a cell that is not blank gave none."""
        reasons = no_text(values.index)
        if values.hasnans:
            unread = values.index[values.isna() & self.text.notna()]
            if len(unread):
                reasons[unread[~is_blank(self.text[unread])]] = reason
        return Parsed(self, values, reasons)

    def joined(self, other: "Column") -> "Column":
        """Returns a date and a time of day, or a time and its zone, from two columns, as one."""
        day = self.text.str.replace(r"[T ]00:00(:00(\.0+)?)?$", "", regex=True)
        # Before a zone, a midnight is the time of day.
        day = day.where(other.text.str.match(r"T?\d"), self.text)
        name, sources = f"{self.name} + {other.name}", self.sources + other.sources
        return replace(self, name=name, text=day + " " + other.text, sources=sources)

    def only(self, rows: pd.Series) -> "Column":
        return replace(self, text=self.text[rows], places=self.places[rows])

    def place(self, row: int) -> str:
        """Returns the place of the row with this label, as in `prices.csv, line 7`."""
        return f"{self.places.at[row, 'source_file']}, line {self.places.at[row, 'source_line']}"

    def refuse(self, at_fault: pd.Series, reason: str, mend: str = "") -> None:
        """Raise an `InputError` about the first cell that is `at_fault`, if any is."""
        if at_fault.any():
            row = at_fault.idxmax()
            held = "" if pd.isna(self.text[row]) else f' ("{self.text[row][:80]}")'
            problem = f'{self.place(row)}: "{self.name}"{held} {reason}.'
            raise InputError(problem, mend or self.mend)

    @property
    def mend(self) -> str:
        """What to do about a bad cell. A file with no section of its own takes no `where`."""
        if type(self.reading) is Reading:
            return "Mend the cell, or remove the row."
        return f"Mend the cell, or leave such rows out with where{under(self.section)}."

    def ambiguity(
        self, row: int, what: str, question: str, answers: str = "", **setting: Any
    ) -> InputError:
        """Returns an error about the whole column, with one row as the example.

        It is an `Ambiguity` that offers `setting`, or else spells out the `answers`.
        """
        file, line = self.places.at[row, "source_file"], self.places.at[row, "source_line"]
        problem = f'{file}: "{self.name}" has {what} (line {line}: {self.text[row][:80]}).'
        if answers:
            return InputError(problem, f"{question}: {answers}{under(self.section)}.")
        return ambiguity(problem, question, setting, self.section)


@dataclass(frozen=True, eq=False)
class Parsed:
    """`values` is null where a cell is blank or unreadable. `reasons` says which are unreadable."""

    column: Column
    values: pd.Series
    reasons: pd.Series

    def optional(self) -> pd.Series:
        """Returns the values, or an `InputError` about the first cell that is unreadable."""
        return self._unless(self.reasons)

    def required(self) -> pd.Series:
        """Like `optional`, but a blank is a fault too."""
        return self._unless(self.faults())

    def faults(self) -> pd.Series:
        """Returns `reasons`, with one for the blanks as well."""
        if not self.values.hasnans:
            return self.reasons
        return self.reasons.mask(self.values.isna() & self.reasons.isna(), "is blank")

    def _unless(self, reasons: pd.Series) -> pd.Series:
        if reasons.count():
            faulty = reasons.dropna()
            more = f" It is the first of {len(faulty):,} at fault." if len(faulty) > 1 else ""
            self.column.refuse(reasons.notna(), faulty.iloc[0], self.column.mend + more)
        return self.values


@dataclass(frozen=True, eq=False)
class Times(Parsed):
    """`wall` is the time as written, with no zone; `zoned` says that the cell gave one."""

    wall: pd.Series
    zoned: pd.Series
    date_only: pd.Series


def _numbers(column: Column) -> pd.Series:
    """Returns the values. The decimal mark is the setting's, else the column's, else the file's."""
    text, stated, hints = column.text, column.reading.decimal, column.places["decimal"]
    sure = stated == "." or (stated is None and set(hints.unique()) <= {".", ""})
    plain = plain_numbers(text) if sure else None
    if plain is not None:
        return plain
    tidied = tidy(text)
    point, comma = read_with(tidied, "."), read_with(tidied, ",")
    marks = pd.Series(stated, index=text.index, dtype="str")
    for files in (column.places["source_file"], np.zeros(len(text))):
        points = (point.notna() & comma.isna()).groupby(files).transform("sum")
        commas = (comma.notna() & point.isna()).groupby(files).transform("sum")
        marks = marks.mask(marks.isna() & (points > commas), ".")
        marks = marks.mask(marks.isna() & (commas > points), ",")
        marks = marks.fillna(hints.where(hints.isin([".", ","])))
    marks = marks.mask(marks.isna() & (hints == "") & ~tidied.str.contains(","), ".")
    doubtful = marks.isna() & point.notna() & comma.notna() & (point != comma)
    if doubtful.any():
        what = "numbers that read two ways"
        raise column.ambiguity(
            doubtful.idxmax(), what, 'Name the decimal mark, "." or ","', decimal="."
        )
    values = point.where(marks != ",", comma)
    # A cell that fits only the other mark has one reading all the same, unless a mark was stated.
    return as_fractions(values if stated else values.fillna(point).fillna(comma), text)


def _wall_clock(column: Column) -> pd.DataFrame:
    """Returns each cell's `wall` time, its `zone` as written, and whether it is `date_only`."""
    plain = iso_times(column.text)
    if plain is not None:
        return plain
    counts = numeric_times(column.text)
    parts = split_times(column.text.drop(counts.index))
    parts["wall"] = _days(column, parts["day"]) + parts["clock"]
    counts["zone"] = counts["epoch"].map({True: "Z", False: ""}).astype("str")
    found = pd.concat([frame[["wall", "zone", "date_only"]] for frame in (parts, counts)])
    return found.reindex(column.text.index)


def _days(column: Column, spelt: pd.Series) -> pd.Series:
    """Returns each date in the stated order, or else in the only one that the column allows."""
    codes, texts = spelt.factorize()
    dates, stated = dates_by_order(texts), column.reading.date_order
    orders = [stated] if stated else possible_orders(dates)
    rivals = dates[orders].to_numpy().view("int64")
    doubtful = (rivals != rivals[:, :1]).any(axis=1)
    if doubtful.any():
        raise column.ambiguity(
            (spelt == texts[doubtful][0]).idxmax(),
            "dates that read in more than one way",
            'Give the order of day, month and year, "dmy", "mdy" or "ymd"',
            date_order=orders[0],
        )
    return dates[orders[0]].iloc[codes].set_axis(spelt.index)


def _times(column: Column, zone: str | None, day_ends_in: str | None, midnight: Midnight) -> Times:
    parts = _wall_clock(column)
    wall, written = parts["wall"], parts["zone"]
    date_only = parts["date_only"] & wall.notna()
    at_midnight = wall == wall.dt.normalize()
    if midnight == "date":
        date_only = at_midnight
    elif day_ends_in and not midnight and at_midnight[wall.notna()].all():
        # Programs write a date as its midnight. Taken as a time, it would be entered a day early.
        date_only = wall.notna() & (written == "")
    instants = np.full(len(wall), np.datetime64("NaT", "us"))
    reasons = column.parsed(wall, "is not a time").reasons

    timed = wall.notna() & ~date_only if day_ends_in else wall.notna()
    ahead = pd.Timedelta(hours=7 if zone == BROKER_CLOCK else 0)
    zone = "America/New_York" if ahead else zone
    for name, is_its in _by_zone(written, timed):
        walls = wall[is_its]
        if not name and not zone:
            raise column.ambiguity(
                walls.index[0],
                "times with no offset",
                "Say which zone they are in",
                timezone="UTC",
            )
        found, abbreviation = zone_of(name, zone) if name else (ZoneInfo(str(zone)), None)
        if found is None:
            reasons[is_its] = f'has an unknown time zone, "{name[:40]}"'
            continue
        its, faults = localize(walls if name else walls - ahead, found, abbreviation)
        instants[is_its] = its.to_numpy("datetime64[us]")
        if faults.count():
            reasons[walls.index] = faults
    values = pd.Series(pd.DatetimeIndex(instants, tz="UTC"), wall.index)
    if day_ends_in and date_only.any():
        ends = [day_ends(wall[date_only], place) for place in (day_ends_in, zone or day_ends_in)]
        values[date_only] = ends[0].where(ends[0] > ends[1] - ahead, ends[1] - ahead)
    return Times(column, values, reasons, wall, wall.notna() & (written != ""), date_only)


def _by_zone(written: pd.Series, timed: pd.Series) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each zone that a `timed` cell names, in order, and which cells those are."""
    codes, names = written.factorize(sort=True)
    codes[~timed.to_numpy(bool)] = -1
    for code in np.unique(codes[codes >= 0]):
        yield names[code], codes == code
