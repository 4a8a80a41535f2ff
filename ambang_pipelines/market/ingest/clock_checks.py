"""Stops for bars whose resolution, zone or stamp is not the one declared.

- The zone is wrong if trading steps up and down a whole number of half hours away from the open and
  the close, on most sessions or on five in a row.
- The stamp is wrong if trading starts one minute off on 80% of the busy sessions.
- The resolution is wrong if bars overlap or fill a wider grid, or if they are of another kind:
  seconds, weeks, months, days for minutes, minutes for days, or bars for quotes.
"""

from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.clock import USE_FINER_BARS, Clock, Shift
from ambang_pipelines.market.ingest.layouts import NEW_YORK
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.times import BROKER_AHEAD, WrongSetting
from ambang_pipelines.market.stamps import MINUTE, Stamps, to_times
from ambang_pipelines.study.bars import bar_minutes, resolution_of
from ambang_pipelines.study.inputs import BROKER_CLOCK
from ambang_pipelines.wording import count

_A_DAY = 24 * 60
_MOST = 0.8
# Many zones share an offset. These are tried first, after the exchange's own.
_LIKELY_ZONES = """UTC America/New_York America/Chicago America/Denver America/Los_Angeles
    Europe/London Europe/Berlin Europe/Athens Europe/Moscow Asia/Dubai Asia/Kolkata Asia/Jakarta
    Asia/Singapore Asia/Tokyo Australia/Sydney Etc/GMT+5 Etc/GMT+4""".split()  # noqa: SIM905


def check_clocks(section: BarsSection) -> None:
    checks = {"resolution": _check_resolution, "timezone": _check_zone, "stamp": _check_stamp}
    if bar_minutes(section.settings.resolution) > 1:
        # An hourly bar that is stamped at its wrong end also looks like one from the next zone.
        checks["timezone"] = checks.pop("timezone")
    for name, check in checks.items():
        if name not in section.settings.skip_checks:
            check(section)


def _check_resolution(section: BarsSection) -> None:
    unread = {
        account.other_minutes: account.file for account in section.accounts if account.other_minutes
    }
    finest = min(unread, default=_A_DAY + 1)
    if not section.summaries and finest <= _A_DAY:
        size = resolution_of(finest)
        raise WrongSetting(
            f"{unread[finest]} is named for {size} bars, and resolution is "
            f'"{section.settings.resolution}".',
            f'Set resolution = "{size}"{section.under}.',
            "resolution",
            size,
        )
    for symbol, summary in section.summaries.items():
        step, file = summary.clock.step, section.sources[symbol].file
        if step == _A_DAY:
            raise WrongSetting(
                f"{file}: {symbol} has one bar a day, and is not intraday.",
                f'These are daily bars: set resolution = "daily"{section.under}.',
                "resolution",
                "daily",
            )
        if step is not None:
            apart = count(step // _A_DAY, "day") if step > _A_DAY else count(step, "minute")
            problem = (
                f"{file}: the bars of {symbol} are {apart} apart, "
                f"from {section.date(summary.clock.step_from or 0)} on."
            )
            if step > _A_DAY:
                raise InputError(problem, USE_FINER_BARS)
            size = resolution_of(step)
            mend = f'If all the bars are of that size, set resolution = "{size}"{section.under}.'
            raise WrongSetting(problem, mend, "resolution", size)


def _check_zone(section: BarsSection) -> None:
    shifted = [symbol for symbol, summary in section.summaries.items() if summary.clock.shifts]
    if not shifted:
        return
    symbol = shifted[0]
    shifts, source = section.summaries[symbol].clock.shifts, section.sources[symbol]
    shift = shifts[0]
    problem = (
        f"{source.file}: trading in {symbol} opens and closes {abs(shift.minutes) / 60:g} h "
        f"{'after' if shift.minutes > 0 else 'before'} {section.calendar.name} does, on "
        f"{count(shift.n_sessions, 'session')} from {section.date(shift.first)}."
    )
    zone = _fitting_zone(section, shifts, source.zone or "UTC")
    if zone is None:
        raise InputError(problem, f"Check timezone{section.under}, and calendar under [audit].")
    setting = f'timezone = "{zone}"' + ("" if source.zone else " and ignore_offsets = true")
    mend = f"The times are really in {zone}: set {setting}{section.under}."
    if any(summary.clock.n_on_time for summary in section.summaries.values()):
        mend += " Other bars are right as they are read now; if that would move them, mend these."
    raise WrongSetting(problem, mend, "timezone" if source.zone else "ignore_offsets", zone)


def _fitting_zone(section: BarsSection, shifts: tuple[Shift, ...], read_in: str) -> str | None:
    """Returns a zone whose clock shows, at each true open, what the file shows."""
    opens = section.calendar.opens[[end for shift in shifts for end in (shift.first, shift.last)]]
    late = np.repeat([shift.minutes * MINUTE for shift in shifts], 2)
    shown = _wall(opens + late, read_in)
    zones = (section.calendar.zone, *_LIKELY_ZONES, BROKER_CLOCK, *sorted(available_timezones()))
    return next((zone for zone in zones if _wall(opens, zone).equals(shown)), None)


def _wall(stamps: Stamps, zone: str) -> pd.DatetimeIndex:
    if zone == BROKER_CLOCK:
        return _wall(stamps, NEW_YORK) + pd.Timedelta(BROKER_AHEAD)
    return to_times(stamps).tz_convert(zone).tz_localize(None)


def _check_stamp(section: BarsSection) -> None:
    """One symbol must be off for three sessions. All of them together need only one."""
    closing = section.settings.stamp == "close"

    def off(clock: Clock) -> int:
        return clock.n_early if closing else clock.n_late

    clocks = {symbol: summary.clock for symbol, summary in section.summaries.items()}
    together = sum(map(off, clocks.values())) >= _MOST * sum(c.n_busy for c in clocks.values())
    for symbol, clock in clocks.items():
        if off(clock) >= max(1 if together else 3, _MOST * clock.n_busy):
            fits = "open" if closing else "close"
            others = " Other bars fit the setting as it is, so mend these instead."
            raise WrongSetting(
                f"{section.sources[symbol].file}: trading in {symbol} starts a bar "
                f"{'before' if closing else 'after'} the open, on {off(clock):,} of "
                f"{count(clock.n_busy, 'session')}.",
                f'Each time marks the {fits} of its bar: set stamp = "{fits}"{section.under}.'
                + ("" if together else others),
                "stamp",
                fits,
            )
