"""Records that the tables in build/ remember, and that records/ no longer holds.

A chain shows an edit or a lost tail, but not that the whole folder went, or went back.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store.manifest import PREVIOUS, PUBLISHED, WORKING, load_manifest
from ambang_pipelines.store.merging import SUPERSEDED
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.table import Table


def remembered_rows(build: Path, table: Table) -> pd.DataFrame:
    """Returns the rows of `table` in every run that `build` holds."""
    remembered = [table.empty()]
    for name in (WORKING, PUBLISHED, PREVIOUS):
        manifest = load_manifest(build / name)
        if manifest and manifest.parts_of(table.name):
            # A run makes a damaged table again.
            with suppress(InputError):
                remembered.append(Tables(build, manifest).read(table))
    return pd.concat(remembered)


def lost_rows(
    build: Path, table: Table, records: Records, kind: str, key: list[str]
) -> pd.DataFrame:
    """Returns the rows of `table`, in any run in `build`, whose `key` is in no row of `kind`."""
    recorded = [*records.read(kind), *records.read(kind + SUPERSEDED)]
    rows = remembered_rows(build, table)
    if rows.empty:
        return rows
    held = table.typed(pd.DataFrame(recorded, columns=key))
    # An earlier release's table may lack columns.
    rows = rows.dropna(subset=key).drop_duplicates(key).sort_values(key[:2])
    return rows[~pd.MultiIndex.from_frame(rows[key]).isin(pd.MultiIndex.from_frame(held))]


def refuse_lost(lost: Sequence[str]) -> None:
    """Raises `CheckFailed` if anything is lost.

    The advice is never to delete build/, which would shed a RETIRE or a failed lock.
    """
    if lost:
        raise CheckFailed(
            f"records/ has lost what an earlier run read from it: {'; '.join(lost)}.",
            "Restore the records folder from git or a backup. If they are on another git branch, "
            "merge it. To begin anew, make a new study.",
        )
