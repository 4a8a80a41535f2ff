"""What the record of sightings says of a log, as answers for the first screen."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.tables import FOLLOW
from ambang_pipelines.audit.edge.answers import Answer, calls_alone
from ambang_pipelines.audit.edge.tables import FORWARD, POSITIVE, QUESTIONS, REVISED, WHOM
from ambang_pipelines.audit.forward.tables import AHEAD, BEFORE_RECORD, LATER
from ambang_pipelines.signals.tables import CHANGED, REMOVED
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import Means
from ambang_pipelines.wording import count, listing, share

_CLAIMS = (POSITIVE, FOLLOW)
_ALTERED = "But the log was altered after it was seen."
_PUT_BACK = "Put the calls back as they were: the table revisions has each one."


def with_hindsight(
    answers: Iterable[Answer],
    groups: pd.DataFrame,
    revisions: pd.DataFrame,
    edge_ahead: pd.DataFrame,
    audit: AuditSettings,
    means: Means,
) -> list[Answer]:
    """`answers`, of which none is good news if the log was altered, and then the record's own."""
    found = list(answers)
    if altered := list(revision_answers(revisions, groups)):
        found = [*map(of_an_altered_log, found)]
    claims = any(each.verdict in _CLAIMS for each in found)
    return [*found, *altered, *forward_answer(groups, edge_ahead, audit, means, claims=claims)]


def of_an_altered_log(answer: Answer) -> Answer:
    """Good news is put in doubt, even where it has another doubt already."""
    is_good = answer.tone == "good" or answer.verdict in _CLAIMS
    if not (is_good and answer.question in (*QUESTIONS, WHOM)):
        return answer
    details = [*answer.details, _ALTERED]
    return replace(answer, details=details, doubt=_ALTERED, tone="unknown", next_step=_PUT_BACK)


def revision_answers(revisions: pd.DataFrame, groups: pd.DataFrame) -> Iterator[Answer]:
    """One for all that was removed or changed, with a few of the calls by name."""
    if revisions.empty:
        return
    removed, changed = (revisions[revisions["fate"] == fate] for fate in (REMOVED, CHANGED))
    kinds = {"removed": removed, "changed": changed}
    told = [
        f"{count(len(rows), 'call was', 'calls were')} {w}"
        for w, rows in kinds.items()
        if len(rows)
    ]
    details = [*_of_removed(removed, groups), *_of_changed(changed)]
    if revisions["settings_changed"].any():
        details.append("[signals] in ambang.toml has changed too, which may be the cause.")
    yield Answer(
        REVISED, "altered", f"{listing(told)} after a run saw them.", details, _PUT_BACK, "bad"
    )


def _of_removed(removed: pd.DataFrame, groups: pd.DataFrame) -> Iterator[str]:
    if removed.empty:
        return
    if len(priced := removed.dropna(subset="adjusted_bps")):
        horizon, lost = priced["horizon"].mode()[0], int((priced["adjusted_bps"] < 0).sum())
        kept = groups[(groups["horizon"] == horizon) & (groups["seen"] != REMOVED)]
        said = f"{lost:,} of the {len(priced):,} removed that have a price had lost at {horizon}"
        if n_kept := kept["n_priced"].sum():
            usual = kept["n_lost"].sum() / n_kept
            said += f", against {share(usual)} of the others"
            said = f"Losing calls have vanished: {said}" if lost > usual * len(priced) else said
        yield f"{said}."
    yield f"Gone: {listing(map(_name, removed.sort_values('adjusted_bps').itertuples()), 3)}."


def _of_changed(changed: pd.DataFrame) -> Iterator[str]:
    if changed.empty:
        return
    turned = changed["direction"].fillna("") != changed["direction_now"].fillna("")
    rise, returns = changed["number_now"].abs() - changed["number"].abs(), changed["adjusted_bps"]
    kinds = {
        "The confidence was raised in {n:,}, of which {won:,} had won.": ~turned & (rise > 0),
        "The confidence was lowered in {n:,}, of which {lost:,} had lost.": ~turned & (rise < 0),
        "The side was changed in {n:,}, of which {lost:,} had lost.": turned,
    }
    for words, which in kinds.items():
        if which.any():
            won, lost = (returns[which] > 0).sum(), (returns[which] < 0).sum()
            yield words.format(n=which.sum(), won=won, lost=lost)
    yield f"Changed: {listing(map(_change, changed.itertuples()), 3)}."


def _name(call: Any) -> str:
    whose = "" if pd.isna(call.source) else f"{call.source}'s "
    symbol = "call" if pd.isna(call.symbol) else call.symbol
    return f"{whose}{symbol} of {call.posted_at:%Y-%m-%d}"


def _change(call: Any) -> str:
    if call.direction != call.direction_now:
        return f"{_name(call)} ({call.place}: {call.direction} to {call.direction_now})"
    return f"{_name(call)} ({call.place}: {call.number:g} to {call.number_now:g})"


def forward_answer(
    groups: pd.DataFrame, edge: pd.DataFrame, audit: AuditSettings, means: Means, *, claims: bool
) -> Iterator[Answer]:
    """How much of the log is a forward record. A new study says so only to qualify `claims`."""
    n = groups.groupby("seen")["n_calls"].max().reindex([AHEAD, LATER, BEFORE_RECORD], fill_value=0)
    if len(edge):
        calls = calls_alone(edge, audit, means)
        short = f"{n[AHEAD]:,} of {count(n.sum(), 'call')} were seen before their entry."
        step = "Keep running the study between each call and its entry."
        tone = calls.tone if calls.tone != "unknown" or claims else "neutral"
        yield Answer(FORWARD, calls.verdict, short, calls.details, step, tone, calls.horizon)
    elif n[LATER] or (claims and n.any()):
        late = f"{count(n[LATER], 'new call was', 'new calls were')} first seen after the entry."
        details = [late] * bool(n[LATER]) + ["A log that was written afterwards looks the same."]
        step = "To build a forward record, run the study between each call and its entry."
        yield Answer(FORWARD, "none", "No call was seen before its entry.", details, step)
