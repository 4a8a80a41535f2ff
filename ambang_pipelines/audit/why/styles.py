"""Market, style and selection: how much of a gain did similar symbols have too?

1. z is a symbol's return, less β times the benchmark's, over σ.
2. Its peers are the five symbols whose z was most correlated with its own, over up to 250 earlier
   sessions. They are chosen anew every 20 sessions, and their mean z is taken off.
3. What is left is regressed across the symbols on 1, β, ln σ, and the returns of the last 120 and
   the last 20 sessions. The four traits are standardised and clipped at ±3, and all five columns
   are divided by σ.
4. A call's style is its side times the peers' and the fitted z, over the time that it was open.
5. Where it enters or leaves within a session, every symbol is priced at that moment. Their moves
   since the last close are split by that session's peers and columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.exits import session_closes
from ambang_pipelines.audit.ids import matched
from ambang_pipelines.audit.markouts.pricing import return_bps
from ambang_pipelines.audit.why.tables import STYLES, TRAITS
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid
from ambang_pipelines.market.stamps import MINUTE, Flags, Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of

FEWEST_SYMBOLS = 20
N_PEERS = 5
PEER_SESSIONS, FEWEST_PEER_SESSIONS, RENEWED_EVERY = 250, 60, 20
TOO_FEW_SYMBOLS = f"Style can't be told apart with the bars of under {FEWEST_SYMBOLS} symbols."
NONE_PRICED = "No call has a return yet."
# The most moments × symbols that are priced at once, and that are split at once.
_MOST_PRICED, _MOST_SPLIT = 8_000_000, 200_000


@dataclass(frozen=True)
class Split:
    """What some calls earned, in bps a call. `note` says why style can't be told, if so."""

    market_bps: float = np.nan
    style_bps: float = np.nan
    trait: str | None = None
    note: str | None = None

    @classmethod
    def of(cls, terms: pd.DataFrame) -> "Split":
        """Returns the split of these rows of `StyleModel.terms`."""
        if terms.empty:
            return cls(note=NONE_PRICED)
        weight, market, *parts = (terms[n].to_numpy().sum() for n in ("weight", "market", *TRAITS))
        style = np.sum(parts)
        if np.isnan(style):
            return cls(market / weight, note=TOO_FEW_SYMBOLS)
        trait = TRAITS[np.argmax(np.sign(style) * np.array(parts))]
        return cls(market / weight, 1e4 * style / weight, trait)


