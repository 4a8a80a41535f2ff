"""Where everything that is worth an alert stands now.

Two failures have one cause if their first lines differ in their numbers alone. A study with an
`end` or a `cutoff` is not watched for a log that stops.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from ambang_pipelines.alerts.silence import find_silence
from ambang_pipelines.audit.advice.answers import advice_answer
from ambang_pipelines.audit.advice.tables import ADVICE, FOLLOW
from ambang_pipelines.audit.answer import ANSWERS, FORWARD, QUESTIONS, REVISED
from ambang_pipelines.audit.edge.words import WORDING
from ambang_pipelines.audit.golden.check import MISMATCH
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.preregistration.findings import hypothesis_findings
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.monitor.criteria_words import asks_for, grounds
from ambang_pipelines.monitor.findings import monitor_findings
from ambang_pipelines.monitor.tables import CURRENT_READINGS, GATE
from ambang_pipelines.monitor.verdict import DEGRADED, spoken
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.feeds import stale_text
from ambang_pipelines.strategy.tables import FEEDS
from ambang_pipelines.wording import sentence

# The state of what is in order. Coming back to it is no news.
FINE = ""
RUN = "run"
RETIRE = "RETIRE"
# What differs from run to run in the words of one cause: counts, times, addresses and ids.
_NUMBERS = re.compile(r"\b(?:0x)?[0-9a-f]{8,}\b|\b\d[\d,.:TZ-]*")


@dataclass(frozen=True)
class WatchedCondition:
    """A `topic` of some `subject`, which is worth an alert when its `state` changes.

    In `title`, {} stands for the subjects. An `urgent` one is told even if there was no run before.
    A topic that `lapses` is told with that text when it is no longer there.
    """

    topic: str
    subject: str
    state: str
    title: str = ""
    text: str = ""
    urgent: bool = False
    lapses: str = ""


def failure_condition(failure: str) -> WatchedCondition:
    """Returns a failed run's condition. Its state is the cause, so each new cause is told once."""
    problem = failure.partition("\n")[0]
    title = "A golden case failed" if MISMATCH in problem else "A run failed"
    cause = digest(_NUMBERS.sub("0", problem))[:16]
    text = f"{failure}\nUntil a run passes, the last good tables stand, and nothing is updated."
    return WatchedCondition(RUN, "", cause, title, text, urgent=True)


def run_conditions(results: Results) -> list[WatchedCondition]:
    """Returns a published run's conditions, but for calibration: read daily, it goes to and fro."""
    readings, gate = results.read(CURRENT_READINGS), results.read(GATE)
    return [
        WatchedCondition(RUN, "", FINE),
        *monitor_conditions(monitor_findings(results), readings, gate),
        *_log(results),
        *_feeds(results.read(FEEDS)),
        *_answers(results.read(ANSWERS)),
        *_advice(results),
        *_hypotheses(results),
    ]


def monitor_conditions(
    findings: Sequence[Finding], readings: pd.DataFrame, gate: pd.DataFrame
) -> Iterator[WatchedCondition]:
    """Yields each monitor's conditions. The verdict is the ledger's, as today's goes to and fro."""
    for finding, row in zip(findings, readings.itertuples(), strict=True):
        name, criteria = row.strategy, gate[gate["strategy"] == row.strategy].set_index("criterion")
        figures = " ".join([finding.answer, finding.detail, *map(sentence, finding.numbers[:2])])
        verdict = criteria["value"].fillna(FINE)["oos_monitor_verdict"]
        step = "Cut its size, or stop it." if verdict == DEGRADED else "Go by `ambang gate`."
        title = f"The ledger's verdict on {{}} is now {spoken(verdict)}"
        yield WatchedCondition(
            "verdict", name, verdict, title, _then(figures, step), verdict == DEGRADED
        )

        retired = _then(figures, "Stop trading it.")
        state = RETIRE if row.retired else FINE
        yield WatchedCondition("retire", name, state, f"{RETIRE} {{}}", retired, urgent=True)

        if row.gate_passed:
            opened = _then(figures, "It may go live. Check `ambang gate` on the day.")
            yield WatchedCondition("gate", name, "open", "Go-live is open for {}", opened)
        else:
            failed = criteria[~criteria["passed"]].reset_index().itertuples()
            why = (
                f"It lacks {asks_for(criterion.criterion)}. {grounds(criterion)}"
                for criterion in failed
            )
            shut = _then(" ".join(why), "Put no more money on it until it may go live.")
            yield WatchedCondition("gate", name, "shut", "Go-live has shut for {}", shut)

        stale = FINE if criteria["passed"]["fresh_data"] or pd.isna(row.last_mark) else "stale"
        text = stale and _then(
            f"The last mark is of {row.last_mark:%Y-%m-%d}.", "Check what writes its curve."
        )
        yield WatchedCondition("marks", name, stale, "The marks of {} are stale", text, urgent=True)


