"""What the record of sightings says of a log, as answers for the first screen."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.answer import FORWARD, QUESTIONS, REVISED, Answer
from ambang_pipelines.audit.edge.answers import calls_alone
from ambang_pipelines.audit.edge.tables import MIXED, POSITIVE
from ambang_pipelines.audit.forward.tables import (
    AHEAD,
    LATER,
    RENAME,
    REPRICED,
    ROTATION,
    RevisionRow,
)
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.signals.tables import CHANGED, REMOVED
from ambang_pipelines.wording import clipped, count, listing, share, signed_percent

ALTERED = "But the log was altered after it was seen."
PUT_BACK = "Put the calls back as the table revisions has them"
ACCEPT = "`ambang amend STUDY --log --why TEXT`"
ACCEPT_PRICES = "`ambang amend STUDY --prices --why TEXT`"
KEEP_A_RECORD = "Keep a forward record: run the study every night, as the calls are made."
# The horizon is picked as the most one-sided, and calls of one day tend to lose together.
BEYOND_CHANCE = 0.001


def in_doubt_if_revised(answer: Answer, revised: Answer) -> Answer:
    """Returns `answer`, with any good news put in doubt, even where it has another doubt."""
    if answer.question not in QUESTIONS or not answer.verdicts & {POSITIVE, MIXED}:
        return answer
    if POSITIVE in answer.verdicts_elsewhere:
        return replace(answer, besides=f"{answer.besides} {ALTERED}", next_step=revised.next_step)
    details = [*answer.details, ALTERED]
    tone: Tone = "bad" if answer.tone == "bad" else "unknown"
    return replace(answer, details=details, doubt=ALTERED, tone=tone, next_step=revised.next_step)


def revision_answers(revisions: pd.DataFrame, groups: pd.DataFrame) -> Iterator[Answer]:
    """Yields one answer for all the revisions, with a few of the calls by name."""
    if revisions.empty:
        return
    fates = {fate: revisions[revisions["fate"] == fate] for fate in (REMOVED, CHANGED, REPRICED)}
    told = [
        f"{count(len(rows), 'call was', 'calls were')} {fate}"
        for fate, rows in fates.items()
        if len(rows)
    ]
    details = [
        *_of_removed(fates[REMOVED], groups),
        *_of_changed(fates[CHANGED]),
        *_of_repriced(fates[REPRICED]),
    ]
    if revisions["settings_changed"].any():
        details.append("[signals] in ambang.toml has changed too, which may be the cause.")
    looks_honest = revisions["looks_like"].notna().all()
    if looks_honest:
        step = f"If that was meant, accept it: {ACCEPT}."
    elif len(fates[REPRICED]) == len(revisions):
        step = f"Restore the bars, or if today's are right, accept them: {ACCEPT_PRICES}."
    else:
        step = f"{PUT_BACK}, or accept a correction: {ACCEPT}."
    short = f"{listing(told)} after a run saw them."
    yield Answer(REVISED, "altered", short, details, step, "unknown" if looks_honest else "bad")


def _of_removed(removed: pd.DataFrame, groups: pd.DataFrame) -> Iterator[str]:
    if removed.empty:
        return
    if (removed["looks_like"] == ROTATION).all():
        last = removed["posted_at"].max()
        yield f"The removed ones are the oldest, up to {last:%Y-%m-%d}, as when a log is rotated."
        return
    priced = removed.dropna(subset="adjusted_bps")
    if len(priced):
        horizon, lost = priced["horizon"].mode()[0], int((priced["adjusted_bps"] < 0).sum())
        kept = groups[(groups["horizon"] == horizon) & (groups["seen"] != REMOVED)]
        said = f"{lost:,} of the {len(priced):,} removed that have a price had lost at {horizon}"
        n_kept, kept_lost = kept["n_priced"].sum(), kept["n_lost"].sum()
        if n_kept:
            said += f", against {share(kept_lost / n_kept)} of the others"
        if _lost_more_often(lost, len(priced), kept_lost, n_kept):
            said = f"Losing calls have vanished: {said}"
        yield f"{said}."
    yield f"Gone: {listing(map(_name, removed.sort_values('adjusted_bps').itertuples()), 3)}."


def _lost_more_often(lost: int, n: int, others_lost: int, n_others: int) -> bool:
    """Returns whether so many losers are beyond chance, by Fisher's exact test."""
    from scipy.stats import fisher_exact  # Slow to import, and only an altered log needs it.

    counts = [[lost, n - lost], [others_lost, n_others - others_lost]]
    return fisher_exact(counts, alternative="greater").pvalue < BEYOND_CHANCE


