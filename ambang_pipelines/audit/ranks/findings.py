"""The audit in plain words: the headline, each horizon, and the threshold.

Every answer comes from `headline_tests`, never from the uncorrected labels of `statistics`. So a
horizon can read as a claim only where the headline makes one.
"""

from collections.abc import Sequence

from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.ranks import words
from ambang_pipelines.audit.ranks.evidence import Evidence, read_evidence
from ambang_pipelines.audit.ranks.labels import (
    GATE_MEAN,
    MIXED,
    NO_EVIDENCE,
    REVERSE_SKILL,
    RHO,
    SKILL,
    TOO_SHORT,
    VERDICTS,
)
from ambang_pipelines.audit.ranks.tables import HEADLINE, HeadlineRow
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.market.symbols import spelling_advice
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing, sentence

Answer = tuple[str, Tone]

_CANT_TELL: Answer = ("Can't tell.", "unknown")
_HEADLINES: dict[str, Answer] = {
    SKILL: ("Confidence ranks the outcomes.", "good"),
    REVERSE_SKILL: ("Confidence points the wrong way.", "bad"),
    MIXED: ("Confidence is right at one horizon and wrong at another.", "unknown"),
    NO_EVIDENCE: ("No evidence that confidence ranks the outcomes.", "unknown"),
}
_HORIZONS: dict[str, Answer] = {
    SKILL: ("Higher confidence did better.", "good"),
    REVERSE_SKILL: ("Higher confidence did worse.", "bad"),
    NO_EVIDENCE: ("No evidence.", "unknown"),
}
_GATES: dict[str, Answer] = {
    SKILL: ("The calls at the threshold paid, before costs.", "good"),
    REVERSE_SKILL: ("The threshold admits losing calls.", "bad"),
    MIXED: ("The calls at the threshold won at one horizon and lost at another.", "unknown"),
    NO_EVIDENCE: ("No evidence that the threshold earned anything.", "unknown"),
}


def rank_findings(results: Results) -> list[Finding]:
    """Returns the headline first, then one finding for each horizon, then the threshold's."""
    headline = next(results.read(HEADLINE).itertuples(), None)
    if headline is None:
        return []
    if not states_confidence(results.read(ENTRIES)):
        return [
            Finding(name, "Does not apply.", NO_CONFIDENCE) for name in ("Headline", "Threshold")
        ]
    evidence = read_evidence(results)
    rho, gate = ([e for e in evidence if e.test.estimand == name] for name in (RHO, GATE_MEAN))
    markouts, lack = results.read(MARKOUTS), _without_bars(results)
    statuses, horizons, told = markouts[["horizon", "status"]], [], set[str]()
    for look in rho:
        why = words.unpriced(statuses[statuses["horizon"] == look.test.horizon], *lack)
        # The remedy is given once.
        horizons.append(_horizon(look, why[:1] + [mend for mend in why[1:] if mend not in told]))
        told.update(why)
    rival = "the benchmark" if benchmark_name(results) else "cash"
    return [
        _headline(headline, rho),
        *horizons,
        _gate(gate, Phrases.of(results.study), headline.verdict, rival),
    ]


def _without_bars(results: Results) -> tuple[list[str], str | None]:
    """Returns the symbols with no bars, and the advice for those that may only be misspelt."""
    entries, files = results.read(ENTRIES), results.read(BAR_FILES)
    held = set(files.loc[files["kind"] == "bars", "symbol"])
    listed = set(entries.loc[entries["screen"].isna(), "symbol"].unique())
    advice = spelling_advice(entries["symbol"].unique(), held, results.study.audit.calendar)
    return sorted(listed - held), advice


