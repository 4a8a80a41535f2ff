"""The account of a file: every row is kept, or counted with its reason."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.market.ingest.actions import ListedAction
from ambang_pipelines.market.stamps import Flags, Indices
from ambang_pipelines.study.bars import PriceBasis


class AdjustedStep(NamedTuple):
    """From the bar before `at` to that bar, the adjusted close gains `size` more than the close."""

    symbol: str
    at: int
    size: float


@dataclass
class Account:
    """What became of one file's rows, and what else the file told.

    `prices` are the bases that its layout can be in. `zone` is that of times with no offset.
    `adjusted_for` are the symbols whose adjusted closes show a dividend that the closes don't.
    `closes_only` are those that it gives no opens for. `n_unfinished` are among `n_rejected`, and
    at `read_again_at` the first of those in the future is over. `closed_days` are the dates of
    daily bars that are no sessions, and `at_midnight` says that they have 00:00 as their time.
    `other_minutes` is the size in the name of a file that was left unread for it.
    `own_days` says that daily bars are not the UTC days of a calendar that never closes, and
    `lead_minutes` how long before the moment that it is taken for a daily price can be from.
    `unknown_stamps` says what the times are the times of, where nothing says which end they mark.
    `shows_splits` says that a column would show any split. `used` are the settings that took part.
    `n_negative` counts the closes below zero.
    `warnings` name the lines of a list of actions that were left out.
    """

    file: str
    saved_at: int | None = None
    layout: str = "ignored"
    n_rows: int = 0
    n_filtered: int = 0
    n_empty: int = 0
    n_rejected: int = 0
    n_bars: int = 0
    first_rejection: str | None = None
    prices: tuple[PriceBasis, ...] = ()
    zone: str | None = None
    actions: list[ListedAction] = field(default_factory=list)
    adjusted_for: list[str] = field(default_factory=list)
    closes_only: set[str] = field(default_factory=set)
    n_unfinished: int = 0
    n_negative: int = 0
    read_again_at: int | None = None
    closed_days: set[str] = field(default_factory=set)
    at_midnight: bool = False
    n_bad_opens: int = 0
    first_bad_open: str | None = None
    utc_days: bool = False
    own_days: bool = False
    other_minutes: int | None = None
    lead_minutes: float = 0
    unknown_stamps: Literal["bars", "snapshots"] | None = None
    shows_splits: bool = False
    adjusted_steps: list[AdjustedStep] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def is_current(self, now: int) -> bool:
        return self.read_again_at is None or now < self.read_again_at


@dataclass(eq=False)
class RowFilter:
    """The rows that are still kept. Each row is counted under the first reason that fits it."""

    lines: Indices
    account: Account

    def __post_init__(self) -> None:
        self.kept: Flags = np.ones(len(self.lines), dtype=bool)
        self.first: tuple[int, str] | None = None

    def drop(self, rows: Flags) -> int:
        if not rows.any():
            return 0
        rows = rows & self.kept
        self.kept &= ~rows
        return int(rows.sum())

    def reject(self, rows: Flags, reason: str, cells: np.ndarray | pd.Series | None = None) -> None:
        """`reason` has a {} for the row's entry in `cells`."""
        if not rows.any():
            return
        rows = rows & self.kept
        if rows.any():
            row = int(rows.argmax())
            said = reason if cells is None else reason.format(cells[row])
            if self.first is None or self.lines[row] < self.first[0]:
                self.first = int(self.lines[row]), said
            self.account.n_rejected += self.drop(rows)

    def at(self, rows: pd.Index) -> Flags:
        flags = np.zeros(len(self.kept), dtype=bool)
        flags[rows.to_numpy(int)] = True
        return flags
