"""The verdicts and amendments that build/ remembers, and that records/ no longer holds."""

from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS, verdicts_text
from ambang_pipelines.monitor.ledger import VERDICT_RECORDS
from ambang_pipelines.monitor.tables import AMENDMENTS, VERDICTS
from ambang_pipelines.store.lost import lost_rows, refuse_lost
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count

_VERDICT = ["strategy", "date", "verdict", "rules_hash"]
_AMENDMENT = ["strategy", "recorded_at", "why"]


def require_nothing_lost(study: Study, records: Records) -> None:
    verdicts = lost_rows(study.build, VERDICTS, records, VERDICT_RECORDS, _VERDICT)
    amendments = lost_rows(study.build, AMENDMENTS, records, AMENDMENT_RECORDS, _AMENDMENT)
    verdicts["date"] = verdicts["date"].dt.strftime("%Y-%m-%d")
    lost = [
        f"{count(len(rows), 'verdict')} of {name} ({verdicts_text(rows.to_dict('records'))})"
        + (", with its RETIRE" if rows["retired"].any() else "")
        for name, rows in verdicts.groupby("strategy")
    ]
    lost += [
        f"{count(len(rows), 'amendment')} of {name}"
        for name, rows in amendments.groupby("strategy")
    ]
    refuse_lost(lost)
