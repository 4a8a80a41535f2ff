"""Receipts and outcomes as the records hold them: one JSON object for each row."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ambang_pipelines.store.records import Records, Row
from ambang_pipelines.store.table import Table
from ambang_pipelines.strategy.reasons import to_json

Fact = Row

RECEIPT_RECORDS, OUTCOME_RECORDS = "receipts", "outcomes"

_NESTED = ("readings", "reasons", "corrections")
# A vendor's rounding, or a longer history behind a smoothed indicator, is no revision.
_ROUNDING = 1e-6


def facts_of(rows: pd.DataFrame) -> list[Fact]:
    columns: dict[str, list[Any]] = {}
    for name in rows.columns.drop("recorded", errors="ignore"):
        values = rows[name]
        if name.endswith("_at"):
            values = values.dt.strftime("%Y-%m-%dT%H:%M:%S.%fZ").str.replace(".000000", "")
        cells = values.astype(object).where(values.notna(), None).tolist()
        columns[name] = [json.loads(cell) for cell in cells] if name in _NESTED else cells
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def rows_of(facts: Sequence[Mapping[str, Any]], table: Table) -> pd.DataFrame:
    """Returns recorded facts as rows of their table."""
    columns: dict[str, Any] = {}
    for name in table.columns:
        cells = [True if name == "recorded" else fact[name] for fact in facts]
        if name.endswith("_at"):
            columns[name] = pd.to_datetime(cells, utc=True, format="ISO8601")
        else:
            columns[name] = [to_json(cell) for cell in cells] if name in _NESTED else cells
    return table.typed(pd.DataFrame(columns)) if facts else table.empty()


def revised(
    recorded: Iterable[Mapping[str, Any]], today: pd.DataFrame, names: Sequence[str]
) -> list[str]:
    """Returns the ids of the receipts whose record differs from `today` in one of `names`."""
    by_id = {fact["receipt_id"]: fact for fact in recorded}
    known = today[["receipt_id", *names]][today["receipt_id"].isin(by_id)]
    return [
        fact["receipt_id"]
        for fact in facts_of(known)
        if not all(_alike(fact[name], by_id[fact["receipt_id"]][name]) for name in names)
    ]


def _alike(a: Any, b: Any) -> bool:
    if a == b:
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_alike, a, b))
    numbers = isinstance(a, int | float) and isinstance(b, int | float)
    return numbers and math.isclose(a, b, rel_tol=_ROUNDING)


@dataclass(frozen=True)
class ReceiptBook(Records):
    """The recorded receipts, read once for a step that appends many times.

    Use it only while the study's lock is held, when nothing else can append.
    """

    rows: list[Row]

    @classmethod
    def of(cls, records: Records) -> "ReceiptBook":
        return cls(records.folder, records.settle(RECEIPT_RECORDS))

    def add(self, receipts: Iterable[Row]) -> None:
        self.rows.extend(self.append(RECEIPT_RECORDS, receipts, key=["receipt_id"]).added)

    def settle(self, kind: str) -> list[Row]:
        """Returns the rows, without reading the receipts again.

        `append` starts with this. Checking the chain after every review would be quadratic.
        """
        return self.rows if kind == RECEIPT_RECORDS else super().settle(kind)
