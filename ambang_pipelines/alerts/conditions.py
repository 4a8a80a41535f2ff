"""Where everything that is worth an alert stands now."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.audit.advice.answers import IN_DOUBT, advice_answer
from ambang_pipelines.audit.advice.tables import ADVICE, FOLLOW
from ambang_pipelines.audit.edge.tables import ANSWERS, FORWARD, QUESTIONS, REVISED
from ambang_pipelines.audit.edge.words import WORDING
from ambang_pipelines.audit.forward.findings import of_an_altered_log
from ambang_pipelines.audit.golden.check import MISMATCH
from ambang_pipelines.audit.preregistration.findings import hypothesis_findings
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.monitor.criteria_words import asks_for, grounds
from ambang_pipelines.monitor.findings import monitor_findings
from ambang_pipelines.monitor.tables import CURRENT_READINGS, GATE
from ambang_pipelines.monitor.verdict import DEGRADED, spoken
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.feeds import stale_text
from ambang_pipelines.strategy.tables import FEEDS
from ambang_pipelines.wording import sentence

# The state of what is in order. Coming back to it is no news.
FINE = ""
RUN = "run"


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
    """Runs that keep failing are told once, whatever each one's words."""
    is_golden = MISMATCH in failure.partition("\n")[0]
    title = "A golden case failed" if is_golden else "A run failed"
    text = f"{failure}\nUntil a run passes, the last good tables stand, and nothing is updated."
    return WatchedCondition(RUN, "", title, title, text, urgent=True)


def run_conditions(results: Results) -> list[WatchedCondition]:
    """Of a run that was published. Calibration is left out: read daily, it goes to and fro."""
    readings, gate = results.read(CURRENT_READINGS), results.read(GATE)
    return [
        WatchedCondition(RUN, "", FINE),
        *monitor_conditions(monitor_findings(results), readings, gate),
        *_feeds(results.read(FEEDS)),
        *_answers(results.read(ANSWERS)),
        *_advice(results),
        *_hypotheses(results),
    ]


def monitor_conditions(
    findings: Sequence[Finding], readings: pd.DataFrame, gate: pd.DataFrame
) -> Iterator[WatchedCondition]:
    """The verdict is the ledger's, since today's reading may go to and fro."""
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
        yield WatchedCondition(
            "retire", name, "RETIRE" * row.retired, "RETIRE {}", retired, urgent=True
        )

        if row.gate_passed:
            opened = _then(figures, "It may go live. Check `ambang gate` on the day.")
            yield WatchedCondition("gate", name, "open", "The gate has opened for {}", opened)
        else:
            failed = criteria[~criteria["passed"]].reset_index().itertuples()
            why = (f"It lacks {asks_for(each.criterion)}. {grounds(each)}" for each in failed)
            shut = _then(" ".join(why), "Put no more money on it until the gate opens.")
            yield WatchedCondition("gate", name, "shut", "The gate has shut for {}", shut)

        stale = "stale" * bool(not criteria["passed"]["fresh_data"] and pd.notna(row.last_mark))
        text = stale and _then(
            f"The last mark is of {row.last_mark:%Y-%m-%d}.", "Check what writes its curve."
        )
        yield WatchedCondition("marks", name, stale, "The marks of {} are stale", text, urgent=True)


def _feeds(feeds: pd.DataFrame) -> Iterator[WatchedCondition]:
    for kind, rows in feeds.groupby("kind"):
        text, title = stale_text(str(kind), rows[rows["stale"]]), "The feed of {} is stale"
        for row in rows.itertuples():
            yield WatchedCondition(
                f"feed of {kind}", row.name, "stale" * row.stale, title, text, True
            )


def _answers(answers: pd.DataFrame) -> Iterator[WatchedCondition]:
    for row in answers.itertuples():
        text, whose = _then(row.text, row.next_step), "" if pd.isna(row.subject) else row.subject
        if row.question in QUESTIONS:
            asked = WORDING[row.question].question
            title = f"{asked} {'For {}: ' * bool(whose)}{row.short}"
            lapsed = f"{asked} There is no longer a verdict on {{}}" * bool(whose)
            yield WatchedCondition(
                row.question, whose, row.verdict, title, text, bool(whose), lapsed
            )
        elif row.question == REVISED:
            yield WatchedCondition(REVISED, "", row.short, "The log was altered", text, urgent=True)
        elif row.question == FORWARD and row.verdict != "none":
            yield WatchedCondition(
                FORWARD, "", row.verdict, "The forward record has a new answer", text
            )


def _advice(results: Results) -> Iterator[WatchedCondition]:
    advice = results.read(ADVICE)
    # A lone source's advice is that of all.
    for row in advice.head(1 if len(advice) == 2 else len(advice)).itertuples():
        assert results.study.signals
        answer = advice_answer(row, results.study.audit.cost_bps, results.study.signals.means)
        how = f" {row.horizon} {row.gate} {row.sizing}" * (row.action == FOLLOW)
        action = row.action
        if action == FOLLOW and row.altered:
            answer, action, how = of_an_altered_log(answer), IN_DOUBT, ""
        title = f"The advice on {{}} is now: {action}"
        text = _then(row.reason, answer.next_step)
        yield WatchedCondition(
            "advice", answer.subject or "all the calls", action + how, title, text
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
