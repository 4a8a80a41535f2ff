"""What was learned from matured calls, the advice, and the replay."""

from dataclasses import replace
from typing import Annotated

from ambang_pipelines.audit.edge.tables import TRADED_SHARE
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, day, flag, integer, number, text

RULES = ("flat", "gate", "confidence", "walk_forward", "logged")
FLAT, GATED, BY_EDGE, LEARNED_GATE, AS_LOGGED = RULES
ACTIONS = ("wait", "style", "follow", "promising", "avoid", "unproven")
WAIT, STYLE, FOLLOW, PROMISING, AVOID, UNPROVEN = ACTIONS
BY_CONFIDENCE = "by_confidence"
OBSTACLES = ("no_returns", "no_moves", "too_short", "revised", "leak", "forward_record", "doubt")
NO_RETURNS, NO_MOVES, TOO_SHORT, REVISED, LEAK, FORWARD_RECORD, IN_DOUBT = OBSTACLES

_SOURCE = {"source": text("Who made the calls. Null for all sources together.", null=True)}
_AT = _SOURCE | {"horizon": text("The horizon.")}
_RULE = _AT | {"rule": text("Which calls are taken, and at what size.", among=RULES)}

WALK_FORWARD = Table(
    "walk_forward",
    "One row per call and horizon, with what the calls that had matured by its session taught.",
    {
        "signal_id": text("The signal."),
        "horizon": text("The horizon."),
        "gate": number("The best gate of its source. Null until there were enough.", null=True),
        "calibrated": number("Its chance of being right, by its source's record.", null=True),
        "pooled_gate": number("The best gate of all sources together.", null=True),
        "pooled_calibrated": number("Its chance by the record of all sources.", null=True),
    },
    key=("signal_id", "horizon"),
)

THRESHOLDS = Table(
    "thresholds",
    "One row per source, horizon and threshold. It is in-sample: the best of many flatters.",
    _AT
    | {
        "gate": number("A confidence that was stated, rounded down to 0.01.", low=0, high=1),
        "n": integer("The matured calls at or above it."),
        "share": number("Their share of the source's matured calls.", low=0, high=1),
        "mean_bps": number("Their mean adjusted return."),
        "net_bps": number("That less cost_bps, which a holding pays on what it adds."),
        "chosen": flag("It is the gate that the walk-forward rule would use next."),
    },
    key=(*_AT, "gate"),
)

RECALIBRATION = Table(
    "recalibration",
    "One row per source, horizon and stated confidence: a map to the chance of being right.",
    _AT
    | {
        "confidence": number("As stated, rounded down to 0.01.", low=0, high=1),
        "n": integer("The matured calls that stated it."),
        "hit_rate": number("The share of them with a positive adjusted return.", low=0, high=1),
        "calibrated": number(
            "The chance to use, which never falls as confidence rises. Null under 30 calls in all.",
            low=0,
            high=1,
            null=True,
        ),
    },
    key=(*_AT, "confidence"),
)

RECALIBRATION_SCORES = Table(
    "recalibration_scores",
    "One row per source and horizon: how the map did on calls that it had not seen.",
    _AT
    | {
        "n": integer("The matured calls that had a map when they were entered."),
        "brier_stated": number(
            "The Brier score of their stated confidence. Null if that is no probability.", null=True
        ),
        "brier_calibrated": number("That of the map. Lower is better, and a coin scores 0.25."),
    },
    key=tuple(_AT),
)
RecalibrationRow = Annotated[TableRow, RECALIBRATION_SCORES]

_NET = {
    "n_calls": integer("The calls taken that have had a piece."),
    "n_sessions": integer("The sessions on which one was open."),
    "net_bps": number("What a call earned after beta and cost_bps, as in edge.", null=True),
    "low_bps": number("The lower end of its interval, guarded as in edge.", null=True),
    "high_bps": number("The upper end.", null=True),
    "traded_share": TRADED_SHARE,
}

