"""Records that the tables in build/ remember, and that records/ no longer holds."""

from contextlib import suppress

import pandas as pd

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.monitor.amendments import AMENDMENT_RECORDS, verdicts_text
from ambang_pipelines.monitor.ledger import VERDICT_RECORDS
from ambang_pipelines.monitor.tables import AMENDMENTS, VERDICTS
from ambang_pipelines.store.manifest import PREVIOUS, PUBLISHED, WORKING, load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count

_VERDICT = ["strategy", "date", "verdict", "rules_hash"]
_AMENDMENT = ["strategy", "recorded_at", "why"]


def require_nothing_lost(study: Study, records: Records) -> None:
    """A chain shows an edit or a lost tail, but not that the whole folder went, or went back."""
    verdicts = _lost(study, VERDICTS, records, VERDICT_RECORDS, _VERDICT)
    amendments = _lost(study, AMENDMENTS, records, AMENDMENT_RECORDS, _AMENDMENT)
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
    if lost:
        raise CheckFailed(
            f"records/ has lost what an earlier run read from it: {'; '.join(lost)}.",
            "Restore the records folder from git or a backup. To begin anew, make a new study.",
        )


def _lost(study: Study, table: Table, records: Records, kind: str, key: list[str]) -> pd.DataFrame:
    remembered = []
    for name in (WORKING, PUBLISHED, PREVIOUS):
        if manifest := load_manifest(study.build / name):
            # A run makes a damaged table again.
            with suppress(InputError):
                remembered.append(Tables(study.build, manifest).read(table))
    held = table.typed(pd.DataFrame(records.read(kind), columns=key))
    rows = table.stack(remembered).drop_duplicates(key).sort_values(key[:2])
    return rows[~pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(held))]
