"""The guards against rare losses, for a claim of either sign that was made in advance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.gains import guarded_tests
from ambang_pipelines.audit.edge.guards import earlier_returns, lopsidedness, lots_of, replay
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.audit.edge.withholding import lopsided_doubt, rare_loss_doubts, told
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import ReturnGrid, daily_returns_of
from ambang_pipelines.study.horizons import Horizon

_OTHER_SIDE = {"BULLISH": "BEARISH", "BEARISH": "BULLISH"}


class Guarded(NamedTuple):
    """Why a claim is withheld, if it is, and the end of its interval that lies nearer to zero."""

    doubt: str | None
    near_end_bps: float


def guard_claim(
    calls: pd.DataFrame,
    pieces: Pieces,
    horizon: Horizon,
    question: str,
    market: Market,
    alpha: float,
    sign: int = 1,
    least_bps: float = 0.0,
) -> Guarded:
    """Returns what the guards make of a claim that clears the bar for `alpha` on its side.

    The claim is that `sign` times the question's estimate is above `least_bps`.
    """
    earlier = claimed_returns(calls, market)
    together = np.zeros(len(calls), int)
    tests = guarded_tests(_facing(calls, sign), pieces, horizon, question, together, earlier, alpha)
    (doubt,) = rare_loss_doubts(tests.tail(1), least_bps)
    return Guarded(told(doubt), sign * tests["low_bps"].iloc[-1])


def lopsided_claim(
    calls: pd.DataFrame, pieces: Pieces, horizon: Horizon, market: Market, sign: int = 1
) -> str | None:
    """Returns the doubt about a claim on these calls' mean if they are lopsided, or else None."""
    earlier = claimed_returns(calls, market)
    weights, together = np.full(len(calls), float(sign)), np.zeros(len(calls), int)
    terms = replay(lots_of(calls, pieces, horizon, weights, together, earlier), earlier, CALLS)
    if terms.empty:
        return None
    return told(lopsided_doubt(lopsidedness(terms.groupby("group").sum()).item()))


def claimed_returns(calls: pd.DataFrame, market: Market) -> ReturnGrid:
    """Returns the earlier returns from the bars, as few runs have a claim that needs them."""
    returns = daily_returns_of(sorted(calls["symbol"].unique()), market.map_symbols)
    return earlier_returns(calls, returns, market.conventions.calendar)


def _facing(calls: pd.DataFrame, sign: int) -> pd.DataFrame:
    """Returns the calls that gain if the claim is true."""
    return calls if sign > 0 else calls.assign(direction=calls["direction"].map(_OTHER_SIDE))
