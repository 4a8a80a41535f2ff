"""What the calls follow: the edge test, run backwards on the returns before each call.

1. A piece's return x is the stock's less the benchmark's. The weight u is 1 for the side, and the
   edge test's own for the confidence.
2. Gains and exposures are summed by the session of the return, not of the call. Many calls look
   back on one session, and must not each count it as fresh evidence.
3. α is 5% over the three windows, and for one source over the sources too.

The same test on the first two closes after the entry shows a wrong clock or a leak.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE
from ambang_pipelines.audit.edge.gains import ALPHA, Grouping, bps_per_unit, groupings
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.why.moves import Moves
from ambang_pipelines.audit.why.tables import (
    EARLY_GAINS,
    HABITS,
    LOOKBACKS,
    MONTH,
    PATHS,
    REVERSALS,
    RUN_UP,
    SIDE,
    SURENESS,
    WEEK,
)
from ambang_pipelines.audit.why.testing import judge_gains
from ambang_pipelines.market.stamps import Flags, Floats, Indices

# Each call's session, return and σ in one piece of a window.
Piece = tuple[Indices, Floats, Floats]

SESSIONS_BACK = {WEEK: range(-4, 1), MONTH: range(-19, -4)}
PATH_CLOSES = 20
# A lasting rank correlation of 0.1, which is rare, gains about 0.08 of a daily move in a session.
SUSPECT_SIGMAS = 0.25


def find_habits(moves: Moves) -> pd.DataFrame:
    """Returns the `habits` table."""
    calls, entry = moves.calls, moves.sessions("session")
    sigma, run_up = calls["sigma"].to_numpy(float), moves.share("run_up_bps")
    before_call = np.where(np.isnan(run_up), np.nan, moves.share("before_call_bps"))
    subjects = {SIDE: (CALLS, np.ones(len(calls))), SURENESS: (CONFIDENCE, calls["weight"])}
    found = []
    for grouping in groupings(calls):
        alpha = ALPHA / len(LOOKBACKS) / len(grouping.names)
        for subject, (question, weights) in subjects.items():
            tally = _Tally(moves, np.nan_to_num(np.asarray(weights, float)), grouping)
            unit = bps_per_unit(question)
            known = judge_gains(*tally.of([(entry, before_call, sigma)]), alpha, unit)
            tests = {RUN_UP: judge_gains(*tally.of([(entry, run_up, sigma)]), alpha, unit)}
            for lookback, lags in SESSIONS_BACK.items():
                pieces = moves.days("last_close", lags)
                tests[lookback] = judge_gains(*tally.of(pieces, len(lags)), alpha, unit)
            for lookback, test in tests.items():
                part = known["estimate_bps"] if lookback == RUN_UP else np.nan
                key = {"source": grouping.names, "subject": subject, "lookback": lookback}
                found.append(test.assign(**key, before_call_bps=part))
    return HABITS.stack(found)


def find_early_gains(moves: Moves, unseen: Flags) -> pd.DataFrame:
    """Returns the `early_gains` table of the calls that are `unseen` before their entry."""
    sigma = moves.calls["sigma"].to_numpy(float)
    first = (moves.sessions("first_close"), moves.share("to_close_bps"), sigma)
    pieces = [first, *moves.days("first_close", range(1, 2))]
    found = []
    for grouping in groupings(moves.calls):
        tally = _Tally(moves, unseen.astype(float), grouping)
        for lag, piece in enumerate(pieces, start=1):
            gain, exposure = tally.of([piece])
            test = judge_gains(gain, exposure, ALPHA / len(pieces) / len(grouping.names))
            n_calls = np.bincount(grouping.codes, unseen & ~np.isnan(piece[1]), len(test))
            sigmas = gain.sum(axis=1) / np.where(n_calls > 0, n_calls, np.nan)
            suspect = (test["verdict"] == POSITIVE) & (sigmas > SUSPECT_SIGMAS)
            found.append(
                test.assign(source=grouping.names, lag=lag, sigmas=sigmas, suspect=suspect)
            )
    return EARLY_GAINS.stack(found)


def find_paths(moves: Moves) -> pd.DataFrame:
    """Returns the `paths` table. Each step is the mean over the calls that have it."""
    earlier = [x for _, x, _ in moves.days("session", range(-1, -PATH_CLOSES, -1))]
    later = [x for _, x, _ in moves.days("first_close", range(1, PATH_CLOSES))]
    steps = {
        -1: [moves.share("into_entry_bps"), *earlier],
        1: [moves.share("to_close_bps"), *later],
    }
    found = []
    for codes, names in groupings(moves.calls):
        n_calls = np.bincount(codes, minlength=len(names))
        found.append(pd.DataFrame({"source": names, "lag": 0, "n_calls": n_calls, "mean_bps": 0.0}))
        for way, its_steps in steps.items():
            counts, means = _means_of([moves.side * x for x in its_steps], codes, len(names))
            path = {
                "source": names.repeat(PATH_CLOSES),
                "lag": np.tile(way * np.arange(1, PATH_CLOSES + 1), len(names)),
                "n_calls": counts.ravel(),
                "mean_bps": way * 1e4 * np.cumsum(means, axis=1).ravel(),
            }
            found.append(pd.DataFrame(path))
    return PATHS.stack(found).sort_values(["source", "lag"], na_position="first")


def find_reversals(calls: pd.DataFrame) -> pd.DataFrame:
    """Returns the `reversals` table of calls that have a `posted_at`."""
    calls = calls.sort_values(["posted_at", "signal_id"])
    last = calls.groupby(["source", "symbol"], dropna=False)[["direction", "posted_at"]].shift()
    waited = calls["posted_at"] - last["posted_at"]
    is_soon = (waited > pd.Timedelta(0)) & (waited <= pd.Timedelta(hours=24))
    reverses = is_soon & (calls["direction"] != last["direction"])
    return REVERSALS.stack(
        pd.DataFrame(
            {
                "source": names,
                "n_calls": np.bincount(codes, minlength=len(names)),
                "n_reversed": np.bincount(codes, reverses, len(names)),
            }
        )
        for codes, names in groupings(calls)
    )


def _means_of(steps: Sequence[Floats], codes: Indices, n_groups: int) -> tuple[Indices, Floats]:
    """Returns the counts and the means, with a row for each group and a column for each step."""
    counts = np.column_stack([np.bincount(codes, ~np.isnan(x), n_groups) for x in steps])
    sums = np.column_stack([np.bincount(codes, np.nan_to_num(x), n_groups) for x in steps])
    return counts, sums / np.where(counts > 0, counts, np.nan)


class _Tally:
    """Sums weighted pieces into each group's gain and exposure, with a column for each session."""

    def __init__(self, moves: Moves, weights: Floats, grouping: Grouping) -> None:
        last_closes, first_closes = moves.sessions("last_close"), moves.sessions("first_close")
        first = int(last_closes.min()) + min(SESSIONS_BACK[MONTH])
        self.shape = len(grouping.names), int(first_closes.max()) + 2 - first
        self.offset = grouping.codes * self.shape[1] - first
        self.stake, self.risked = moves.side * weights, weights**2

    def of(
        self, pieces: Sequence[Piece] | Iterator[Piece], n_whole: int = 1
    ) -> tuple[Floats, Floats]:
        size = self.shape[0] * self.shape[1]
        gain, exposure = np.zeros(size), np.zeros(size)
        for session, x, sigma in pieces:
            known = ~np.isnan(x)
            cell, sigma = (self.offset + session)[known], sigma[known]
            gain += np.bincount(cell, self.stake[known] * x[known] / sigma, size)
            exposure += np.bincount(cell, self.risked[known] / sigma / n_whole, size)
        return gain.reshape(self.shape), exposure.reshape(self.shape)
