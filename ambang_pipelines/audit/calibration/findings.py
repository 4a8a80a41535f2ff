"""What the calibration says: on the first screen, and in the report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from ambang_pipelines.audit.answer import CALIBRATION, Answer
from ambang_pipelines.audit.calibration.scores import (
    SIGNAL_CALIBRATION,
    SIGNAL_RELIABILITY,
    SOURCE_CALIBRATION,
)
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.edge.verdicts import has_no_moves
from ambang_pipelines.audit.edge.words import NEVER_MOVED
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Figure, Section
from ambang_pipelines.display.calibration import (
    BAND_COLUMN,
    OVERCONFIDENT,
    RELIABILITY_LEGEND,
    SCORE_COLUMNS,
    UNDERCONFIDENT,
    judge_level,
    reliability_plot,
    score_line,
    scored_plot,
    totals,
)
from ambang_pipelines.display.finding import WORST_FIRST, Finding, Tone
from ambang_pipelines.display.preview import Preview, chart_each
from ambang_pipelines.signals.calls import claims_probability, states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE, NO_PROBABILITY, NOUNS
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import listing, share


def calibration_answers(
    overall: pd.DataFrame, by_source: pd.DataFrame, phrases: Phrases, horizon: str
) -> Iterator[Answer]:
    """Yields where confidence is too high or too low: of all sources, then of each that differs."""
    together = _level(overall, phrases, horizon)
    levels = {
        str(name): _level(rows, phrases, horizon) for name, rows in by_source.groupby("source")
    }
    if len(levels) == 1:
        levels = {}
    if together:
        alike = [name for name, own in levels.items() if own and own.verdict == together.verdict]
        whom = "each source" if len(alike) == len(levels) else listing(alike, 3)
        also = f"That holds for {whom}." if alike else ""
        yield replace(together, details=[*together.details, also])
    for name, own in levels.items():
        if own and not (together and own.verdict == together.verdict):
            yield replace(own, subject=name)


def _level(scores: pd.DataFrame, phrases: Phrases, horizon: str) -> Answer | None:
    """Returns the answer at `horizon` or, if the level is not shown to be off there, at another."""
    for row in sorted(scores.itertuples(), key=lambda row: row.horizon != horizon):
        level, tone, _ = judge_level(row, "call")
        if level not in (OVERCONFIDENT, UNDERCONFIDENT):
            continue
        held = "" if row.horizon == horizon else f" when held {phrases.held(row.horizon)}"
        claimed, right = share(row.mean_confidence), share(row.hit_rate)
        details = [
            f"It claimed {claimed} and was right {right} of the time{held}.",
            f"Allowing for luck, that is {share(row.hit_low)} to {share(row.hit_high)}.",
        ]
        step = "Don't read a confidence as the chance of being right."
        return Answer(CALIBRATION, level[:-1].lower(), level, details, step, tone, row.horizon)
    return None


def signal_findings(results: Results) -> list[Finding]:
    """Returns one finding over all horizons. The audit judges the order; this judges the level."""
    why = _why_not(results)
    if why:
        return [Finding("Calibration", "Does not apply.", why)]
    scores = results.read(SIGNAL_CALIBRATION)
    overall = {row.horizon: row for row in scores[scores["band"].isna()].itertuples()}
    if not overall:
        return []
    by_answer: dict[str, list[str]] = {}
    grounds: dict[Tone, str] = {}
    for horizon, row in overall.items():
        answer, tone, why = judge_level(row, "call")
        by_answer.setdefault(answer, []).append(horizon)
        grounds.setdefault(tone, f"{Phrases.at(horizon).capitalize()}: {why}")
    answers = [f"{answer[:-1]} {Phrases.at(*horizons)}." for answer, horizons in by_answer.items()]
    worst = min(grounds, key=WORST_FIRST.index)
    return [
        Finding(
            subject="Calibration",
            answer=" ".join(answers if len(answers) > 1 else by_answer),
            detail="This reads a call's confidence as its chance of a positive "
            f"{'adjusted ' if benchmark_name(results) else ''}return. {grounds[worst]}",
            numbers=tuple(score_line(horizon, row) for horizon, row in overall.items()),
            tone=worst,
        )
    ]


def _why_not(results: Results) -> str | None:
    calls = results.read(ENTRIES)
    if not states_confidence(calls):
        return NO_CONFIDENCE
    if has_no_moves(results.read(EDGE)):
        return NEVER_MOVED
    signals = results.study.signals
    if signals is None or signals.is_probability:
        return None if claims_probability(signals, calls) else NO_PROBABILITY
    return f"A {NOUNS.get(signals.means, 'signed score')} is no probability."


def reliability_sections(results: Results) -> Iterator[Section]:
    """Yields the section, where confidences are chances and some call has a price."""
    scores, curves = results.read(SIGNAL_CALIBRATION), results.read(SIGNAL_RELIABILITY)
    if _why_not(results) or curves.empty:
        return
    horizons, capped = results.charted(6)
    plots = [
        scored_plot(horizon, curve, scores[scores["horizon"] == horizon])
        for horizon, curve in curves.groupby("horizon", sort=False)
        if horizon in horizons
    ]
    yield Section(
        "reliability",
        "Is a confidence the chance of being right?",
        "Are calls made at 80% right eight times in ten? Below the diagonal they claim too much. "
        "Confidence can rank the outcomes well and still be too high.",
        [
            *signal_findings(results),
            Figure(plots, capped.strip(), RELIABILITY_LEGEND),
            *g.folded(
                "Each source",
                SOURCE_CALIBRATION,
                results.read(SOURCE_CALIBRATION),
                (g.HORIZON, g.text("Source", "source"), *SCORE_COLUMNS),
            ),
            *g.folded(
                "Every band", SIGNAL_CALIBRATION, scores, (g.HORIZON, BAND_COLUMN, *SCORE_COLUMNS)
            ),
        ],
    )


PREVIEWS = {
    SIGNAL_CALIBRATION: Preview(summary=totals()),
    SIGNAL_RELIABILITY: Preview(charts=chart_each(["horizon"], partial(reliability_plot, ""))),
}
