"""What `ambang fetch` has recorded about a folder of bars."""

import re
from datetime import date
from pathlib import Path
from typing import Literal, Self

import numpy as np
from pydantic import AwareDatetime, BaseModel, ValidationError

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import Indices
from ambang_pipelines.market.symbols import canonical

RECORD_FILE = ".downloads.json"
# Its dividends are as they were paid.
FETCHED_ACTIONS = re.compile(r"(^|/)actions-\d{4}-\d\d-\d\d(_\d+)?\.csv$")

DateRanges = list[tuple[date, date]]


class DownloadRecord(BaseModel):
    """`symbols` and `actions` hold the inclusive ranges of sessions that were downloaded whole.

    `files` and `action_files` hold what came of them, and `vendors` who was last asked.
    `own_actions` is a hash of the files of `[actions]`. `unapplied` has, by symbol and ex-date,
    what the vendor reported that is no split or cash dividend, such as "a spin-off".

    `restated` says when a symbol's bars were last put into other shares or prices, after an action.
    `replacing` has the first and last session of a file that is about to replace a symbol's others.
    `failed` are the symbols that were given up on when they were last asked for.
    """

    format: Literal[1]
    resolution: str | None = None
    prices: str | None = None
    symbols: dict[str, DateRanges] = {}
    vendors: dict[str, str] = {}
    files: dict[str, list[str]] = {}
    actions: dict[str, DateRanges] = {}
    action_files: list[str] = []
    own_actions: str | None = None
    unapplied: dict[str, dict[date, str]] = {}
    restated: dict[str, AwareDatetime] = {}
    replacing: dict[str, tuple[date, date]] = {}
    failed: list[str] = []

    @classmethod
    def load(cls, folder: Path, path: str) -> Self:
        """Returns the record in `path` under the study's `folder`, or else an empty one."""
        file = folder / Path(path).expanduser() / RECORD_FILE
        try:
            return cls.model_validate_json(file.read_bytes()) if file.is_file() else cls(format=1)
        except ValidationError:
            raise InputError(
                f"{path}/{RECORD_FILE} is damaged, or from a later version of Ambang.",
                "Delete it and fetch again. Sessions that have bars are not downloaded twice.",
            ) from None


def downloaded_sessions(folder: Path, path: str, calendar: Calendar) -> dict[str, Indices]:
    """Returns the sessions of each symbol that were downloaded whole, with or without bars."""
    return {
        canonical(symbol, calendar.name): sessions_in(ranges, calendar)
        for symbol, ranges in DownloadRecord.load(folder, path).symbols.items()
        if ranges
    }


def sessions_in(ranges: DateRanges, calendar: Calendar) -> Indices:
    start, end = calendar.session_from, calendar.session_until
    runs = [np.arange(int(start(first)), int(end(last)) + 1) for first, last in ranges]
    return np.unique(np.concatenate([np.arange(0), *runs]))
