"""One source, prompt or model against another, on the sessions where both have open calls.

What the market did to both that day cancels, so a gap shows far sooner than two intervals part. The
test is the edge test's, on the gains of `rivals`, with α = 5% over the horizons and the pairs. It
is withheld on the edge test's doubts: a price, missing exits, or a guard against rare losses.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.cells import largest
from ambang_pipelines.audit.edge.gains import ALPHA, ALPHA_SHARES, sessions_for_interval
from ambang_pipelines.audit.edge.guards import FEWEST_HELD, MOST_LOPSIDED
from ambang_pipelines.audit.edge.tables import NEGATIVE, POSITIVE, WITHHELD
from ambang_pipelines.audit.edge.withholding import SUPPLY_EXITS, rare_loss_doubts, told
from ambang_pipelines.audit.why.rivals import Gains, Rivals
from ambang_pipelines.audit.why.tables import OPINIONS, PAIRS
from ambang_pipelines.audit.why.testing import judge_gains
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import sentences

MOST_PAIRED = 10
MOST_OPINIONS = 50


def most_frequent(values: pd.Series, most: int = MOST_PAIRED) -> list[str]:
    """Returns up to `most` of the values that are not null, in their sorted order."""
    codes, names = pd.factorize(values.dropna(), sort=True)
    return sorted(names[largest(np.bincount(codes), most)])


def find_pairs(
    rivals: Rivals,
    horizons: Sequence[Horizon],
    price_doubt: str | None,
    edge_sessions: pd.DataFrame | None,
    calendar: Calendar,
) -> pd.DataFrame:
    """Returns the rivals' rows of `pairs`. If they are sources, `edge_sessions` has the gains."""
    n_values = len(rivals.values)
    if n_values < 2:
        return PAIRS.empty()
    alpha, found = pair_alpha(n_values, len(horizons)), []
    for horizon in horizons:
        if edge_sessions is None:
            own = rivals.tests(horizon, ALPHA * ALPHA_SHARES[CALLS] / len(horizons) / n_values)
        else:
            own = edge_sessions[
                (edge_sessions["question"] == CALLS) & (edge_sessions["horizon"] == horizon)
            ]
            group = pd.Index(rivals.values).get_indexer(own["source"])
            own = own.assign(group=group, session=calendar.session_from(own["session"]))[group >= 0]
        found.append(judge_pairs(rivals, own, horizon, alpha, price_doubt))
    return pd.concat(found, ignore_index=True)


def pair_alpha(n_values: int, n_horizons: int) -> float:
    """Returns the α of one pair at one horizon."""
    return ALPHA / n_horizons / math.comb(n_values, 2)


def judge_pairs(
    rivals: Rivals,
    own: pd.DataFrame,
    horizon: Horizon,
    alpha: float,
    price_doubt: str | None,
    least_bps: float = 0.0,
) -> pd.DataFrame:
    """Returns a row for each pair of the rivals, from each one's `own` test after each session.

    A gap is withheld if a doubt could bring it down to `least_bps`. `margin_bps` is its interval's
    distance from zero before any guard.
    """
    first, second = np.array(list(combinations(range(len(rivals.values)), 2))).T
    gains, names = Gains.of(own, len(rivals.values), horizon), np.array(rivals.values)
    tests = judge_gains(*gains.gaps(first, second), alpha)
    n_accruing = 1 if horizon.is_own else horizon.window + 1
    has_ends = tests["n_sessions"].to_numpy() >= sessions_for_interval(n_accruing)
    low, high = (np.where(has_ends, tests[end], np.nan) for end in ("low_bps", "high_bps"))
    is_first = tests["estimate_bps"].to_numpy() > 0
    margin = np.where(is_first, low, -high)
    near_end, doubts = margin.copy(), np.full(len(tests), None)

    for n in np.flatnonzero(tests["verdict"].isin([POSITIVE, NEGATIVE])):
        winner, loser = (first[n], second[n]) if is_first[n] else (second[n], first[n])
        today = rivals.guarded_gap(gains, winner, loser, alpha).tail(1)
        (rare_losses,), guards = rare_loss_doubts(today, least_bps), today.iloc[0]
        has_no_end = guards["lopsided"] > MOST_LOPSIDED or guards["n_held"] < FEWEST_HELD
        near_end[n] = np.nan if has_no_end else np.minimum(margin[n], guards["floor_bps"])
        exits = _exit_doubt(own[own["group"] == winner].iloc[-1], np.fmax(margin[n] - least_bps, 0))
        doubts[n] = sentences(price_doubt, exits, told(rare_losses)) or None
    return tests.assign(
        first=names[first],
        second=names[second],
        horizon=horizon,
        low_bps=np.where(is_first, near_end, low),
        high_bps=np.where(is_first, high, -near_end),
        margin_bps=margin,
        verdict=np.where(pd.isna(doubts), tests["verdict"], WITHHELD),
        withheld=doubts,
    )


def _exit_doubt(winner: pd.Series, margin_bps: float) -> str | None:
    """Returns a doubt if the gap can't outlast the charge on the winner's calls with no exit."""
    if not winner["n_no_exit"] or winner["low_bps"] - winner["cautious_low_bps"] <= margin_bps:
        return None
    return f"The leader's calls with no exit could overturn it. {SUPPLY_EXITS}"


def count_opinions(calls: pd.DataFrame) -> pd.DataFrame:
    """Returns the `opinions` table: k² / Σ c², over the cosines c of k sources' positions.

    A position is a source's net side on a symbol in a session. Sources that always agree are one
    opinion, and those that never meet, or agree only by chance, are one each.
    """
    calls = calls[calls["source"].isin(most_frequent(calls["source"], MOST_OPINIONS))]
    sides = calls[["session", "symbol", "source"]].assign(side=signs_of(calls["direction"]))
    net = np.sign(sides.groupby(["session", "symbol", "source"])["side"].sum())
    positions = net[net != 0].astype(np.float32).unstack(fill_value=0).to_numpy()
    n_sources = positions.shape[1]
    if n_sources < 2:
        return OPINIONS.empty()
    products = (positions.T @ positions).astype(float)
    squares = products**2 / np.outer(products.diagonal(), products.diagonal())
    n_opinions = max(n_sources**2 / squares.sum(), 1.0)
    return OPINIONS.of_rows([{"n_sources": n_sources, "n_opinions": n_opinions}])
