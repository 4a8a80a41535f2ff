"""The edge test's calls, sessions and verdicts, and the answers that follow from them."""

from typing import Annotated

from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.store.table import Table, day, flag, instant, integer, number, text

POSITIVE, NEGATIVE, WITHHELD, NO_EVIDENCE, TOO_SHORT, UNDEFINED = VERDICTS = (
    "positive",
    "negative",
    "withheld",
    "no_evidence",
    "too_short",
    "undefined",
)
MIXED = "mixed"
ROLES = ("takes_part", "not_entered", "benchmark", "remembered", "not_filled")
TAKES_PART, NOT_ENTERED, ON_BENCHMARK, REMEMBERED, NOT_FILLED = ROLES

EDGE_CALLS = Table(
    "edge_calls",
    "One row per audited signal, with its weights in the edge test.",
    {
        "signal_id": text("The signal."),
        "source": text("Who made it. Null if the log does not say.", null=True),
        "symbol": text("The ticker."),
        "direction": text("The side of the call.", among=DIRECTIONS),
        "confidence": number("As in signals. Null if the log has none.", low=0, high=1, null=True),
        "t0": instant("The entry bar's stamp; with no entry bar, the calendar T0."),
        "session": day("T0's session."),
        "only_horizon": text("The fixed horizon that judges it. Null if several do.", null=True),
        "role": text(
            "With no entry, on the benchmark, or up to trained_until, it takes no part.",
            among=ROLES,
        ),
        "gated": flag("Its confidence is at or above the gate."),
        "usual_confidence": number(
            "The mean of its source's calls on that side, over 20 sessions up to its T0.", null=True
        ),
        "weight": number(
            "Its confidence less that, and less its source's taste for the symbol.", null=True
        ),
    },
    key=("signal_id",),
    extra_columns=True,
)

_TEST = {
    "source": text("Who made the calls. Null for all sources together.", null=True),
    "question": text("What is asked.", among=QUESTIONS),
    "horizon": text("The horizon."),
}
TRADED_SHARE = number(
    "The share of a call's position that is traded, and pays cost_bps. Under 1 only for holdings "
    "that carry on from row to row.",
    low=0,
    high=1,
    null=True,
)
_SO_FAR = {
    "n_calls": integer("The calls that have had a piece. For gate, the gated ones."),
    "n_sessions": integer("The sessions on which a call with a weight was open."),
    "t": number("The one-sample t of those sessions' gains.", null=True),
    "bar": number("The |t| that a verdict takes, under any number of looks.", null=True),
    "estimate_bps": number(
        "Σgain / Σexposure: what a call earned over the horizon, before costs. "
        "For confidence, per 10 points more than usual.",
        null=True,
    ),
    "low_bps": number(
        "The lower end of its interval, and no higher than floor_bps. Null if that is unbounded, "
        "or if lopsided or n_held withholds a yes.",
        null=True,
    ),
    "high_bps": number("The upper end.", null=True),
    "n_no_exit": integer("The calls with a weight that fell due, and still have no exit."),
    "cautious_low_bps": number("low_bps, with each of those charged a bad outcome.", null=True),
    "mean_bps": number("The same estimate with calm and wild symbols weighing alike.", null=True),
    "traded_share": TRADED_SHARE,
    "n_held": integer("The sessions of bars for the median call's symbol. A yes takes 60."),
    "floor_bps": number(
        "The lower end, allowing for the spread of the same positions on earlier sessions. A yes "
        "takes more than 0. Null unless t is above the bar.",
        null=True,
    ),
    "lopsided": number(
        "The share of earlier days on which those positions won, less that on which they lost. "
        "A yes takes 0.2 or less. Null unless t is above the bar.",
        null=True,
    ),
}

EDGE_SESSIONS = Table(
    "edge_sessions",
    "One row per source, question, horizon and session, with the test as it stood that evening.",
    _TEST
    | {
        "session": day("The session."),
        "n_open": integer("The calls with a weight that had a piece on it."),
        "n_won": integer("Those whose piece added to the gain."),
        "n_moved": integer("Those whose symbol's price moved."),
        "gain": number("The sum of side × weight × return / σ over those pieces."),
        "exposure": number("The sum of weight² × the piece's share of its window / σ.", low=0),
    }
    | _SO_FAR,
    key=(*_TEST, "session"),
    method=4,
)

EDGE = Table(
    "edge",
    "One row per source, question and horizon: a verdict that is safe to read every day.",
    _TEST
    | _SO_FAR
    | {
        "verdict": text(
            "Under 15 sessions it is too_short. It is withheld where it would be positive, but for "
            "a doubt.",
            among=VERDICTS,
        ),
        "withheld": text("That doubt, and what would settle it.", null=True),
        "note": text("What limits the test: one symbol, few bars or a constant price.", null=True),
        "rejected_bps": number("For gate, the estimate of the calls below it.", null=True),
        "first_cleared": day(
            "The first session on which |t| was above the bar, and no guard failed.", null=True
        ),
        "skew": number("The skewness of the sessions' gains.", null=True),
        "win_share": number(
            "The share of pieces that added to the gain.", low=0, high=1, null=True
        ),
        "skewed": flag(
            "t is above 0, and may be flattered by small wins with rare large losses: skew is "
            "under −1, or win_share is above 60% and two standard errors above a half."
        ),
    },
    key=tuple(_TEST),
    method=4,
)
EdgeRow = Annotated[TableRow, EDGE]

LATE_EXITS = Table(
    "late_exits",
    "One row per call and horizon that had no price to leave at when it fell due.",
    {
        "signal_id": text("The signal."),
        "horizon": text("The horizon."),
        "symbol": text("The ticker."),
        "t0": instant("The entry bar's stamp."),
        "no_exit": flag("It still has none. Otherwise it was held until trading resumed."),
        "held_bps": number("What it earned against the benchmark, up to its last price."),
        "charge_bps": number("The further loss that a cautious test charges it.", low=0),
    },
    key=("signal_id", "horizon"),
)
