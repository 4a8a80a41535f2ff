"""Market, style and selection: how much of a gain did similar symbols have too?

1. z is a symbol's return, less β times the benchmark's, over σ.
2. Its peers are the five symbols whose z was most correlated with its own, over up to 250 earlier
   sessions. They are chosen anew every 20 sessions, and their mean z is taken off.
3. What is left is regressed across the symbols on 1, β, ln σ, and the returns of the last 120 and
   the last 20 sessions. The four traits are standardised and clipped at ±3, and all five columns
   are divided by σ.
4. A call's style is its side times the peers' and the fitted z, over the sessions that it was open.
   A part of a session can't be split, and counts as selection.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.why.moves import ReturnGrid
from ambang_pipelines.audit.why.tables import STYLES, TRAITS
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import MINUTE, Floats, to_stamps
from ambang_pipelines.signals.sides import signs_of

FEWEST_SYMBOLS = 20
N_PEERS = 5
PEER_SESSIONS, FEWEST_PEER_SESSIONS, RENEWED_EVERY = 250, 60, 20
TOO_FEW_SYMBOLS = f"Style can't be told apart with the bars of under {FEWEST_SYMBOLS} symbols."
WITHIN_A_SESSION = "Style can't be told apart within a session."
NONE_PRICED = "No call has a return yet."
# An exit this near to a close has had the whole session.
_NEAR_THE_CLOSE = 60 * MINUTE


@dataclass(frozen=True)
class Split:
    """What some calls earned, in bps a call. `note` says why style can't be told, if so."""

    market_bps: float = np.nan
    style_bps: float = np.nan
    trait: str | None = None
    note: str | None = None


@dataclass(frozen=True, eq=False)
class StyleModel:
    """`summed[row, symbol, trait]` is the z that each trait explains, over the grid's earlier rows.

    It is None where no session has enough symbols.
    """

    grid: ReturnGrid
    conventions: Conventions
    summed: Floats | None

    @classmethod
    def of(cls, grid: ReturnGrid, conventions: Conventions) -> "StyleModel":
        z = (grid.stock - grid.beta * grid.benchmark) / grid.sigma
        z[:, np.flatnonzero(grid.symbols == conventions.benchmark)] = np.nan
        z[np.count_nonzero(~np.isnan(z), axis=1) < FEWEST_SYMBOLS] = np.nan
        if np.isnan(z).all():
            return cls(grid, conventions, None)
        peers = _peers_z(z)
        explained = np.concatenate([peers[..., None], _fitted(z - peers, grid)], axis=2)
        explained[np.isnan(z)] = 0
        return cls(
            grid, conventions, np.cumsum(np.pad(explained, ((1, 0), (0, 0), (0, 0))), axis=0)
        )

    def split(self, markouts: pd.DataFrame) -> Split:
        """Returns the split of these calls at one horizon. Each weighs 1 / σ."""
        grid, calendar = self.grid, self.conventions.calendar
        calls = markouts.dropna(subset="adjusted_bps")
        entry, column = (
            calendar.session_from(calls["session"]),
            grid.symbols.get_indexer(calls["symbol"]),
        )
        cell = grid.rows(entry), column
        known = ~np.isnan(grid.sigma[cell])
        if not known.any():
            return Split(note=NONE_PRICED)
        side, weight = signs_of(calls["direction"]) * known, np.nan_to_num(1 / grid.sigma[cell])
        hedged = side * grid.beta[cell] * calls["benchmark_bps"].to_numpy()
        market_bps = float(np.nansum(weight * hedged) / weight.sum())
        if self.summed is None:
            return Split(market_bps, note=TOO_FEW_SYMBOLS)

        # With daily bars a call enters at the open, and so has nearly all of its first session.
        first = entry + (self.conventions.resolution != "daily")
        end = np.searchsorted(
            calendar.closes, to_stamps(calls["exit_at"]) + _NEAR_THE_CLOSE, "right"
        )
        if not (end > first).any():
            return Split(market_bps, note=WITHIN_A_SESSION)
        since, until = (
            np.clip(each - grid.first, 0, len(grid.stock))
            for each in (first, np.maximum(end, first))
        )
        by_trait = side @ (self.summed[until, column] - self.summed[since, column])
        total = by_trait.sum()
        trait = TRAITS[np.argmax(by_trait * np.sign(total))]
        return Split(market_bps, float(1e4 * total / weight.sum()), trait)


