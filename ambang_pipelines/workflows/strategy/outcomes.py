"""A study's outcomes. That of a recorded receipt is recorded too, and then stands."""

import pandas as pd

from ambang_pipelines.store.run import Run
from ambang_pipelines.strategy.facts import facts_of, revised, rows_of
from ambang_pipelines.strategy.grading import GRADED_COLUMNS, grade, late_exit_warnings
from ambang_pipelines.strategy.recording import read_receipts
from ambang_pipelines.strategy.snapshot_sources import strategy_settings
from ambang_pipelines.strategy.tables import OUTCOMES, SNAPSHOTS
from ambang_pipelines.wording import count, listing

KIND = "outcomes"


def study_outcomes(run: Run) -> pd.DataFrame:
    """The `outcomes` table: the derived ones, then the recorded ones."""
    receipts = read_receipts(run, [*GRADED_COLUMNS, "recorded"])
    from_bars = not strategy_settings(run.study).snapshots
    outcomes = grade(receipts, run.read(SNAPSHOTS), restate=from_bars)
    run.warn(*late_exit_warnings(receipts, outcomes))

    is_recorded = receipts["recorded"][outcomes.index]
    rows = run.records.settle(KIND)
    if changed := revised(rows, outcomes[is_recorded], ["result", "exit_at"]):
        run.warn(
            f"Today's snapshots would change {count(len(changed), 'recorded outcome')} "
            f"({listing(changed, 3)}). The record stands."
        )
    new = ~outcomes["receipt_id"].isin([row["receipt_id"] for row in rows])
    if len(to_record := outcomes[new & is_recorded]):
        rows += run.records.append(KIND, facts_of(to_record), key=["receipt_id"]).added
    return pd.concat([outcomes[new & ~is_recorded], rows_of(rows, OUTCOMES)], ignore_index=True)
