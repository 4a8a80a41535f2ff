"""The cuts of a study, and their cells compared.

No cut is ever a finding: among many cells, one always looks good.
"""

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.analyses.cuts.comparison import differences, leaderboard, within_cells
from ambang_pipelines.audit.analyses.cuts.estimates import (
    crowded_warnings,
    cut_table,
    estimate_cells,
)
from ambang_pipelines.audit.analyses.cuts.sections import cuts_sections
from ambang_pipelines.audit.analyses.cuts.tables import CUTS, DIFFERENCES, LEADERBOARD, WITHIN_CELLS
from ambang_pipelines.audit.cells import cuts_of
from ambang_pipelines.audit.markouts.chain import equity_signals
from ambang_pipelines.audit.preregistration.judging import preregistered
from ambang_pipelines.audit.preregistration.register import Register
from ambang_pipelines.audit.ranks.sample import samples_of
from ambang_pipelines.signals.calls import at_horizon
from ambang_pipelines.signals.tables import OWN_HORIZON
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.records import Records
from ambang_pipelines.store.table import Table
from ambang_pipelines.study import scopes
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn

CUT_TABLES = (CUTS, LEADERBOARD, DIFFERENCES, WITHIN_CELLS)


def cuts(
    markouts: pd.DataFrame,
    entries: pd.DataFrame,
    signals: pd.DataFrame,
    preregistration_records: Records,
    settings: Study,
    audit: AuditSettings,
    pool: Pool,
    benchmark_states: pd.DataFrame | None = None,
) -> list[pd.DataFrame]:
    register, equities = Register(settings, preregistration_records), equity_signals(signals)
    if benchmark_states is not None:
        # A column of the user's own keeps its name.
        ours = benchmark_states.columns.difference(equities.columns)
        equities = equities.merge(benchmark_states[["signal_id", *ours]], "left", "signal_id")
    parts = cuts_of(equities, entries["session"], audit)
    warn(*crowded_warnings(parts))

    found: dict[Table, list[pd.DataFrame]] = {table: [] for table in CUT_TABLES}
    for sample in samples_of(markouts, audit, pool):
        its = at_horizon(equities, sample.horizon)
        if OWN_HORIZON in its:
            parts = cuts_of(its, at_horizon(entries, sample.horizon)["session"], audit)
        claims = preregistered(register, sample, its)
        for cells in estimate_cells(sample, parts):
            table = cut_table(sample, cells, claims)
            found[CUTS].append(table)
            if cells.cut.kind in ("column", "pair"):
                found[LEADERBOARD].append(leaderboard(table))
                found[DIFFERENCES].append(differences(sample, cells))
                found[WITHIN_CELLS].append(within_cells(sample, cells))
    return [table.stack(frames) for table, frames in found.items()]


ANALYSIS = Analysis(cuts, CUT_TABLES, cuts_sections, scopes=[*scopes.BOUND, scopes.CUTS])
