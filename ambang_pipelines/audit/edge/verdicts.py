"""The `edge` table: where each test stands now."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from ambang_pipelines.audit.answer import CALLS, GATE, QUESTIONS
from ambang_pipelines.audit.edge.calls import taking_part, weights_of
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS, clears_bar
from ambang_pipelines.audit.edge.guards import FEWEST_HELD
from ambang_pipelines.audit.edge.tables import (
    EDGE,
    NEGATIVE,
    NO_EVIDENCE,
    POSITIVE,
    TOO_SHORT,
    UNDEFINED,
    WITHHELD,
)
from ambang_pipelines.audit.edge.withholding import edge_doubts, fails_a_guard
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import count, listing

MOST_NEGATIVE_SKEW = -1.0
MOST_WINS = 0.6
_KEY = list(EDGE.key)


def judge_edge(
    calls: pd.DataFrame,
    sessions: pd.DataFrame,
    horizons: Sequence[Horizon],
    assumptions: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Returns a row for every source of `edge_calls`, whether or not `edge_sessions` has any of it.

    While a row of `assumptions` withholds, no verdict is positive.
    """
    sources = [None, *sorted(calls["source"].dropna().unique())]
    keys = [(s, question, h) for s in sources for question in QUESTIONS for h in horizons]
    tests = sessions.assign(cleared=sessions["session"].where(has_verdict(sessions)))
    tests = tests.groupby(_KEY, dropna=False, sort=False)
    last = tests.tail(1).assign(
        first_cleared=tests["cleared"].transform("min"),
        n_moved=tests["n_moved"].transform("sum"),
        **shape_of_gains(tests),
    )
    edge = EDGE.typed(pd.DataFrame(keys, columns=_KEY)).merge(last, "left", _KEY)
    edge = edge.merge(_rejected(sessions), "left", _KEY)
    edge = edge.fillna({"n_calls": 0, "n_sessions": 0, "n_no_exit": 0, "n_held": 0})
    edge["is_constant"] = (edge["n_moved"] == 0) & (edge["n_sessions"] >= FEWEST_SESSIONS)
    calls = taking_part(calls)
    edge["note"] = _notes(edge, calls)

    weightless = _weightless(calls)
    cleared = clears_bar(edge)
    in_favour, doubts = cleared & (edge["estimate_bps"] > 0), edge_doubts(edge, assumptions)
    cases = {
        UNDEFINED: edge["is_constant"] | np.array([key[:2] in weightless for key in keys]),
        TOO_SHORT: edge["n_sessions"] < FEWEST_SESSIONS,
        WITHHELD: in_favour & doubts.notna(),
        POSITIVE: in_favour,
        NEGATIVE: cleared,
    }
    edge["verdict"] = np.select(list(cases.values()), list(cases), NO_EVIDENCE)
    edge["withheld"] = doubts.where(edge["verdict"] == WITHHELD)
    edge["skewed"] = wins_small(edge) & (edge["t"] > 0) & ~cases[TOO_SHORT]
    return EDGE.typed(edge[list(EDGE.columns)])


def has_no_moves(edge: pd.DataFrame) -> bool:
    """Returns whether no price moved under any call, so that each would count as wrong."""
    verdicts = edge["verdict"][edge["question"] == CALLS]
    return bool(len(verdicts) and (verdicts == UNDEFINED).all())


def has_verdict(tests: pd.DataFrame) -> Flags:
    """Returns which rows of `edge_sessions` clear their bar, and no guard stands against."""
    return clears_bar(tests) & ~fails_a_guard(tests)


def shape_of_gains(tests: DataFrameGroupBy) -> dict[str, pd.Series]:
    """Returns what `wins_small` reads, from each test's sessions."""
    pieces = tests["n_open"].transform("sum")
    won = tests["n_won"].transform("sum")
    return {"skew": tests["gain"].transform("skew"), "pieces": pieces, "win_share": won / pieces}


def wins_small(edge: pd.DataFrame) -> pd.Series:
    """Returns whether the gains look like small wins with rare large losses.

    Skewness shows that only once such a loss has come, and the test is fooled before it does.
    What shows until then is more wins than a forecast of prices gets: about 54% at a ρ of 0.1.
    """
    most = np.maximum(MOST_WINS, 0.5 + 1 / np.sqrt(edge["pieces"]))
    return (edge["skew"] < MOST_NEGATIVE_SKEW) | (edge["win_share"] > most)


def _notes(edge: pd.DataFrame, calls: pd.DataFrame) -> pd.Series:
    """Returns, for each test, a plain statement of what its bars and symbols can't show."""
    called = calls[["source", "symbol"]].drop_duplicates().sort_values("symbol")
    symbols = {source: list(rows) for source, rows in called.groupby("source")["symbol"]}
    every_symbol = list(called["symbol"].unique())
    notes = []
    for source, n_sessions, n_held, is_constant in zip(
        edge["source"], edge["n_sessions"], edge["n_held"], edge["is_constant"], strict=True
    ):
        its, said = symbols.get(source, every_symbol), []
        if is_constant:
            which = listing(its, 3) if len(its) == 1 or not n_held else "these calls' symbols"
            said.append(f"The price of {which} never moved while a call was open.")
        elif n_sessions:
            if len(its) == 1:
                said.append(f"Every call is on {its[0]}, so this says nothing of other symbols.")
            if n_held < FEWEST_HELD:
                held = count(int(n_held), "day")
                said.append(
                    f"A typical call's symbol has {held} of bars, and a yes takes {FEWEST_HELD}: "
                    "add earlier ones."
                )
        notes.append(" ".join(said) or None)
    return pd.Series(notes, edge.index, dtype="str")


def _rejected(sessions: pd.DataFrame) -> pd.DataFrame:
    """Returns the estimate of the calls under the threshold: all the calls, less the gated."""
    sign = sessions["question"].map({CALLS: 1, GATE: -1}).astype(float)
    left = sessions[["n_open", "gain", "exposure"]].mul(sign, axis=0)
    left = left.groupby([sessions["source"], sessions["horizon"]], dropna=False).sum()
    estimate = (1e4 * left["gain"] / left["exposure"]).where(left["n_open"] > 0)
    return estimate.rename("rejected_bps").reset_index().assign(question=GATE)


def _weightless(calls: pd.DataFrame) -> set[tuple[str | None, str]]:
    """Returns the sources and questions that have calls, none of which has a weight."""
    weighs = pd.DataFrame(weights_of(calls), calls.index) != 0
    groups = weighs.groupby(calls["source"]).any().to_dict("index")
    groups |= {None: weighs.any().to_dict()} if len(calls) else {}
    return {(source, q) for source, any_of in groups.items() for q in QUESTIONS if not any_of[q]}
