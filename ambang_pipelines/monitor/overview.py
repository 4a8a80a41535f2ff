"""Every monitor at a glance: one table, and what to do about each."""

from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.display.finding import WORST_FIRST
from ambang_pipelines.monitor.findings import DOUBTS, monitor_findings
from ambang_pipelines.monitor.tables import CURRENT_READINGS, GATE, ReadingRow
from ambang_pipelines.monitor.verdict import INSUFFICIENT_DATA
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.wording import listing, short_names, signed

TonedRow = Annotated[ReadingRow, "tone"]


@dataclass(frozen=True)
class NextStep:
    """As a cell and as a sentence, in which {} stands for the monitors and {day} for a date."""

    cell: str
    sentence: str


# The most urgent first.
STOP, CUT, GO, RECORD, UPDATE, LOOK, WAIT = NEXT_STEPS = (
    NextStep("stop trading it", "Stop trading {}: the verdict is RETIRE."),
    NextStep("cut it, or stop", "Cut the size of {}, or stop: it is failing."),
    NextStep("may go live", "You may go live with {}. Check `ambang gate` on the day."),
    NextStep("run it as calls come", "Run the study as calls are made: {} has no forward record."),
    NextStep("update its marks", "Bring the marks of {} up to date, and run again."),
    NextStep("see ambang gate", "Put no money on {}: `ambang gate` says what is in doubt."),
    NextStep("look again {day}", "Keep paper-trading {}, and look again on {day}."),
)


def monitors_grid(results: Results, most: int) -> Grid:
    columns = (
        g.text("Monitor", "label"),
        g.whole("Returns", "n_live"),
        g.decimal("Sharpe", "live_sharpe"),
        g.GridColumn("95% interval", _interval),
        g.GridColumn("Reading", lambda row: Tag(row.answer.rstrip("."), row.tone), "verdict"),
        g.GridColumn("Go-live", lambda row: "open" if row.gate_passed else "shut", "word"),
        g.GridColumn("Next", lambda row: row.action.cell.format(day=row.day), "word"),
    )
    return g.grid(CURRENT_READINGS, _standings(results), columns, most, cards=True)


def monitor_steps(results: Results) -> dict[NextStep, str]:
    """Returns each thing to do about some monitors, the most urgent first."""
    rows, steps = _standings(results), {}
    for action in NEXT_STEPS:
        alike = rows[rows["action"] == action]
        if len(alike):
            names = listing(alike["label"], 3)
            steps[action] = action.sentence.format(names, day=alike["day"].dropna().min())
    return steps


@remembered
def _standings(results: Results) -> pd.DataFrame:
    """Returns `current_readings` with each one's answer and action, the most urgent first."""
    rows, gate = results.read(CURRENT_READINGS), results.read(GATE)
    found, failed = monitor_findings(results), gate[~gate["passed"]]
    rows = rows.assign(
        answer=[finding.answer for finding in found],
        tone=[finding.tone for finding in found],
        label=rows["strategy"].map(short_names(rows["strategy"])),
        day=rows["look_again_on"].dt.strftime("%Y-%m-%d"),
    )
    actions = [
        _action(row, set(failed.loc[failed["strategy"] == row.strategy, "criterion"]))
        for row in rows.itertuples()
    ]
    urgency = pd.DataFrame(
        {"action": [*map(NEXT_STEPS.index, actions)], "tone": rows["tone"].map(WORST_FIRST.index)}
    )
    order = urgency.sort_values(["action", "tone"], kind="stable").index
    return rows.assign(action=pd.Series(actions, dtype=object)).loc[order]


def _action(row: TonedRow, failed: set[str]) -> NextStep:
    cases = (
        (row.retired, STOP),
        (row.tone == "bad", CUT),
        (row.gate_passed, GO),
        ("forward_calls" in failed, RECORD),
        ("fresh_data" in failed, UPDATE),
        (failed & DOUBTS.keys(), LOOK),
    )
    return next((action for applies, action in cases if applies), WAIT)


def _interval(row: TonedRow) -> str:
    """Returns the interval. That of a few returns is far too tight, and would only reassure."""
    if row.verdict == INSUFFICIENT_DATA:
        return "too few returns"
    return g.interval_text(row.sharpe_low, row.sharpe_high, lambda end: signed(end, 2))
