"""Doubts about prices. Ingest finds them, and the audit acts on those that touch a call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ambang_pipelines.market.stamps import NO_STAMP, to_times
from ambang_pipelines.market.tables import PRICE_DOUBTS

Effect = Literal["asks", "withholds", "weighed", "noted"]
# This kind touches only the calls that were made outside regular hours.
COPIED_OPENS = "copied_opens"
# These kinds say that all of a symbol's prices were made, and not traded at.
UNTRADED = ("averages", "filled", "levels", "opens")


@dataclass(frozen=True)
class Doubt:
    """A row of `price_doubts`. With no `since` and `until`, it touches every call on its symbol."""

    kind: str
    symbol: str
    effect: Effect
    text: str
    remedy: str
    since: int = NO_STAMP
    until: int = NO_STAMP
    lead_minutes: float | None = None
    move_bps: float | None = None
    real_move: str | None = None


def doubts_table(doubts: Iterable[Doubt]) -> pd.DataFrame:
    """Returns the doubts as the `price_doubts` table."""
    rows = pd.DataFrame([vars(doubt) for doubt in doubts], columns=list(PRICE_DOUBTS.columns))
    times = {name: to_times(rows[name]) for name in ("since", "until")}
    return PRICE_DOUBTS.typed(rows.assign(**times))
