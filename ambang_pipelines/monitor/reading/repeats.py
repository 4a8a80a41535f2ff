"""Several rows on one date: versions and snapshots of one curve, or several curves in one file."""

import re

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Cells, Column, quote_name
from ambang_pipelines.reading.ambiguity import as_toml, under
from ambang_pipelines.wording import count, listing

_NAMES_A_CURVE = re.compile(r"(account|portfolio|strategy|model|agent|run)[ _]?(id|no)?", re.I)
_NUMBER_OR_TIME = r"[-+(]?[$€£]?[\d.,]"
# No account moves by half between two versions of one mark.
_WIDEST_SPREAD = 1.5


def require_one_curve(cells: Cells, value: Column, rows: pd.DataFrame) -> None:
    """Most days must not have a row from each of several files, accounts or tickers."""
    rows = rows[rows["value"].notna()]
    days = rows["day"][rows.groupby("day")["value"].transform("nunique") > 1]
    if days.nunique() <= rows["day"].nunique() / 2:
        return
    place, files = value.place(days.index[0]), cells.places["source_file"][days.index]
    if _tells_apart(files, days):
        raise InputError(
            f"{place}: {listing(files.unique())} give different values for the same dates.",
            "Give each curve a [[monitor]] of its own, with the path of its one file.",
        )
    # Whoever wrote a `where` has looked at the rows.
    for name, text in () if cells.reading.where else cells.frame.loc[days.index].items():
        are_names = _NAMES_A_CURVE.fullmatch(name) or not text.str.match(_NUMBER_OR_TIME).any()
        if are_names and _tells_apart(text, days):
            labels = text.value_counts().index
            raise InputError(
                f'{place}: most dates have a row for each "{name}" ({listing(labels)}), so the '
                "file seems to hold more than one curve.",
                f"Keep one{under(value.section)}, as in {_condition(name, labels[0])}. "
                'If they are snapshots of one account, write where = "true".',
            )


def repeat_warnings(value: Column, rows: pd.DataFrame, *, of_equity: bool) -> list[str]:
    """Returns a warning of marks with several versions. Stops if those are too far apart."""
    flows = rows["flow"].abs().groupby(rows["at"]).transform("sum")
    low, high = (rows.groupby("at")["value"].transform(end) for end in ("min", "max"))
    too_wide = (low > 0) & (high - flows > _WIDEST_SPREAD * low)
    if of_equity and too_wide.any():
        row = too_wide.idxmax()
        raise InputError(
            f'{value.place(row)}: "{value.name}" runs from {low[row]:,.2f} to {high[row]:,.2f} on '
            f"{rows['day'][row]:%Y-%m-%d}, which is too far apart for one account.",
            f"Keep one curve with where{under(value.section)}, or remove the row that is wrong.",
        )
    clashing = rows["at"][low < high]
    if clashing.empty:
        return []
    return [
        f'{value.place(clashing.index[0])}: "{value.name}" has several values on '
        f"{count(clashing.nunique(), 'date')}, starting here. The last of each counts."
    ]


def _tells_apart(labels: pd.Series, days: pd.Series) -> bool:
    """Returns whether the labels recur from day to day, and differ within nearly every day."""
    recur = labels.nunique() <= max(len(labels) / 2, 2)
    return recur and (labels.groupby(days).nunique() > 1).mean() > 0.9


def _condition(name: str, label: str) -> str:
    """Returns the `where` that keeps one label."""
    column = name if name.isidentifier() else quote_name(name)
    return as_toml({"where": "{} = '{}'".format(column, label.replace("'", "''"))})
