"""Whether each watched symbol and each joined field is still arriving."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import MINUTE, iso, to_stamps
from ambang_pipelines.strategy.joining import Readings, is_too_old, known_at_each
from ambang_pipelines.strategy.tables import FEEDS
from ambang_pipelines.study import Study
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.wording import listing

# The default schedule runs an hour after the close, and must see a session that failed to come.
_GRACE = 45 * MINUTE


def find_feeds(
    study: Study,
    snapshots: pd.DataFrame,
    watched: Sequence[str],
    readings: Readings,
    conventions: Conventions,
    now: datetime,
) -> pd.DataFrame:
    """Returns the `feeds` table.

    Bars that are no watchlist, or end at a cutoff, may be old on purpose.
    """
    assert study.strategies
    latest = snapshots.sort_values("taken_at").drop_duplicates("symbol", keep="last")
    rows = [*_fields(latest, readings, study.strategies)]
    if study.strategies.symbols and not study.audit.cutoff:
        last_at = latest.set_index("symbol")["taken_at"].reindex(watched)
        due = _last_due(conventions, int(to_stamps([now])[0]), each_bar=study.decides_each_bar)
        rows += [
            {"kind": "bars", "name": symbol, "last_at": at, "stale": stamp < due}
            for (symbol, at), stamp in zip(last_at.items(), to_stamps(last_at), strict=True)
        ]
    return FEEDS.of_rows(rows)


def stale_warnings(feeds: pd.DataFrame) -> Iterator[str]:
    """Yields a warning for each kind of stale feed, with the figure and the next step."""
    for kind, stale in feeds[feeds["stale"]].dropna(subset="last_at").groupby("kind"):
        yield stale_text(str(kind), stale)


def stale_text(kind: str, stale: pd.DataFrame) -> str:
    """Returns what to say of the stale `feeds` of one kind."""
    names, last = listing(stale["name"]), stale["last_at"].max()
    since = "None has ever come." if pd.isna(last) else f"The last is of {iso(last)}."
    if kind == "bars":
        return (
            f"No new bars are coming for {names}. {since} Nothing is decided or graded without "
            "them: check the vendor, and that they still trade."
        )
    return (
        f"The readings of {names} are too old. {since} Receipts that read them are degraded: "
        "check what writes the file of fields, or raise max_age_hours under [strategies]."
    )


def _fields(
    latest: pd.DataFrame, readings: Readings, settings: StrategySettings
) -> Iterator[dict[str, Any]]:
    for name in sorted(readings.keys() - {"extras"}):
        known = known_at_each(latest, readings[name])
        too_old = is_too_old(known, name, settings)
        last_at = known["known_at"].min()
        yield {"kind": "field", "name": name, "last_at": last_at, "stale": too_old.any()}


def _last_due(conventions: Conventions, now: int, *, each_bar: bool) -> int:
    """Returns when the last snapshot was due.

    A feed whose last snapshot is before this has missed one.
    """
    calendar, length = conventions.calendar, conventions.bar_length
    if not each_bar:
        return int(calendar.closes[np.searchsorted(calendar.closes, now - _GRACE, "right") - 1])
    # A thin symbol may skip a bar.
    by = now - _GRACE - 2 * length
    return min(by, int(calendar.next_pause(np.array(by), calendar.session_at(by))))
