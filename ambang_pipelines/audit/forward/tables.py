"""The calls by when they were first seen, and the edge test of those seen ahead."""

from dataclasses import replace

from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.signals.tables import CHANGED, FORMER_CALLS, REMOVED
from ambang_pipelines.store.table import Table, instant, integer, number, text

AHEAD, LATER, BEFORE_RECORD = "ahead", "later", "before_record"
GROUPS = (AHEAD, LATER, CHANGED, REMOVED, BEFORE_RECORD)

FIRST_SEEN = Table(
    "first_seen",
    "One row per audited signal: was it seen before it could be traded?",
    {
        "signal_id": text("The signal."),
        "first_seen_at": instant("When a run first saw it."),
        "seen": text(
            "ahead of its entry, later, or changed since. before_record if it had been entered "
            "when the record began: nothing is known of those.",
            among=[AHEAD, LATER, CHANGED, BEFORE_RECORD],
        ),
    },
    key=("signal_id",),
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
)

REVISIONS = Table(
    "revisions",
    "One row per call that was changed or removed after it was seen, and what it had earned.",
    {
        **{name: FORMER_CALLS.columns[name] for name in list(FORMER_CALLS.columns)[1:6]},
        "fate": text("What became of it.", among=[CHANGED, REMOVED]),
        "direction": text("Its side then.", null=True),
        "number": FORMER_CALLS.columns["number"],
        "direction_now": text("Its side now.", null=True),
        "number_now": number("Its number now.", null=True),
        "place": text("Its file and line now.", null=True),
        "horizon": text("That at which these calls are most one-sided, or its own.", null=True),
        "adjusted_bps": number("What it earned there.", null=True),
        "settings_changed": FORMER_CALLS.columns["settings_changed"],
    },
)

EDGE_AHEAD = replace(
    EDGE,
    name="edge_ahead",
    description="One row per test of edge, over the calls seen before their entry, as they were.",
)

FORWARD_MARKOUTS = replace(
    MARKOUTS,
    name="forward_markouts",
    description="One row per forward call and horizon, as the call was first seen.",
    by_horizon=False,
)
