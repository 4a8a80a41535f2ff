"""What the calls follow: the edge test, run backwards on the returns before each call.

1. A piece's return x is the stock's less the benchmark's. The weight u is 1 for the side, and the
   edge test's own for the confidence.
2. Gains and exposures are summed by the session of the return, not of the call. Many calls look
   back on one session, and must not each count it as fresh evidence.
3. α is 5% over the three windows, and for one source over the sources too.

The same test on the first two closes after the entry shows a wrong clock or a leak. The
*baselines* are rules that follow or fade those moves, on each source's own symbols and times.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.gains import ALPHA, bps_per_unit
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.why.moves import BySource, Moves
from ambang_pipelines.audit.why.tables import (
    BASELINES,
    EARLY_GAINS,
    FREE_RULES,
    HABITS,
    IN_CANDLE,
    LOOKBACKS,
    MONTH,
    SUBJECTS,
    WEEK,
)
from ambang_pipelines.audit.why.testing import judge_gains
from ambang_pipelines.market.stamps import Flags, Floats, Indices

# Each call's session, return and σ in one piece of a window.
Piece = tuple[Indices, Floats, Floats]

SESSIONS_BACK = {WEEK: range(-4, 1), MONTH: range(-19, -4)}
WINDOW_ALPHA = ALPHA / len(LOOKBACKS)
PATH_CLOSES = 20
# A lasting rank correlation of 0.1, which is rare, gains about 0.08 of a daily move in a session.
SUSPECT_SIGMAS = 0.25


def find_habits(moves: Moves) -> pd.DataFrame:
    """Returns the `habits` table."""
    sources = moves.sources
    subject, row = np.divmod(np.arange(len(SUBJECTS) * len(sources.names)), len(sources.names))
    alphas = WINDOW_ALPHA / sources.n_sharing[row]
    units = np.array([bps_per_unit(CALLS), bps_per_unit(CONFIDENCE)])[subject]
    tests = [judge_gains(*sums, alphas, units) for sums in window_gains(moves)]
    known = np.where(np.isnan(moves.share("run_up_bps")), np.nan, moves.share("before_call_bps"))
    before_call = _Tally(moves, _weights(moves)).of([_into_the_entry(moves, known)])
    tests[0]["before_call_bps"] = judge_gains(*before_call, alphas, units)["estimate_bps"]
    lookback, place = np.divmod(np.arange(len(tests) * len(row)), len(row))
    habits = pd.concat(tests, ignore_index=True).assign(
        source=sources.names.take(row[place]),
        subject=np.take(SUBJECTS, subject[place]),
        lookback=np.take(LOOKBACKS, lookback),
    )
    return HABITS.stack([habits.take(np.lexsort((subject[place], row[place] > 0)))])


def window_gains(moves: Moves) -> Iterator[tuple[Floats, Floats]]:
    """Yields the gains and exposures of each of `LOOKBACKS`, with a column for each session.

    The rows are `Moves.sources` for the side, and then again for the confidence.
    """
    tally = _Tally(moves, _weights(moves))
    yield tally.of([_into_the_entry(moves, moves.share("run_up_bps"))])
    for lags in SESSIONS_BACK.values():
        yield tally.of(moves.days("last_close", lags), len(lags))


def _weights(moves: Moves) -> list[Floats]:
    return [np.ones(len(moves.side)), np.nan_to_num(moves.calls["weight"].to_numpy(float))]


def _into_the_entry(moves: Moves, x: Floats) -> Piece:
    return moves.sessions("session"), x, moves.calls["sigma"].to_numpy(float)


def find_early_gains(
    moves: Moves, unseen: Flags, in_candle: tuple[Floats, Floats] | None = None
) -> pd.DataFrame:
    """Returns the `early_gains` table of the calls that are `unseen` before their entry.

    `in_candle` are their `candle_moves`.
    """
    sources, sigma = moves.sources, moves.calls["sigma"].to_numpy(float)
    first = (moves.sessions("first_close"), moves.share("to_close_bps"), sigma)
    closes = [first, *moves.days("first_close", range(1, 2))]
    pieces = dict(enumerate(closes, start=1))
    if in_candle:
        pieces[IN_CANDLE] = (moves.sessions("session"), *in_candle)
    tally, found = _Tally(moves, [unseen.astype(float)]), []
    for lag, piece in sorted(pieces.items()):
        gain, exposure = tally.of([piece])
        test = judge_gains(gain, exposure, ALPHA / len(closes) / sources.n_sharing)
        n_calls = sources.counts(unseen & ~np.isnan(piece[1]))
        sigmas = gain.sum(axis=1) / np.where(n_calls > 0, n_calls, np.nan)
        suspect = (test["verdict"] == POSITIVE) & (sigmas > SUSPECT_SIGMAS)
        found.append(test.assign(source=sources.names, lag=lag, sigmas=sigmas, suspect=suspect))
    return EARLY_GAINS.stack(found).sort_values("source", key=pd.notna, kind="stable")


def find_paths(moves: Moves) -> pd.DataFrame:
    """Returns the `paths` table. Each step is the mean over the calls that have it."""
    sources = moves.sources

    def walk(first: str, session: str, lags: range) -> tuple[Indices, Floats]:
        """Returns the counts and the summed means, with a row for each close from the entry."""
        counts, means = [], []
        for x in chain([moves.share(first)], (x for _, x, _ in moves.days(session, lags))):
            counts.append(sources.counts(~np.isnan(x)))
            means.append(sources.means(moves.side * x))
        return np.array(counts), 1e4 * np.cumsum(means, axis=0)

    n_before, before = walk("into_entry_bps", "session", range(-1, -PATH_CLOSES, -1))
    n_after, after = walk("to_close_bps", "first_close", range(1, PATH_CLOSES))
    n_calls = sources.counts(np.ones(len(moves.side)))
    lags = np.arange(-PATH_CLOSES, PATH_CLOSES + 1)
    paths = {
        "source": sources.names.repeat(len(lags)),
        "lag": np.tile(lags, len(n_calls)),
        "n_calls": np.vstack([n_before[::-1], n_calls, n_after]).T.ravel(),
        "mean_bps": np.vstack([-before[::-1], 0 * n_calls, after]).T.ravel(),
    }
    return pd.DataFrame(paths)


def find_reversals(calls: pd.DataFrame) -> pd.DataFrame:
    """Returns the `reversals` table of calls that have a `posted_at`."""
    calls = calls[["signal_id", "source", "symbol", "direction", "posted_at"]]
    calls = calls.sort_values(["posted_at", "signal_id"])
    last = calls.groupby(["source", "symbol"], dropna=False)[["direction", "posted_at"]].shift()
    waited = calls["posted_at"] - last["posted_at"]
    is_soon = (waited > pd.Timedelta(0)) & (waited <= pd.Timedelta(hours=24))
    reverses, sources = is_soon & (calls["direction"] != last["direction"]), BySource.of(calls)
    counts = {"n_calls": np.ones(len(calls)), "n_reversed": reverses.to_numpy()}
    return pd.DataFrame(
        {"source": sources.names} | {k: sources.counts(v) for k, v in counts.items()}
    )


def find_baselines(moves: Moves, markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns the `baselines` table. A rule has no side where its move is unknown, or zero."""
    run_up = np.sign(moves.share("run_up_bps"))
    week = np.sign(sum(x for _, x, _ in moves.days("last_close", SESSIONS_BACK[WEEK])))
    sides = dict(zip(FREE_RULES, (np.ones(len(run_up)), run_up, -run_up, week, -week), strict=True))
    sources, found = moves.sources, []
    for horizon, priced in markouts[["signal_id", "adjusted_bps"]].groupby(
        markouts["horizon"], sort=False
    ):
        own = joined(moves.calls[["signal_id"]], priced, "adjusted_bps")["adjusted_bps"].to_numpy()
        for rule, side in sides.items():
            agrees = side * moves.side
            is_known = ~np.isnan(own) & (np.abs(agrees) > 0)
            terms = {"agreement": agrees > 0, "mean_bps": agrees * own, "own_bps": own}
            means = {
                name: sources.means(np.where(is_known, x, np.nan)) for name, x in terms.items()
            }
            key = {"source": sources.names, "horizon": horizon, "rule": rule}
            found.append(pd.DataFrame(key | {"n_calls": sources.counts(is_known)} | means))
    baselines = BASELINES.stack(found)
    return baselines[baselines["n_calls"] > 0]


