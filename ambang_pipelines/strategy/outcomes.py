"""A study's outcomes. That of a recorded receipt is recorded too, and then stands."""

import pandas as pd

from ambang_pipelines.store.records import Records
from ambang_pipelines.strategy.facts import facts_of, revised, rows_of
from ambang_pipelines.strategy.grading import grade, late_exit_warnings
from ambang_pipelines.strategy.tables import OUTCOMES
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing

OUTCOME_RECORDS = "outcomes"


def record_outcomes(
    receipts: pd.DataFrame, snapshots: pd.DataFrame, records: Records, *, from_bars: bool
) -> pd.DataFrame:
    """The `outcomes` table: the derived ones, then the recorded ones."""
    outcomes = grade(receipts, snapshots, restate=from_bars)
    warn(*late_exit_warnings(receipts, outcomes))

    # That no exit has come is not recorded, since one may yet come.
    is_recorded = receipts["recorded"][outcomes.index] & outcomes["exit_at"].notna()
    rows = records.settle(OUTCOME_RECORDS)
    changed = revised(rows, outcomes[is_recorded], ["result", "exit_at"])
    if changed:
        warn(
            f"Today's snapshots would change {count(len(changed), 'recorded outcome')} "
            f"({listing(changed, 3)}). The record stands."
        )
    new = ~outcomes["receipt_id"].isin([row["receipt_id"] for row in rows])
    to_record = outcomes[new & is_recorded]
    if len(to_record):
        rows += records.append(OUTCOME_RECORDS, facts_of(to_record), key=["receipt_id"]).added
    return pd.concat([outcomes[new & ~is_recorded], rows_of(rows, OUTCOMES)], ignore_index=True)
