"""A slope through the origin, with an interval for returns that share sessions.

1. The slope is Σxy / Σx². With x = 1 it is the mean.
2. Calls share the market's moves, and their windows overlap. So the sessions are cut into blocks of
   twice the window, and the standard error is the jackknife's, leaving out a block at a time.
   Windows that cross into the next block can hide a sixth of the variance, which is put back.
3. A few large x can make most of Σx². With w for each block's part of it, the blocks count as
   (Σw)² / Σw², and Student's t has one degree of freedom fewer.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from ambang_pipelines.stats.bootstrap import Floats
from ambang_pipelines.stats.calibration import FEWEST_DAYS

FEWEST_BLOCKS = 5


def slope_with_interval(
    x: Floats, y: Floats, session: NDArray[np.intp], window: int
) -> tuple[float, float, float]:
    """Returns the slope and the ends of its 95% interval, for one look.

    What is undefined is NaN.
    """
    if not x.any():
        return np.nan, np.nan, np.nan
    _, block = np.unique((session - session.min()) // (2 * window + 2), return_inverse=True)
    xx, xy = np.bincount(block, x**2), np.bincount(block, x * y)
    k, slope = len(xx), xy.sum() / xx.sum()
    freedom, half = xx.sum() ** 2 / (xx @ xx) - 1, np.nan
    if k >= FEWEST_BLOCKS and len(np.unique(session)) >= FEWEST_DAYS and freedom >= 1:
        without = (xy.sum() - xy) / (xx.sum() - xx)
        variance = (k - 1) / k * ((without - slope) ** 2).sum() * 6 / 5
        half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return slope, slope - half, slope + half
