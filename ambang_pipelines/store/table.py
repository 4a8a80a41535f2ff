"""How a table is declared: six kinds of column, a key, and checks over rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pandera.pandas as pa


@dataclass(frozen=True)
class ColumnSpec:
    """`kind` is the type as SQL clients see it."""

    kind: str
    dtype: str
    description: str
    nullable: bool
    checks: tuple[pa.Check, ...] = ()


def text(description: str, *, among: Iterable[str] = (), null: bool = False) -> ColumnSpec:
    checks = (pa.Check.isin(list(among)),) if among else ()
    return ColumnSpec("VARCHAR", "str", description, null, checks)


def number(
    description: str, *, low: float | None = None, high: float | None = None, null: bool = False
) -> ColumnSpec:
    """A finite number. What is missing is null, never an infinity."""
    finite = pa.Check(lambda values: values.abs() != float("inf"), name="finite")
    return ColumnSpec("DOUBLE", "float64", description, null, (finite, *_bounds(low, high)))


def integer(description: str, *, low: int | None = 0, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BIGINT", "Int64" if null else "int64", description, null, _bounds(low, None))


def flag(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BOOLEAN", "boolean" if null else "bool", description, null)


def instant(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("TIMESTAMPTZ", "datetime64[us, UTC]", description, null)


def day(description: str, *, null: bool = False) -> ColumnSpec:
    """A date: midnight with no zone in pandas, DATE on disk."""
    return ColumnSpec("DATE", "datetime64[us]", description, null)


def _bounds(low: float | None, high: float | None) -> tuple[pa.Check, ...]:
    limits = ((pa.Check.ge, low), (pa.Check.le, high))
    return tuple(check(limit) for check, limit in limits if limit is not None)


@dataclass(frozen=True, eq=False)
class Table:
    """A table's contract.

    `by_horizon` tables are stored and materialized one horizon at a time. `extra_columns` lets the
    user's own columns follow the declared ones.
    """

    name: str
    description: str
    columns: Mapping[str, ColumnSpec]
    key: tuple[str, ...] = ()
    checks: tuple[pa.Check, ...] = field(default=(), kw_only=True)
    by_horizon: bool = field(default=False, kw_only=True)
    extra_columns: bool = field(default=False, kw_only=True)

    @cached_property
    def schema(self) -> pa.DataFrameSchema:
        columns = {
            name: pa.Column(
                checks=list(column.checks), nullable=column.nullable, description=column.description
            )
            for name, column in self.columns.items()
        }
        return pa.DataFrameSchema(
            columns,
            checks=list(self.checks),
            unique=list(self.key) or None,
            strict=not self.extra_columns,
            name=self.name,
            description=self.description,
        )

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` with the declared order and types, or a `SchemaError`."""
        if frame.empty and frame.columns.empty:
            return self.empty()
        typed = self.typed(frame)
        return self.schema.validate(typed, inplace=True)

    def typed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`frame` with the declared order and types, unchecked."""
        dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
        declared = [name for name in self.columns if name in dtypes]
        others = [name for name in dtypes if name not in self.columns]
        in_order = frame if declared + others == list(dtypes) else frame[declared + others]
        typed = in_order.reset_index(drop=True)
        for name in declared:
            if str(dtypes[name]) != self.columns[name].dtype:
                typed[name] = self._cast(name, typed[name])
        return typed

    def stack(self, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
        """The frames as one, in the table's columns."""
        filled = [frame[list(self.columns)] for frame in frames if len(frame)]
        return pd.concat(filled, ignore_index=True) if filled else self.empty()

    def of_rows(self, rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
        """The rows in the table's columns and types. What a row lacks is null."""
        return self.typed(pd.DataFrame(list(rows), columns=list(self.columns)))

    def empty(self) -> pd.DataFrame:
        return pd.DataFrame(
            {name: pd.Series(dtype=column.dtype) for name, column in self.columns.items()}
        )

    def _cast(self, name: str, values: pd.Series) -> pd.Series:
        dtype = self.columns[name].dtype
        if values.isna().all() and (self.columns[name].nullable or values.empty):
            return pd.Series(None, index=values.index, dtype=dtype)
        try:
            # Plain casts would turn a null into True, and 1.5 into 1; these refuse to.
            strict = {"bool": "boolean", "int64": "Int64"}.get(dtype, dtype)
            return values.astype(strict).astype(dtype)
        except (TypeError, ValueError) as error:
            message = f"{self.name}.{name} is not {self.columns[name].kind}: {error}"
            raise pa.errors.SchemaError(self.schema, values, message) from error
