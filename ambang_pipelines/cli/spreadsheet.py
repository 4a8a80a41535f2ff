"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd

from ambang_pipelines.market.stamps import iso

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def guard(cell: object) -> object:
    """Returns text that a spreadsheet would run as a formula gets a leading apostrophe."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def csv_text(frame: pd.DataFrame) -> str:
    """Times come as ISO 8601 UTC, and what is missing as an empty cell."""
    safe = frame.copy()
    for position, dtype in enumerate(frame.dtypes):
        values = frame.iloc[:, position]
        if isinstance(dtype, pd.DatetimeTZDtype):
            safe.isetitem(position, values.map(iso, na_action="ignore"))
        elif dtype.kind == "O":
            cells = [guard(cell) for cell in values]
            safe.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    header = [str(guard(name)) for name in frame.columns]
    return str(safe.to_csv(index=False, header=header, lineterminator="\n"))
