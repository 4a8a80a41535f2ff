"""Each monitored strategy: its reading, its verdicts with their power, and its gate."""

import pandas as pd

from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Fold, Section, Text
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.display.finding import Finding, worst_first
from ambang_pipelines.monitor.charts import (
    growth_plot,
    power_timeline,
    verdict_tag,
    verdict_timeline,
)
from ambang_pipelines.monitor.criteria_words import asks_for, grounds
from ambang_pipelines.monitor.findings import monitor_findings
from ambang_pipelines.monitor.tables import (
    AMENDMENTS,
    CURVES,
    GATE,
    VERDICTS,
    CriterionRow,
    VerdictRow,
)
from ambang_pipelines.monitor.verdict import OK, spoken
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table

MOST_MONITORS = 12

_LEGEND = {
    "good": "OK",
    "unknown": "can't tell",
    "bad": "DEGRADED",
    "line accent dashed": "the reference",
}


def _outcome(row: CriterionRow) -> Tag:
    """A criterion that passes for want of evidence, or of a bar, is not drawn as met."""
    if not row.passed:
        return Tag("fails", "bad")
    if row.criterion == "oos_monitor_verdict" and row.value != OK:
        return Tag("no evidence", "unknown")
    return Tag("not set") if pd.isna(row.required) else Tag("passes", "good")


def _ledger_note(row: VerdictRow) -> str:
    notes = {
        f"imported as {spoken(row.verdict)}": row.imported,
        "backfilled": row.backfilled,
        "all calls, before costs": row.all_calls,
        "marks revised since": row.revised,
        "RETIRE": row.retired,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


_GATE = (
    g.column("It needs", "criterion", asks_for, "date"),
    g.GridColumn("Result", _outcome, "verdict"),
    g.GridColumn("", grounds, "text"),
)
_LEDGER = (
    g.day("Date", "date"),
    g.GridColumn("Verdict", verdict_tag, "date"),
    g.whole("Returns", "n_live"),
    g.decimal("Sharpe", "live_sharpe"),
    g.between("95% interval", "sharpe_low", "sharpe_high", "{:+.2f}".format),
    g.percent("Power", "power"),
    g.whole("More needed", "returns_needed"),
    g.whole("Strikes", "degraded_streak"),
    g.GridColumn("Note", _ledger_note, "word"),
)
_AMENDMENTS = (
    g.day("Amended", "recorded_at"),
    g.column("Why", "why", str, "text"),
    g.column("What it accepted", "changes", str, "text"),
    g.column("Verdicts seen before", "verdicts_seen", str, "text"),
    g.flags("Note", {"lifted_retire": "lifted RETIRE"}),
)


def monitor_sections(results: Results) -> list[Section]:
    """Returns a section for each monitor, the worst first."""
    found = monitor_findings(results)
    in_full = worst_first(found)[:MOST_MONITORS]
    sections = [
        Section(f"monitor-{i}", finding.subject, blocks=_monitor(results, finding))
        for i, finding in enumerate(in_full)
    ]
    others = [finding for finding in worst_first(found) if finding not in in_full]
    if others:
        lead = (
            f"Only {MOST_MONITORS} of the {len(found):,} strategies are drawn, the worst first. "
            "`ambang gate` shows any one's criteria."
        )
        sections.append(Section("monitor-others", "The others", lead, others))
    return sections


def _monitor(results: Results, finding: Finding) -> list[Block]:
    def own(table: Table) -> pd.DataFrame:
        frame = results.read(table)
        return frame[frame["strategy"] == finding.subject]

    settings = next(monitor for monitor in results.study.monitor if monitor.name == finding.subject)
    ledger = own(VERDICTS).sort_values("date", kind="stable")
    gate, amendments, curve = map(own, (GATE, AMENDMENTS, CURVES))
    live = curve[curve["part"] == "live"]
    plots = [] if live.empty else [growth_plot(live)]

    blocks: list[Block] = [finding]
    if ledger.empty:
        why = (
            "a draft appends none" if results.draft else "a month gets one when the next has a mark"
        )
        blocks += [Figure(plots)] if plots else []
        blocks.append(Text(f"The ledger has no verdict yet: {why}."))
    else:
        blocks.append(Figure([verdict_timeline(ledger)], legend=_LEGEND))
        blocks.append(Figure([power_timeline(ledger, settings.min_power), *plots]))
    failed = int((~gate["passed"]).sum())
    state = f"{failed} of {len(gate)} fail" if failed else "none fails"
    blocks.append(
        Fold(
            f"The go-live criteria: {state}",
            [g.grid(GATE, gate, _GATE, cards=True)],
            open=len(results.study.monitor) == 1,
        )
    )
    blocks += g.folded("The ledger, latest first", VERDICTS, ledger[::-1], _LEDGER)
    return blocks + ([] if amendments.empty else [g.grid(AMENDMENTS, amendments, _AMENDMENTS)])