@dataclass(frozen=True, eq=False)
class StyleModel:
    """How each of the grid's rows is split.

    z: `[row, symbol]`, NaN where a symbol takes no part, or under 20 symbols do.
    peers: `[row // RENEWED_EVERY, symbol, peer]`, and the grid's spare column where there is none.
    columns: `[row, symbol, column]` of the regression.
    """

    grid: ReturnGrid
    market: Market
    z: Floats
    peers: Indices
    columns: Floats

    @classmethod
    def of(cls, grid: ReturnGrid, market: Market) -> "StyleModel":
        z = (grid.stock - grid.beta * grid.benchmark) / grid.sigma
        z[:, np.flatnonzero(grid.symbols == market.conventions.benchmark)] = np.nan
        z[np.count_nonzero(~np.isnan(z), axis=1) < FEWEST_SYMBOLS] = np.nan
        return cls(grid, market, z, _peers(z), _columns(~np.isnan(z), grid))

    def terms(self, markouts: pd.DataFrame) -> pd.DataFrame:
        """Returns the priced markouts with what `Split.of` sums. Each call weighs 1 / σ.

        `market` is what β took out, and each of `TRAITS` has the z that it explains.
        """
        grid, conventions = self.grid, self.market.conventions
        entry = conventions.calendar.session_from(markouts["session"])
        symbol = grid.columns(markouts["symbol"])
        kept = ~np.isnan(markouts["adjusted_bps"].to_numpy() + grid.sigma[grid.rows(entry), symbol])
        calls, entry, symbol = markouts[kept], entry[kept], symbol[kept]

        cell, side = (grid.rows(entry), symbol), signs_of(calls["direction"])
        hedged = np.nan_to_num(side * grid.beta[cell] * calls["benchmark_bps"].to_numpy())
        explained = np.full((len(calls), len(TRAITS)), np.nan)
        if not np.isnan(self.z).all():
            # An entry at a close has none of its session. A minute goes by its start.
            entry = entry + (conventions.resolution == "closes")
            left_at = to_stamps(calls["exit_at"])
            left_in = np.searchsorted(conventions.calendar.closes, left_at + MINUTE, "right")
            explained = self._before(np.maximum(left_in, entry), symbol)
            explained -= self._before(entry, symbol)
            if conventions.resolution != "closes":
                explained -= self._so_far(to_stamps(calls["t0"]), entry, symbol, at_open=True)
            if conventions.is_intraday:
                is_early = left_at >= conventions.calendar.opens.take(left_in, mode="clip")
                moments = left_at[is_early], left_in[is_early], symbol[is_early]
                explained[is_early] += self._so_far(*moments, at_open=False)
        by_trait = dict(zip(TRAITS, side * explained.T, strict=True))
        return calls.assign(
            weight=1 / grid.sigma[cell], market=hedged / grid.sigma[cell], **by_trait
        )

    def _before(self, sessions: Indices, symbols: Indices) -> Floats:
        """Returns the z that each trait explains over all the sessions before these."""
        return self._summed[np.clip(sessions - self.grid.first, 0, len(self.z)), symbols]

    @cached_property
    def _summed(self) -> Floats:
        summed = np.zeros((len(self.z) + 1, self.z.shape[1], len(TRAITS)))
        for rows in self._in_batches(np.arange(len(self.z)), _MOST_SPLIT):
            summed[rows + 1] = self._explain(rows, self.z[rows])
        return np.cumsum(summed, axis=0, out=summed)

    def _so_far(self, at: Stamps, sessions: Indices, symbols: Indices, *, at_open: bool) -> Floats:
        """Returns the same within each session, up to the open or the close of the bar `at`."""
        grid, found = self.grid, np.zeros((len(at), len(TRAITS)))
        moments, first, moment = np.unique(at, return_index=True, return_inverse=True)
        in_order = np.argsort(moment, kind="stable")
        starts = np.searchsorted(moment[in_order], np.arange(len(moments) + 1))
        for priced in self._in_batches(np.arange(len(moments)), _MOST_PRICED):
            work = dict.fromkeys(grid.symbols, (moments[priced], sessions[first[priced]], at_open))
            # The grid's spare column has no symbol.
            spare = np.zeros((2, len(priced)), np.float32)
            moves = np.stack([*self.market.map_symbols(_since_the_close, work), spare], axis=2)
            for some in self._in_batches(priced, _MOST_SPLIT):
                rows = grid.rows(sessions[first[some]])
                stock, benchmark = moves[:, some - priced[0]]
                z = (stock - grid.beta[rows] * benchmark) / grid.sigma[rows]
                calls = in_order[starts[some[0]] : starts[some[-1] + 1]]
                found[calls] = self._explain(rows, z)[moment[calls] - some[0], symbols[calls]]
        return found

    def _explain(self, rows: Indices, z: Floats) -> Floats:
        """Returns `[n, symbol, trait]` for moves `z[n, symbol]` on the sessions of `rows`."""
        is_known = ~np.isnan(self.z[rows])
        z = np.where(is_known, np.nan_to_num(z), 0)
        peers = np.arange(len(rows))[:, None, None], self.peers[rows // RENEWED_EVERY]
        of_peers = is_known * z[peers].sum(axis=2) / np.maximum(is_known[peers].sum(axis=2), 1)
        columns = self.columns[rows]
        slopes = (z - of_peers)[:, None] @ columns @ self._inverses[rows]
        return np.concatenate([of_peers[..., None], columns * slopes], axis=2)

    @cached_property
    def _inverses(self) -> Floats:
        squares = self.columns.transpose(0, 2, 1) @ self.columns
        return np.asarray(np.linalg.pinv(squares, rcond=1e-10), float)

    def _in_batches(self, rows: Indices, most_cells: int) -> list[Indices]:
        step = max(most_cells // self.z.shape[1], 1)
        return [rows[start : start + step] for start in range(0, len(rows), step)]


def find_styles(terms: pd.DataFrame, edge: pd.DataFrame) -> pd.DataFrame:
    """Returns the `styles` table, from the `terms` of markouts that are `with_sources`."""
    together, apart = (terms.groupby(keys).indices for keys in ("horizon", ["horizon", "source"]))
    rows = []
    for test in edge[edge["question"] == CALLS].itertuples():
        at = apart.get((test.horizon, test.source), [])
        split = Split.of(terms.take(together.get(test.horizon, []) if pd.isna(test.source) else at))
        key = {"source": test.source, "horizon": test.horizon}
        rows.append(key | vars(split) | {"selection_bps": test.estimate_bps - split.style_bps})
    return STYLES.of_rows(rows)


def with_sources(markouts: pd.DataFrame, calls: pd.DataFrame) -> pd.DataFrame:
    """Returns the markouts of the `edge_calls` that take part, each with its `source`."""
    entry = ["signal_id", "symbol", "direction", "confidence", "session", "t0"]
    used = markouts[[*entry, "horizon", "exit_at", "adjusted_bps", "benchmark_bps"]]
    return matched(used, taking_part(calls[["signal_id", "role", "source"]]), "source")


def _since_the_close(
    moments: tuple[Stamps, Indices, bool], stock: History, benchmark: History
) -> np.ndarray:
    """Returns the stock's and the benchmark's returns from the last close to each moment."""
    at, sessions, at_open = moments
    days, day = np.unique(np.maximum(sessions - 1, 0), return_inverse=True)
    closes, returns = session_closes(days, stock, benchmark).take(day), []
    for history, close in zip((stock, benchmark), closes, strict=True):
        price = history.closes.last_between(close.at, at - at_open)
        if at_open:
            opened = history.opens.first_between(at, at)
            price = opened.where(opened.found, price)
        returns.append(return_bps(close, price, history) / 1e4)
    return np.array(returns, np.float32)


def _peers(z: Floats) -> Indices:
    """Returns each symbol's peers for each run of sessions that has enough before it."""
    is_known, filled = ~np.isnan(z), np.nan_to_num(z)
    found = np.full((len(z) // RENEWED_EVERY + 1, z.shape[1], N_PEERS), -1)
    for start in range(FEWEST_PEER_SESSIONS, len(z), RENEWED_EVERY):
        before = slice(max(start - PEER_SESSIONS, 0), start)
        varies = filled[before].any(axis=0)
        ready = np.flatnonzero(varies & (is_known[before].sum(axis=0) >= FEWEST_PEER_SESSIONS))
        if len(ready) < FEWEST_SYMBOLS:
            continue
        past = filled[before, ready] - filled[before, ready].mean(axis=0)
        past /= np.maximum(np.linalg.norm(past, axis=0), 1e-12)
        correlations = past.T @ past
        np.fill_diagonal(correlations, -np.inf)
        nearest = np.argpartition(correlations, -N_PEERS, axis=1)[:, -N_PEERS:]
        found[start // RENEWED_EVERY, ready] = ready[nearest]
    return found


def _columns(is_known: Flags, grid: ReturnGrid) -> Floats:
    """Returns the regression's five columns, which are 0 for a symbol that takes no part."""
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
    return columns
