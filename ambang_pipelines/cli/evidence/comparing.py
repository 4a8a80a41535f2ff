"""A package's table against the same table computed again, and which differences are excused."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.store.table import Table
from ambang_pipelines.wording import count

# Another processor may round a long sum differently. Nothing else may differ.
TOLERANCE = 1e-9
ROWS = "rows"

# Text for people, which any release may reword.
_PROSE = {
    "changes", "claim", "corrections", "first_rejection", "label", "next_step", "note", "reason",
    "reasons", "required", "short", "size", "doubt", "text", "value", "remedy", "withheld",
}  # fmt: skip


@dataclass(frozen=True)
class Difference:
    """`column` is `ROWS` where the two tables don't have the same rows."""

    column: str
    text: str


def differences(table: Table, frozen: pd.DataFrame, again: pd.DataFrame) -> list[Difference]:
    """Over the package's own columns: a later release may compute more."""
    if len(frozen) != len(again):
        text = f"the package has {count(len(frozen), 'row')}, and this release gets {len(again):,}"
        return [Difference(ROWS, text)]
    key = [name for name in table.key if name in frozen]
    frozen, again = (frame.sort_values(key, ignore_index=True) for frame in (frozen, again))
    found = []
    for name in frozen:
        if name not in again:
            found.append(Difference(name, f"this release makes no column {name}"))
            continue
        rows = np.flatnonzero(~_same(frozen[name], again[name]))
        if len(rows):
            row = rows[0]
            label = " ".join(map(str, frozen.loc[row, key])) or f"row {row + 1}"
            text = (
                f"{name} differs in {count(len(rows), 'row')}. For {label:.80} the package has "
                f"{frozen[name][row]!s:.80}, and this release gets {again[name][row]!s:.80}"
            )
            found.append(Difference(name, text))
    return found


def is_prose(table: Table, column: str) -> bool:
    spec = table.columns.get(column)
    return column in _PROSE and spec is not None and spec.kind == "VARCHAR" and not spec.among


def _same(was: pd.Series, now: pd.Series) -> np.ndarray:
    if was.dtype.kind == now.dtype.kind == "f":
        return np.isclose(was, now, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
    return ((was == now).fillna(False) | (was.isna() & now.isna())).to_numpy(bool)
