"""The gates and filters that were tried, and the verdicts on what was preregistered."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines.audit.preregistration.tables import (
    HYPOTHESES,
    SETTINGS_TRIED,
    HypothesisRow,
    TrialRow,
)
from ambang_pipelines.audit.ranks.labels import INCONCLUSIVE, MEAN, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.words import with_intervals, with_unit
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "confirmed": ("held on its holdout.", "good"),
    "post_hoc": ("passed, but hindsight may have helped, so that confirms nothing.", "unknown"),
    "too_few_sessions": ("can't be confirmed yet.", "unknown"),
    "withheld": ("can't be confirmed while a doubt stands.", "unknown"),
    "not_confirmed": ("was not confirmed by the calls kept back to test it.", "bad"),
    "not_judged": ("was not judged.", "unknown"),
}


def _tried(results: Results) -> Iterator[Finding]:
    trials = results.read(SETTINGS_TRIED)
    choices = {
        "threshold": trials["gate"].map("{:g}".format),
        "filter": pd.Series([_filter(row) for row in trials.itertuples()], dtype="str"),
        "setup": ("with a change to " + trials["changed"]).fillna("as locked"),
    }
    for noun, values in choices.items():
        seen = list(values.unique())
        if len(seen) > 1:
            place = seen.index(values[trials["in_use"]].iloc[0]) + 1
            among = "" if place == len(seen) else f", of {len(seen):,}"
            yield Finding(
                "Tried",
                f"This is the {_ordinal(place)} {noun} tried{among}.",
                "No interval here allows for that: the best of several tries looks better than "
                "it is. Only calls that no run has shown yet can test the choice.",
                (f"{noun}s: {listing(seen, 10)}",),
                "unknown",
            )


def hypothesis_findings(results: Results) -> Iterator[Finding]:
    for row in results.read(HYPOTHESES).itertuples():
        answer, tone = _VERDICTS[row.verdict]
        numbers: tuple[str, ...] = ()
        notes = [f"The claim: {row.claim}."]
        if row.state in ("edited", "dropped"):
            notes.append(f"It has since been {row.state}.")
        if row.verdict != "not_judged" and row.estimand in QUESTIONS:
            numbers = _running_numbers(row)
            notes.append("This answer is safe to check daily.")
            if row.verdict == "not_confirmed" and row.label == INCONCLUSIVE:
                answer, tone = "has not been confirmed so far.", "unknown"
        elif row.verdict != "not_judged":
            claims = count(row.n_tried, "hypothesis", "hypotheses")
            held = f"{count(row.n, 'row')} from {row.holdout_from:%Y-%m-%d}"
            numbers = (
                f"holdout, {held}: {with_intervals(row)}",
                f"{100 * row.level:.4g}% intervals, for {claims} tried; "
                f"before the holdout {with_unit(row.earlier_estimate, row.estimand)}",
            )
            if row.label == TOO_FEW_SESSIONS:
                tone = "unknown"
                notes.append(f"Its {count(row.n_sessions, 'day')} are too few to tell.")
        if row.verdict == "confirmed" and row.estimand not in QUESTIONS:
            hedged = with_unit(row.hedged_estimate, row.estimand)
            notes.append(f"The placebo backs that, and with beta hedged the estimate is {hedged}.")
            notes.append("It assumes that you chose in advance when to look.")
        notes += [row.note] if pd.notna(row.note) else []
        yield Finding("Hypothesis", f'"{row.name}" {answer}', " ".join(notes), numbers, tone)


def _running_numbers(row: HypothesisRow) -> tuple[str, ...]:
    held = f"{count(row.n, 'call')} in {count(row.n_sessions, 'day')}"
    estimate, low, high = (with_unit(x, MEAN) for x in (row.estimate, row.low_bps, row.high_bps))
    interval = f"{low} to {high}" if pd.notna(row.low_bps) else "no interval yet"
    claims = count(row.n_tried, "hypothesis", "hypotheses")
    return (
        f"holdout, {held} from {row.holdout_from:%Y-%m-%d}: {estimate} ({interval})",
        f"a {100 * row.level:.4g}% level, for {claims} tried",
    )


def _filter(trial: TrialRow) -> str:
    days = {"from": trial.start, "to": trial.end}
    parts = [f"{word} {day:%Y-%m-%d}" for word, day in days.items() if pd.notna(day)]
    return " ".join(([f"[{trial.where}]"] if pd.notna(trial.where) else []) + parts) or "none"


def _ordinal(n: int) -> str:
    suffix = "th" if n % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(n % 10, "th")
    return _ORDINALS.split()[n - 1] if n <= 10 else f"{n}{suffix}"


_HYPOTHESES = (
    g.text("Name", "name"),
    g.word("State", "state"),
    g.word("Verdict", "verdict"),
    g.day("Locked", "locked_at"),
    g.day("Holdout from", "holdout_from"),
    g.column("Hash", "claim_hash", lambda sha256: sha256[:12], "date"),
)


_TRIALS = (
    g.whole("Attempt", "attempt"),
    g.decimal("Threshold", "gate", "g"),
    g.text("Filter", "where"),
    g.day("From", "start"),
    g.day("To", "end"),
    g.text("Changed under a lock", "changed"),
    g.flags("Note", {"in_use": "this run"}),
)


def preregistration_findings(results: Results) -> list[Finding]:
    return [*_tried(results), *hypothesis_findings(results)]


def preregistration_section(results: Results) -> Section:
    locked = results.read(HYPOTHESES)
    lead = "Each is judged on a holdout of the latest calls, and corrected for the number tried."
    blocks = [
        *preregistration_findings(results),
        *g.folded("The locks", HYPOTHESES, locked, _HYPOTHESES),
        *g.folded(
            "Thresholds and filters tried", SETTINGS_TRIED, results.read(SETTINGS_TRIED), _TRIALS
        ),
    ]
    return Section("hypotheses", "Preregistered hypotheses", lead, blocks)
