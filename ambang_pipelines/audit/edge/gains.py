"""Each session's gain, and the test as it stood after it.

1. With side s, weight u and a piece's return x, the gain is P = Σ s·u·x / σ, and the exposure
   D = Σ u² / (σ·H), over the session's pieces. H is the number of pieces in a whole window.
2. Every weight is known before its return. So with no skill the gains are uncorrelated, however
   the windows overlap, and their t can be held against a bar that allows any number of looks.
3. Each question spends 5% over m horizons, and as much again over the k sources.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.audit.edge.calls import taking_part, weights_of
from ambang_pipelines.audit.edge.pieces import Pieces, find_pieces
from ambang_pipelines.audit.edge.tables import CONFIDENCE, EDGE_SESSIONS, GATE, QUESTIONS
from ambang_pipelines.audit.markouts.marking import MapSymbols
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import Dates, Floats
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.anytime import GainSums, anytime_bar
from ambang_pipelines.study.horizons import Horizon

ALPHA = 0.05
FEWEST_SESSIONS = 15
TEN_POINTS = 0.1


class Grouping(NamedTuple):
    """Each call's group, and each group's source."""

    codes: np.ndarray
    names: ExtensionArray


def find_edge_sessions(
    calls: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> pd.DataFrame:
    """The `edge_sessions` table of `edge_calls`."""
    calls = taking_part(calls)
    pieces = find_pieces(calls, horizons, conventions, map_symbols)
    return EDGE_SESSIONS.stack(running_tests(calls, pieces, conventions.calendar.dates))


def running_tests(
    calls: pd.DataFrame, pieces: Mapping[Horizon, Pieces], dates: Dates, alpha: float = ALPHA
) -> Iterator[pd.DataFrame]:
    """The rows of each question and horizon: for all sources together, then for each."""
    for group, labels in groupings(calls):
        for question in QUESTIONS:
            for horizon, cut in pieces.items():
                gains = session_gains(calls, cut, question, group)
                each = alpha / len(pieces) / len(labels)
                yield so_far(gains, question, cut.session.shape[1], each).assign(
                    source=lambda rows, labels=labels: labels.take(rows["group"].to_numpy()),
                    question=question,
                    horizon=horizon,
                    session=lambda rows: dates[rows["session"]].astype("datetime64[us]"),
                )


def groupings(calls: pd.DataFrame) -> list[Grouping]:
    """All sources together, and then each apart if the log names them."""
    codes, names = pd.factorize(calls["source"], sort=True)
    together = Grouping(np.zeros_like(codes), pd.array([None], dtype="str"))
    return [together, *[Grouping(codes, names.array)] * bool(len(names))]


def sessions_for_interval(n_pieces: int) -> int:
    """The interval takes an edge to accrue evenly over the window, which two windows can't show."""
    return max(FEWEST_SESSIONS, 2 * n_pieces)


def piece_returns(pieces: Pieces, question: str) -> Floats:
    """x. A long bias would pass for skill in a rising market, unless its beta is taken out."""
    return pieces.stock - (1.0 if question == CONFIDENCE else pieces.beta) * pieces.benchmark


def session_gains(
    calls: pd.DataFrame, pieces: Pieces, question: str, group: np.ndarray
) -> pd.DataFrame:
    """The sums of each `group` of calls on each session, with and without σ."""
    x, weights = piece_returns(pieces, question), weights_of(calls)[question]
    call, piece = np.nonzero(~np.isnan(x))
    u, sigma = weights[call], pieces.sigma[call, piece]
    earned = signs_of(calls["direction"])[call] * u * x[call, piece]
    at_stake = u**2 / pieces.n_whole[call]
    is_first = np.diff(call, prepend=-1) > 0
    terms = {
        "group": group[call],
        "session": pieces.session[call, piece],
        "n_open": u != 0,
        "n_won": earned > 0,
        "n_new": is_first & (u != 0) if question == GATE else is_first,
        "gain": earned / sigma,
        "exposure": at_stake / sigma,
        "plain_gain": earned,
        "plain_exposure": at_stake,
    }
    return pd.DataFrame(terms).groupby(["group", "session"], as_index=False).sum()


def so_far(gains: pd.DataFrame, question: str, n_pieces: int, alpha: float) -> pd.DataFrame:
    """Each group's test after each session on which some call with a weight was open."""
    p, d, kept = gains["gain"], gains["exposure"], gains["n_open"] > 0
    terms = gains.assign(n=kept.astype(int), p=p, d=d, pp=p * p, pd=p * d, dd=d * d)
    totals = terms.groupby("group").cumsum()[kept]
    sums = GainSums(*(totals[name].to_numpy(float) for name in ("n", "p", "d", "pp", "pd", "dd")))
    bar = anytime_bar(sums.n, alpha)
    low, high = sums.interval(bar)
    shown = sums.n >= sessions_for_interval(n_pieces)
    unit = 1e4 * (TEN_POINTS if question == CONFIDENCE else 1)
    return gains[kept].assign(
        n_calls=totals["n_new"],
        n_sessions=totals["n"],
        t=sums.t(),
        bar=np.where(np.isfinite(bar), bar, np.nan),
        estimate_bps=unit * sums.p / sums.d,
        low_bps=np.where(shown, unit * low, np.nan),
        high_bps=np.where(shown, unit * high, np.nan),
        mean_bps=unit * totals["plain_gain"] / totals["plain_exposure"],
    )