FOLLOWING = Table(
    "following",
    "One row per source, horizon and rule that the advice weighs: flat and walk_forward.",
    _RULE
    | _NET
    | {
        "cautious_low_bps": number("low_bps if every call with no exit went badly.", null=True),
        "alpha": number("The chance of error that this interval is allowed.", low=0, high=1),
        "sessions_needed": integer("The fewest sessions that give it an interval."),
        "skewed": flag("As in edge: small wins with rare large losses may flatter it."),
        "doubt": text("The guard against rare losses that keeps it from clearing.", null=True),
        "remedy": text("What would settle that.", null=True),
        "gate": number("For walk_forward, the gate that the calls now teach.", null=True),
        "gate_share": number("The share of the matured calls that it admits.", null=True),
    },
    key=tuple(_RULE),
    method=4,
)
FollowingRow = Annotated[TableRow, FOLLOWING]

FORWARD_FOLLOWING = replace(
    FOLLOWING,
    name="forward_following",
    description="One row per test of following, over the forward calls alone.",
)

ADVICE = Table(
    "advice",
    "One row per source: what its record supports doing.",
    _SOURCE
    | {
        "action": text(
            "The first of wait, style, follow, promising, avoid and unproven to apply.",
            among=ACTIONS,
        ),
        "horizon": text("The horizon to follow it at, or else that of the figures.", null=True),
        "gate": number(
            "Follow, or paper-trade, the calls at or above this. Null for all.", null=True
        ),
        "sizing": text(
            "by_confidence only where the edge test finds that confidence helps. logged where "
            "the figures are of trades at their own sizes.",
            among=(FLAT, BY_CONFIDENCE, AS_LOGGED),
        ),
        "reason": text("Why, with the size, and what is ruled out."),
    }
    | _NET
    | {
        "skewed": flag("As in following."),
        "more_sessions": integer(
            "For wait, the sessions to a first answer. For unproven, those that would show an "
            "edge of 10 bps at its horizon, as in plan.",
            null=True,
        ),
        "altered": flag("A revision stands, so no source is told follow."),
        "n_forward": integer("Its forward calls that have had a piece."),
        "withheld": text("What would settle the doubt that keeps it from a yes.", null=True),
        "obstacle": text(
            "What it waits for, or what keeps its gain from follow.", among=OBSTACLES, null=True
        ),
        "doubt": text("The part of reason that most weakens a gain.", null=True),
    },
    key=("source",),
    method=4,
)
AdviceRow = Annotated[TableRow, ADVICE]

PORTFOLIO_SESSIONS = Table(
    "portfolio_sessions",
    "One row per source, horizon, rule and session of the replay.",
    _RULE
    | {
        "session": day("The session."),
        "return": number("The account's return on it, after costs.", low=-1),
        "equity": number("The account at its close, from a start of 1.", low=0),
        "drawdown": number("How far that is below its peak, as a fraction.", low=0, high=1),
        "traded": number("What was bought and sold, as a share of the account.", low=0),
        "n_taken": integer("The calls that the rule took on it."),
        "n_unfunded": integer("Those of them for which no capital was left."),
        "benchmark_equity": number("The benchmark, bought at the start and held.", null=True),
    },
    key=(*_RULE, "session"),
    method=4,
)

PORTFOLIO = Table(
    "portfolio",
    "One row per source, horizon and rule: what an account that followed it would have made.",
    _RULE
    | {
        "n_sessions": integer("From the source's first entry to its last piece."),
        "n_taken": integer("The calls that the rule took."),
        "n_unfunded": integer("Those of them for which no capital was left."),
        "total_return": number("After costs, with no hedge, as a fraction.", low=-1),
        "benchmark_return": number("The benchmark's over the same sessions.", null=True),
        "sharpe": number("Annual, of the sessions' returns, with no risk-free rate.", null=True),
        "benchmark_sharpe": number("The benchmark's, over the same sessions.", null=True),
        "max_drawdown": number("The deepest fall from a peak, as a fraction.", low=0, high=1),
        "turnover": number("What was bought and sold in a mean session, over the account.", low=0),
    },
    key=tuple(_RULE),
)
