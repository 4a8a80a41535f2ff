"""Reliability: of the audited signals, and of each rule strategy's record."""

import pandas as pd

from ambang_pipelines.audit.ranks.sections import NOTHING_PRICED
from ambang_pipelines.audit.ranks.words import share
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Part, Results, Section
from ambang_pipelines.display.charts import Plot, Tag
from ambang_pipelines.display.reliability import reliability_plot
from ambang_pipelines.strategy.calibration_tables import (
    RECORD_CALIBRATION,
    RELIABILITY,
    SIGNAL_CALIBRATION,
    SIGNAL_RELIABILITY,
    STRATEGY_RECORDS,
)
from ambang_pipelines.strategy.tables import SNAPSHOT_FIELDS

MOST_STRATEGIES = 12

_LEGEND = {
    "rule": "right as often as claimed",
    "line accent": "the best rising fit",
    "dot": "a group of calls, with its 95% interval",
    "dot weak": "too few to judge",
}
_SCORES = (
    g.whole("n", "n"),
    g.percent("Claimed", "mean_confidence"),
    g.percent("Right", "hit_rate"),
    g.between("95% interval", "hit_low", "hit_high", share),
    g.decimal("Brier", "brier", ".3f"),
    g.decimal("Skill", "skill"),
    g.GridColumn("Note", lambda row: Tag("small", "unknown") if row.small else "", "word"),
)
_BAND = g.GridColumn("Confidence", lambda row: "all" if pd.isna(row.band) else row.band, "date")
_RECORD = g.GridColumn("Record", lambda row: _record(row.backfilled), "word")
_GROUPS = (
    _RECORD,
    g.word("Scope", "scope"),
    g.text("Regime", "regime"),
    g.text("Phase", "phase"),
    _BAND,
    *_SCORES,
)
_RECORDS = (
    g.text("Strategy", "strategy"),
    g.column("Version", "version", lambda version: version[:12], "date"),
    _RECORD,
    g.whole("Graded", "n_graded"),
    g.whole("Not evaluable", "n_not_evaluable"),
    g.whole("Pending", "n_pending"),
    g.whole("Long or short", "n_directional"),
    g.whole("Degraded", "n_degraded"),
    g.flags("Note", {"current": "current"}),
)
_FIELDS = (
    g.text("Field", "field"),
    g.text("Label", "label"),
    g.word("Holds", "kind"),
    g.percent("Has a value", "resolved_share"),
)
_SCOPES = {"directional": "LONG and SHORT", "abstention": "NO_TRADE"}


def reliability(results: Results) -> Section:
    scores, curves = results.read(SIGNAL_CALIBRATION), results.read(SIGNAL_RELIABILITY)
    if curves.empty:
        return Section("reliability", "Reliability", NOTHING_PRICED)
    horizons, capped = results.charted(6)
    plots = [
        _plot(horizon, curve, scores[scores["horizon"] == horizon])
        for horizon, curve in curves.groupby("horizon", sort=False)
        if horizon in horizons
    ]
    return Section(
        "reliability",
        "Reliability",
        "Are calls made at 80% right eight times in ten? Below the diagonal they claim too much. "
        "Confidence can rank the outcomes well and still be too high.",
        [
            *results.findings.calibration,
            Figure(plots, capped.strip(), _LEGEND),
            *g.folded("Every band", SIGNAL_CALIBRATION, scores, (g.HORIZON, _BAND, *_SCORES)),
        ],
    )


def strategy_part(results: Results) -> Part:
    title, records = "Strategy", results.read(STRATEGY_RECORDS)
    if not results.study.strategies:
        why = "No rules are run. Add [strategies] to grade the decisions of readable rules."
        return Part("strategy", title, why_absent=why)
    if records.empty:
        why = "No strategy has written a receipt yet, because there is no snapshot to decide on."
        return Part("strategy", title, why_absent=why)
    names = list(records["strategy"].unique())
    sections = [_strategy(results, name, i) for i, name in enumerate(names)]
    lead = (
        "A backfilled receipt was written after its outcome could be known, so it is never "
        "counted with the forward record."
    )
    if len(names) > MOST_STRATEGIES:
        lead += f" The first {MOST_STRATEGIES} of {len(names):,} strategies have charts and tables."
    folds = [
        *g.folded("Every version's record", STRATEGY_RECORDS, records, _RECORDS),
        *g.folded("The fields", SNAPSHOT_FIELDS, results.read(SNAPSHOT_FIELDS), _FIELDS),
    ]
    return Part("strategy", title, [*sections, Section("records", "The records", lead, folds)])


def _strategy(results: Results, name: str, place: int) -> Section:
    subjects = [f"{name}, {_record(backfilled)}" for backfilled in (False, True)]
    blocks: list[Block] = [each for each in results.findings.strategies if each.subject in subjects]
    if not blocks:
        why = "Its current rules have no receipt. Those of earlier versions are among the records."
        return Section(f"strategy-{place}", name, why)
    if place < MOST_STRATEGIES:
        records = results.read(STRATEGY_RECORDS)
        current = records.loc[records["current"] & (records["strategy"] == name), "version"]
        scores, curves = (
            frame[frame["version"].isin(current) & (frame["strategy"] == name)]
            for frame in map(results.read, (RECORD_CALIBRATION, RELIABILITY))
        )
        plots = [
            _plot(
                f"{_SCOPES[scope]}, {_record(backfilled)}",
                curve,
                scores[(scores["backfilled"] == backfilled) & (scores["scope"] == scope)],
            )
            for (backfilled, scope), curve in curves.groupby(["backfilled", "scope"], sort=False)
            if scope in _SCOPES
        ]
        blocks += [Figure(plots, legend=_LEGEND)] if plots else []
        apart = scores[scores["scope"].isin(_SCOPES) & (scores["n"] > 0)]
        blocks += g.folded("By regime, phase and band", RECORD_CALIBRATION, apart, _GROUPS)
    return Section(f"strategy-{place}", name, blocks=blocks)


def _plot(title: str, curve: pd.DataFrame, scores: pd.DataFrame) -> Plot:
    """Small groups would bury the others. Where all are small, their total stands for them."""
    total, groups = scores[scores["band"].isna()], scores[scores["band"].notna() & ~scores["small"]]
    shown = groups if len(groups) else total[total["n"] > 0]
    return reliability_plot(title, curve, shown.itertuples(), weak=total["small"].any())


def _record(backfilled: bool) -> str:
    return "backfilled" if backfilled else "forward"
