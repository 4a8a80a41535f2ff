"""How a table is declared: six kinds of column, a key, and checks over rows."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema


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

    @property
    def rules(self) -> dict[str, Callable[[pd.Series], Any]]:
        """What must hold of the values that are not null, each by its wording."""
        rules: dict[str, Callable[[pd.Series], Any]] = {}
        if self.among:
            rules[f"one of {', '.join(self.among)}"] = lambda values: values.isin(self.among)
        if self.kind == "DOUBLE":
            rules["finite"] = lambda values: values.abs() != float("inf")
        if self.low is not None:
            rules[f"at least {self.low}"] = lambda values: values >= self.low
        if self.high is not None:
            rules[f"at most {self.high}"] = lambda values: values <= self.high
        return rules


def text(description: str, *, among: Iterable[str] = (), null: bool = False) -> ColumnSpec:
    return ColumnSpec("VARCHAR", "str", description, null, among=tuple(among))


def number(
    description: str, *, low: float | None = None, high: float | None = None, null: bool = False
) -> ColumnSpec:
    """A finite number. What is missing is null, never an infinity."""
    return ColumnSpec("DOUBLE", "float64", description, null, low=low, high=high)


def integer(description: str, *, low: int | None = 0, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BIGINT", "Int64" if null else "int64", description, null, low=low)


def flag(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("BOOLEAN", "boolean" if null else "bool", description, null)


def instant(description: str, *, null: bool = False) -> ColumnSpec:
    return ColumnSpec("TIMESTAMPTZ", "datetime64[us, UTC]", description, null)


def day(description: str, *, null: bool = False) -> ColumnSpec:
    """A date: midnight with no zone in pandas, DATE on disk."""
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

    @cached_property
    def schema(self) -> "DataFrameSchema":
        import pandera.pandas as pa  # Slow to import, and only a table that is stored needs it.

        def checks(rules: Mapping[str, Callable[..., Any]]) -> list[pa.Check]:
            return [pa.Check(rule, name=name) for name, rule in rules.items()]

        columns = {
            name: pa.Column(checks=checks(column.rules), nullable=column.nullable)
            for name, column in self.columns.items()
        }
        return pa.DataFrameSchema(
            columns,
            checks=checks(self.checks),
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
        if typed.empty and list(typed) == list(self.columns) and not self.checks:
            return typed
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
        return self._no_rows.copy(deep=False)

    @cached_property
    def _no_rows(self) -> pd.DataFrame:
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
            from pandera.errors import SchemaError

            message = f"{self.name}.{name} is not {self.columns[name].kind}: {error}"
            raise SchemaError(self.schema, values, message) from error
