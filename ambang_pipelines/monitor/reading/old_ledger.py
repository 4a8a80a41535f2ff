"""A ledger kept elsewhere: date, verdict, n_live and live_sharpe."""

from datetime import date
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.tables import VERDICT_NAMES
from ambang_pipelines.reading import read_files
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.wording import listing

_FIELDS = {
    "date": ("as_of", "timestamp"),
    "verdict": ("status",),
    "n_live": ("n_returns", "n"),
    "live_sharpe": ("sharpe",),
}


def read_old_ledger(folder: Path, path: str, today: date) -> pd.DataFrame:
    """Returns the ledger's rows in date order. Exact repeats count once."""
    files = match_files(folder, path)
    if not files:
        raise InputError(f"{path}: no such file.", "Mend import_ledger under [[monitor]].")
    cells = read_files(folder, files, Reading(), "monitor")
    if not len(cells):
        return pd.DataFrame(columns=list(_FIELDS))
    found = cells.match(_FIELDS)
    for field in _FIELDS:
        found[field] = found.get(field) or cells.column(field)

    days = found["date"].dates().required()
    words = found["verdict"].text.str.upper().str.replace(r"[ -]", "_", regex=True)
    counts = found["n_live"].numbers().required()
    usable = {
        "date": (days <= pd.Timestamp(today), days, "is in the future"),
        "verdict": (words.isin(VERDICT_NAMES), words, f"is none of {listing(VERDICT_NAMES)}"),
        "n_live": (counts.between(0, 1e9) & (counts % 1 == 0), counts, "is not a count"),
    }
    rows = pd.DataFrame(
        {
            field: found[field].parsed(values.where(is_usable), fault).required()
            for field, (is_usable, values, fault) in usable.items()
        }
    )
    rows["live_sharpe"] = found["live_sharpe"].numbers().optional()
    return rows.astype({"n_live": int}).drop_duplicates().sort_values("date", kind="stable")
