"""A log with a column for each symbol, such as a table of weights by date."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import unused
from ambang_pipelines.reading import Cells, is_blank, name_key, under
from ambang_pipelines.reading.read import filtered
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.signals.vocabulary import FIELDS
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

# A ticker has a capital and no small letter. It may be the last part of a name: weights.NVDA.
_TICKER = re.compile(r"(?:[a-z_]+\.)*([\dA-Z^.&:/=-]*[A-Z][\dA-Z^.&:/=-]*|[cC]ash)")
_NUMBER = r"[-+]?[\d.,]+%?"
_TIMES = {name_key(name) for name in " ".join(["posted_at", *FIELDS["posted_at"]]).split()}


def symbol_columns(cells: Cells, settings: SignalSettings) -> dict[str, str]:
    """Returns the ticker of each column that is named as one, and that no field has taken."""
    matches = {name: _TICKER.fullmatch(name) for name in _free_columns(cells, settings)}
    return {name: match[1] for name, match in matches.items() if match}


def _free_columns(cells: Cells, settings: SignalSettings) -> list[str]:
    """Returns the columns that hold no time, source or other field that the settings name."""
    named = [cells.find(name) for name in (*settings.columns.values(), *settings.key)]
    taken = {name for column in named if column for name in column.sources}
    taken |= {*settings.constants, source_column(cells.frame, settings.source) or ""}
    if "posted_at" not in settings.columns:
        # TS and DAY are tickers too, so only the first is the time.
        taken.update([name for name in cells.frame if name_key(name) in _TIMES][:1])
    return [name for name in cells.frame if name not in taken]


def by_symbol(cells: Cells, settings: SignalSettings) -> Cells:
    """Returns the cells with a row for each symbol's cell that is not blank, under `per_symbol`.

    The cell is the number that `means` describes or, with no `means`, the side. A row of holdings
    that is blank throughout lists an empty book, so it is kept, as a weight of 0 in no symbol.
    """
    if not (settings.per_symbol and len(cells)) or "symbol" in cells.reading.columns:
        return cells
    tickers = symbol_columns(cells, settings)
    if not tickers:
        raise InputError(
            f"{cells.name} has no column that is named for a ticker, in capitals.",
            f"Rename the columns, or remove per_symbol{under(cells.section)}.",
        )
    _warn_of_numbers_left_out(cells, set(_free_columns(cells, settings)) - tickers.keys())
    n_rows = len(cells)
    stacked = pd.concat([cells.frame[name] for name in tickers], ignore_index=True)
    is_stated = ~is_blank(stacked).to_numpy().reshape(len(tickers), n_rows).T
    is_empty_book = ~is_stated.any(axis=1) & (settings.means == "weight")
    row, column = np.nonzero(is_stated | (is_empty_book[:, None] & (np.arange(len(tickers)) == 0)))
    symbols = pd.Series(pd.array(list(tickers.values()), dtype="str").take(column))
    values = pd.Series(stacked.array.take(column * n_rows + row))

    shared = cells.frame.drop(columns=list(tickers)).iloc[row].reset_index(drop=True)
    has_sides = settings.means == "confidence" and not settings.signed
    field, usual_name = ("direction", "direction") if has_sides else ("confidence", settings.means)
    names = {"symbol": unused("symbol", shared), field: unused(usual_name, shared)}
    gained = {
        names["symbol"]: symbols.mask(is_empty_book[row]),
        names[field]: values.mask(is_empty_book[row], "0"),
    }
    stacked_cells = replace(
        cells,
        frame=shared.assign(**gained),
        places=cells.places.iloc[row].reset_index(drop=True),
        objects=cells.objects.iloc[row].reset_index(drop=True),
        files={
            file: [*(name for name in its_names if name not in tickers), *gained]
            for file, its_names in cells.files.items()
        },
        reading=cells.reading.model_copy(update={"columns": cells.reading.columns | names}),
    )
    return filtered(stacked_cells)


def _warn_of_numbers_left_out(cells: Cells, names: set[str]) -> None:
    numeric = [f'"{n}"' for n in sorted(names) if cells.frame[n].str.fullmatch(_NUMBER).any()]
    if numeric:
        warn(
            f"{cells.name}: no call is made of the numbers in {listing(numeric)}. A symbol's "
            "column is named for its ticker alone, in capitals, such as BRK-B."
        )
