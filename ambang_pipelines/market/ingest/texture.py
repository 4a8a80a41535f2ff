"""How one symbol's prices move: what tells prices that were traded from those that were made."""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.stats.ranks import spearman

FEWEST_MOVES = 20
_TREND_LAG = 10
_FEWEST_NIGHTS = 10
_LEAST_GAP = 0.003
# Rounding moves a price by a cent or a basis point. That is told from a cheap stock's real night
# only while it is a small part of a usual day's move.
_CENT, _BASIS_POINT, _SMALL_PART = 0.0101, 1e-4, 0.05
# Heikin-Ashi candles are looked for among so many of the last bars.
LAST_BARS = 200
_FEWEST_BODIES = 12


@dataclass(frozen=True)
class Texture:
    """`n_moves` counts the days whose close differs from the last, and `n_repeats` the others.

    `persistence` is the rank correlation of each move with the next, less any that it still has
    with the tenth after it: that much is a trend, which real prices have too.
    `false_gap` is the usual move from a close to the next open, in logarithms, if it is nearly
    always one way and the day takes it back. Otherwise it is 0.
    `has_no_gaps` says that nearly every open is the close before it, but for rounding.
    """

    n_moves: int
    n_repeats: int
    persistence: float
    false_gap: float
    has_no_gaps: bool
    is_heikin_ashi: bool

    @classmethod
    def of(cls, bars: Bars, opens: Floats, closes: Floats) -> "Texture":
        """`closes` has each session's. `opens` has each but the first's, and may have NaNs."""
        steps = np.diff(np.log(closes))
        # Moves that differ by rounding alone must tie.
        moves = steps[steps != 0].round(9)
        nights = np.log(opens / closes[:-1])
        return cls(
            n_moves=len(moves),
            n_repeats=len(steps) - len(moves),
            persistence=_persistence(moves),
            false_gap=_false_gap(nights, np.log(closes[1:] / opens)),
            has_no_gaps=_has_no_gaps(nights[steps != 0], moves, closes),
            is_heikin_ashi=_is_heikin_ashi(bars),
        )


def _persistence(moves: Floats) -> float:
    if len(moves) < FEWEST_MOVES:
        return 0.0
    soon, later = np.nan_to_num([spearman(moves[:-lag], moves[lag:]) for lag in (1, _TREND_LAG)])
    return float(soon - max(later, 0))


def _false_gap(nights: Floats, days: Floats) -> float:
    nights, days = nights[~np.isnan(nights)], days[~np.isnan(days)]
    if not len(nights):
        return 0.0
    gap = float(np.median(nights))
    # A lean of 0.6 is four nights of five. With a fair coin, its standard error is 1 / √n.
    lean = abs(np.sign(nights).mean())
    is_one_way = abs(gap) >= _LEAST_GAP and lean >= max(0.6, 5 / np.sqrt(len(nights)))
    return gap if is_one_way and np.median(days) / gap < -0.5 else 0.0


def _has_no_gaps(nights: Floats, moves: Floats, closes: Floats) -> bool:
    if len(moves) < _FEWEST_NIGHTS:
        return False
    rounding = max(_CENT / np.median(closes), _BASIS_POINT)
    n_gapless = np.count_nonzero(abs(nights) <= min(rounding, _SMALL_PART * np.median(abs(moves))))
    return bool(n_gapless >= max(_FEWEST_NIGHTS, 0.8 * len(moves)))


def _is_heikin_ashi(bars: Bars) -> bool:
    """Returns whether each bar opens halfway between the open and the close of the one before.

    Only the larger half of the bodies count, as rounding hides the middle of a small one.
    """
    if bars.open is None or len(bars) < 2 * _FEWEST_BODIES:
        return False
    opens, closes = bars.open[-LAST_BARS:], bars.close[-LAST_BARS:]
    bodies = np.nan_to_num(abs(closes - opens)[:-1])
    misses = abs(opens[1:] - (opens + closes)[:-1] / 2)
    is_large = bodies > np.median(bodies)
    n_large, n_halfway = is_large.sum(), (misses < bodies / 4)[is_large].sum()
    return bool(n_large >= _FEWEST_BODIES and n_halfway >= 0.9 * n_large)
