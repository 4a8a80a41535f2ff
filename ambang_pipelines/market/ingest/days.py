"""Rows against the calendar and the clock: each bar needs a session, and must be over.

A bar was not over if its file was saved before its end, or if it is a daily row with a time inside
the session that the other rows don't have.
"""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.account import Account, RowFilter
from ambang_pipelines.market.ingest.chunks import SourceTable
from ambang_pipelines.market.ingest.clock import USE_FINER_BARS, days_apart
from ambang_pipelines.market.ingest.times import ParsedTimes, WrongSetting, bar_dates, localized
from ambang_pipelines.market.stamps import DAY, MINUTE, NO_STAMP, Dates, Flags, Stamps, to_stamps
from ambang_pipelines.reading import under
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.inputs import BROKER_CLOCK
from ambang_pipelines.wording import listing

_ONE_DAY = np.timedelta64(1, "D")
# Fewer days than this can't show which days of the week a file has.
_ENOUGH_DAYS = 4


def stamp_of(now: datetime | None) -> int:
    return int(to_stamps([now or datetime.now(UTC)])[0])


def session_dates(parsed: ParsedTimes, source: SourceTable) -> Dates:
    """With stamp = "close", a midnight ends the day before, unless the calendar says otherwise."""
    days = bar_dates(parsed, source)
    if not has_stamps(parsed, source):
        return days
    if source.is_end_stamped:
        ended, fits = bar_dates(parsed, source, ending=True), source.calendar.is_session
        if fits(ended).sum() < fits(days).sum():
            return days
        days = ended
    if source.settings.stamp == "close" or not source.is_end_stamped:
        source.account.used.add("stamp")
    return days


def has_stamps(parsed: ParsedTimes, source: SourceTable) -> bool:
    """Returns whether daily rows have times that could mark either end of a day.

    A bar's date names its day. But the date of a coin's price may be the midnight it was seen at.
    """
    is_snapshot = source.calendar.is_continuous and source.mapping.has_snapshots
    return is_snapshot or _has_clock(parsed, source)


def lead_minutes(parsed: ParsedTimes, days: Dates, kept: Flags, source: SourceTable) -> float:
    """Returns how much older a daily price may be than the open or close it is taken for."""
    calendar, mapping = source.calendar, source.mapping
    is_midnight = parsed.stamps % DAY == 0
    lead = np.zeros(len(days), dtype=np.int64)
    is_seen_then = mapping.has_snapshots or (
        calendar.is_continuous and (source.is_end_stamped or not mapping.has_opens)
    )
    if is_seen_then:
        instants, closes = _instants(parsed, source), calendar.closes[calendar.session_until(days)]
        timed = kept & ~is_midnight & _in_session(instants, days, calendar)
        lead[timed] = (closes - instants)[timed]
    zone = source.zone or (BROKER_CLOCK if mapping.layout.name == "metatrader" else None)
    if calendar.is_continuous and zone:
        midnights = localized(parsed.stamps, zone)
        local = kept & is_midnight & ~parsed.zoned & (midnights != NO_STAMP)
        lead[local] = (parsed.stamps - midnights)[local]
    return float(lead.max(initial=0) / MINUTE)


def written_in_session(parsed: ParsedTimes, days: Dates, source: SourceTable) -> Flags:
    """Returns the daily rows whose own time shows that their session was still going on.

    Such a time is inside the session, as few others are, and no other day has it. A feed that
    stamps every day with one hour, or with its last trade, shows nothing.
    """
    if not (parsed.stamps % DAY).any():
        return np.zeros(len(days), dtype=bool)
    inside = _in_session(_instants(parsed, source), days, source.calendar)
    inside &= parsed.stamps % DAY != 0
    if not inside.any() or 2 * inside.sum() > len(inside):
        return np.zeros(len(days), dtype=bool)
    n_days = pd.Series(days).groupby(parsed.stamps % DAY).transform("nunique").to_numpy()
    return inside & (n_days == 1)


def _instants(parsed: ParsedTimes, source: SourceTable) -> Stamps:
    """A time with no offset and no stated zone is taken to be on the exchange's clock."""
    zone = source.zone or source.calendar.zone
    return np.where(parsed.zoned, parsed.stamps, localized(parsed.stamps, zone))


def _in_session(instants: Stamps, days: Dates, calendar: Calendar) -> Flags:
    """Returns whether each is after its day's open, and before the last minute."""
    sessions = calendar.session_until(days)
    return (instants > calendar.opens[sessions]) & (instants < calendar.closes[sessions] - MINUTE)


def has_own_days(parsed: ParsedTimes, kept: Flags, source: SourceTable) -> bool:
    """Returns whether daily bars turn over at another time than midnight UTC, as currencies' do."""
    if source.mapping.layout.name == "metatrader":
        return source.settings.timezone != "UTC"
    from_midnight = (parsed.stamps[kept] + MINUTE) % DAY
    return bool((from_midnight > MINUTE).any())


