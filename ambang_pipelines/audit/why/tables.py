"""Habits, paths, styles, pairs and the plan."""

from typing import Annotated

from ambang_pipelines.audit.edge.tables import VERDICTS
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, day, flag, integer, number, text

SIDE = "side"
SUBJECTS = (SIDE, "confidence")
RUN_UP, WEEK, MONTH = LOOKBACKS = ("run_up", "week", "month")
TRAITS = ("peers", "long_bias", "beta", "volatility", "momentum", "last_month")
FREE_RULES = ("always_long", "follow_run_up", "fade_run_up", "follow_week", "fade_week")
SOURCES = "source"

_SOURCE = {"source": text("Who made the calls. Null for all sources together.", null=True)}
_HORIZON = {"horizon": text("The horizon.")}
_TEST = {
    "n_sessions": integer("The sessions that have a gain."),
    "t": number("The one-sample t of those gains.", null=True),
    "bar": number("The |t| that a verdict takes, under any number of looks.", null=True),
}

RUN_UPS = Table(
    "run_ups",
    "One row per call that takes part, with a long position's moves around its entry.",
    {
        "signal_id": text("The signal."),
        "last_close": day("The session of the last close before the call."),
        "run_up_bps": number("From that close to the entry, less the benchmark.", null=True),
        "before_call_bps": number(
            "The same up to the last price before the call. It takes intraday bars.", null=True
        ),
        "into_entry_bps": number("From the last close before the entry, to it.", null=True),
        "to_close_bps": number("From the entry to the first close after it.", null=True),
        "first_close": day("The session of that close."),
        "sigma": number("The symbol's σ on the entry's session.", low=0),
    },
    key=("signal_id",),
)

HABITS = Table(
    "habits",
    "One row per source, subject and window before the call: which moves the calls follow.",
    _SOURCE
    | {
        "subject": text("What may follow the move.", among=SUBJECTS),
        "lookback": text(
            "From the last close to the entry, the five sessions up to that close, or the fifteen "
            "before those.",
            among=LOOKBACKS,
        ),
    }
    | _TEST
    | {
        "estimate_bps": number(
            "How far the price had moved the call's way. For confidence, per 10 points.", null=True
        ),
        "verdict": text("positive follows the move, and negative fades it.", among=VERDICTS),
        "before_call_bps": number("The part of a run-up that came before the call.", null=True),
    },
    key=("source", "subject", "lookback"),
)
HabitRow = Annotated[TableRow, HABITS]

# The `lag` of the gain up to the end of the candle that a call's time begins.
IN_CANDLE = 0

EARLY_GAINS = Table(
    "early_gains",
    "One row per source and first or second close after the entry, over calls not seen ahead.",
    _SOURCE
    | {"lag": integer("1 for the first close, 2 for the next, and 0 for a candle's.")}
    | _TEST
    | {
        "estimate_bps": number("What a call gained up to it, from the one before.", null=True),
        "sigmas": number("That gain, in usual moves of a day or a candle.", null=True),
        "suspect": flag("It is beyond chance, and over a quarter of such a move."),
    },
    key=("source", "lag"),
)

PATHS = Table(
    "paths",
    "One row per source and close, from 20 before the entry to 20 after: the mean path of a call.",
    _SOURCE
    | {
        "lag": integer("Closes after the entry, or before it below zero.", low=-20),
        "n_calls": integer("The calls that have the move which this close adds."),
        "mean_bps": number(
            "The mean signed return less the benchmark's, summed from the entry.", null=True
        ),
    },
    key=("source", "lag"),
)

REVERSALS = Table(
    "reversals",
    "One row per source: how often it takes the other side of its own last call.",
    _SOURCE
    | {
        "n_calls": integer("Its calls that take part."),
        "n_reversed": integer("Those that reverse its call on that symbol within 24 hours."),
    },
    key=("source",),
)

BASELINES = Table(
    "baselines",
    "One row per source, horizon and rule that costs nothing, on the same symbols and times.",
    _SOURCE
    | _HORIZON
    | {
        "rule": text("How the rule picks its side.", among=FREE_RULES),
        "n_calls": integer("The priced calls on which the rule has a side."),
        "agreement": number("The share of them on which it is the source's.", low=0, high=1),
        "mean_bps": number("The rule's mean adjusted return on them."),
        "own_bps": number("The source's."),
    },
    key=("source", "horizon", "rule"),
)

STYLES = Table(
    "styles",
    "One row per source and horizon: what a call earned from the market, a style and selection.",
    _SOURCE
    | _HORIZON
    | {
        "market_bps": number("What β took out of the edge test's estimate.", null=True),
        "style_bps": number("The part of that estimate which like symbols had too.", null=True),
        "selection_bps": number("The rest of it.", null=True),
        "trait": text("What carries most of the style.", among=TRAITS, null=True),
        "note": text("Why style can't be told apart, if so.", null=True),
    },
    key=("source", "horizon"),
    method=4,
)

PAIRS = Table(
    "pairs",
    "One row per column, pair of its values and horizon: the calls of one against the other's.",
    {
        "grouping": text("source, or a column that compare names."),
        "first": text("The value that sorts first."),
        "second": text("The other."),
    }
    | _HORIZON
    | _TEST
    | {
        "estimate_bps": number("What a call of first earned over one of second.", null=True),
        "low_bps": number("The lower end of its interval, guarded as in edge.", null=True),
        "high_bps": number("The upper end.", null=True),
        "verdict": text(
            "positive if first did better. It is undefined if they never ran side by side, and "
            "withheld where it would be positive or negative, but for a doubt.",
            among=VERDICTS,
        ),
        "withheld": text("That doubt, and what would settle it.", null=True),
    },
    key=("grouping", "first", "second", "horizon"),
    method=4,
)
PairRow = Annotated[TableRow, PAIRS]

OPINIONS = Table(
    "opinions",
    "One row if there are several sources: how alike their calls are.",
    {
        "n_sources": integer("The sources that are compared: at most the 50 with the most calls."),
        "n_opinions": number("The number of independent opinions among them.", low=1),
    },
)

PLAN = Table(
    "plan",
    "One row per source, horizon and size of edge: how long it would take to show it.",
    _SOURCE
    | _HORIZON
    | {
        "edge_bps": number("An edge above the cost.", low=0),
        "sessions": integer(
            "The sessions in all by which it is found four times in five. Null with under 15 so "
            "far, or beyond 40 years.",
            null=True,
        ),
        "more_sessions": integer("Those less the sessions so far, and at least 0.", null=True),
        "date": day("When they end, if calls go on from the last session.", null=True),
    },
    key=("source", "horizon", "edge_bps"),
)
