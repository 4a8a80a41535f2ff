"""What build/ remembers of earlier runs, in case records/ was deleted or rolled back."""

from contextlib import suppress

import pandas as pd

from ambang_pipelines.audit.edge.tables import EDGE_CALLS, EDGE_SESSIONS
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.preregistration.register import LOCKED, Register
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES
from ambang_pipelines.errors import InputError
from ambang_pipelines.store.lost import lost_rows, refuse_lost
from ambang_pipelines.store.manifest import load_manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.strategy.tables import OUTCOMES


def record_earlier_run(
    register: Register, manifest_name: str, *, thorough: bool = False
) -> Tables | None:
    """Record what that manifest's tables showed, and refuse to go on if a lock is lost.

    Returns the tables if the records may know less than they do. Unless it is to be `thorough`, a
    small table decides that, since reading the markouts takes time.
    """
    lost = lost_rows(register.study.build, HYPOTHESES, register.records, LOCKED, ["claim_hash"])
    refuse_lost([f'the lock of "{name}"' for name in lost["name"]])
    manifest = load_manifest(register.study.build / manifest_name)
    if not manifest:
        return None
    tables, locks = Tables(register.study.build, manifest), register.locks()
    # A damaged table tells nothing, and the next run makes it anew.
    with suppress(InputError):
        sessions, known = tables.read(EDGE_SESSIONS), register.last_shown()[1]
        is_known = known and sessions["session"].max() <= pd.Timestamp(known)
        if is_known and not thorough and all(map(register.seen, locks)):
            return None
        register.record_shown(tables.read(MARKOUTS))
        register.record_prices_shown(tables.read(EDGE_CALLS), sessions, tables.read(OUTCOMES))
        return tables
    return None
