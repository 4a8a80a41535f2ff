"""Cuts: ways to part the equity signals into cells. No cell depends on any outcome."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.stamps import Indices, to_dates
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.hypotheses import cell_text

BANDS = "confidence band"
MOST_VALUES = 12
FEWEST_BANDS = 4


@dataclass(frozen=True, eq=False)
class Cut:
    """`codes` holds each signal's index into `cells`. Every cell has a signal."""

    kind: str
    name: str
    cells: list[str | None]
    codes: Indices


def cuts_of(signals: pd.DataFrame, sessions: pd.Series, audit: AuditSettings) -> list[Cut]:
    """Returns the confidence bands, the periods, and the cuts that the study names."""
    named = dict.fromkeys((cut,) if isinstance(cut, str) else cut for cut in audit.cuts)
    require_columns(signals, [name for columns in named for name in columns], "cuts under [audit]")
    return [
        by_band(signals["confidence"], audit.bands, audit.gate),
        by_period(sessions, audit.periods),
        *(by_columns(signals, columns) for columns in named),
    ]


def require_columns(signals: pd.DataFrame, names: Iterable[str], setting: str) -> None:
    """Refuse a column that `setting` names and the signals lack, and suggest the nearest."""
    for name in names:
        if name not in signals:
            raise InputError(
                f'ambang.toml: {setting} names "{name}", and the signals have no such column.',
                suggest(name, signals.columns),
            )


def by_columns(signals: pd.DataFrame, columns: Sequence[str]) -> Cut:
    """Returns a cell for each value of one column, or each pair of values of two."""
    first, *others = (by_value(signals[name]) for name in columns)
    if not others:
        return Cut("column", columns[0], *first)
    (left, left_codes), (right, right_codes) = first, others[0]
    pairs, codes = np.unique(left_codes * len(right) + right_codes, return_inverse=True)
    values = ((left[pair // len(right)], right[pair % len(right)]) for pair in pairs)
    cells: list[str | None] = [" × ".join(v or "(null)" for v in pair) for pair in values]
    return Cut("pair", " × ".join(columns), cells, codes)


def by_value(values: pd.Series) -> tuple[list[str | None], Indices]:
    """Returns the values as text, numbers in order and null last, and each row's index."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    names = pd.Series([None if pd.isna(v) else cell_text(v) or None for v in distinct.tolist()])
    cells = pd.DataFrame({"number": pd.to_numeric(names, errors="coerce"), "name": names})
    ordered = cells.drop_duplicates("name").sort_values(["number", "name"])["name"]
    place = pd.Index(ordered).get_indexer(names)
    return [None if pd.isna(name) else name for name in ordered], place[codes]


def cells_of(values: pd.Series) -> pd.Series:
    """Returns each value as the name of its cell, and null as the empty text."""
    cells, codes = by_value(values)
    return pd.Series(pd.array([cell or "" for cell in cells], dtype="str")[codes], values.index)


def largest(sizes: Indices, most: int) -> list[int]:
    """Returns the indices of up to `most` cells that are not empty, the largest first."""
    return [cell for cell in np.argsort(-sizes, kind="stable")[:most].tolist() if sizes[cell]]


def by_band(confidence: pd.Series, edges: Sequence[float], gate: float) -> Cut:
    """Returns bands by value, never by quantile: equal confidences always share a band.

    With no `edges`, a handful of values get a band each. More are parted at round numbers, and at
    the gate. A band holds its lower edge, and the top band holds 1 too.
    """
    values = confidence.to_numpy(float)
    distinct, codes = np.unique(values, return_inverse=True)
    if np.isnan(distinct).any():
        return Cut("band", BANDS, [None], codes)
    if not edges and len(distinct) <= MOST_VALUES:
        return Cut("band", BANDS, [f"{value:.12g}" for value in distinct], codes)
    lows = np.unique([0, *(edge for edge in edges or [*_round_edges(distinct), gate] if edge < 1)])
    names = [f"[{low:g}, {high:g})" for low, high in pairwise(lows)]
    names.append(f"[{lows[-1]:g}, 1]")
    held, codes = np.unique(np.searchsorted(lows, values, side="right") - 1, return_inverse=True)
    return Cut("band", BANDS, [names[band] for band in held], codes)


def by_period(sessions: pd.Series, starts: Sequence[date]) -> Cut:
    """Returns ranges of T0 sessions, a new one from each of `starts`, or else two halves."""
    days = to_dates(sessions)
    distinct = np.unique(days)
    edges = np.sort(to_dates(list(starts))) if starts else distinct[len(distinct) // 2 :][:1]
    held, codes = np.unique(np.searchsorted(edges, days, side="right"), return_inverse=True)
    ranges = (days[codes == code] for code in range(len(held)))
    return Cut("period", "period", [f"{span.min()} to {span.max()}" for span in ranges], codes)


def _round_edges(values: np.ndarray) -> np.ndarray:
    """Returns tenths, or finer steps where the values crowd into too few of them."""
    for parts in (10, 20, 50, 100):
        edges = np.arange(parts) / parts
        if len(np.unique(np.searchsorted(edges, values, side="right"))) >= FEWEST_BANDS:
            break
    return edges
