"""Stops for bars whose resolution, zone or stamp is not the one declared."""

from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.clock import Clock, Shift
from ambang_pipelines.market.ingest.held import Held
from ambang_pipelines.market.ingest.times import Misread
from ambang_pipelines.market.stamps import MINUTE, Stamps, to_times
from ambang_pipelines.wording import count

_A_DAY = 24 * 60
_MOST = 0.8
# Many zones share an offset. These are tried first, after the exchange's own.
_LIKELY_ZONES = """UTC America/New_York America/Chicago America/Denver America/Los_Angeles
    Europe/London Europe/Berlin Europe/Athens Europe/Moscow Asia/Dubai Asia/Kolkata Asia/Jakarta
    Asia/Singapore Asia/Tokyo Australia/Sydney Etc/GMT+5 Etc/GMT+4""".split()  # noqa: SIM905


def check_clocks(held: Held) -> None:
    checks = {"resolution": _check_resolution, "timezone": _check_zone, "stamp": _check_stamp}
    for name, check in checks.items():
        if name not in held.settings.skip_checks:
            check(held)


def _check_resolution(held: Held) -> None:
    for symbol, survey in held.surveys.items():
        step, file = survey.clock.step, held.sources[symbol].file
        if step == _A_DAY:
            raise Misread(
                f"{file}: {symbol} has one bar a day, not one a minute.",
                f'These are daily bars: set resolution = "daily"{held.under}.',
                "resolution",
                "daily",
            )
        if step is not None:
            apart = count(step // _A_DAY, "day") if step > _A_DAY else count(step, "minute")
            raise InputError(
                f"{file}: the bars of {symbol} are {apart} apart, "
                f"from {held.date(survey.clock.step_from or 0)} on.",
                'Returns need one-minute bars (resolution = "minute") or daily bars '
                f'(resolution = "daily"){held.under}. `ambang fetch` can get either.',
            )


def _check_zone(held: Held) -> None:
    shifted = [symbol for symbol, survey in held.surveys.items() if survey.clock.shifts]
    if not shifted:
        return
    symbol = shifted[0]
    shifts, source = held.surveys[symbol].clock.shifts, held.sources[symbol]
    shift = shifts[0]
    problem = (
        f"{source.file}: trading in {symbol} opens and closes {abs(shift.minutes) / 60:g} h "
        f"{'after' if shift.minutes > 0 else 'before'} {held.calendar.name} does, on "
        f"{count(shift.n_sessions, 'session')} from {held.date(shift.first)}."
    )
    zone = _fitting_zone(held, shifts, source.zone or "UTC")
    if zone is None:
        raise InputError(problem, f"Check timezone{held.under}, and calendar under [audit].")
    setting = f'timezone = "{zone}"' + ("" if source.zone else " and ignore_offsets = true")
    mend = f"The times are really in {zone}: set {setting}{held.under}."
    if any(survey.clock.n_on_time for survey in held.surveys.values()):
        mend += " Other bars are right as they are read now; if that would move them, mend these."
    raise Misread(problem, mend, "timezone" if source.zone else "ignore_offsets", zone)


def _fitting_zone(held: Held, shifts: tuple[Shift, ...], read_in: str) -> str | None:
    """A zone whose clock shows, at each true open, what the file shows."""
    opens = held.calendar.opens[[end for shift in shifts for end in (shift.first, shift.last)]]
    late = np.repeat([shift.minutes * MINUTE for shift in shifts], 2)
    shown = _wall(opens + late, read_in)
    zones = (held.calendar.zone, *_LIKELY_ZONES, *sorted(available_timezones()))
    return next((zone for zone in zones if _wall(opens, zone).equals(shown)), None)


def _wall(stamps: Stamps, zone: str) -> pd.DatetimeIndex:
    return to_times(stamps).tz_convert(zone).tz_localize(None)


def _check_stamp(held: Held) -> None:
    """One symbol must be off for three sessions. All of them together need only one."""
    closing = held.settings.stamp == "close"

    def off(clock: Clock) -> int:
        return clock.n_early if closing else clock.n_late

    clocks = {symbol: survey.clock for symbol, survey in held.surveys.items()}
    together = sum(map(off, clocks.values())) >= _MOST * sum(c.n_busy for c in clocks.values())
    for symbol, clock in clocks.items():
        if off(clock) >= max(1 if together else 3, _MOST * clock.n_busy):
            fits = "open" if closing else "close"
            raise Misread(
                f"{held.sources[symbol].file}: trading in {symbol} starts a minute "
                f"{'before' if closing else 'after'} the open, on {off(clock):,} of "
                f"{count(clock.n_busy, 'session')}.",
                f'Each time marks the {fits} of its bar: set stamp = "{fits}"{held.under}.'
                + (
                    ""
                    if together
                    else " Other bars fit the setting as it is, so mend these instead."
                ),
                "stamp",
                fits,
            )
