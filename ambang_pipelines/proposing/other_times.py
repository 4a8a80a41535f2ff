"""The questions about a column that puts a log's time in doubt, though no field reads it.

Left unasked, each would enter calls before they could have been made.
"""

import re
from contextlib import suppress
from itertools import product

import pandas as pd

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Ambiguity, Cells, Column, name_key
from ambang_pipelines.reading.backtests import MOST_LIVE_DELAY, WRITTEN
from ambang_pipelines.signals.cleaning import with_time_of_day
from ambang_pipelines.signals.vocabulary import FIELDS
from ambang_pipelines.wording import count

_BAR_ENDS = re.compile("(bar|candle|kline)(close|end)(at|time|timestamp|ts)(utc)?")
_ZONES = "timezone tz tz_name zone utc_offset tz_offset"
# A bare number could be hours or minutes, east or west.
_A_ZONE = r"[A-Za-z].*|[-+]\d\d:?\d\d"
_DAY = pd.Timedelta(days=1)
# A shorter delay hardly moves an entry. A longer time of writing is that of a backtest or an
# import, but a filing may come months after the trade or the quarter that it reports.
_LEAST_DELAY = pd.Timedelta(minutes=1)
_MOST_DELAYS = {WRITTEN: MOST_LIVE_DELAY, _BAR_ENDS: 7 * _DAY, columns.MADE_PUBLIC: 366 * _DAY}


def later_time(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns a question if a column says that the calls were written or known after their time.

    That time is then likely the bar's, the news's or the insider's trade that prompted them.
    """
    most_delays = {
        name: most
        for pattern, most in _MOST_DELAYS.items()
        for name in cells.frame
        if pattern.fullmatch(name_key(name))
    }
    if _ends_candles(cells.find("close_time")):
        most_delays[cells.column("close_time").name] = _MOST_DELAYS[_BAR_ENDS]
    if not most_delays or "posted_at" in proposal.settings.get("columns", {}):
        return None
    for early, late in product(_usual_times(cells), most_delays):
        delay = _usual_delay(cells, early, late)
        if delay and _LEAST_DELAY < delay <= most_delays[late]:
            comment = (
                f'"{late}" is about {_spoken(delay)} after "{early}". Name the one that says when '
                "a call could first be acted on."
            )
            return proposal.naming(comment, posted_at=late)
    return None


def own_zones(cells: Cells, found: columns.Found, proposal: Proposal) -> Setting | None:
    """Returns a question if times with no offset stand beside a column of zones.

    That column may also be the exchange's zone, or the author's, beside times in UTC.
    """
    zones = columns.named(cells, found, _ZONES)
    if zones is None or "timezone" in proposal.settings:
        return None
    local = with_time_of_day(cells, found["posted_at"])
    as_written = local.times("UTC", day_ends_in="UTC")
    if as_written.zoned.any() or as_written.date_only.all():
        return None
    zoned = local.joined(zones)
    is_read = zones.text.str.fullmatch(_A_ZONE) & zoned.times("UTC").values.notna()
    if is_read.mean() <= 0.9:
        return None
    comment = (
        f'"{local.name}" has times with no offset. If "{zones.name}" has the zone of each, join '
        "the two. If not, set timezone."
    )
    return proposal.naming(comment, posted_at=zoned.name)


def _ends_candles(times: Column | None) -> bool:
    """Exchanges end a candle a millisecond before the next. No trade always closes then."""
    return bool(times and times.text.str.contains(r":59\.999|^\d{9}9999$").all())


def _usual_times(cells: Cells) -> list[str]:
    """Returns the column that would be read as the time, or those that tie for it."""
    fields = {name: FIELDS.get(name, []) for name in ("posted_at", *cells.reading.columns)}
    try:
        column = cells.match(fields).get("posted_at")
    except Ambiguity:
        best = set(map(name_key, FIELDS["posted_at"][0].split()))
        return [name for name in cells.frame if name_key(name) in best]
    return [column.name] if column else []


def _usual_delay(cells: Cells, early: str, late: str) -> pd.Timedelta | None:
    """Returns the median time from one column to the other, if most rows have both."""
    with suppress(Ambiguity):
        since, until = (
            cells.column(name).times("UTC", day_ends_in="UTC") for name in (early, late)
        )
        delays = until.values - since.values
        # Beside a time of day, a bare date is only known to be later if its whole day is.
        delays = delays.mask(until.date_only & ~since.date_only, delays - _DAY).dropna()
        if 2 * len(delays) > len(cells):
            return pd.Timedelta(delays.median())
    return None


def _spoken(delay: pd.Timedelta) -> str:
    minutes = round(delay / pd.Timedelta(minutes=1))
    if minutes < 120:
        return count(minutes, "minute")
    if delay < 2 * _DAY:
        return count(round(minutes / 60), "hour")
    return count(round(delay / _DAY), "day")
