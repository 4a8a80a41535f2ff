"""The rows of an input as text, and which of its columns is which."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.names import name_key
from ambang_pipelines.reading.ambiguity import Ambiguity, ambiguity, under
from ambang_pipelines.reading.column import Column, map_distinct
from ambang_pipelines.reading.nested import value_at
from ambang_pipelines.reading.sheet import OpenLine, as_text, no_text, text_column
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.wording import listing

Fields = Mapping[str, Sequence[str]]
"""Each field's common names, best first. Names in one string, between spaces, are equally good.

The field's own name is the best, unless it is listed.
"""


@dataclass(frozen=True, eq=False)
class Cells:
    """An input's rows, in file-name order. Every frame and series shares one index.

    frame: the user's columns and the constants, as text; a blank is null.
    places: source_file, source_line and the file's decimal mark. In Parquet or one JSON document,
        the line is the row's number.
    files: each file's columns.
    header: the first file's header rows. With none, its columns are column1, column2...
    objects: each row as a dict with its types and nesting, if it came from JSON or nested Parquet.
    filtered: how many rows `where` left out.
    faults: file, line, value and reason of the rows that are broken as a whole.
    open_lines: in files that were read as `growing`, the last rows that have no line end.
    """

    frame: pd.DataFrame
    places: pd.DataFrame
    files: Mapping[str, Sequence[str]]
    header: tuple[tuple[str, ...], ...]
    objects: pd.Series
    filtered: int
    faults: pd.DataFrame
    reading: Reading
    section: str
    open_lines: tuple[OpenLine, ...] = ()

    def __len__(self) -> int:
        return len(self.places)

    @property
    def name(self) -> str:
        """The first file, for messages."""
        return next(iter(self.files), self.section)

    @property
    def nested(self) -> list[str]:
        """The columns of nested objects, whose items `records` could make the rows."""
        return [
            name
            for name, text in self.frame.items()
            if text.str.contains("{", regex=False).any() and text.str.contains(r'\{\s*"').any()
        ]

    def only(self, rows: pd.Series) -> "Cells":
        """Returns the rows where `rows` is true, with their labels."""
        kept = {name: getattr(self, name)[rows] for name in ("frame", "places", "objects")}
        return replace(self, **kept)

    def on_lines(self, lines: Iterable[OpenLine]) -> pd.Series:
        """Returns, for each row, whether it comes from one of `lines`."""
        last_lines = {line.file: line.line for line in lines}
        files = self.places["source_file"]
        return self.places["source_line"] == map_distinct(files, last_lines.get, "float64")

    def blank(self, name: str = "") -> Column:
        """Returns a column with nothing in it, to stand in for an optional one."""
        return self._column([name], no_text(self.places.index))

    def find(self, name: str) -> Column | None:
        """Returns a column by its name in any case, by a dotted path, or as "date + time"."""
        inner = name.removeprefix(f"{self.reading.records}.")
        for spelling in (name, inner):
            if spelling in self.frame:
                return self._column([spelling], self.frame[spelling])
            same = [column for column in self.frame if name_key(column) == name_key(spelling)]
            if same:
                return self._column(same, self._merged(same))
        if " + " in name:
            parts = [self.find(part) for part in name.split(" + ")]
            return reduce(Column.joined, filter(None, parts)) if all(parts) else None
        root, dot, path = inner.replace("[", ".").replace("]", "").partition(".")
        if dot and root in self.frame:
            return self._at_path(name, self.frame[root], path)
        return self._at_path(name, self.objects, inner) if dot else None

    def column(self, name: str) -> Column:
        """Like `find`, but a column that is absent is an error."""
        found = self.find(name)
        if found:
            return found
        raise InputError(f'{self.name} has no column "{name}".', suggest(name, self.frame.columns))

    def match(self, fields: Fields, required: Iterable[str] = ()) -> dict[str, Column]:
        """Returns the column of each field, found by `columns`, its own name or a common one."""
        named, required = self.reading.columns, set(required)
        field = min(named.keys() - fields.keys(), default=None)
        if field:
            raise InputError(
                f'columns{under(self.section)} names "{field}", which is no field of this input.',
                f"Write the field first, and then your column. {suggest(field, fields)}",
            )
        found = {field: self.column(name) for field, name in named.items()}
        taken = {name for column in found.values() for name in column.sources}
        for field, common in fields.items():
            column = None if field in found else self._by_name(field, common, taken, required)
            if column:
                found[field] = column
                taken.update(column.sources)
        return {field: found[field] for field in fields if field in found}

    def missing(self, field: str, file: str | None = None) -> Ambiguity:
        """Returns the error for a field that no column holds."""
        file = file or self.name
        names = listing((f'"{name}"' for name in self.files.get(file, ())), most=20)
        has = f"It has {names}." if names else "It is empty."
        lists = [] if self.reading.records else [f'"{name}"' for name in self.nested]
        if lists:
            has += f" If the rows are in a nested list, set records = {' or '.join(lists[:3])}."
        question = "Name it" if len(self.files) < 2 else "Leave the file out of path, or name it"
        setting = {"columns": {field: "..."}}
        return ambiguity(
            f"{file} has no column for {field}. {has}", question, setting, self.section
        )

    def _by_name(
        self, field: str, common: Sequence[str], taken: set[str], required: Iterable[str]
    ) -> Column | None:
        """Returns the field's column. Files may name it differently, so each is searched."""
        ranked = common if field in common else (field, *common)
        tiers = [{name_key(name) for name in tier.split()} for tier in ranked]
        layouts = {tuple(names): file for file, names in reversed(list(self.files.items()))}
        chosen = {}
        for names, file in layouts.items():
            free = [name for name in names if name not in taken]
            tied = ([name for name in free if name_key(name) in tier] for tier in tiers)
            best = next(filter(None, tied), None)
            if best:
                chosen[names] = self._only_one(field, best, file)
            elif field in required:
                raise self.missing(field, file)
        if not chosen:
            if field in required:
                raise self.missing(field)
            return None
        first, *others = sorted(set(chosen.values()))
        text = self._merged(first)
        for other in others:
            files = [f for f, names in self.files.items() if chosen.get(tuple(names)) == other]
            text = text.mask(self.places["source_file"].isin(files), self._merged(other))
        return self._column(sum(others, first), text)

    def _only_one(self, field: str, names: list[str], file: str) -> tuple[str, ...]:
        """Returns the columns of a field, if they never disagree: a copy, say, or a renamed key."""
        if len(names) == 1:
            return tuple(names)
        filled = [name for name in names if self.frame[name].count()] or names
        merged = self._merged(filled)
        if len(filled) == 1 or all(
            (self.frame[name] == merged)[self.frame[name].notna()].all() for name in filled
        ):
            return tuple(filled)
        quoted = " or ".join(f'"{name}"' for name in filled)
        setting = {"columns": {field: filled[0]}}
        raise ambiguity(f"{file}: {field} could be {quoted}.", "Say which", setting, self.section)

    def _merged(self, names: Sequence[str]) -> pd.Series:
        return reduce(pd.Series.fillna, (self.frame[name] for name in names))

    def _at_path(self, name: str, values: Iterable[Any], path: str) -> Column | None:
        text = text_column([as_text(value_at(value, path)) for value in values])
        return self._column([name], text.set_axis(self.frame.index)) if text.notna().any() else None

    def _column(self, names: Sequence[str], text: pd.Series) -> Column:
        return Column(names[0], text, self.places, self.reading, self.section, tuple(names))
