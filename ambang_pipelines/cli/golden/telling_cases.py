"""Telling cases: a few signals that between them take every turn of the arithmetic.

Each kind of case gets one signal, if the study has one. Signals that are priced at the most
horizons go first, and the signal's id, a hash, breaks ties: the choice never looks at a return.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts import pricing
from ambang_pipelines.audit.markouts.statuses import PRICED
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.stamps import to_dates, to_stamps
from ambang_pipelines.signals.tables import (
    CLOSED_AT,
    LIMIT,
    PARTIAL_CLOSES,
    STOP,
    STOP_PCT,
    TAKE_PROFIT,
    TAKE_PROFIT_PCT,
)
from ambang_pipelines.study.horizons import OWN, Horizon

CASE = ["symbol", "posted_at", "direction"]
# Whoever computes a case reads its note, so a note never says what the answer is.
_MIND_THE_BARS = "mind which bars there are"
_TERMS = {
    STOP: "a stop",
    TAKE_PROFIT: "a take-profit",
    STOP_PCT: "a stop in per cent",
    TAKE_PROFIT_PCT: "a take-profit in per cent",
    LIMIT: "a limit",
    CLOSED_AT: "a close",
    PARTIAL_CLOSES: "closes in parts",
}


def telling_cases(
    markouts: pd.DataFrame, signals: pd.DataFrame, actions: pd.DataFrame, conventions: Conventions
) -> pd.DataFrame:
    """Returns the signal_id, symbol, posted_at, direction and note of each case."""
    priced = markouts["status"].isin(PRICED)
    merit = (priced.astype(int) - (markouts["status"] == "pending")).groupby(markouts["signal_id"])
    rows = markouts.assign(priced=priced, merit=merit.transform("sum"))
    rows = rows.sort_values(["merit", "signal_id"], ascending=[False, True], ignore_index=True)
    case = rows.groupby(CASE, sort=False).ngroup()

    notes: dict[int, list[str]] = {}
    stated = signals.filter(list(_TERMS))
    with_term = {term: signals["signal_id"][stated[term].notna()] for term in stated.columns}
    for note, applies in _kinds(rows, actions, conventions, with_term):
        if applies.any():
            fresh = applies & ~case.isin(notes)
            notes.setdefault(case[(fresh if fresh.any() else applies).idxmax()], []).append(note)
    for horizon in markouts["horizon"].unique():
        covers = rows["priced"] & (rows["horizon"] == horizon)
        if covers.any() and not (covers & case.isin(notes)).any():
            notes[case[covers.idxmax()]] = ["one more horizon"]

    chosen = rows.loc[[(case == number).idxmax() for number in notes], ["signal_id", *CASE]]
    texts = ["; ".join(dict.fromkeys(of_case)) for of_case in notes.values()]
    return chosen.assign(note=texts).reset_index(drop=True)


def _kinds(
    rows: pd.DataFrame,
    actions: pd.DataFrame,
    conventions: Conventions,
    with_term: Mapping[str, pd.Series],
) -> list[tuple[str, pd.Series]]:
    """Returns each kind's note, and the markouts that show it."""
    calendar, benchmark = conventions.calendar, conventions.benchmark
    status, priced = rows["status"], rows["priced"]
    # Against itself, the benchmark's adjusted return is zero whatever the arithmetic.
    plain = (status == "ok") & (rows["symbol"] != benchmark)
    in_hours = calendar.is_regular(to_stamps(rows["posted_at"]))
    hours = calendar.closes - calendar.opens
    short = hours < 0.8 * np.median(hours)
    ends_early = short[calendar.session_at(to_stamps(rows["exit_at"].fillna(rows["t0"])))]

    timed = rows["horizon"].map(lambda name: bool(Horizon(name).minutes))
    overnight = timed & (rows["exit_at"].dt.floor("D") > rows["t0"])

    def spans(kind: str, symbols: pd.Series | str) -> pd.Series:
        return _spans(rows.assign(symbol=symbols), actions[actions["type"] == kind], calendar)

    def states(term: str) -> pd.Series:
        return plain & (rows["horizon"] == OWN) & rows["signal_id"].isin(with_term.get(term, []))

    return [
        *((f"has {words}", states(term)) for term, words in _TERMS.items()),
        ("posted in hours", plain & in_hours & (rows["direction"] == "BULLISH")),
        ("posted outside hours", plain & ~in_hours),
        ("a bearish call", plain & (rows["direction"] == "BEARISH")),
        ("held over midnight", plain & overnight & calendar.is_continuous),
        ("near a dividend", spans("dividend", rows["symbol"])),
        ("near a dividend of the benchmark", plain & spans("dividend", benchmark)),
        ("near a split", spans("split", rows["symbol"])),
        ("near a half day", priced & ends_early),
        ("posted late in the day", plain & rows["clamped"]),
        (_MIND_THE_BARS, plain & (rows["late_entry"] | rows["stale_exit"])),
        (_MIND_THE_BARS, rows["unrecoverable"]),
        (_MIND_THE_BARS, (status == "missing_t0_bar") & ~rows["unrecoverable"]),
        (_MIND_THE_BARS, status.isin(["missing_exit_bar", "missing_benchmark"])),
        ("mind its terms", status == "not_filled"),
        (_MIND_THE_BARS, status == "broken_series"),
        (_MIND_THE_BARS, status == "terminal_print"),
    ]


def _spans(rows: pd.DataFrame, actions: pd.DataFrame, calendar: Calendar) -> pd.Series:
    """Returns whether each markout is priced across an ex-date of its symbol."""
    priced = rows[rows["priced"]]
    entered = to_dates(priced["session"])
    left = calendar.local_dates(to_stamps(priced["exit_at"]))
    ex_dates = {
        symbol: np.sort(to_dates(listed["ex_date"])) for symbol, listed in actions.groupby("symbol")
    }
    across = np.zeros(len(priced), dtype=bool)
    for symbol, at in priced.groupby("symbol").indices.items():
        days = ex_dates.get(symbol)
        if days is not None:
            across[at] = pricing.spans(days, entered[at], left[at])
    return pd.Series(across, index=priced.index).reindex(rows.index, fill_value=False)
