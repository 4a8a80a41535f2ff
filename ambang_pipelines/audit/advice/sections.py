"""The advice, the replay, the thresholds and the recalibration, as parts of the report."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.sources import advice_column, ranked_sources
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    AS_LOGGED,
    BY_EDGE,
    FLAT,
    GATED,
    LEARNED_GATE,
    PORTFOLIO,
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
    RecalibrationRow,
)
from ambang_pipelines.audit.answer import ANSWERS, WHOM, finding_of
from ambang_pipelines.audit.edge.sections import SOURCE
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Scale
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Fold, When
from ambang_pipelines.display.choices import ALL, Choices, source_of
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.preview import Preview, some_columns, tally
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing, sentence, share

COIN_BRIER = 0.25
_MOST_STEPS = 5
_RULES = {
    FLAT: "every call",
    GATED: "above the study's threshold",
    BY_EDGE: "sized by confidence",
    LEARNED_GATE: "above a threshold chosen in advance",
    AS_LOGGED: "sized as logged",
}


def advice_blocks(results: Results, choices: Choices) -> Iterator[Block]:
    """Yields the advice for all sources, and for each that can be chosen."""
    answers, advised = results.read(ANSWERS), advice_column(results)
    together = answers[(answers["question"] == WHOM) & answers["subject"].isna()]
    yield choices.when([*map(finding_of, together.itertuples())], ALL)
    for row in choices.among(ranked_sources(results).drop(columns="horizon")).itertuples():
        if pd.notna(row.source):
            tag: Any = advised.cell(row)
            yield choices.of_row(
                row, Finding(row.source, sentence(tag.text), row.reason, tone=tag.tone)
            )


def reasons_fold(results: Results) -> list[Fold]:
    columns = (SOURCE, advice_column(results), g.column("Why", "reason", str, "text"))
    grid = g.grid(ADVICE, ranked_sources(results), columns, cards=True)
    return [Fold("Each source's advice, and why", [grid])] if len(grid.rows) > 1 else []


def replay_fold(results: Results, choices: Choices) -> list[Fold]:
    columns = [
        *(SOURCE, g.HORIZON, g.column("Rule", "rule", _RULES.__getitem__, "word")),
        g.whole("Calls", "n_taken"),
        g.decimal("Return", "total_return", "+.1%"),
        g.decimal("Sharpe", "sharpe"),
        g.decimal("Drawdown", "max_drawdown", ".1%"),
        g.decimal("Turnover", "turnover", ".0%"),
        g.whole("Unfunded", "n_unfunded"),
    ]
    if benchmark := benchmark_name(results):
        columns.append(g.decimal(benchmark, "benchmark_return", "+.1%"))
        columns.append(g.decimal("Its Sharpe", "benchmark_sharpe"))
    return choices.folded("The account, by each rule", PORTFOLIO, results.read(PORTFOLIO), columns)


def thresholds_fold(results: Results, choices: Choices) -> list[Fold]:
    columns = (
        *(SOURCE, g.HORIZON, g.column("Threshold", "gate", Scale.of(results.study).words)),
        *(g.whole("Calls", "n"), g.percent("Share", "share")),
        g.column("Simple average, bps", "mean_bps", bps),
        g.flags("", {"chosen": "the rule's next choice"}),
    )
    return choices.folded("Every threshold", THRESHOLDS, results.read(THRESHOLDS), columns)


def recalibrations(results: Results, choices: Choices) -> Iterator[When]:
    """Yields what each stated confidence is worth, where the log states one and it varies."""
    signals = results.study.signals
    if signals is None or signals.means != "confidence":
        return
    levels = defaultdict(list)
    for level in results.read(RECALIBRATION).dropna(subset="calibrated").itertuples():
        levels[source_of(level), level.horizon].append(level)
    for score in choices.among(results.read(RECALIBRATION_SCORES)).itertuples():
        its = sorted(levels[source_of(score), score.horizon], key=lambda level: level.confidence)
        if len(its) > 1:
            scale = Scale.of(results.study, source_of(score))
            yield choices.of_row(score, recalibration(score, its, scale))


def recalibration(score: RecalibrationRow, levels: list[TableRow], scale: Scale) -> Finding:
    """Returns the map from confidence to a chance, if it beat a coin and the log on new calls."""
    stated = "" if pd.isna(score.brier_stated) else f", the log's {score.brier_stated:.3f}"
    tried = (
        f"On {count(score.n, 'call')} that it had not seen, its Brier score was "
        f"{score.brier_calibrated:.3f}{stated} and a coin's {COIN_BRIER:.3f}. Lower is better."
    )
    # A lead that the figures would not show is none.
    brier = round(score.brier_calibrated, 3)
    if brier >= COIN_BRIER or brier >= round(score.brier_stated, 3):
        rival = "a coin" if brier >= COIN_BRIER else "the log"
        detail = f"A map from confidence to the chance of being right did no better than {rival}."
        return Finding("", "Don't recalibrate.", f"{detail} {tried}")
    steps = []
    for chance, alike in groupby(levels, lambda level: share(level.calibrated)):
        first, *rest = (scale.words(level.confidence) for level in alike)
        steps.append(f"{first} to {rest[-1]} as {chance}" if rest else f"{first} as {chance}")
    if len(steps) > _MOST_STEPS:
        steps = [steps[i * (len(steps) - 1) // (_MOST_STEPS - 1)] for i in range(_MOST_STEPS)]
        tried = f"The table recalibration has every step, on a scale of 0 to 1. {tried}"
    detail = f"Read {listing(steps, _MOST_STEPS)}. {tried}"
    return Finding("", "A confidence can be turned into a chance.", detail)


PREVIEWS = {
    ADVICE: Preview(tally("action"), some_columns("source", "action", "horizon", "gate", "reason"))
}
