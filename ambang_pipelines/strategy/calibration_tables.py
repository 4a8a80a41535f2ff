"""Calibration: stated confidence against how often the call was right."""

from typing import Annotated

from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import ColumnSpec, Table, flag, integer, number, text

SCOPES = ("pooled", "directional", "abstention")
REVIEW_GROUPS = {
    "none": ["none"],
    "changed": ["lower", "veto"],
    "lower": ["lower"],
    "veto": ["veto"],
}


def _share(description: str) -> ColumnSpec:
    return number(description, low=0, high=1, null=True)


SCORES = {
    "n": integer("How many calls were graded."),
    "n_days": integer("On how many days they were made."),
    "small": flag("Under 30 calls, or in under 10 blocks of days: too few to show skill."),
    "mean_confidence": _share("The mean stated confidence, from 0 to 1."),
    "hit_rate": _share("The share that was right."),
    "hit_low": _share("The lower end of its 95% interval."),
    "hit_high": _share("The upper end."),
    "brier": _share("The mean of (confidence − hit)². Lower is better."),
    "brier_low": _share("The lower end of its 95% interval."),
    "brier_high": _share("The upper end."),
    "skill": number("1 − brier / uncertainty: above 0 beats stating the base rate.", null=True),
    "skill_low": number("The lower end of its 95% interval. Null in a small group.", null=True),
    "skill_high": number("The upper end.", null=True),
    "miscalibration": _share("The part of brier that the reliability curve would remove."),
    "discrimination": _share("What the confidences' order takes off the uncertainty."),
    "uncertainty": _share("The Brier score of always stating the base rate."),
}
GAP = {
    "gap_t": number(
        "The t of claimed less hit, by day. Above zero claims too much. Null in a band.", null=True
    ),
    "gap_bar": number("The |t| that a daily reader may trust. Null with too few days.", null=True),
    "skill_t": number("The t of the lead in Brier score over the base rate, by day.", null=True),
    "skill_bar": number("Its bar.", null=True),
}
CURVE = {
    "confidence": _share("A stated confidence, from 0 to 1."),
    "n": integer("How many graded calls stated it."),
    "hit_rate": _share("The share of them that was right."),
    "calibrated": _share("The isotonic (CORP) reliability curve there."),
}
BAND = text("The confidence band, such as 60-69. Null for the total.", null=True)

_CHANCE = {
    "chance_rate": _share("The hit rate of the same sides on all of the record's snapshots."),
    "chance_t": number("The t of hit less chance, by day. Null in a band.", null=True),
    "chance_bar": number("The |t| that a daily reader may trust.", null=True),
    "n_no_exit": integer("How many of n had no exit, and count as misses."),
}
_RECORD = {
    "strategy": text("The strategy's name."),
    "version": text("The hash of its rules."),
    "backfilled": flag("True for receipts written with hindsight, false for the forward record."),
}
_HEADLINE = {"headline": flag("This is the record that `calibration` shows.")}
_SCOPE = {"scope": text("All receipts, LONG and SHORT, or NO_TRADE.", among=SCOPES)}
_GROUP = {
    "regime": text('Null for the total, "unknown" where the snapshot had none.', null=True),
    "phase": text('Null for the total, "unknown" where the snapshot had none.', null=True),
    "band": BAND,
}

CALIBRATION = Table(
    "calibration",
    "One row per strategy, scope and group, from one record of its current version: "
    "the forward one once that is no longer small, and until then the backfilled one.",
    _RECORD | _SCOPE | _GROUP | SCORES | _CHANCE | GAP,
    key=("strategy", "scope", *_GROUP),
    method=4,
)

RECORD_CALIBRATION = Table(
    "record_calibration",
    "One row per record, scope and group: every version, forward and backfilled apart.",
    _RECORD | _HEADLINE | _SCOPE | _GROUP | SCORES | _CHANCE | GAP,
    key=(*_RECORD, "scope", *_GROUP),
    method=4,
)
CalibrationRow = Annotated[TableRow, RECORD_CALIBRATION]

RELIABILITY = Table(
    "reliability",
    "One row per record, scope and stated confidence.",
    _RECORD | _HEADLINE | _SCOPE | CURVE,
    key=(*_RECORD, "scope", "confidence"),
    method=4,
)

STRATEGY_RECORDS = Table(
    "strategy_records",
    "One row per record: the forward or the backfilled receipts of one version of a strategy.",
    _RECORD
    | _HEADLINE
    | {
        "current": flag("The strategy's file holds this version now."),
        "n_receipts": integer("n_graded + n_not_evaluable + n_pending."),
        "n_graded": integer("Those that came out correct or wrong."),
        "n_not_evaluable": integer("Those that can't be graded."),
        "n_no_exit": integer("Those of them whose exit never came, which count as misses."),
        "n_pending": integer("Those that wait for their exit."),
        "n_directional": integer("The receipts that say LONG or SHORT."),
        "n_degraded": integer("The receipts that lacked a field of a group."),
        "n_reviewed": integer("The receipts with a usable review."),
        "n_lowered": integer("Those of them that it lowered or vetoed."),
        "n_review_failed": integer("The receipts whose review failed."),
    },
    key=tuple(_RECORD),
    method=4,
)
RecordRow = Annotated[TableRow, STRATEGY_RECORDS]

REVIEW_SCORES = Table(
    "review_scores",
    "One row per record and group of its reviewed LONG and SHORT decisions, graded as they were "
    "before the review.",
    _RECORD
    | {"review": text("What it did. changed is lower and veto together.", among=REVIEW_GROUPS)}
    | SCORES
    | {
        "brier_after": _share("The Brier score of the same receipts, as the review left them."),
        "chance_t": number(
            "For none and changed, the t of hit less a rate between their two, by day.", null=True
        ),
        "chance_bar": _CHANCE["chance_bar"],
    },
    key=(*_RECORD, "review"),
    method=4,
)
ReviewRow = Annotated[TableRow, REVIEW_SCORES]
