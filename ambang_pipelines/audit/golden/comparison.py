"""Golden cases: values from outside the pipeline, which its markouts must reproduce.

A case is matched by symbol, posted_at, direction and horizon. Every match must pass, and a case
that matches nothing fails. At `own`, calls that share those may have other terms, so one must pass.
Status and t0 are exact, prices within 1e-9, returns within 0.5 bps.
Where a vendor has rescaled its adjusted bars, a case's prices are rescaled alike.
"""

import math
import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ambang_pipelines.audit.golden.rescaling import SAME_FACTOR, Scale, is_rescaling
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.display.text_table import text_table
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.horizons import OWN

MATCH_ON = ["symbol", "posted_at", "direction", "horizon"]
_PRICES = ("t0_price_raw", "t0_price")
TOLERANCES = {"t0_price_raw": 1e-9, "t0_price": 1e-9, "signed_bps": 0.5, "adjusted_bps": 0.5}


@dataclass(frozen=True)
class Mismatch:
    line: int
    case: str
    field: str
    expected: str
    actual: str


@dataclass(frozen=True)
class Comparison:
    """`cases` is the `golden_cases` table. `rescaled` has the lines that pass by a rescaling."""

    cases: pd.DataFrame
    mismatches: tuple[Mismatch, ...]
    rescaled: tuple[int, ...] = ()

    def count(self, result: str) -> int:
        return int((self.cases["result"] == result).sum())


def compare_golden(
    cases: pd.DataFrame, markouts: pd.DataFrame, *, pinned: bool, prices: PriceBasis = "raw"
) -> Comparison:
    """Compare `cases` with `markouts`, which come from bars with these `prices`.

    Unless the cutoff is `pinned`, new data must not void a run: `t0_price` moves with every
    dividend and is not compared, and a `pending` case that has matured expires.
    """
    near = markouts[markouts["posted_at"].isin(cases["posted_at"])]
    matches: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in near.to_dict("records"):
        matches.setdefault(tuple(row[name] for name in MATCH_ON[1:]), []).append(row)

    def rows_of(case: dict[str, Any]) -> list[dict[str, Any]]:
        """A case may name a bare coin, as its signal did."""
        rows = matches.get(tuple(case[name] for name in MATCH_ON[1:]), [])
        symbols = pairs_fitting(case["symbol"], {row["symbol"] for row in rows})
        rows = [row for row in rows if row["symbol"] in symbols]
        if case["horizon"] == OWN:
            return sorted(rows, key=lambda row: _distance(case, row, pinned))[:1]
        return rows

    pairs = [(case, rows_of(case)) for case in cases.to_dict("records")]
    scales = {case["line"]: _scale(case, rows, pinned) for case, rows in pairs}
    stated = [scale for scale in scales.values() if scale]

    results, actual, mismatches, rescaled = [], [], [], []
    for case, rows in pairs:
        matured = case["status"] == "pending" and any(row["status"] != "pending" for row in rows)
        expired = matured and not pinned
        faults = [] if expired else _faults(case, rows, pinned)
        scale = scales[case["line"]]
        if faults and scale and is_rescaling(scale, stated, prices):
            faults = _faults(_rescaled(case, rows[0], scale.factor), rows, pinned)
            rescaled += [] if faults else [case["line"]]
        name = f"{case['symbol']} {iso(case['posted_at'])} {case['direction']} {case['horizon']}"
        mismatches += [Mismatch(case["line"], name, *fault) for fault in faults]
        results.append("expired" if expired else "failed" if faults else "passed")
        actual.append(rows[0]["adjusted_bps"] if rows else None)

    table = cases[["line", *MATCH_ON, "status", "note"]].assign(
        result=results, expected_bps=cases["adjusted_bps"], actual_bps=actual
    )
    return Comparison(table, tuple(mismatches), tuple(rescaled))


def _distance(case: dict[str, Any], row: dict[str, Any], pinned: bool) -> tuple[bool, int]:
    """Returns a sort key, nearest first. A `pending` case may be that of any trade since closed."""
    faults = _faults(case, [row], pinned)
    has_matured = case["status"] == "pending" and row["status"] != "pending" and not pinned
    return bool(faults) and not has_matured, len(faults)


def _scale(case: dict[str, Any], rows: list[dict[str, Any]], pinned: bool) -> Scale | None:
    """Returns the scale between the case's entry price and its markout's, if both have one."""
    for field in _PRICES if pinned else _PRICES[:1]:
        if rows and pd.notna(case[field]) and case[field] > 0 and pd.notna(rows[0][field]):
            agrees = _agrees(field, case, rows[0][field])
            factor = 1 if agrees else rows[0][field] / case[field]
            return Scale(case["symbol"], rows[0]["t0"], factor)
    return None


def _rescaled(case: dict[str, Any], row: dict[str, Any], factor: float) -> dict[str, Any]:
    """Returns the case, with the markout's price wherever `factor` turns its own into that."""
    return case | {
        field: row[field]
        for field in _PRICES
        if pd.notna(case[field])
        and math.isclose(case[field] * factor, row[field], rel_tol=SAME_FACTOR)
    }


def _faults(
    case: dict[str, Any], rows: list[dict[str, Any]], pinned: bool
) -> list[tuple[str, str, str]]:
    """Returns each field that differs, with the expected and the actual value."""
    if not rows:
        return [("signal", "one that matches", "none")]
    fields = ["status", "t0", "t0_price_raw", "signed_bps", "adjusted_bps", "unrecoverable"]
    fields += ["t0_price"] if pinned else []
    faults = [
        (field, _shown(field, case[field]), _shown(field, row[field]))
        for row in rows
        for field in fields
        if not _agrees(field, case, row[field])
    ]
    return list(dict.fromkeys(faults))


def _agrees(field: str, case: dict[str, Any], actual: Any) -> bool:
    expected = case[field]
    if pd.isna(expected):
        # A blank is not compared, except that a blank return asserts that there is none.
        return not field.endswith("_bps") or (pd.isna(actual) and case["status"] not in PRICED)
    if field in TOLERANCES:
        return not pd.isna(actual) and abs(expected - actual) <= TOLERANCES[field]
    return bool(expected == actual)


def _shown(field: str, value: Any) -> str:
    if pd.isna(value):
        return "null"
    if field in TOLERANCES:
        return f"{value:.3f}" if field.endswith("_bps") else f"{value:.14g}"
    return iso(value) if field == "t0" else str(value)


def describe_mismatches(mismatches: tuple[Mismatch, ...], most: int = 20) -> str:
    """Returns the expected beside the actual values, in aligned columns."""
    rows = [(str(m.line), m.case, m.field, m.expected, m.actual) for m in mismatches[:most]]
    table = text_table(rows, ("line", "case", "field", "expected", "actual"))
    more = f"\nand {len(mismatches) - most:,} more" if len(mismatches) > most else ""
    return textwrap.indent(table + more, "  ")
