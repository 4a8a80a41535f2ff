"""The audit in plain words: the headline, each horizon, and the gate.

Every answer comes from `headline_tests`, never from the uncorrected labels of `statistics`. So a
horizon can read as a claim only where the headline makes one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ambang_pipelines.report.findings import audit_words as words
from ambang_pipelines.report.findings.finding import Finding, Tone
from ambang_pipelines.schemas import labels
from ambang_pipelines.schemas.labels import GATE_MEAN, REVERSE_SKILL, RHO, SKILL
from ambang_pipelines.schemas.markouts import ENTRIES, MARKOUTS
from ambang_pipelines.schemas.statistics import HEADLINE, HEADLINE_TESTS, PLACEBO, STATISTICS
from ambang_pipelines.store.tables import Tables
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count, listing

_CANT_TELL: tuple[str, Tone] = ("Can't tell.", "unknown")
_HEADLINES: dict[str, tuple[str, Tone]] = {
    SKILL: ("Confidence is earned.", "good"),
    REVERSE_SKILL: ("Confidence points the wrong way.", "bad"),
    labels.MIXED: ("Confidence is right at one horizon and wrong at another.", "unknown"),
    labels.NO_EVIDENCE: ("No evidence that confidence is earned.", "unknown"),
}
_HORIZONS: dict[str, tuple[str, Tone]] = {
    SKILL: ("Higher confidence did better.", "good"),
    REVERSE_SKILL: ("Higher confidence did worse.", "bad"),
    labels.NO_EVIDENCE: ("No evidence.", "unknown"),
}


@dataclass(frozen=True)
class _Evidence:
    """One horizon's and estimand's rows of `headline_tests`, `statistics` and `placebo`."""

    test: Any
    statistic: Any
    placebo: Any


def findings(study: Study, tables: Tables) -> list[Finding]:
    """The headline first, then one finding for each horizon, then the gate's."""
    headline = tables.read(HEADLINE)
    if headline.empty:
        return []
    tests, statistics, placebo = (
        {(row.horizon, row.estimand): row for row in tables.read(table).itertuples()}
        for table in (HEADLINE_TESTS, STATISTICS, PLACEBO)
    )
    evidence = {key: _Evidence(tests[key], statistics[key], placebo[key]) for key in tests}
    rho, gate = ([evidence[key] for key in tests if key[1] == name] for name in (RHO, GATE_MEAN))

    markouts, entries = tables.read(MARKOUTS), tables.read(ENTRIES)
    fetchable = ~markouts["symbol"].isin(entries.loc[entries["screen"].notna(), "symbol"])
    horizons = []
    for each in rho:
        rows = markouts["horizon"] == each.test.horizon
        horizons.append(_horizon(each, words.unpriced(markouts[rows], fetchable[rows])))
    return [_headline(next(headline.itertuples()), rho), *horizons, _gate(gate, study.audit.gate)]


def _headline(headline: Any, rho: Sequence[_Evidence]) -> Finding:
    answer, tone = _HEADLINES.get(headline.verdict, _CANT_TELL)
    shown = next(each for each in rho if each.test.horizon == headline.horizon)
    at, numbers = headline.horizon, []
    if claims := _claims(rho, "did better", "did worse"):
        detail = f"Higher confidence {claims}. {_agreement(len(rho))}"
    elif headline.verdict == labels.NO_EVIDENCE:
        detail = (
            f"No horizon passes both intervals and the placebo{_corrected(len(rho))}. At {at}, the "
            f"most sensitive, {_detectable(headline)}; a smaller one may still be there."
        )
    else:
        detail = _obstacle(shown)
    if headline.verdict in _HEADLINES:
        if untested := [each.test.horizon for each in rho if each.test.verdict not in _HORIZONS]:
            detail += f" {listing(untested)} could not be judged."
        numbers = [
            f"ρ {words.figure(headline.estimate, RHO)} at {at}; "
            f"{100 * headline.level:.4g}% intervals: {words.intervals(headline, RHO)}",
            f"placebo {words.p_value(headline.p_value)}; "
            f"a claim takes {1 - headline.level:.3g} or less",
        ]
    coverage = words.coverage(shown.statistic)
    detail += f" At {at}, {coverage[0].lower()}{coverage[1:]}."
    return Finding("Headline", answer, detail, tuple(numbers), tone)


def _horizon(rho: _Evidence, unpriced: Sequence[str]) -> Finding:
    test, statistic = rho.test, rho.statistic
    answer, tone = _HORIZONS.get(test.verdict, _CANT_TELL)
    sentences = [f"{words.coverage(statistic)}."]
    if 0 < test.n_sessions < test.sessions_needed and test.verdict == labels.TOO_SHORT:
        needed = f"ruling out chance takes about {test.sessions_needed:,}"
        sentences = [f"{words.coverage(statistic)}; {needed}."]
    elif test.verdict == labels.NO_EVIDENCE:
        detectable = _detectable(test)
        sentences += [*_near_miss(rho), f"{detectable[0].upper()}{detectable[1:]}."]
    elif test.verdict not in _HORIZONS and test.n:
        sentences.append(_obstacle(rho))
    if terminal := statistic.n_terminal_prints:
        sentences.append(f"{count(terminal, 'signal')} ended on a symbol's last bar.")
    return Finding(test.horizon, answer, " ".join([*sentences, *unpriced]), _numbers(rho), tone)


