"""Each rule strategy's record in the report, and its tables in the UI."""

from functools import partial

from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Section
from ambang_pipelines.display.calibration import (
    BAND_COLUMN,
    RELIABILITY_LEGEND,
    SCORE_COLUMNS,
    reliability_plot,
    scored_plot,
    totals,
)
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.preview import Preview, chart_each, counts, tally
from ambang_pipelines.store.results import Results
from ambang_pipelines.strategy.calibration_tables import (
    CALIBRATION,
    RECORD_CALIBRATION,
    RELIABILITY,
    STRATEGY_RECORDS,
)
from ambang_pipelines.strategy.findings import strategy_findings
from ambang_pipelines.strategy.tables import OUTCOMES, RECEIPTS, SNAPSHOT_FIELDS
from ambang_pipelines.wording import count

MOST_STRATEGIES = 12

_RECORD = g.GridColumn("Record", lambda row: _record(row.backfilled), "word")
_GROUPS = (
    _RECORD,
    g.word("Scope", "scope"),
    g.text("Regime", "regime"),
    g.text("Phase", "phase"),
    BAND_COLUMN,
    *SCORE_COLUMNS,
    g.percent("By chance", "chance_rate"),
)
_RECORDS = (
    g.text("Strategy", "strategy"),
    g.column("Version", "version", lambda version: version[:12], "date"),
    _RECORD,
    g.whole("Graded", "n_graded"),
    g.whole("Not evaluable", "n_not_evaluable"),
    g.whole("Of those, no exit", "n_no_exit"),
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


def strategy_sections(results: Results) -> list[Section]:
    """Returns a section for each of the first rules with a receipt, and one for all the records."""
    records, found = results.read(STRATEGY_RECORDS), strategy_findings(results)
    if records.empty:
        return []
    names = list(records["strategy"].unique())
    answers = {name: [f for f in found if f.subject in _subjects(name)] for name in names}
    sections = [
        Section(f"strategy-{place}", name, blocks=[*answers[name], *_scores(results, name)])
        for place, name in enumerate(names[:MOST_STRATEGIES])
        if answers[name]
    ]
    others = [finding for name in names[MOST_STRATEGIES:] for finding in answers[name]]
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
    graded = Finding(
        "", f"{count(records['n_graded'].sum(), 'receipt is', 'receipts are')} graded."
    )
    return [*sections, Section("records", "The records", lead, [graded, *others, *folds])]


def _subjects(name: str) -> list[str]:
    return [f"{name}, {_record(backfilled)}" for backfilled in (False, True)]


def _scores(results: Results, name: str) -> list[Block]:
    """Returns the charts and the table of a strategy's current rules."""
    records = results.read(STRATEGY_RECORDS)
    current = records.loc[records["current"] & (records["strategy"] == name), "version"]
    scores, curves = (
        frame[frame["version"].isin(current) & (frame["strategy"] == name)]
        for frame in map(results.read, (RECORD_CALIBRATION, RELIABILITY))
    )
    plots = [
        scored_plot(
            f"{_SCOPES[scope]}, {_record(backfilled)}",
            curve,
            scores[(scores["backfilled"] == backfilled) & (scores["scope"] == scope)],
        )
        for (backfilled, scope), curve in curves.groupby(["backfilled", "scope"], sort=False)
        if scope in _SCOPES
    ]
    apart = scores[scores["scope"].isin(_SCOPES) & (scores["n"] > 0)]
    figures = [Figure(plots, legend=RELIABILITY_LEGEND)] if plots else []
    return [*figures, *g.folded("By regime, phase and band", RECORD_CALIBRATION, apart, _GROUPS)]


def _record(backfilled: bool) -> str:
    return "backfilled" if backfilled else "forward"


_DIRECTIONAL = "headline and scope == 'directional'"
PREVIEWS = {
    RECEIPTS: Preview(summary=counts("strategy", "side")),
    OUTCOMES: Preview(tally("result")),
    CALIBRATION: Preview(summary=totals("strategy", "scope", "backfilled")),
    RELIABILITY: Preview(
        charts=chart_each(["strategy", "scope"], partial(reliability_plot, ""), _DIRECTIONAL)
    ),
}