def _headline(headline: HeadlineRow, rho: Sequence[Evidence]) -> Finding:
    at = headline.horizon
    shown = next(look for look in rho if look.test.horizon == at)
    coverage = f"At {at}, {words.coverage(shown.statistic)}."
    if headline.verdict not in _HEADLINES or shown.is_diluted:
        answer, tone = _CANT_TELL
        return Finding("Headline", answer, " ".join([*shown.obstacles(), coverage]), tone=tone)

    answer, tone = _HEADLINES[headline.verdict]
    claims = _claims(rho, "did better", "did worse")
    if claims:
        sentences = [f"Higher confidence {claims}.", _agreement(rho)]
    else:
        sentences = [
            f"No horizon passes both intervals and the placebo{_corrected(rho)}.",
            f"At {at}, {shown.detectable()}; a smaller one may still be there.",
        ]
    unjudged = [look.test.horizon for look in rho if look.test.verdict not in _HORIZONS]
    if unjudged:
        sentences.append(f"Nothing can be told {Phrases.at(*unjudged)}.")
    numbers = (
        f"ρ {words.figure(headline.estimate, RHO)} at {at}; "
        f"{100 * headline.level:.4g}% intervals: {words.intervals(headline, RHO)}",
        f"placebo {words.p_value(headline.p_value)}; "
        f"a claim takes {1 - headline.level:.3g} or less",
    )
    return Finding("Headline", answer, " ".join([*sentences, coverage]), numbers, tone)


def _horizon(rho: Evidence, unpriced: Sequence[str]) -> Finding:
    test, coverage = rho.test, words.coverage(rho.statistic)
    answer, tone = _HORIZONS.get(test.verdict, _CANT_TELL)
    sentences = [sentence(coverage)]
    if test.verdict == TOO_SHORT and rho.is_short:
        needed = f"ruling out chance takes about {test.sessions_needed:,}"
        sentences = [sentence(f"{coverage}; {needed}")]
    elif test.verdict == NO_EVIDENCE:
        sentences += [*rho.near_miss(), sentence(rho.detectable())]
    elif test.n:
        sentences += rho.obstacles()
    terminal = rho.statistic.n_terminal_prints
    if terminal:
        sentences.append(f"{count(terminal, 'call')} ended early, on a symbol's last bar.")
    return Finding(test.horizon, answer, " ".join([*sentences, *unpriced]), rho.numbers(), tone)


def _gate(gate: Sequence[Evidence], phrases: Phrases, headline: str, rival: str) -> Finding:
    best = min(gate, key=lambda look: (VERDICTS.index(look.test.verdict), -look.test.n_sessions))
    mixed = {SKILL, REVERSE_SKILL} <= {look.test.verdict for look in gate}
    answer, tone = _GATES.get(MIXED if mixed else best.test.verdict, _CANT_TELL)
    bar = f"a confidence of {phrases.confidence(phrases.audit.gate)} or more"

    claims = _claims(gate, f"beat {rival}", f"trailed {rival}")
    if claims:
        sentences = [f"Calls with {bar} {claims}.", _agreement(gate)]
        if headline != best.test.verdict:
            sentences.append("That does not show that they differ from the calls turned away.")
    elif best.test.verdict == NO_EVIDENCE:
        sentences = [
            f"At no horizon do calls with {bar} pass both intervals and the placebo"
            f"{_corrected(gate)}.",
            f"At {best.test.horizon}, {best.detectable()}.",
        ]
    elif best.test.n:
        calls = count(best.test.n, "priced call has", "priced calls have")
        sentences = [f"At {best.test.horizon}, {calls} {bar}.", *best.obstacles()]
    else:
        sentences = [f"No priced call has {bar}."]
        if any(look.sessions for look in gate):
            sentences.append("Set a lower one, as gate under [audit]. Every one tried is recorded.")
    numbers = tuple(line for look in gate for line in look.numbers())
    return Finding("Threshold", answer, " ".join(sentences), numbers, tone)


def _claims(evidence: Sequence[Evidence], better: str, worse: str) -> str:
    """Such as "did better at 1h and 1d, and did worse at 5d"; empty where there is no claim."""
    return ", and ".join(
        f"{verb} at {listing(horizons, most=len(horizons))}"
        for verdict, verb in ((SKILL, better), (REVERSE_SKILL, worse))
        if (horizons := [look.test.horizon for look in evidence if look.test.verdict == verdict])
    )


def _agreement(horizons: Sequence[Evidence]) -> str:
    return f"Both intervals and the placebo agree{_corrected(horizons)}."


def _corrected(horizons: Sequence[Evidence]) -> str:
    return f", corrected for {len(horizons)} horizons" if len(horizons) > 1 else ""