class _Tally:
    """Sums pieces into gains and exposures, with a column for each session.

    The rows are those of `Moves.sources` under the first of the `weights`, then under the next.
    """

    def __init__(self, moves: Moves, weights: Sequence[Floats]) -> None:
        last_closes, first_closes = moves.sessions("last_close"), moves.sessions("first_close")
        self.first = int(last_closes.min()) + min(SESSIONS_BACK[MONTH])
        self.width = int(first_closes.max()) + 2 - self.first
        self.sources = moves.sources
        self.stakes, self.risked = moves.side * np.array(weights), np.square(weights)

    def of(self, pieces: Iterable[Piece], n_whole: int = 1) -> tuple[Floats, Floats]:
        gain, exposure = np.zeros((2, len(self.stakes), len(self.sources.names), self.width))
        for session, x, sigma in pieces:
            is_known, column = ~np.isnan(x), session - self.first
            z, size = np.where(is_known, x / sigma, 0), np.where(is_known, 1 / sigma, 0)
            for n, (stake, risked) in enumerate(zip(self.stakes, self.risked, strict=True)):
                gain[n] += self.sources.sums(stake * z, column, self.width)
                exposure[n] += self.sources.sums(risked * size, column, self.width)
        return gain.reshape(-1, self.width), exposure.reshape(-1, self.width) / n_whole
