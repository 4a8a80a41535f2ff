"""What `benchmark = "none"` subtracts: cash, whose price is 1 at every moment."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import Stamps


class _Constant(Prints):
    def first_between(self, earliest: Stamps, latest: Stamps) -> Prints:
        return Prints(earliest, np.ones(np.shape(earliest)))

    def last_between(self, earliest: Stamps, latest: Stamps) -> Prints:
        return self.first_between(latest, latest)


@dataclass(frozen=True, eq=False)
class Cash(History):
    """It has a bar in every session, and no look-up fails."""

    @classmethod
    def under(cls, conventions: Conventions) -> "Cash":
        at = conventions.calendar.opens
        return cls(Bars(conventions.benchmark, at, np.ones(len(at))), Factors.none(), conventions)

    @cached_property
    def closes(self) -> Prints:
        return _Constant(self.bars.at, self.bars.close)

    @cached_property
    def official_closes(self) -> Prints:
        return self.closes
