"""Telling a vendor's rescaling of adjusted bars from a wrong price.

At each split, and with "adjusted" at each dividend, a vendor multiplies all of a symbol's earlier
prices by one factor. So a case's prices count as rescaled only if:

1. the bars are adjusted, and such an action could give the factor;
2. all of the symbol's cases show that factor, or a case with another entry does. The second allows
   for cases that were added after the rescaling.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ambang_pipelines.study.bars import PriceBasis

# Vendors round what they have rescaled.
SAME_FACTOR = 1e-4
_SMALLEST_SPLIT = 0.01
# Yahoo's adjusted prices differ by this much from one download to the next.
_NOISE = 1e-6


class Scale(NamedTuple):
    """`factor` is the bars' entry price over the case's, and exactly 1 where they agree."""

    symbol: str
    t0: pd.Timestamp
    factor: float


def is_rescaling(own: Scale, scales: Sequence[Scale], prices: PriceBasis) -> bool:
    """Returns whether `own` is a rescaling, given the `scales` of all cases that state a price."""
    by_split = abs(own.factor - 1) >= _SMALLEST_SPLIT
    by_dividend = prices == "adjusted" and own.factor <= 1 + _NOISE
    if prices == "raw" or own.factor == 1 or not (by_split or by_dividend):
        return False
    if abs(own.factor - 1) <= _NOISE:
        return True
    peers = [scale for scale in scales if scale.symbol == own.symbol]
    alike = [
        peer
        for peer in peers
        if abs(peer.factor - 1) > _NOISE
        and math.isclose(peer.factor, own.factor, rel_tol=SAME_FACTOR)
    ]
    return len(alike) == len(peers) or any(peer.t0 != own.t0 for peer in alike)
