"""How a table is declared: six kinds of column, a key, and checks over rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray


class SchemaError(ValueError):
    """A table breaks its contract. That is a fault in Ambang, and not in an input."""


@dataclass(frozen=True)
class ColumnSpec:
    """`kind` is the type as SQL clients see it. Values are `among` some, or within bounds."""

    kind: str
    dtype: str
    description: str
    nullable: bool
    among: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    @cached_property
    def rules(self) -> dict[str, Callable[[Any], Any]]:
        """What must hold of an array of the values that are not null, each by its wording."""
        rules: dict[str, Callable[[Any], Any]] = {}
        if self.among:
            rules[f"one of {', '.join(self.among)}"] = lambda values: values.isin(self.among)
        if self.kind == "DOUBLE":
            rules["finite"] = np.isfinite
        if self.low is not None:
            rules[f"at least {self.low}"] = lambda values: values >= self.low
        if self.high is not None:
            rules[f"at most {self.high}"] = lambda values: values <= self.high
        return rules

    def broken_by(self, column: pd.Series) -> list[str]:
        """Returns the wording of each rule that the column breaks."""
        values = column.array
        is_null = values.isna()
        if is_null.any():
            if not self.nullable:
                return ["never null"]
            values = values[~is_null]
        return [wording for wording, rule in self.rules.items() if not np.all(rule(values))]


def text(description: str, *, among: Iterable[str] = (), null: bool = False) -> ColumnSpec:
    return ColumnSpec("VARCHAR", "str", description, null, among=tuple(among))


def number(
    description: str, *, low: float | None = None, high: float | None = None, null: bool = False
) -> ColumnSpec:
    """Returns a finite number. What is missing is null, never an infinity."""
    return ColumnSpec("DOUBLE", "float64", description, null, low=low, high=high)


def integer(description: str, *, low: int | None = 0, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BIGINT", "Int64" if null else "int64", description, null, low=low)


def flag(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BOOLEAN", "boolean" if null else "bool", description, null)


def instant(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("TIMESTAMPTZ", "datetime64[us, UTC]", description, null)


def day(description: str, *, null: bool = False) -> ColumnSpec:
    """Returns a date: midnight with no zone in pandas, DATE on disk."""
    return ColumnSpec("DATE", "datetime64[us]", description, null)


@dataclass(frozen=True, eq=False)
class Table:
    """A table's contract.

    `by_horizon` tables are stored and materialized one horizon at a time. `extra_columns` lets the
    user's own columns follow the declared ones. `checks` must hold of every row, or of the whole.

    `method` is the version of how it is computed. Versions are counted across all tables: 1 to 4
    are the formats that brought them. A change that moves a table's values gives it the next one.
    """

    name: str
    description: str
    columns: Mapping[str, ColumnSpec]
    key: tuple[str, ...] = ()
    checks: Mapping[str, Callable[[pd.DataFrame], Any]] = field(default_factory=dict, kw_only=True)
    by_horizon: bool = field(default=False, kw_only=True)
    extra_columns: bool = field(default=False, kw_only=True)
    method: int = field(default=1, kw_only=True)

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns `frame` with the declared order and types, or a `SchemaError`."""
        if frame.empty and frame.columns.empty:
            return self.empty()
        typed = self.typed(frame)
        for fault in self._faults(typed):
            raise SchemaError(f"The table {self.name} breaks its contract: {fault}.")
        return typed

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Returns `frame` with the declared order and types, unchecked."""
        dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
        declared = [name for name in self.columns if name in dtypes]
        others = [name for name in dtypes if name not in self.columns]
        typed = _selected(frame, declared + others).reset_index(drop=True)
        for name in declared:
            if str(dtypes[name]) != self.columns[name].dtype:
                typed[name] = self._cast(name, typed[name])
        return typed

    def stack(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """Returns the frames as one, in the table's columns."""
        filled = [frame for frame in frames if len(frame)]
        if len(filled) > 2 and all(frame.columns.equals(filled[0].columns) for frame in filled):
            filled = [pd.concat(filled, ignore_index=True)]
        filled = [_selected(frame, list(self.columns)) for frame in filled]
        return pd.concat(filled, ignore_index=True) if filled else self.empty()

    def in_order_of(self, horizons: Sequence[str], frame: pd.DataFrame) -> pd.DataFrame:
        """Returns the rows of these horizons, a horizon at a time, as they are stored."""
        codes, names = pd.factorize(frame["horizon"])
        places = pd.Index(horizons).get_indexer(names)[codes]
        if (np.diff(places, prepend=0) >= 0).all():
            return frame
        order = places.argsort(kind="stable")
        return frame.iloc[order[places[order] >= 0]].reset_index(drop=True)

    def of_rows(self, rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
        """Returns the rows in the table's columns and types. What a row lacks is null."""
        return self.typed(pd.DataFrame(list(rows), columns=list(self.columns)))

    def empty(self) -> pd.DataFrame:
        return self._no_rows.copy(deep=False)

    @cached_property
    def _no_rows(self) -> pd.DataFrame:
        columns = {name: _no_values(column.dtype) for name, column in self.columns.items()}
        return pd.DataFrame(columns, copy=False)

    def _faults(self, frame: pd.DataFrame) -> Iterator[str]:
        """Yields each way in which a typed frame breaks the contract."""
        yield from (f"{name} is missing" for name in self.columns if name not in frame)
        if not self.extra_columns:
            yield from (f"{name} is not declared" for name in frame if name not in self.columns)
        if len(frame):
            for name, column in self.columns.items():
                yield from (f"{name} must be {rule}" for rule in column.broken_by(frame[name]))
            if self.key and len(frame) > 1 and frame.duplicated(list(self.key)).any():
                yield f"two rows have the same {', '.join(self.key)}"
        for rule, check in self.checks.items():
            holds = check(frame)
            if not (holds.fillna(False).all() if isinstance(holds, pd.Series) else np.all(holds)):
                yield f'"{rule}" does not hold'

    def _cast(self, name: str, values: pd.Series) -> pd.Series:
        dtype = self.columns[name].dtype
        if (self.columns[name].nullable or values.empty) and values.array.isna().all():
            nulls = _no_values(dtype).take(np.full(len(values), -1), allow_fill=True)
            return pd.Series(nulls, values.index, dtype)
        try:
            # Plain casts would turn a null into True, and 1.5 into 1; these refuse to.
            strict = {"bool": "boolean", "int64": "Int64"}.get(dtype, dtype)
            cast = values.astype(strict)
            return cast if strict == dtype else cast.astype(dtype)
        except (TypeError, ValueError) as error:
            raise SchemaError(
                f"{self.name}.{name} is not {self.columns[name].kind}: {error}"
            ) from error


@cache
def _no_values(dtype: str) -> ExtensionArray:
    return pd.array([], dtype=dtype)


def _selected(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Returns `frame[names]`, at no cost where that is the frame."""
    return frame if frame.columns.tolist() == names else frame[names]
