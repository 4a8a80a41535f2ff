"""Locked hypotheses with their verdicts, and the gates and filters that were tried."""

from typing import Annotated

from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines.audit.ranks.labels import ESTIMANDS_AND_MEAN
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, day, flag, instant, integer, number, text

VERDICTS = ("confirmed", "post_hoc", "too_few_sessions", "withheld", "not_confirmed", "not_judged")

HYPOTHESES = Table(
    "hypotheses",
    "One row per hypothesis ever locked, or waiting to be, with its estimate on the holdout.",
    {
        "name": text("Its name."),
        "claim": text("What it claims, in words."),
        "state": text(
            "Whether ambang.toml holds it as it was locked.",
            among=["locked", "edited", "dropped", "not_locked"],
        ),
        "verdict": text(
            "post_hoc, too_few_sessions and withheld clear the bar, but can't count.",
            among=VERDICTS,
        ),
        "post_hoc": flag("Its holdout had been shown when it was locked, or has changed since."),
        **estimate_columns([*ESTIMANDS_AND_MEAN, *QUESTIONS]),
        "low_bps": number("For the edge test's questions, the interval's lower end.", null=True),
        "high_bps": number("Its upper end.", null=True),
        "level": number("The level of the intervals, corrected for n_tried.", null=True),
        "n_tried": integer("How many hypotheses the study has ever locked."),
        "holdout_from": day("The holdout's first session.", null=True),
        "n_earlier": integer("Its rows before the holdout, after the purge.", null=True),
        "n_purged": integer("Earlier rows whose windows reach into the holdout.", null=True),
        "earlier_estimate": number("The estimate on the n_earlier rows.", null=True),
        "hedged_estimate": number("The estimate against β · S, where β is known.", null=True),
        "locked_at": instant("When it was locked.", null=True),
        "claim_hash": text("The SHA-256 of what was locked.", null=True),
        "note": text("Why it is post hoc or withheld, or was not judged.", null=True),
    },
    method=4,
)
HypothesisRow = Annotated[TableRow, HYPOTHESES]

SETTINGS_TRIED = Table(
    "settings_tried",
    "One row per mix of threshold, filter and change under a lock ever run, drafts included.",
    {
        "attempt": integer("Its place in the order of first runs.", low=1),
        "gate": number("The gate.", low=0, high=1),
        "where": text("The filter on the signals.", null=True),
        "start": day("The first date of posted_at.", null=True),
        "end": day("The last.", null=True),
        "changed": text("What else was not as a lock had it: settings, or the data.", null=True),
        "in_use": flag("These are the settings of this run."),
    },
    key=("attempt",),
)
TrialRow = Annotated[TableRow, SETTINGS_TRIED]
