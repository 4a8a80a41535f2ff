"""The `edge` table: where each test stands now."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from ambang_pipelines.audit.answer import CALLS, GATE, QUESTIONS
from ambang_pipelines.audit.edge.calls import taking_part, weights_of
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.tables import (
    EDGE,
    NEGATIVE,
    NO_EVIDENCE,
    POSITIVE,
    TOO_SHORT,
    UNDEFINED,
    WITHHELD,
)
from ambang_pipelines.audit.edge.withholding import edge_doubts
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.study.horizons import Horizon

MOST_NEGATIVE_SKEW = -1.0
MOST_WINS = 0.6
_KEY = list(EDGE.key)


def judge_edge(
    calls: pd.DataFrame,
    sessions: pd.DataFrame,
    horizons: Sequence[Horizon],
    assumptions: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Return a row for every source of `edge_calls`, whether or not `edge_sessions` has any of it.

    While a row of `assumptions` withholds, no verdict is positive.
    """
    sources = [None, *sorted(calls["source"].dropna().unique())]
    keys = [(s, question, h) for s in sources for question in QUESTIONS for h in horizons]
    tests = sessions.assign(cleared=sessions["session"].where(clears_bar(sessions)))
    tests = tests.groupby(_KEY, dropna=False, sort=False)
    last = tests.tail(1).assign(
        first_cleared=tests["cleared"].transform("min"), **shape_of_gains(tests)
    )
    edge = EDGE.typed(pd.DataFrame(keys, columns=_KEY)).merge(last, "left", _KEY)
    edge = edge.merge(_rejected(sessions), "left", _KEY)
    edge = edge.fillna({"n_calls": 0, "n_sessions": 0, "n_no_exit": 0})

    weightless = _weightless(taking_part(calls))
    cleared = clears_bar(edge)
    in_favour, doubts = cleared & (edge["estimate_bps"] > 0), edge_doubts(edge, assumptions)
    cases = {
        UNDEFINED: np.array([(source, question) in weightless for source, question, _ in keys]),
        TOO_SHORT: edge["n_sessions"] < FEWEST_SESSIONS,
        WITHHELD: in_favour & doubts.notna(),
        POSITIVE: in_favour,
        NEGATIVE: cleared,
    }
    edge["verdict"] = np.select(list(cases.values()), list(cases), NO_EVIDENCE)
    edge["withheld"] = doubts.where(edge["verdict"] == WITHHELD)
    edge["skewed"] = wins_small(edge) & (edge["t"] > 0) & ~cases[TOO_SHORT]
    return EDGE.typed(edge[list(EDGE.columns)])


def clears_bar(tests: pd.DataFrame) -> Flags:
    """Which rows of `edge_sessions` would have been given a verdict of positive or negative."""
    # Gains that never vary have no t to store: it is infinite, unless they are zero.
    t = tests["t"].abs().fillna(np.inf).where(tests["estimate_bps"] != 0)
    return ((tests["n_sessions"] >= FEWEST_SESSIONS) & (t > tests["bar"])).to_numpy()


def shape_of_gains(tests: DataFrameGroupBy) -> dict[str, pd.Series]:
    """What `wins_small` reads, from each test's sessions."""
    pieces = tests["n_open"].transform("sum")
    won = tests["n_won"].transform("sum")
    return {"skew": tests["gain"].transform("skew"), "pieces": pieces, "win_share": won / pieces}


def wins_small(edge: pd.DataFrame) -> pd.Series:
    """Whether the gains look like small wins with rare large losses.

    Skewness shows that only once such a loss has come, and the test is fooled before it does.
    What shows until then is more wins than a forecast of prices gets: about 54% at a ρ of 0.1.
    """
    most = np.maximum(MOST_WINS, 0.5 + 1 / np.sqrt(edge["pieces"]))
    return (edge["skew"] < MOST_NEGATIVE_SKEW) | (edge["win_share"] > most)


def _rejected(sessions: pd.DataFrame) -> pd.DataFrame:
    """What the gate turns away is all the calls, less its own."""
    sign = sessions["question"].map({CALLS: 1, GATE: -1}).astype(float)
    left = sessions[["n_open", "gain", "exposure"]].mul(sign, axis=0)
    left = left.groupby([sessions["source"], sessions["horizon"]], dropna=False).sum()
    estimate = (1e4 * left["gain"] / left["exposure"]).where(left["n_open"] > 0)
    return estimate.rename("rejected_bps").reset_index().assign(question=GATE)


def _weightless(calls: pd.DataFrame) -> set[tuple[str | None, str]]:
    """The sources and questions that have calls, none of which has a weight."""
    weighs = pd.DataFrame(weights_of(calls), calls.index) != 0
    groups = weighs.groupby(calls["source"]).any().to_dict("index")
    groups |= {None: weighs.any().to_dict()} if len(calls) else {}
    return {(source, q) for source, any_of in groups.items() for q in QUESTIONS if not any_of[q]}
