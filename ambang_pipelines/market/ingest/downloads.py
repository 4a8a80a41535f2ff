"""What `ambang fetch` has recorded about a folder of bars."""

import re
from datetime import date
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.market.symbols import canonical

_RECORD = ".downloads.json"
# Its dividends are as they were paid.
FETCHED_ACTIONS = re.compile(r"(^|/)actions-\d{4}-\d\d-\d\d(_\d+)?\.csv$")


class _Record(BaseModel):
    format: Literal[1]
    symbols: dict[str, list[tuple[date, date]]] = {}


def downloaded_sessions(folder: Path, path: str, calendar: Calendar) -> dict[str, Indices]:
    """The sessions of each symbol that were downloaded whole, with or without bars."""
    file = folder / Path(path).expanduser() / _RECORD
    if not file.is_file():
        return {}
    try:
        record = _Record.model_validate_json(file.read_bytes())
    except ValidationError:
        raise InputError(
            f"{path}/{_RECORD} is damaged, or from a later version of Ambang.",
            "Delete it and fetch again. Sessions that have bars are not downloaded twice.",
        ) from None
    return {
        canonical(symbol): _sessions(ranges, calendar)
        for symbol, ranges in record.symbols.items()
        if ranges
    }


def _sessions(ranges: list[tuple[date, date]], calendar: Calendar) -> Indices:
    firsts, lasts = zip(*ranges, strict=True)
    runs = map(np.arange, calendar.session_from(firsts), calendar.session_until(lasts) + 1)
    return np.unique(np.concatenate(list(runs)))
