"""Calibration: are the calls right as often as their confidence says?"""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.markouts.entries import on_benchmark
from ambang_pipelines.audit.markouts.tables import ENTRIES
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.audit.ranks.sections import NOTHING_PRICED
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Figure, Section
from ambang_pipelines.display.calibration import (
    BAND_COLUMN,
    RELIABILITY_LEGEND,
    SCORE_COLUMNS,
    judge_level,
    reliability_plot,
    score_line,
    scored_plot,
    totals,
)
from ambang_pipelines.display.finding import WORST_FIRST, Finding, Tone
from ambang_pipelines.display.preview import Preview, chart_each
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import to_dates, to_stamps
from ambang_pipelines.signals.calls import states_confidence
from ambang_pipelines.signals.words import NO_CONFIDENCE, NOUNS
from ambang_pipelines.stats.calibration import Calls, Resampling, band_of, reliability, score
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, text
from ambang_pipelines.strategy.calibration_tables import BAND, CURVE, SCORES
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.wording import listing

_HORIZON = {"horizon": text("The horizon.")}

SIGNAL_CALIBRATION = Table(
    "signal_calibration",
    "One row per horizon and confidence band of the priced signals. "
    "A hit is a positive adjusted return. Calls on the benchmark itself are left out.",
    _HORIZON | {"band": BAND} | SCORES,
    key=("horizon", "band"),
    by_horizon=True,
)

SIGNAL_RELIABILITY = Table(
    "signal_reliability",
    "One row per horizon and stated confidence of the priced signals.",
    _HORIZON | CURVE,
    key=("horizon", "confidence"),
    by_horizon=True,
)

SOURCE_CALIBRATION = Table(
    "source_calibration",
    "One row per horizon and source of the priced signals, where the log names its sources.",
    _HORIZON | {"source": text("Who made the calls.")} | SCORES,
    key=("horizon", "source"),
    by_horizon=True,
)


def calibrate_signals(
    markouts: pd.DataFrame, sources: pd.DataFrame, horizons: Sequence[Horizon], audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    calendar, resampling = audit_calendar(audit), Resampling.of(audit)
    markouts = markouts.dropna(subset="confidence")
    # Against itself the benchmark earns zero, which is neither a hit nor a miss.
    markouts = markouts[~on_benchmark(markouts, audit)].merge(sources, "left", "signal_id")
    scores: list[Row] = []
    curves: list[Row] = []
    for horizon in horizons:
        priced = markouts[(markouts["horizon"] == horizon) & markouts["adjusted_bps"].notna()]
        confidence, hit = priced["confidence"].to_numpy(), priced["adjusted_bps"].to_numpy() > 0
        ended_on = calendar.local_dates(to_stamps(priced["exit_at"]))
        calls = Calls.of(confidence, hit, to_dates(priced["session"]), ended_on, resampling)
        groups = [
            ({name: value}, calls.only(rows))
            for name, by in (("band", band_of(confidence)), ("source", "source"))
            for value, rows in sorted(priced.groupby(by).indices.items())
        ]
        keys, parts = zip(({}, calls), *groups, strict=True)
        found = zip(keys, score(list(parts)), strict=True)
        scores += [{"horizon": horizon} | key | row for key, row in found]
        curves += reliability(calls).assign(horizon=horizon).to_dict("records")
    return (
        SIGNAL_CALIBRATION.of_rows(row for row in scores if "source" not in row),
        SIGNAL_RELIABILITY.of_rows(curves),
        SOURCE_CALIBRATION.of_rows(row for row in scores if "source" in row),
    )


def signal_findings(results: Results) -> list[Finding]:
    """One finding over all horizons. The audit judges the order; this judges the level."""
    if why := _why_not(results):
        return [Finding("Calibration", "Does not apply.", why)]
    scores = results.read(SIGNAL_CALIBRATION)
    totals = {row.horizon: row for row in scores[scores["band"].isna()].itertuples()}
    if not totals:
        return []
    by_answer: dict[str, list[str]] = {}
    grounds: dict[Tone, str] = {}
    for horizon, row in totals.items():
        answer, tone, why = judge_level(row, "signal")
        by_answer.setdefault(answer, []).append(horizon)
        grounds.setdefault(tone, f"At {horizon}: {why}")
    answers = [
        f"{answer[:-1]} at {listing(horizons, 10)}." for answer, horizons in by_answer.items()
    ]
    worst = min(grounds, key=WORST_FIRST.index)
    return [
        Finding(
            subject="Calibration",
            answer=" ".join(answers if len(answers) > 1 else by_answer),
            detail="This reads a signal's confidence as its chance of a positive "
            f"{'adjusted ' * bool(benchmark_name(results))}return. {grounds[worst]}",
            numbers=tuple(score_line(horizon, row) for horizon, row in totals.items()),
            tone=worst,
        )
    ]


def _why_not(results: Results) -> str | None:
    if not states_confidence(results.read(ENTRIES)):
        return NO_CONFIDENCE
    if (signals := results.study.signals) is None or signals.is_probability:
        return None
    return f"A {NOUNS.get(signals.means, 'signed score')} is no probability."


def _section(results: Results) -> Section:
    if _why_not(results):
        return Section("reliability", "Reliability", blocks=signal_findings(results))
    scores, curves = results.read(SIGNAL_CALIBRATION), results.read(SIGNAL_RELIABILITY)
    if curves.empty:
        return Section("reliability", "Reliability", NOTHING_PRICED)
    horizons, capped = results.charted(6)
    plots = [
        scored_plot(horizon, curve, scores[scores["horizon"] == horizon])
        for horizon, curve in curves.groupby("horizon", sort=False)
        if horizon in horizons
    ]
    return Section(
        "reliability",
        "Reliability",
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


ANALYSIS = Analysis(
    calibrate_signals,
    [SIGNAL_CALIBRATION, SIGNAL_RELIABILITY, SOURCE_CALIBRATION],
    lambda results: [_section(results)],
    signal_findings,
    {
        SIGNAL_CALIBRATION: Preview(summary=totals()),
        SIGNAL_RELIABILITY: Preview(charts=chart_each(["horizon"], partial(reliability_plot, ""))),
    },
    # `signed` keeps the tables that it has always had.
    applies=lambda study: study.signals and study.signals.means not in NOUNS,
)
