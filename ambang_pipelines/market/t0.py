"""The calendar T0: the first moment at which a call could have been traded."""

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import BY_DAY, Resolution
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import MICROSECOND, MINUTE, Indices, Stamps, iso


def calendar_t0(
    posted_at: Stamps, calendar: Calendar, resolution: Resolution
) -> tuple[Stamps, Indices]:
    """Returns the first regular minute, session open or session close strictly after each stamp.

    Which of the three depends on the bars; for quotes it is any moment of regular hours. The second
    result is T0's session.
    """
    if len(posted_at) and posted_at.min() < calendar.day_starts(calendar.dates[:1])[0]:
        raise InputError(
            f"A signal is dated {iso(posted_at.min())}, "
            f"and the {calendar.name} calendar starts on {calendar.dates[0]}.",
            "Mend its date, or set start under [audit] in ambang.toml.",
        )
    if resolution not in BY_DAY:
        tick = MICROSECOND if resolution == "quotes" else MINUTE
        return calendar.first_regular_from((posted_at // tick + 1) * tick)
    moments = calendar.opens if resolution == "daily" else calendar.closes
    session = calendar.within(np.searchsorted(moments, posted_at, side="right"))
    return moments[session], session
