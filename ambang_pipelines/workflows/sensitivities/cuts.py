"""The cuts of a study, and their cells compared."""

import pandas as pd

from ambang_pipelines.audit.analyses.comparison import differences, leaderboard, within_cells
from ambang_pipelines.audit.analyses.cuts import crowded_warnings, cut_table, estimate_cells
from ambang_pipelines.audit.cells import cuts_of
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.audit.preregistration.judging import preregistered
from ambang_pipelines.schemas.cuts import CUTS, DIFFERENCES, LEADERBOARD, WITHIN_CELLS
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table
from ambang_pipelines.workflows.sensitivities.analyses import equity_signals, samples_of, stack

CUT_TABLES = (CUTS, LEADERBOARD, DIFFERENCES, WITHIN_CELLS)


def study_cuts(run: Run) -> list[pd.DataFrame]:
    """The tables of `CUT_TABLES`, for the horizons that this run materializes."""
    signals = equity_signals(run)
    cuts = cuts_of(signals, run.read(ENTRIES)["session"], run.study.audit)
    run.warn(*crowded_warnings(cuts))

    found: dict[Table, list[pd.DataFrame]] = {table: [] for table in CUT_TABLES}
    for sample in samples_of(run, run.read(MARKOUTS, run.horizons)):
        claims = preregistered(run.study, sample, signals)
        for cells in estimate_cells(sample, cuts):
            table = cut_table(sample, cells, claims)
            found[CUTS].append(table)
            if cells.cut.kind in ("column", "pair"):
                found[LEADERBOARD].append(leaderboard(table))
                found[DIFFERENCES].append(differences(sample, cells))
                found[WITHIN_CELLS].append(within_cells(sample, cells))
    return [stack(table, frames) for table, frames in found.items()]
