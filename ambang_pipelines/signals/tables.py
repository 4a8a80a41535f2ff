"""Signals, from the rows read to the funnel that accounts for them."""

from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.store.table import Table, flag, instant, integer, number, text

STAGES = (
    "filtered",
    "rejected",
    "duplicates",
    "out_of_window",
    "closing",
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
# The columns that it gains where it states a trade. Levels are in the prices of the call's day.
STOP, TAKE_PROFIT, LIMIT = "own_stop", "own_take_profit", "own_limit"
# A stop or a take-profit may instead be a distance from the entry, in per cent and above zero.
STOP_PCT, TAKE_PROFIT_PCT = "own_stop_pct", "own_take_profit_pct"
EXIT_LEVELS = (STOP, STOP_PCT, TAKE_PROFIT, TAKE_PROFIT_PCT)
# A size is in units, such as shares. A weight is a value already. Both are above zero.
SIZE, WEIGHT = "own_size", "own_weight"
TERMS = (*EXIT_LEVELS, LIMIT, SIZE, WEIGHT)
# When the last of the call was closed, and any parts before that. `closes` reads and writes them.
CLOSED_AT, PARTIAL_CLOSES = "own_closed_at", "own_partial_closes"
TRADE_COLUMNS = (*TERMS, CLOSED_AT, PARTIAL_CLOSES)
# What a row closes, if it does: long, short, any or flat.
CLOSES = "own_closes"
# The log's own result, as text, and its own fills. No verdict reads them.
OUTCOME, ENTRY_PRICE, EXIT_PRICE = "logged_outcome", "logged_entry_price", "logged_exit_price"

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
    method=4,
)

SIGNALS = Table(
    "signals",
    "One row per signal after dedup, with the user's other columns.",
    _SIGNAL | {"funnel_stage": text("Where the funnel counts it.", among=STAGES[3:])},
    key=("signal_id",),
    extra_columns=True,
    method=4,
)

LOGGED_CALLS = Table(
    "logged_calls",
    "One row per call that `log_call` or `ambang log` put on record, as it was logged.",
    {
        "logged_at": instant("When it was logged, which is its `posted_at`."),
        "file": text("The file that it was appended to."),
        "cells": text("Its line there, as a JSON object."),
        "settings": text("As JSON, the settings of that time, under which the record reads it."),
    },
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

_CALL_ID = integer("Its number in the record of sightings.")
_BACKDATED = flag("It is dated before an earlier run that did not see it.")

SIGHTINGS = Table(
    "sightings",
    "One row per signal, with when it was first seen.",
    {
        "signal_id": _SIGNAL["signal_id"],
        "first_seen_at": instant("When a run recorded it, or `log_call` did."),
        "at_start": flag("That run began the record, so the signal may have been there earlier."),
        "changed": flag("It no longer says what it said when it was first seen."),
        "backdated": _BACKDATED,
        "call_id": _CALL_ID,
    },
    key=("signal_id",),
    method=4,
)

CHANGED, REMOVED, SET_ASIDE = FATES = ("changed", "removed", "set_aside")
KEPT, WITHDRAWN = "kept", "withdrawn"

_AS_SEEN = {
    "first_seen_at": instant("When a run first saw it, or it was logged."),
    "posted_at": instant("When it was made, to the second."),
    "symbol": _SIGNAL["symbol"],
    "source": text("Who made it.", null=True),
    "horizon": text("Its own horizon.", null=True),
    "direction": _SIGNAL["direction"],
    "number": number("Its confidence or score as logged, to six digits.", null=True),
    "confidence": _SIGNAL["confidence"],
    STOP: number("Its stop.", null=True),
    TAKE_PROFIT: number("Its take-profit.", null=True),
    STOP_PCT: number("Its stop's distance from the entry, in per cent.", null=True),
    TAKE_PROFIT_PCT: number("Its take-profit's.", null=True),
    LIMIT: number("The limit of its entry.", null=True),
    SIZE: number("Its size, in units.", null=True),
    WEIGHT: number("Its weight, without the sign.", null=True),
    CLOSED_AT: instant("Its close, or when a run saw that, if hindsight could help.", null=True),
    PARTIAL_CLOSES: text("As JSON, each earlier close and the share closed by then.", null=True),
    "settings_changed": flag("[signals] has changed since, which may be the cause."),
    "in_market": flag("Its asset class was one that this study prices."),
    "accepted": flag("Its change was accepted by an amendment, or only finished its line."),
    "call_id": _CALL_ID,
}

FORMER_CALLS = Table(
    "former_calls",
    "One row per call that a run saw and the log no longer has, as it was then.",
    {
        "fate": text(
            "set_aside if it was seen only after its entry, and new settings for [signals] read "
            "the same log without it.",
            among=FATES,
        ),
        "signal_id": text("The signal that it was changed to.", null=True),
        **_AS_SEEN,
        "backdated": _BACKDATED,
        "is_correction": flag("It was itself accepted in place of a call."),
    },
    method=4,
)

TIMELY_CALLS = Table(
    "timely_calls",
    "One row per call that a run saw within a session of its entry, as it was then.",
    {
        "fate": text("What became of it.", among=[KEPT, WITHDRAWN, *FATES]),
        "signal_id": text("The signal that it is now.", null=True),
        **_AS_SEEN,
        "audited": flag("It was a bullish or bearish call that the study priced."),
        "gate": number("The study's gate at the time. Null in format 3.", null=True),
        "withdrawn_at": instant("When a run saw that it was taken back.", null=True),
        "statement": integer("Shared by a call that was withdrawn, and its return."),
    },
    key=("call_id",),
)

LOG_AMENDMENTS = Table(
    "log_amendments",
    "One row per amendment that accepted changes to the log, or to the prices of its calls.",
    {
        "recorded_at": instant("When it was made."),
        "why": text("The reason that was given."),
        "n_changed": integer("The changed calls that it accepted."),
        "n_removed": integer("The removed ones."),
        "n_repriced": integer("Those that it had priced anew, from the bars."),
        "renamed": text("The sources that took their record to a new name.", null=True),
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
    method=4,
)

FUNNEL = Table(
    "funnel",
    "One row per stage. `rows` is the sum of the stages below it.",
    {
        "stage": text("The stage.", among=["posts", "rows", *STAGES]),
        "n": integer("How many rows stopped there."),
    },
    key=("stage",),
    checks={
        "the funnel adds up": lambda f: (
            f.n[f.stage == "rows"].sum() == f.n[f.stage.isin(STAGES)].sum()
        )
    },
    method=4,
)
