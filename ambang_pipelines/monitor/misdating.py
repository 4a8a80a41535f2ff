"""Whether a curve's dates are a day off, as the days on which it moves show."""

import pandas as pd

from ambang_pipelines.market.calendar import Calendar


def days_late(moves: pd.Series, calendar: Calendar) -> int:
    """1 if the days of these `moves` fit the sessions only a day earlier, -1 if later, else 0.

    A market that never closes fits no better either way. Weekly or monthly marks show nothing.
    """
    days = moves.drop_duplicates().sort_values()
    if days.diff().median() != pd.Timedelta(days=1):
        return 0
    closed = {n: (~calendar.is_session(days - pd.Timedelta(days=n))).sum() for n in (0, 1, -1)}
    return next((n for n in (1, -1) if 4 * closed[n] < closed[0]), 0)
