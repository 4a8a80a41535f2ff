"""Where a horizon ends on the calendar. This needs no bars."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import DAY, MINUTE, Flags, Indices, Stamps
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class Targets:
    """For each entry: the target stamp, and the close of the session that it lies in.

    `latest` is the last stamp that an exit bar may have, and `due` the one that it should have.
    """

    stamp: Stamps
    close: Stamps
    latest: Stamps
    due: Stamps
    clamped: Flags

    @classmethod
    def stacked(cls, rows: Sequence["Targets"], n_entries: int) -> "Targets":
        """Returns the targets with a row for each of `rows`, of which there may be none."""
        if not rows:
            stamps = np.empty((0, n_entries), dtype=np.int64)
            return cls(stamps, stamps, stamps, stamps, stamps.astype(bool))
        return cls(*map(np.array, zip(*(vars(row).values() for row in rows), strict=True)))

    def where(self, condition: Flags, other: "Targets") -> "Targets":
        """Returns these targets where `condition` holds, and `other`'s elsewhere."""
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Targets(*(np.where(condition, own, its) for own, its in pairs))


def find_targets(
    t0: Stamps, session: Indices, horizon: Horizon, conventions: Conventions
) -> Targets:
    """Returns the targets. One past the close, or in a lunch break, is clamped, except on 24/7."""
    if horizon.is_own:
        raise ValueError("own has no target: each trade ends by its own terms.")
    calendar = conventions.calendar
    ends_in = session + horizon.sessions
    past_the_calendar = ends_in >= len(calendar.closes)
    close = calendar.closes.take(ends_in, mode="clip") + past_the_calendar * 365 * DAY

    wanted = close if horizon.minutes is None else t0 + horizon.minutes * MINUTE
    lunch = calendar.break_starts[session]
    at_lunch = (wanted >= lunch) & (wanted < calendar.break_ends[session])
    stop = np.where(at_lunch, lunch, close)
    if horizon.minutes and calendar.is_continuous:
        stop = wanted + DAY
    stamp = np.minimum(wanted, stop)

    due = np.minimum(stamp, stop - MINUTE) if conventions.resolution == "minute" else stamp
    latest = due if conventions.session_close == "last_regular_minute" else stamp
    if conventions.resolution == "quotes":
        latest = stamp + conventions.exit_slack
    return Targets(stamp, close, latest, due, clamped=stamp < wanted)


def require_markable(horizon: Horizon, conventions: Conventions, setting: str = "horizons") -> None:
    """Refuse a horizon that these bars or this calendar can't mark."""
    calendar, resolution = conventions.calendar, conventions.resolution
    session_minutes = int(np.median(calendar.closes - calendar.opens)) // MINUTE
    wanted, example = ("List horizons", '["1d", "5d"]')
    if setting != "horizons":
        wanted, example = f"Set a {setting}", '"5d"'
    if resolution == "closes" and not horizon.sessions:
        reason = "the bars have closes alone, so a signal is entered at a close"
    elif horizon.minutes and resolution == "daily":
        reason = "the bars are daily"
    elif horizon.minutes and horizon.minutes < bar_minutes(resolution):
        raise InputError(
            f'ambang.toml: the horizon "{horizon}" is shorter than a bar of {resolution}.',
            f"{wanted} of {resolution} or more under [audit], or supply finer bars.",
        )
    elif horizon.minutes and horizon.minutes >= session_minutes and not calendar.is_continuous:
        reason = f"a session of {calendar.name} has only {session_minutes} minutes"
    else:
        return
    raise InputError(
        f'ambang.toml: the horizon "{horizon}" can\'t be marked: {reason}.',
        f"Count in sessions instead: {setting} = {example} under [audit].",
    )
