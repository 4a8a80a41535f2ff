"""`ambang merge`."""

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out


@app.command()
def merge(study: StudyArgument) -> None:
    """Join two git branches' records, after a merge has left conflicts in them.

    Every lock, try and verdict of both is kept. Where both judged the same month, a DEGRADED
    stands. Damage of any other kind is refused.
    """
    from ambang_pipelines.audit.preregistration.register import LOCKED
    from ambang_pipelines.monitor.amendments import AMENDMENT_KEY, AMENDMENT_RECORDS
    from ambang_pipelines.monitor.ledger import VERDICT_KEY, VERDICT_RECORDS
    from ambang_pipelines.monitor.verdict import DEGRADED
    from ambang_pipelines.store.lock import logging_lock, study_lock
    from ambang_pipelines.store.merging import merge_records
    from ambang_pipelines.store.records import Records
    from ambang_pipelines.strategy.facts import OUTCOME_RECORDS, RECEIPT_RECORDS
    from ambang_pipelines.study.settings import study_folder
    from ambang_pipelines.wording import count, printable

    keys = {
        VERDICT_RECORDS: VERDICT_KEY,
        AMENDMENT_RECORDS: AMENDMENT_KEY,
        LOCKED: ("claim_hash",),
        RECEIPT_RECORDS: ("receipt_id",),
        OUTCOME_RECORDS: ("receipt_id",),
    }
    folder = study_folder(study)
    with study_lock(folder), logging_lock(folder):
        merged = merge_records(
            Records(folder / "records"), keys, lambda row: row.get("verdict") == DEGRADED
        )
    for record in merged:
        twice = f" The branches differed on {record.differing:,}." if record.differing else ""
        out.print(f"records/{printable(record.kind)}.jsonl: {count(record.rows, 'row')}.{twice}")
    out.print("The records are whole. Add them to git, finish the merge, and run the study.")