def find_styles(model: StyleModel, markouts: pd.DataFrame, edge: pd.DataFrame) -> pd.DataFrame:
    """Returns the `styles` table. `markouts` are `with_sources`."""
    rows = []
    at_horizon = dict(iter(markouts.groupby("horizon")))
    for test in edge[edge["question"] == CALLS].itertuples():
        split = model.split(calls_of(at_horizon.get(test.horizon, markouts[:0]), test.source))
        key = {"source": test.source, "horizon": test.horizon}
        rows.append(key | vars(split) | {"selection_bps": test.estimate_bps - split.style_bps})
    return STYLES.of_rows(rows)


def with_sources(markouts: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """Returns the markouts of the `edge_calls` that take part, each with its `source`."""
    return markouts.merge(taking_part(calls)[["signal_id", "source"]])


def calls_of(calls: pd.DataFrame, source: object) -> pd.DataFrame:
    """Returns a source's calls, or all of them for a null."""
    return calls if pd.isna(source) else calls[calls["source"] == source]


def _peers_z(z: Floats) -> Floats:
    """Returns the mean z of each symbol's peers. It is 0 until there are sessions to choose by."""
    found, is_known, filled = np.zeros(z.shape), ~np.isnan(z), np.nan_to_num(z)
    for start in range(FEWEST_PEER_SESSIONS, len(z), RENEWED_EVERY):
        before, ahead = (
            slice(max(start - PEER_SESSIONS, 0), start),
            slice(start, start + RENEWED_EVERY),
        )
        varies = filled[before].any(axis=0)
        ready = np.flatnonzero(varies & (is_known[before].sum(axis=0) >= FEWEST_PEER_SESSIONS))
        if len(ready) < FEWEST_SYMBOLS:
            continue
        past = filled[before, ready] - filled[before, ready].mean(axis=0)
        past /= np.maximum(np.linalg.norm(past, axis=0), 1e-12)
        correlations = past.T @ past
        np.fill_diagonal(correlations, -np.inf)
        peers = ready[np.argpartition(-correlations, N_PEERS, axis=1)[:, :N_PEERS]]
        n_known = is_known[ahead][:, peers].sum(axis=2)
        found[ahead, ready] = filled[ahead][:, peers].sum(axis=2) / np.maximum(n_known, 1)
    return found


def _fitted(z: Floats, grid: ReturnGrid) -> Floats:
    """Returns the part of z that each of the five columns explains, session by session."""
    is_known = ~np.isnan(z)
    n = np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    growth = np.cumsum(np.pad(np.nan_to_num(grid.stock), ((1, 0), (0, 0))), axis=0)[:-1]

    def standardised(trait: Floats) -> Floats:
        trait = np.where(is_known, trait, 0.0)
        centred = np.where(is_known, trait - trait.sum(axis=1, keepdims=True) / n, 0.0)
        spread = np.sqrt((centred**2).sum(axis=1, keepdims=True) / n)
        return np.clip(centred / np.maximum(spread, 1e-9), -3, 3)

    def over_the_last(sessions: int) -> Floats:
        return growth - growth[np.maximum(np.arange(len(growth)) - sessions, 0)]

    traits = (grid.beta, np.log(grid.sigma), over_the_last(120), over_the_last(20))
    columns = np.stack([is_known, *map(standardised, traits)], axis=2)
    columns /= np.where(is_known, grid.sigma, np.inf)[..., None]
    across = columns.transpose(0, 2, 1)
    slopes = np.linalg.pinv(across @ columns, rcond=1e-10) @ across @ np.nan_to_num(z)[..., None]
    return columns * slopes.transpose(0, 2, 1)
