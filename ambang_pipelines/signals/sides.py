"""The two sides of a call, with the sign that each gives a return."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

DIRECTIONS = {"BULLISH": 1, "BEARISH": -1}


def signs_of(directions: pd.Series) -> NDArray[np.float64]:
    """Returns 1 for a long, −1 for a short, and NaN for what is neither."""
    codes, distinct = directions.array.factorize()
    return np.array([*(DIRECTIONS.get(side, np.nan) for side in distinct.tolist()), np.nan])[codes]
