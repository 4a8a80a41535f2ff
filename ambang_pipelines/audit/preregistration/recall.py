"""What build/ remembers of earlier runs, in case records/ was deleted or rolled back."""

from contextlib import suppress

import pandas as pd

from ambang_pipelines.audit.edge.tables import EDGE_CALLS, EDGE_SESSIONS
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.preregistration.register import LOCKED, Register
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store.manifest import load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.tables import OUTCOMES
from ambang_pipelines.wording import listing


def recall(register: Register, manifest_name: str, *, thorough: bool = False) -> Tables | None:
    """Record what that manifest's tables showed, and refuse to go on if a lock is lost.

    Returns the tables if the records may know less than they do. Unless it is to be `thorough`, a
    small table decides that, since reading the markouts takes time.
    """
    if not (manifest := load_manifest(register.study.build / manifest_name)):
        return None
    tables, locks = Tables(register.study.build, manifest), register.locks()
    # A damaged table tells nothing, and the next run makes it anew.
    with suppress(InputError):
        judged = tables.read(HYPOTHESES).dropna(subset="claim_hash")
        lost = judged["name"][~judged["claim_hash"].isin([lock.claim_hash for lock in locks])]
        if len(lost):
            names = listing(f'"{name}"' for name in lost)
            raise CheckFailed(
                f"records/{LOCKED}.jsonl has lost locks that build/ has verdicts on: {names}.",
                "Restore the records folder from git or a backup. If build/ is another branch's, "
                "delete build/.",
            )
        sessions, known = tables.read(EDGE_SESSIONS), register.reach()[1]
        is_known = known and sessions["session"].max() <= pd.Timestamp(known)
        if is_known and not thorough and all(map(register.seen, locks)):
            return None
        register.record_shown(tables.read(MARKOUTS))
        register.record_prices_shown(tables.read(EDGE_CALLS), sessions, tables.read(OUTCOMES))
        return tables
    return None
