"""What a fetch is asked for: symbols and sessions."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np

from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.stamps import MINUTE, to_stamps
from ambang_pipelines.market.symbols import screen
from ambang_pipelines.study.audit import NO_BENCHMARK, AuditSettings

# Late trading lasts four hours, and a delayed feed needs a while longer to have all of it.
SETTLED_AFTER = 270 * MINUTE
# A symbol becomes part of an address.
_TICKER = re.compile(r"\^?[A-Za-z0-9][A-Za-z0-9.&-]{0,23}(/[A-Z0-9]+(:[A-Z]+)?|=X)?")


@dataclass(frozen=True)
class Needs:
    """A benchmark is the first of `symbols`. `skipped` says why each other symbol is left out.

    `entries` are the sessions of the calls to price, if any. `latest` also asks for the bars that
    have ended since the last of `sessions`.
    """

    benchmark: str | None
    symbols: tuple[str, ...]
    skipped: dict[str, str]
    sessions: range
    entries: range = range(0)
    latest: bool = False

    @classmethod
    def of(
        cls, benchmark: str, symbols: Iterable[str], sessions: range, calendar: Calendar
    ) -> Self:
        """Of these symbols, those that can be asked for."""
        reasons = {symbol: screen(symbol, calendar.name) for symbol in sorted(set(symbols))}
        if benchmark != NO_BENCHMARK:
            # An index can be the benchmark, and a vendor may have it.
            reasons = {benchmark: None} | {s: why for s, why in reasons.items() if s != benchmark}
        skipped = {
            name: why or "not a ticker"
            for name, why in reasons.items()
            if why or not _TICKER.fullmatch(name) or ("/" in name and not calendar.is_continuous)
        }
        asked = tuple(symbol for symbol in reasons if symbol not in skipped)
        return cls(None if benchmark == NO_BENCHMARK else benchmark, asked, skipped, sessions)


def last_settled(audit: AuditSettings, now: datetime) -> int:
    """Returns the last session, up to the cutoff, whose bars will not change any more."""
    calendar = audit_calendar(audit)
    over = np.searchsorted(calendar.closes, to_stamps([now])[0] - SETTLED_AFTER, side="right") - 1
    return int(min(over, calendar.session_until(audit.cutoff or calendar.dates[-1])))


def feed_delay(calendar: Calendar) -> int:
    """Returns how old a bar must be to be asked for.

    Free feeds of stocks lag by a quarter of an hour.
    """
    return (1 if calendar.is_continuous else 20) * MINUTE
