"""One source, prompt or model against another, on the sessions where both have open calls.

With each one's gain P and exposure D, the pair's are

    D = min(D₁, D₂)        P = D · (P₁ / D₁ − P₂ / D₂)

What the market did to both that day cancels, so a gap shows far sooner than two intervals part. The
test is the edge test's, with α = 5% over the horizons and the pairs.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.cells import largest
from ambang_pipelines.audit.edge.gains import ALPHA, sessions_for_interval
from ambang_pipelines.audit.edge.tables import NEGATIVE, POSITIVE, WITHHELD
from ambang_pipelines.audit.why.tables import OPINIONS, PAIRS
from ambang_pipelines.audit.why.testing import judge_gains
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.study.horizons import Horizon

MOST_PAIRED = 10
MOST_OPINIONS = 50


def most_frequent(values: pd.Series, most: int = MOST_PAIRED) -> list[str]:
    """Returns up to `most` of the values that are not null, in their sorted order."""
    codes, names = pd.factorize(values.dropna(), sort=True)
    return sorted(names[largest(np.bincount(codes), most)])


def find_pairs(
    sessions: pd.DataFrame,
    values: Sequence[str],
    grouping: str,
    horizons: Sequence[Horizon],
    *,
    in_doubt: bool,
) -> pd.DataFrame:
    """Returns the rows of `pairs` for these `values` of `source` in `edge_sessions`.

    While the prices are `in_doubt`, no gap is given a verdict.
    """
    if len(values) < 2:
        return PAIRS.empty()
    first, second = np.array(list(combinations(range(len(values)), 2))).T
    alpha, names = ALPHA / len(horizons) / len(first), np.array(values)
    sessions = sessions[(sessions["question"] == CALLS) & sessions["source"].isin(values)]
    found = []
    for horizon in horizons:
        rows = sessions[sessions["horizon"] == horizon]
        if horizon.is_own:
            rows = rows.assign(exposure=rows.groupby("source")["exposure"].transform(_mean_so_far))
        gain, exposure = (
            rows.pivot(index="source", columns="session", values=name)
            .reindex(values)
            .to_numpy(float, na_value=0)
            for name in ("gain", "exposure")
        )
        earned = gain / np.where(exposure > 0, exposure, np.inf)
        shared = np.minimum(exposure[first], exposure[second])
        tests = judge_gains(shared * (earned[first] - earned[second]), shared, alpha)
        is_short = tests["n_sessions"] < sessions_for_interval(
            1 if horizon.is_own else horizon.window + 1
        )
        tests.loc[is_short, ["low_bps", "high_bps"]] = np.nan

        # The winner's calls with no exit may be its losers. The gap must outlast their charge.
        last = rows.groupby("source").tail(1).set_index("source").reindex(values)
        charge = (last["low_bps"] - last["cautious_low_bps"]).fillna(np.inf)
        charge = charge.where(last["n_no_exit"] > 0, 0.0).to_numpy()
        is_first = tests["verdict"] == POSITIVE
        margin = tests["low_bps"].where(is_first, -tests["high_bps"]).fillna(0)
        could_turn = np.where(is_first, charge[first], charge[second]) > margin
        is_withheld = tests["verdict"].isin([POSITIVE, NEGATIVE]) & (could_turn | in_doubt)
        tests["verdict"] = tests["verdict"].mask(is_withheld, WITHHELD)
        key = {"grouping": grouping, "first": names[first], "second": names[second]}
        found.append(tests.assign(**key, horizon=horizon))
    return PAIRS.stack(found)


def _mean_so_far(exposure: pd.Series) -> pd.Series:
    """A trade's whole exposure falls on its entry, and is spread over the sessions to be paired."""
    return exposure.expanding().mean()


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
