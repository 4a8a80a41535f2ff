"""Price look-ups: a binary search into one symbol's prices."""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.market.stamps import NO_STAMP, Flags, Floats, Indices, Stamps


@dataclass(frozen=True, eq=False)
class Prints:
    """Prices and their stamps. A look-up that finds nothing gives `NO_STAMP` and NaN."""

    at: Stamps
    price: Floats

    @property
    def found(self) -> Flags:
        return self.at != NO_STAMP

    @property
    def last_at(self) -> int:
        return int(self.at[-1]) if len(self.at) else NO_STAMP

    def first_between(self, earliest: Stamps, latest: Stamps) -> "Prints":
        """For each range, ends included, its first print."""
        return self._pick(np.searchsorted(self.at, earliest, side="left"), earliest, latest)

    def last_between(self, earliest: Stamps, latest: Stamps) -> "Prints":
        """For each range, ends included, its last print."""
        return self._pick(np.searchsorted(self.at, latest, side="right") - 1, earliest, latest)

    def where(self, condition: Flags, other: "Prints") -> "Prints":
        """Returns these prints where `condition` holds, and `other`'s elsewhere."""
        return Prints(
            np.where(condition, self.at, other.at), np.where(condition, self.price, other.price)
        )

    def only(self, condition: Flags) -> "Prints":
        """Returns these prints where `condition` holds, and nothing elsewhere."""
        return Prints(
            np.where(condition, self.at, NO_STAMP), np.where(condition, self.price, np.nan)
        )

    def _pick(self, index: Indices, earliest: Stamps, latest: Stamps) -> "Prints":
        if not len(self.at):
            return Prints(np.full(index.shape, NO_STAMP), np.full(index.shape, np.nan))
        # An index past either end lands on a print outside the range, which then drops out.
        at = self.at.take(index, mode="clip")
        picked = Prints(at, self.price.take(index, mode="clip"))
        return picked.only((at >= earliest) & (at <= latest) & ~np.isnan(picked.price))
