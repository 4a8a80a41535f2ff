"""The answers to the three questions: what was found, its size, what is ruled out, what to do.

Every figure is of one horizon. A verdict at any other is told in a clause, with no figure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE, QUESTIONS, Answer
from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS
from ambang_pipelines.audit.edge.guards import FEWEST_HELD
from ambang_pipelines.audit.edge.tables import (
    MIXED,
    NEGATIVE,
    NO_EVIDENCE,
    POSITIVE,
    TOO_SHORT,
    UNDEFINED,
    WITHHELD,
    EdgeRow,
)
from ambang_pipelines.audit.edge.words import CHECK_THE_BARS, WORDING, range_words
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display.finding import Tone
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.wording import count, listing, made, percent, sentence, signed_percent

CLAIMS = (POSITIVE, NEGATIVE)
# The verdicts that are told wherever they stand, the worst first.
_NEWS = (NEGATIVE, WITHHELD, POSITIVE)


def calls_alone(edge: pd.DataFrame, phrases: Phrases, horizon: str) -> Answer:
    """Returns whether some of the calls paid, all sources together, as a detail of an answer."""
    tests = edge[edge["source"].isna() & (edge["question"] == CALLS)]
    calls = _Asked(CALLS, phrases).answer(_shortest_first(tests), horizon)
    said = [f"On those alone: {calls.short}", *calls.details[:1]]
    return replace(calls, details=[" ".join(said)])


def answer_of(test: EdgeRow, phrases: Phrases) -> Answer:
    """Returns what one row of `edge` says by itself, with no regard to other horizons."""
    return _Asked(test.question, phrases).at_one_horizon(test)


def edge_answers(edge: pd.DataFrame, phrases: Phrases, horizon: str) -> Iterator[Answer]:
    """Yields for each question all sources together, then each that has a verdict of its own."""
    edge = _shortest_first(edge)
    for question in QUESTIONS:
        tests = edge[edge["question"] == question]
        pooled, own = tests[tests["source"].isna()], tests.dropna(subset="source")
        # A lone source's tests are the pooled ones.
        own = own if own["source"].nunique() > 1 else own[:0]
        named = own[own["source"].isin(own.loc[own["verdict"].isin(_NEWS), "source"])]
        apart = [
            _Asked(question, phrases, str(source)).answer(rows, horizon)
            for source, rows in named.groupby("source")
        ]
        together = _Asked(question, phrases).answer(pooled, horizon)
        # What one source has earned for the pool is no ground to trust the others.
        if len(apart) == own["source"].nunique() > 0:
            together = replace(together, next_step="Go by each source's own answer.")
        elif apart:
            step = _Asked(question, phrases, "the other sources").step(NO_EVIDENCE)
            together = replace(together, next_step=step)
        yield replace(together, details=[*together.details, _of_sources(own, apart)])
        yield from apart


def without_confidence(answer: Answer, why: str) -> Answer:
    """Returns what is left of an answer in a log whose calls are all alike in confidence."""
    if answer.question not in (CONFIDENCE, GATE):
        return answer
    step = "Log a confidence with each call, to learn whether the surer ones pay more."
    return Answer(answer.question, UNDEFINED, "Does not apply.", [why], step, "neutral")


def _shortest_first(edge: pd.DataFrame) -> pd.DataFrame:
    places = {name: Horizon(name).order for name in edge["horizon"].unique()}
    return edge.sort_values("horizon", key=lambda names: names.map(places), kind="stable")


@dataclass(frozen=True)
class _Asked:
    """One question, about one source or all. A `test` is its row of `edge` at one horizon."""

    question: str
    phrases: Phrases
    source: str | None = None

    @property
    def calls(self) -> str:
        return self.phrases.above(self.phrases.audit.gate) if self.question == GATE else "calls"

    def finding(self, verdict: str) -> str:
        return WORDING[self.question].findings[verdict].format(calls=self.calls)

    def step(self, verdict: str) -> str:
        whose = f" from {self.source}" if self.source else ""
        return WORDING[self.question].steps[verdict].format(calls=self.calls, whose=whose)

    def answer(self, tests: pd.DataFrame, horizon: str) -> Answer:
        """Returns the answer at `horizon` or, with no call there, at the one that has the most."""
        rows: list[EdgeRow] = list(tests.itertuples())
        shown = max(
            rows, key=lambda test: (test.n_calls > 0 and test.horizon == horizon, test.n_calls)
        )
        others = [test for test in rows if test is not shown and test.verdict in _NEWS]
        answer = self.at_one_horizon(shown)
        differing = [test for test in others if test.verdict != shown.verdict]
        if shown.verdict in CLAIMS and any(test.verdict in CLAIMS for test in differing):
            answer = replace(answer, verdict=MIXED)
            if shown.verdict == POSITIVE and answer.tone != "bad":
                short, step = sentence(self.finding(MIXED)), self.step(NO_EVIDENCE)
                answer = replace(answer, short=short, next_step=step, tone="unknown")
        details = [*answer.details, *self._more_on(shown, others)]
        return replace(
            answer,
            details=details,
            subject=self.source,
            besides=" ".join(self._elsewhere(differing)) or None,
            verdicts_elsewhere=frozenset(test.verdict for test in differing),
        )

    def _elsewhere(self, tests: Sequence[EdgeRow]) -> Iterator[str]:
        for verdict in _NEWS:
            held = [self.phrases.held(test.horizon) for test in tests if test.verdict == verdict]
            if held:
                yield f"Held {listing(held, 3, 'or')}, {self.finding(verdict)}."

    def _more_on(self, shown: EdgeRow, others: Sequence[EdgeRow]) -> Iterator[str]:
        alike = [self.phrases.held(t.horizon) for t in others if t.verdict == shown.verdict]
        if alike:
            yield f"The verdict is the same if they are held {listing(alike, 3, 'or')}."
        doubted = [test for test in others if test.verdict == WITHHELD != shown.verdict]
        for test in doubted[:1]:
            yield f"The doubt if they are held {self.phrases.held(test.horizon)}: {test.withheld}"

    def at_one_horizon(self, test: EdgeRow) -> Answer:
        if test.verdict in (TOO_SHORT, UNDEFINED):
            return self._unjudged(test)
        step, doubt = self.step(NO_EVIDENCE), None
        tone: Tone = "unknown"
        short, details = self.finding(test.verdict), [self._size(test), *self._grounds(test)]
        paid = self.phrases.trading(test.traded_share).cost_bps
        cost = None if self.question == CONFIDENCE else paid
        if test.verdict == WITHHELD:
            # A figure would read as good news.
            details, doubt = [sentence(short), test.withheld], test.withheld
            details += self._note(test) if test.n_held >= FEWEST_HELD else []
            short = "can't tell"
        elif test.verdict == NEGATIVE:
            step, tone = self.step(NEGATIVE), "bad"
        elif cost is not None and test.high_bps < cost:
            short, tone = f"the {self.calls} did not cover their cost", "bad"
        elif test.verdict == POSITIVE and (cost is None or test.cautious_low_bps > cost):
            step, tone = self.step(POSITIVE), "good"
            short = short if cost is None else f"the {self.calls} paid"
        elif test.verdict == POSITIVE:
            doubt = "The cost may take all of it."
            if pd.isna(test.low_bps):
                doubt = "Its size has no lower bound yet, so a cost may take all of it."
            details.insert(1, doubt)
        return Answer(
            self.question,
            test.verdict,
            sentence(short),
            details,
            step,
            tone,
            test.horizon,
            doubt=doubt,
        )

    def _size(self, test: EdgeRow) -> str:
        """Returns what a call made, and how far luck leaves that open."""
        phrases, within = self.phrases.trading(test.traded_share), self.phrases.within(test.horizon)
        is_a_pace = _is_a_pace(test)
        pace = ", with any open ones at their pace so far" if is_a_pace else ""
        if self.question == CONFIDENCE:
            gap = f"{percent(abs(test.estimate_bps))} {'less' if test.estimate_bps < 0 else 'more'}"
            ends = range_words(test.low_bps, test.high_bps) or "too soon to rule any size out"
            verb = "comes to" if is_a_pace else "made"
            return f"{phrases.surer_call} {verb} {gap} {within}{pace} ({ends})."
        earned = made(test.estimate_bps)
        if is_a_pace:
            earned = f"comes to {signed_percent(test.estimate_bps)}"
        size = f"A call {earned} {within}{pace}"
        if self.question == GATE:
            size = f"Each {earned} {within}{pace}"
        elif test.horizon == OWN:
            size = f"A trade {earned}"
        cost = phrases.cost_bps
        ends = range_words(test.low_bps - cost, test.high_bps - cost)
        luck = f"Allowing for luck, that is {ends}{' after costs' if cost else ''}."
        if not ends:
            luck = "It is too soon to rule any size out."
        return f"{size}, {phrases.before_cost}. {luck}"

    def _grounds(self, test: EdgeRow) -> Iterator[str]:
        if pd.notna(test.rejected_bps):
            bps = test.rejected_bps
            earned = f"come to {signed_percent(bps)}" if _is_a_pace(test) else made(bps)
            yield f"The other calls {earned}."
        if test.n_no_exit:
            yield f"{count(test.n_no_exit, 'call has', 'calls have')} no exit price."
        yield from self._note(test)
        if self.question == CALLS:
            days = self.phrases.days(test.n_sessions)
            yield f"That rests on {count(test.n_calls, 'call')}, over {days}."
        if test.verdict == NO_EVIDENCE and pd.notna(test.first_cleared):
            yield f"It had a verdict on {test.first_cleared:%Y-%m-%d}, since lost."

    def _note(self, test: EdgeRow) -> list[str]:
        """Returns what limits the test. The three questions share it, so only `calls` tells it."""
        return [test.note] if self.question == CALLS and pd.notna(test.note) else []

    def _unjudged(self, test: EdgeRow) -> Answer:
        if test.verdict == TOO_SHORT and test.n_sessions:
            days, more = self.phrases.days(test.n_sessions), FEWEST_SESSIONS - test.n_sessions
            why = f"The {self.calls} have returns on {days}, and a verdict takes {FEWEST_SESSIONS}."
            step = f"Keep logging: a verdict takes {self.phrases.more_days(more)}."
            return Answer(
                self.question, TOO_SHORT, "Too early to tell.", [why], step, horizon=test.horizon
            )
        if test.verdict == TOO_SHORT:
            calls = "surer or less sure calls" if self.question == CONFIDENCE else self.calls
            why = f"None of the {calls} has a return yet."
            step = "Run again once some calls have prices."
        elif test.n_sessions:
            why = test.note
            step = CHECK_THE_BARS
        elif self.question == CONFIDENCE:
            why = "No call was surer, or less sure, than its source's others on that side."
            step = "Log confidences that vary."
        else:
            why = f"There are no {self.calls} to judge."
            step = "Set a lower threshold, as gate under [audit]. Every one tried is recorded."
        return Answer(self.question, test.verdict, "Can't tell.", [why], step)


def _is_a_pace(test: EdgeRow) -> bool:
    """Returns whether no call may be said to have made the test's figure.

    At a fixed horizon, an open call counts at its pace so far. In a record of under two windows,
    those may be most of the calls.
    """
    return bool(test.horizon != OWN and test.n_sessions < 2 * Horizon(test.horizon).window)


def _of_sources(tests: pd.DataFrame, apart: Sequence[Answer]) -> str:
    n, judged = tests["source"].nunique(), tests[tests["verdict"].isin([*CLAIMS, NO_EVIDENCE])]
    claims = [answer.subject for answer in apart if answer.verdicts & {*CLAIMS, MIXED}]
    if claims:
        has = "has a verdict of its" if len(claims) == 1 else "have verdicts of their"
        return f"Of {n:,} sources, {listing(claims, 3)} {has} own."
    enough = judged["source"].nunique()
    if apart or not enough:
        return ""
    unjudged = f", and {n - enough:,} can't be judged yet" if enough < n else ""
    none = "Neither source" if n == 2 else f"None of the {n:,} sources"
    return f"{none} has a verdict of its own{unjudged}."