def reject_unfinished(
    at: Stamps, days: Dates | None, parsed: ParsedTimes, rows: RowFilter, source: SourceTable
) -> None:
    """A bar that ends in the future, or that was still being made when it was written.

    A file that is older than a whole bar says nothing: copies and archives can have any time.
    """
    calendar, account = source.calendar, rows.account
    saved_at = source.now if account.saved_at is None else account.saved_at
    length = bar_minutes(source.settings.resolution) * MINUTE
    if days is None and at.max() + length <= min(saved_at, source.now):
        return
    before = account.n_rejected
    if days is None:
        ends = calendar.bar_ends(at, length)
    else:
        ends = calendar.closes[calendar.session_until(days).clip(0)]
        reason = "its time is inside its session, so the bar was not over"
        rows.reject(written_in_session(parsed, days, source), reason)
    if saved_at < ends.max():
        begun = at <= saved_at if days is None else days <= calendar.local_dates([saved_at])[0]
        rows.reject(begun & (saved_at < ends), "the bar was not over when it was saved")
    future = (ends > source.now) & rows.kept
    if future.any():
        due = int(ends[future].min())
        account.read_again_at = min(due, account.read_again_at or due)
        rows.reject(future, "the bar ends in the future")
    account.n_unfinished += account.n_rejected - before


def require_daily(codes: np.ndarray, days: Dates, times: Stamps, source: SourceTable) -> None:
    if len(pd.unique(times)) <= len(pd.unique(days.view("int64"))):
        return
    kept = pd.DataFrame({"code": codes, "day": days, "time": times})
    times_a_day = len(kept.drop_duplicates()) / max(1, len(kept.drop_duplicates(["code", "day"])))
    if times_a_day > 2:
        mend = f'set resolution = "minute"{under(source.section)}'
        raise WrongSetting(
            f"{source.name} has about {times_a_day:.0f} bars a day for a symbol, not daily bars.",
            f'Give their size: {mend}, or one like "5m" or "1h".'
            if source.section != "daily_bars"
            else "Name the file under [bars], or leave it out of path under [daily_bars].",
            "resolution",
            "minute",
        )


def reject_closed_days(
    days: Dates, stocks: Flags, parsed: ParsedTimes, rows: RowFilter, source: SourceTable
) -> None:
    """Long histories start before the calendar does, and a coin among `stocks` has weekends."""
    calendar, account = source.calendar, rows.account
    closed = ~calendar.is_session(days)
    account.n_filtered += rows.drop((days < calendar.dates[0]) | (closed & ~stocks))
    ended = f"{{}} is past the end of the {calendar.name} calendar"
    rows.reject(days > calendar.dates[-1], ended, days)
    closed = closed & rows.kept
    if closed.any():
        midnights = bar_dates(parsed, source, ending=True) < days
        account.at_midnight = _has_clock(parsed, source) and bool(midnights[closed].all())
        stock_days = np.unique(days[rows.kept & stocks])
        _require_no_longer_bars(stock_days, source)
        _require_right_days(stock_days, source)
        account.closed_days |= set(map(str, np.unique(days[closed])))
        rows.reject(closed, f"{{}} is no session of the {calendar.name} calendar", days)


def closed_days_advice(accounts: list[Account], calendar: Calendar, section: str) -> str:
    """Returns what to do about bars on closed days. Only a few can be sessions after all."""
    days = sorted({day for account in accounts for day in account.closed_days})
    if not days:
        return ""
    late = calendar.is_session(np.array(days, "datetime64[D]") - _ONE_DAY).all()
    advice = (
        f'If each time is the midnight that ends its bar, set stamp = "close"{under(section)}. '
        if late and any(account.at_midnight for account in accounts)
        else ""
    )
    if len(days) > max(2, 3 * len({day[:4] for day in days})):
        return f"{advice}Check calendar under [audit], and the dates. "
    return f"{advice}{extra_sessions_advice(days)} "


def extra_sessions_advice(days: list[str]) -> str:
    return (
        f"If the exchange did trade on {listing(days)}, set "
        f"extra_sessions = [{', '.join(days[:20])}] under [audit]."
    )


def _has_clock(parsed: ParsedTimes, source: SourceTable) -> bool:
    """Returns whether the file gives times, and not dates alone."""
    known = parsed.stamps[parsed.stamps != NO_STAMP]
    written = any(":" in source.head.first_row.get(name, "") for name in source.mapping.time)
    return written or bool(parsed.zoned.any() or (known % DAY).any())


def _require_no_longer_bars(days: Dates, source: SourceTable) -> None:
    """Weekly and monthly bars often fall on closed days, and no other date would mend them."""
    step = days_apart(days)
    if step:
        raise InputError(f"{source.name}: the bars are {step} days apart.", USE_FINER_BARS)


def _require_right_days(days: Dates, source: SourceTable) -> None:
    """Stop if the bars fit the calendar a day off, as those from Tuesday to Saturday do."""
    calendar = source.calendar
    closed = days[~calendar.is_session(days)]
    for way, shift in {"late": -_ONE_DAY, "early": _ONE_DAY}.items():
        n_closed = np.count_nonzero(~calendar.is_session(days + shift))
        if len(days) < _ENOUGH_DAYS or 4 * n_closed >= len(closed):
            continue
        problem = (
            f"{source.name}: {closed[0]} is no session of the {calendar.name} calendar, and the "
            f"bars fit it if each is dated a day {way}."
        )
        if way == "late" and source.account.at_midnight:
            mend = "Each time is the midnight that ends its bar: set "
            raise WrongSetting(
                problem, f'{mend}stamp = "close"{under(source.section)}.', "stamp", "close"
            )
        raise InputError(
            problem,
            f"Mend the dates, or check timezone{under(source.section)} and calendar under [audit]. "
            "If the dates are right, list the sessions that it lacks as extra_sessions there.",
        )
