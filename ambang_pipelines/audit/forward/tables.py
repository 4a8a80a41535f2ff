"""The calls by when they were first seen, the forward calls, and what those earned."""

from dataclasses import replace
from typing import Annotated

from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.edge.tables import EDGE, EDGE_CALLS
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.market.tables import DAILY_RETURNS
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.tables import CHANGED, FORMER_CALLS, REMOVED
from ambang_pipelines.store.table import Table, day, flag, instant, integer, number, text

AHEAD, LATER, BEFORE_RECORD = "ahead", "later", "before_record"
GROUPS = (AHEAD, LATER, CHANGED, REMOVED, BEFORE_RECORD)
REPRICED = "repriced"
RENAME, ROTATION = "rename", "rotation"

_AS_SEEN = FORMER_CALLS.columns

FIRST_SEEN = Table(
    "first_seen",
    "One row per audited signal: was it seen before it could be traded?",
    {
        "signal_id": text("The signal."),
        "first_seen_at": instant("When a run first saw it."),
        "seen": text(
            "ahead of its entry, later, or changed since. before_record if it had been entered "
            "when the record began.",
            among=[AHEAD, LATER, CHANGED, BEFORE_RECORD],
        ),
        "forward": flag("It counts in the forward record, as it was first seen."),
    },
    key=("signal_id",),
    method=4,
)

HINDSIGHT = Table(
    "hindsight",
    "One row per group of calls and horizon. Changed and removed calls count as first seen.",
    {
        "seen": text("As in first_seen, or removed.", among=GROUPS),
        "horizon": text("The horizon."),
        "n_calls": integer("The bullish and bearish calls."),
        "n_priced": integer("Those with a return."),
        "n_lost": integer("Those whose adjusted return is below zero."),
        "mean_bps": number("Their mean adjusted return.", null=True),
    },
    key=("seen", "horizon"),
    method=4,
)

REVISIONS = Table(
    "revisions",
    "One row per call that was changed, removed or repriced after it was seen, and not accepted.",
    {
        **{name: _AS_SEEN[name] for name in ("signal_id", "first_seen_at", "posted_at")},
        **{name: _AS_SEEN[name] for name in ("symbol", "source")},
        "fate": text(
            "What became of it. repriced if today's bars give it less than is on record.",
            among=[CHANGED, REMOVED, REPRICED],
        ),
        "direction": text("Its side then.", null=True),
        "number": _AS_SEEN["number"],
        "direction_now": text("Its side now.", null=True),
        "number_now": number("Its number now.", null=True),
        "symbol_now": text("Its ticker now.", null=True),
        "source_now": text("Its source now.", null=True),
        "place": text("Its file and line now.", null=True),
        "horizon": text("That at which these calls are most one-sided, or its own.", null=True),
        "adjusted_bps": number("What it earned there.", null=True),
        "settings_changed": _AS_SEEN["settings_changed"],
        "looks_like": text(
            "rename if only its source differs. rotation if it is older than any call in the log.",
            among=[RENAME, ROTATION],
            null=True,
        ),
    },
    method=4,
)
RevisionRow = Annotated[TableRow, REVISIONS]

EDGE_AHEAD = replace(
    EDGE,
    name="edge_ahead",
    description="One row per test of edge, over the calls that a run saw in time, as they were.",
)

EDGE_REMEMBERED = replace(
    EDGE,
    name="edge_remembered",
    description="One row per test of edge, over the calls up to trained_until, which it omits.",
)

FORWARD_CALLS = replace(
    EDGE_CALLS,
    name="forward_calls",
    description="One row per forward call, as it was first seen, with its weights.",
    columns={
        **EDGE_CALLS.columns,
        "call_id": integer("Its number on record. Null if logged_live vouches for it.", null=True),
    },
)

FORWARD_MARKOUTS = replace(
    MARKOUTS,
    name="forward_markouts",
    description="One row per forward call and horizon, as the call was first seen and priced.",
    by_horizon=False,
)

FORWARD_PIECES = Table(
    "forward_pieces",
    "One row per piece of a call that a run saw in time, as it was first priced.",
    {
        "call_id": _AS_SEEN["call_id"],
        "horizon": text("The horizon."),
        "place": integer("Its place in the call's window, from 0."),
        "session": day("Its session."),
        "stock": number("The symbol's return, as a fraction."),
        "benchmark": number("The benchmark's."),
        "sigma": number("σ before that session.", low=0),
        "beta": number("β before it."),
        "n_spanned": integer("The pieces that it stands for: 1, or more after a gap."),
        "n_whole": integer("The pieces of the whole window."),
    },
    key=("call_id", "horizon", "place"),
)

FORWARD_RETURNS = Table(
    "forward_returns",
    "One row per daily return that the guards replay forward calls on, as it was first seen.",
    {
        name: DAILY_RETURNS.columns[name]
        for name in ("symbol", "session", "return", "benchmark_return", "beta")
    },
    key=("symbol", "session"),
    method=4,
)

REPRICINGS = Table(
    "repricings",
    "One row per forward call and horizon whose return on record is over 25 bps from today's.",
    {
        **{name: _AS_SEEN[name] for name in ("call_id", "posted_at", "symbol", "source")},
        "horizon": text("The horizon."),
        "recorded_bps": number("Its adjusted return on record, which is the one that counts."),
        "adjusted_bps": number("That from today's bars and settings."),
        "flattered": flag("The record gives it, and its source as a whole, more than the bars do."),
    },
    key=("call_id", "horizon"),
)

FORWARD_ASSUMPTIONS = replace(
    ASSUMPTIONS,
    name="forward_assumptions",
    description="One row per assumption that withholds a yes from the forward calls.",
)
