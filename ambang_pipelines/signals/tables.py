"""Signals, from the rows read to the funnel that accounts for them."""

import pandera.pandas as pa

from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.store.table import Table, flag, instant, integer, number, text

STAGES = (
    "filtered",
    "rejected",
    "duplicates",
    "out_of_window",
    "non_directional",
    "not_equity",
    "no_price",
    "other_horizon",
    "equities",
)

# The columns that a log gains when its number is no confidence.
LOGGED, REFERENCE, FORECAST = "logged_number", "reference_price", "forecast_bps"
# The column that it gains when `columns` names a horizon.
OWN_HORIZON = "own_horizon"

_SIGNAL = {
    "signal_id": text("A hash of the processing key: the same in every run."),
    "posted_at": instant("When the call was made."),
    "symbol": text("The ticker, in its canonical spelling.", null=True),
    "direction": text(
        "The side of the call. Null while it takes a rank or a price that is not known.",
        among=[*DIRECTIONS, "NEUTRAL"],
        null=True,
    ),
    "confidence": number(
        "From 0 to 1: as stated, or as means derives it.", low=0, high=1, null=True
    ),
    "asset_class": text('"equity", or the class as the file gives it.'),
    "source_file": text("The file that the row came from."),
    "source_line": integer("Its line there."),
}

RAW_SIGNALS = Table(
    "raw_signals",
    "One row per readable row of the signals, before duplicates collapse.",
    _SIGNAL,
    extra_columns=True,
)

SIGNALS = Table(
    "signals",
    "One row per signal after dedup, with the user's other columns.",
    _SIGNAL | {"funnel_stage": text("Where the funnel counts it.", among=STAGES[3:])},
    key=("signal_id",),
    extra_columns=True,
)

SOURCES = Table(
    "sources",
    "One row per signal, with who made it.",
    {
        "signal_id": _SIGNAL["signal_id"],
        "source": text("From the column of source under [signals]. Null with none.", null=True),
    },
    key=("signal_id",),
)

SIGHTINGS = Table(
    "sightings",
    "One row per signal, with when a run first saw it.",
    {
        "signal_id": _SIGNAL["signal_id"],
        "first_seen_at": instant("When that run recorded it."),
        "at_start": flag("That run began the record, so the signal may have been there earlier."),
        "changed": flag("Its side or its number is no longer what that run saw."),
    },
    key=("signal_id",),
)

CHANGED, REMOVED, SET_ASIDE = FATES = ("changed", "removed", "set_aside")

FORMER_CALLS = Table(
    "former_calls",
    "One row per call that a run saw and the log no longer has, as it was then.",
    {
        "fate": text(
            "set_aside if it was seen only after its entry, under other settings for [signals].",
            among=FATES,
        ),
        "signal_id": text("The signal that it was changed to.", null=True),
        "first_seen_at": instant("When a run first saw it."),
        "posted_at": instant("When it was made, to the second."),
        "symbol": _SIGNAL["symbol"],
        "source": text("Who made it.", null=True),
        "horizon": text("Its own horizon.", null=True),
        "direction": _SIGNAL["direction"],
        "number": number("Its confidence or score as logged, to six digits.", null=True),
        "confidence": _SIGNAL["confidence"],
        "settings_changed": flag("[signals] has changed since, which may be the cause."),
    },
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "One row per row of the signals that could not be read.",
    {
        "file": text("The file."),
        "line": integer("The line."),
        "field": text("The column at fault.", null=True),
        "value": text("What it held.", null=True),
        "reason": text("Why it could not be read."),
    },
)

FUNNEL = Table(
    "funnel",
    "One row per stage. `rows` is the sum of the stages below it.",
    {
        "stage": text("The stage.", among=["posts", "rows", *STAGES]),
        "n": integer("How many rows stopped there."),
    },
    key=("stage",),
    checks=(
        pa.Check(
            lambda f: f.n[f.stage == "rows"].sum() == f.n[f.stage.isin(STAGES)].sum(),
            name="the funnel adds up",
        ),
    ),
)
