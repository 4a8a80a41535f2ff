"""Two groups of calls as one book that is long the one and short the other, and its guards.

With each one's gain P and exposure D, the pair's are

    D = min(D₁, D₂)        P = D · (P₁ / D₁ − P₂ / D₂)

Small wins with rare large losses would win such a gap for months. So it is held to the edge test's
guards. The floor replays both legs together, each scaled by D over its own exposure, so that what
they share cancels there too. Neither leg may be lopsided: not the winner's positions, and not the
opposite of the loser's, who may merely be buying insurance.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.gains import session_gains, sizes_of, so_far
from ambang_pipelines.audit.edge.guards import Positions, floor_of, lopsidedness, lots_of, replay
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.why.testing import judge_so_far
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import Floats, Indices
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class Gains:
    """Each group's gain and exposure at a horizon, with a column for each of `sessions`."""

    horizon: Horizon
    sessions: Indices
    gain: Floats
    exposure: Floats

    @classmethod
    def of(cls, rows: pd.DataFrame, n_groups: int, horizon: Horizon) -> "Gains":
        """Returns the arrays of rows with a `group`, a `session`, a `gain` and an `exposure`."""
        exposure = rows["exposure"]
        if horizon.is_own:
            # A trade's whole exposure falls on its entry, and is spread over the sessions here.
            by_group = exposure.groupby(rows["group"])
            exposure = by_group.cumsum() / (by_group.cumcount() + 1)
        sessions, column = np.unique(rows["session"].to_numpy(int), return_inverse=True)
        arrays = np.zeros((2, n_groups, len(sessions)))
        arrays[:, rows["group"].to_numpy(int), column] = rows["gain"], exposure
        return cls(horizon, sessions, *arrays)

    def scales(self, first: Indices | int, second: Indices | int) -> Floats:
        """Returns D / D₁ and D / D₂, which are 0 unless both have exposure."""
        own = np.array([self.exposure[first], self.exposure[second]])
        return own.min(axis=0) / np.where(own > 0, own, np.inf)

    def gaps(self, first: Indices | int, second: Indices | int) -> tuple[Floats, Floats]:
        """Returns P and D of each pair."""
        scales = self.scales(first, second)
        shared = np.minimum(self.exposure[first], self.exposure[second])
        return scales[0] * self.gain[first] - scales[1] * self.gain[second], shared


@dataclass(frozen=True, eq=False)
class Rivals:
    """Calls that take part. `group` indexes `values`, and is their number for any other call."""

    calls: pd.DataFrame
    values: Sequence[str]
    group: Indices
    pieces: Mapping[Horizon, Pieces]
    earlier: ReturnGrid

    @classmethod
    def of(
        cls,
        calls: pd.DataFrame,
        cells: pd.Series,
        values: Sequence[str],
        pieces: Mapping[Horizon, Pieces],
        earlier: ReturnGrid,
    ) -> "Rivals":
        """Returns the rivals, from each call's value in `cells`."""
        codes, distinct = pd.factorize(cells, use_na_sentinel=False)
        group = pd.Index(values).get_indexer(distinct)[codes]
        return cls(calls, values, np.where(group < 0, len(values), group), pieces, earlier)

    def tests(self, horizon: Horizon, alpha: float) -> pd.DataFrame:
        """Returns each value's own test of `calls` after each session, with no guard."""
        pieces = self.pieces[horizon]
        gains = session_gains(self.calls, pieces, CALLS, self.group)
        return so_far(gains[gains["group"] < len(self.values)], CALLS, pieces.n_accruing, alpha)

    def guarded_gap(self, gains: Gains, winner: int, loser: int, alpha: float) -> pd.DataFrame:
        """Returns the winner's lead after each session, with `n_held`, `floor_bps` and `lopsided`.

        As in the edge test, only a row that clears its bar in favour has the last two.
        """
        pieces, earlier = self.pieces[gains.horizon], self.earlier
        gain, exposure = gains.gaps(winner, loser)
        tests, scales = judge_so_far(gain, exposure, alpha), gains.scales(winner, loser)
        leg = (self.group == loser).astype(int)
        weights = sizes_of(pieces, CALLS) * np.where(leg, -1, self.group == winner)

        def scaled(*, as_one: bool) -> Iterator[Positions]:
            for lot in lots_of(self.calls, pieces, gains.horizon, weights, leg, earlier):
                scale = scales[lot.group, np.searchsorted(gains.sessions, lot.session)]
                group = np.zeros_like(lot.group) if as_one else lot.group
                yield replace(lot, group=group, signed=scale * lot.signed, size=scale * lot.size)

        def summed(terms: pd.DataFrame, group: int) -> pd.DataFrame:
            its = terms[terms["group"] == group].set_index("session")
            return its.reindex(gains.sessions, fill_value=0).cumsum()

        together, apart = (replay(scaled(as_one=one), earlier, CALLS) for one in (True, False))
        spread = np.sqrt(summed(together, 0)["variance"]) / exposure.cumsum()
        held = earlier.n_held[earlier.columns(self.calls["symbol"])]
        in_favour = tests["verdict"] == POSITIVE
        lopsided = np.fmax(*(lopsidedness(summed(apart, group)) for group in (0, 1)))
        return tests.assign(
            n_held=min(np.median(held[self.group == value]) for value in (winner, loser)),
            floor_bps=np.where(in_favour, floor_of(tests, 1e4 * spread.to_numpy()), np.nan),
            lopsided=np.where(in_favour, lopsided, np.nan),
        )