def _gate(gate: Sequence[_Evidence], threshold: float) -> Finding:
    verdicts = {each.test.verdict for each in gate}
    calls = f"Calls with confidence of {threshold:g} or more"
    answer, tone = _CANT_TELL
    if claims := _claims(gate, "beat the benchmark", "trailed the benchmark"):
        answer, tone = {
            (True, False): ("The gated calls beat the benchmark, before costs.", "good"),
            (False, True): ("The gated calls trailed the benchmark.", "bad"),
            (True, True): ("The gated calls won at one horizon and lost at another.", "unknown"),
        }[SKILL in verdicts, REVERSE_SKILL in verdicts]  # type: ignore[assignment]
        detail = (
            f"{calls} {claims}. {_agreement(len(gate))} Whether they differ from the calls that "
            "the gate turned away is another question, which the headline bears on."
        )
    elif judged := [each for each in gate if each.test.verdict == labels.NO_EVIDENCE]:
        answer = "No evidence that the gate earned anything."
        best = min(judged, key=lambda each: each.test.detectable).test
        detail = (
            f"{calls} pass both intervals and the placebo at no horizon{_corrected(len(gate))}. "
            f"At {best.horizon}, {_detectable(best, GATE_MEAN)}."
        )
    elif any(each.test.n for each in gate):
        best = min(gate, key=lambda e: (labels.VERDICTS.index(e.test.verdict), -e.test.n_sessions))
        detail = f"{calls} number {best.test.n:,} at {best.test.horizon}. {_obstacle(best)}"
    else:
        detail = f"No priced signal has a confidence of {threshold:g} or more."
        if any(each.statistic.coverage > 0 for each in gate):
            detail += " Lower gate under [audit] in ambang.toml; every gate tried is recorded."
    numbers = [line for each in gate for line in _numbers(each)]
    return Finding("Gate", answer, detail, tuple(numbers), tone)


def _claims(evidence: Sequence[_Evidence], better: str, worse: str) -> str:
    """ "did better at 1h and 1d, and did worse at 5d", or nothing."""
    return ", and ".join(
        f"{verb} at {listing(horizons, most=len(horizons))}"
        for verdict, verb in ((SKILL, better), (REVERSE_SKILL, worse))
        if (horizons := [each.test.horizon for each in evidence if each.test.verdict == verdict])
    )


def _agreement(horizons: int) -> str:
    return f"Both intervals and the placebo agree{_corrected(horizons)}."


def _corrected(horizons: int) -> str:
    return f", corrected for {horizons} horizons" if horizons > 1 else ""


def _detectable(test: Any, estimand: str = RHO) -> str:
    size = words.figure(test.detectable, estimand, sign="")
    effect = f"a ρ of {size}" if estimand == RHO else f"a mean of {size} bps"
    return f"{effect} would have shown four times in five"


def _near_miss(rho: _Evidence) -> list[str]:
    """Why a significant label in `statistics` is no claim."""
    test = rho.test
    if rho.statistic.label not in (labels.POSITIVE, labels.NEGATIVE):
        return []
    if test.cluster_low * test.cluster_high > 0 and test.block_low * test.block_high > 0:
        return [
            "Both intervals exclude zero, but the same calls on other days can do as much: it may "
            "be a lasting taste for certain stocks, or chance."
        ]
    return ["Both 95% intervals exclude zero, but not once corrected for the number of horizons."]


def _obstacle(evidence: _Evidence) -> str:
    """What stands in the way of a verdict."""
    test, placebo = evidence.test, evidence.placebo
    if test.verdict == labels.UNDEFINED:
        if test.n < 2:
            return "Too few signals could be priced to rank them."
        return "Every confidence is the same, or every return, so there is nothing to rank."
    sentences = []
    if test.verdict == labels.TOO_SHORT and test.n_sessions < test.sessions_needed:
        sentences.append(
            f"The sample is too short: it has {count(test.n_sessions, 'session')}, "
            f"and ruling out chance takes about {test.sessions_needed:,}."
        )
    elif test.verdict == labels.TOO_SHORT:
        sentences.append("Nearly every confidence is the same, and too few sessions have another.")
    if test.n_shifts < test.shifts_needed:
        more = test.shifts_needed - test.n_shifts
        sentences.append(
            f"The bars are too short for a placebo: their {count(placebo.span_sessions, 'session')} "
            f"allow {count(test.n_shifts, 'moved book')}, and a claim takes {test.shifts_needed:,}."
        )
        if test.verdict == labels.NO_PLACEBO:
            mend = "Fill their gaps, or add" if placebo.n_left_out >= more else "Add"
            sentences.append(f"{mend} bars from before or after the signals.")
    return " ".join(sentences)


def _numbers(evidence: _Evidence) -> tuple[str, ...]:
    row, placebo = evidence.statistic, evidence.placebo
    if row.label == labels.UNDEFINED:
        return ()
    value, both = words.figure(row.estimate, row.estimand), words.intervals(row, row.estimand)
    narrow = " (too narrow)" if row.label == labels.TOO_FEW_SESSIONS else ""
    # A p-value that could not have been small would only read as reassurance.
    has_placebo = placebo.n_shifts >= evidence.test.shifts_needed
    tested = f"placebo {words.p_value(evidence.test.p_value)}" if has_placebo else "no placebo"
    if row.estimand == GATE_MEAN:
        return (
            f"{row.horizon}: {value} bps a call, {words.share(row.win_rate)} of {row.n:,} won; "
            f"coverage {words.share(row.coverage)}; {tested}",
            f"  95% intervals{narrow}: {both}",
        )
    if has_placebo:
        low, high = (words.figure(end, RHO) for end in (placebo.placebo_low, placebo.placebo_high))
        tested += f"; 95% of {count(placebo.n_shifts, 'moved book')} gave {low}…{high}"
    return f"ρ {value}; 95% intervals{narrow}: {both}", tested
