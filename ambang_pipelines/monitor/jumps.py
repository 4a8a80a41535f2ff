"""Moves of equity that may be money paid in or out, and not returns. These are *jumps*:

1. A move of over 15%, and over 15 times the median move.
2. Rare, large gains that have too few losses of their size beside them, by a sign test.
3. The gains of a recurring day, such as a payday, whose moves rank far above the rest.

The last two are looked for only in a curve that states no flow at all.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtr

from ambang_pipelines.market.stamps import Flags, Floats, to_dates
from ambang_pipelines.stats.ranks import centred_ranks
from ambang_pipelines.wording import listing

_JUMP, _USUAL_MOVES = 0.15, 15
# In median moves, which is about four standard deviations.
_LARGE = 6
_LOPSIDED_P = 0.002
# Large gains that come more often are those of a strategy with tight stops.
_RARE = 0.15
# Some fifty days are tried, so by chance about one curve in 600 has one that stands out so.
_PAYDAY_Z = 4


def jumps_in(marks: pd.DataFrame, accepted: Collection[str] = ()) -> pd.DataFrame:
    """Returns the marks at which the equity jumps, but for those on `accepted` ISO dates."""
    states_flows = marks["flow"].fillna(0).any()
    marks = marks.dropna(subset=["equity", "period_return"])
    moves = marks["period_return"].to_numpy(float)
    bar = max(_JUMP, _USUAL_MOVES * np.median(abs(moves))) if len(moves) > 2 else _JUMP
    is_jump = abs(moves) > bar
    if moves.any() and not states_flows:
        is_jump |= _lopsided_gains(moves) | _payday_gains(moves, marks["date"])
    jumps = marks[is_jump]
    return jumps[~jumps["date"].dt.strftime("%Y-%m-%d").isin(accepted)]


def jumps_text(jumps: pd.DataFrame) -> str:
    """Returns the jumps in words, as "jumps by +40% on 2025-02-04 and +2.5% on 2025-03-03"."""
    shown = (
        f"{move:+.{0 if abs(move) >= 0.1 else 1}%} on {day:%Y-%m-%d}"
        for move, day in zip(jumps["period_return"], jumps["date"], strict=True)
    )
    return f"jumps by {listing(shown, most=3)}"


def _lopsided_gains(moves: Floats) -> Flags:
    sizes = abs(moves[moves != 0])
    is_large = abs(moves) > _LARGE * np.median(sizes)
    n_large, n_losses = np.count_nonzero(is_large), np.count_nonzero(is_large & (moves < 0))
    is_lopsided = n_large < _RARE * len(sizes) and bdtr(n_losses, n_large, 0.5) < _LOPSIDED_P
    gains: Flags = is_large & (moves > 0) & is_lopsided
    return gains


def _payday_gains(moves: Floats, dates: pd.Series) -> Flags:
    """Takes out the day that stands out most, for as long as one does."""
    recurring, is_left = np.array(list(_recurring_days(dates))), moves != 0
    while is_left.any():
        z = _rank_z(moves[is_left], recurring[:, is_left])
        if z.max() <= _PAYDAY_Z:
            break
        is_left &= ~recurring[z.argmax()]
    return (moves > 0) & ~is_left


def _recurring_days(dates: pd.Series) -> Iterator[Flags]:
    """Yields, for each day of a week, a fortnight or a month, the first marks on or after it.

    The last mark of each month comes too.
    """
    days = to_dates(dates)
    numbers = days.astype(int)
    months = [(days - np.timedelta64(n, "D")).astype("datetime64[M]") for n in range(31)]
    weeks = [(numbers - n) // length for length in (7, 14) for n in range(length)]
    for period in (*weeks, *months):
        yield np.append(False, period[1:] != period[:-1])
    yield np.append(months[0][1:] != months[0][:-1], False)


def _rank_z(moves: Floats, is_among: Flags) -> Floats:
    """Returns Wilcoxon's rank sum of the moves that each row picks, in standard deviations."""
    n, n_among, ranks = len(moves), is_among.sum(axis=1), centred_ranks(moves)
    variance = n_among * (n - n_among) / max(n - 1, 1) * np.mean(ranks**2)
    z: Floats = is_among @ ranks / np.sqrt(np.where(variance > 0, variance, np.inf))
    return z