def _of_changed(changed: pd.DataFrame) -> Iterator[str]:
    is_renamed = changed["looks_like"] == RENAME
    names = changed.loc[is_renamed, ["source", "source_now"]].fillna("no source").map(clipped)
    if len(names):
        pairs = (f"{old} to {new}" for old, new in names.drop_duplicates().itertuples(index=False))
        yield f"The source was renamed in {len(names):,}: {listing(pairs, 3)}."
    changed = changed[~is_renamed]
    if changed.empty:
        return
    turned = changed["direction"].fillna("") != changed["direction_now"].fillna("")
    rise, returns = changed["number_now"].abs() - changed["number"].abs(), changed["adjusted_bps"]
    # The record keeps six digits of a number.
    rise = rise.mask(rise.abs() <= 1e-5 * changed["number"].abs(), 0)
    kinds = {
        "The confidence was raised in {n:,}, of which {won:,} had won.": ~turned & (rise > 0),
        "The confidence was lowered in {n:,}, of which {lost:,} had lost.": ~turned & (rise < 0),
        "The side was changed in {n:,}, of which {lost:,} had lost.": turned,
        "The symbol, class or terms were changed in {n:,}, of which {lost:,} had lost.": ~turned
        & (rise.fillna(0) == 0),
    }
    for words, which in kinds.items():
        if which.any():
            won, lost = (returns[which] > 0).sum(), (returns[which] < 0).sum()
            yield words.format(n=which.sum(), won=won, lost=lost)
    yield f"Changed: {listing(map(_change, changed.itertuples()), 3)}."


def _of_repriced(repriced: pd.DataFrame) -> Iterator[str]:
    if len(repriced):
        calls = (
            f"{_name(call)} (now {signed_percent(call.adjusted_bps)} at {call.horizon})"
            for call in repriced.itertuples()
        )
        yield f"Today's bars give less than is on record for {listing(calls, 3)}."


def _name(call: RevisionRow) -> str:
    whose = "" if pd.isna(call.source) else f"{call.source}'s "
    symbol = "call" if pd.isna(call.symbol) else call.symbol
    return f"{whose}{symbol} of {call.posted_at:%Y-%m-%d}"


def _change(call: RevisionRow) -> str:
    if call.direction != call.direction_now:
        how = f"{call.direction} to {call.direction_now}"
    elif f"{call.number:g}" != f"{call.number_now:g}":
        how = f"{call.number:g} to {call.number_now:g}"
    elif call.symbol != call.symbol_now:
        how = f"{call.symbol} to {call.symbol_now}"
    else:
        how = "its asset class, stop, take-profit, limit, size or close"
    return f"{_name(call)} ({call.place}: {how})"


def forward_answer(
    first_seen: pd.DataFrame,
    edge: pd.DataFrame,
    notes: list[str],
    phrases: Phrases,
    main_horizon: str,
    *,
    claims: bool,
) -> Iterator[Answer]:
    """Yields how much of the log is a forward record. `edge` is `edge_ahead`.

    A new study says so only to qualify `claims`. Any `notes` are always told.
    """
    n_forward, n_calls = int(first_seen["forward"].sum()), len(first_seen)
    n_late = int(((first_seen["seen"] == LATER) & ~first_seen["forward"]).sum())
    details, step = [], KEEP_A_RECORD
    if n_late:
        late = count(n_late, "new call was", "new calls were")
        details.append(f"{late} first seen too long after the entry to count.")
    verdict, horizon, besides = "none", None, None
    tone: Tone = "unknown"
    if len(edge):
        calls = calls_alone(edge, phrases, main_horizon)
        verdict, horizon, besides = calls.verdict, calls.horizon, calls.besides
        tone = calls.tone if calls.tone != "unknown" or claims else "neutral"
        n_ahead = int((first_seen["seen"] == AHEAD).sum())
        short = f"{n_forward:,} of {count(n_calls, 'call')} are forward, {n_ahead:,} seen ahead."
        details, step = [*calls.details, *details], "Keep running the study every night."
    elif n_forward:
        if not (n_late or notes):
            return
        short = f"{n_forward:,} of {count(n_calls, 'call')} count as forward, on your word."
    elif n_late or notes or (claims and n_calls):
        short = "No call was seen before its entry."
        details.append("A log that was written afterwards looks the same.")
    else:
        return
    doubt = " ".join(notes) if notes and details else None
    details += notes
    yield Answer(FORWARD, verdict, short, details, step, tone, horizon, None, doubt, besides)


def record_notes(amendments: pd.DataFrame, repricings: pd.DataFrame) -> list[str]:
    """Returns what must be told with the forward figures: amendments, and returns that differ."""
    notes = []
    if len(amendments):
        last = amendments.iloc[-1]
        times = count(len(amendments), "time")
        reason = f'on {last["recorded_at"]:%Y-%m-%d}: "{clipped(last["why"], 60)}"'
        notes.append(f"The record was amended {times}, last {reason}.")
    n_kept = repricings.loc[~repricings["flattered"], "call_id"].nunique()
    if n_kept:
        notes.append(
            f"Today's bars give other returns for {count(n_kept, 'forward call')}. Those on record "
            f"count, until {ACCEPT_PRICES}."
        )
    return notes