def _log(results: Results) -> Iterator[WatchedCondition]:
    """Yields the log's condition, unless the study ends at a date, or audits a strategy."""
    signals, audit = results.study.signals, results.study.audit
    if not (signals and signals.path) or audit.end or audit.cutoff:
        return
    posted_at = results.read(SIGNALS)["posted_at"]
    days = Phrases.of(results.study).days
    silence = find_silence(posted_at, audit_calendar(audit), datetime.now(UTC))
    if silence is None:
        yield WatchedCondition("log", "", FINE)
        return
    text = _then(
        f"The last call in {signals.path} is of {silence.last_call:%Y-%m-%d %H:%M} UTC, and "
        f"{days(silence.sessions)} have ended since. It seldom took more than "
        f"{days(silence.usual_gap)} from one call to the next.",
        "Check what writes the log.",
    )
    # A first run has no news of a log that ended longer ago than it had run.
    is_recent = silence.sessions <= silence.span
    yield WatchedCondition("log", "", "silent", "The log has stopped growing", text, is_recent)


def _feeds(feeds: pd.DataFrame) -> Iterator[WatchedCondition]:
    for kind, rows in feeds.groupby("kind"):
        text, title = stale_text(str(kind), rows[rows["stale"]]), "The feed of {} is stale"
        for row in rows.itertuples():
            state = "stale" if row.stale else FINE
            yield WatchedCondition(f"feed of {kind}", row.name, state, title, text, urgent=True)


def _answers(answers: pd.DataFrame) -> Iterator[WatchedCondition]:
    for row in answers.itertuples():
        text, whose = _then(row.text, row.next_step), "" if pd.isna(row.subject) else row.subject
        # A verdict at another horizon is news too. `besides` tells it with no figure.
        besides = "" if pd.isna(row.besides) else f" {row.besides}"
        state = row.verdict + besides
        if row.question in QUESTIONS:
            asked, said = WORDING[row.question].question, row.short + besides
            title = f"{asked} For {{}}: {said}" if whose else f"{asked} {said}"
            lapsed = f"{asked} There is no longer a verdict on {{}}" if whose else ""
            yield WatchedCondition(row.question, whose, state, title, text, bool(whose), lapsed)
        elif row.question == REVISED:
            yield WatchedCondition(REVISED, "", row.short, "The log was altered", text, urgent=True)
        elif row.question == FORWARD and row.verdict != "none":
            yield WatchedCondition(FORWARD, "", state, "The forward record has a new answer", text)


def _advice(results: Results) -> Iterator[WatchedCondition]:
    advice = results.read(ADVICE)
    # A lone source's advice is that of all.
    for row in advice.head(1 if len(advice) == 2 else len(advice)).itertuples():
        answer = advice_answer(row, Phrases.of(results.study))
        is_followed = row.action == FOLLOW
        # How to follow is part of the advice. What is only promising is not to be traded yet.
        how = f" {row.horizon} {row.gate} {row.sizing}" if is_followed else ""
        yield WatchedCondition(
            "advice",
            answer.subject or "all the calls",
            row.action + how,
            f"The advice on {{}} is now: {row.action}",
            _then(row.reason, answer.next_step),
            lapses="There is no longer any advice on {}" if is_followed else "",
        )


def _hypotheses(results: Results) -> Iterator[WatchedCondition]:
    rows = results.read(HYPOTHESES).itertuples()
    for row, finding in zip(rows, hypothesis_findings(results), strict=True):
        if row.state == "locked":
            step = "Act on it." if finding.tone == "good" else "Don't rely on it."
            text = " ".join([finding.answer, finding.detail, *map(sentence, finding.numbers[:1])])
            title = "The hypothesis {} has a new verdict"
            yield WatchedCondition("hypothesis", row.name, row.verdict, title, _then(text, step))


def _then(text: str, step: str) -> str:
    return f"{text}\nNext: {step}"
