"""The monitor: curves, the ledger's verdicts, today's reading, the gate and its amendments."""

from typing import Annotated

from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.monitor.gate import CRITERIA
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.table import Table, day, flag, instant, integer, number, text

VERDICT_NAMES = ("INSUFFICIENT_DATA", "DEGRADED", "OK", "UNDERPOWERED")

_STRATEGY = {"strategy": text("The monitor's name.")}
_FIGURES = {
    "n_live": integer("The number of live returns."),
    "live_sharpe": number("Their annual Sharpe ratio; null with no variance.", null=True),
    "sharpe_low": number("The lower end of its 95% interval.", null=True),
    "sharpe_high": number("The upper end of its 95% interval.", null=True),
    "reference_sharpe": number("The Sharpe ratio that the strategy is held to.", null=True),
    "power": number("The chance of DEGRADED if the edge is gone.", low=0, high=1, null=True),
    "returns_needed": integer(
        "Further returns until the power reaches min_power; null if it never can.", null=True
    ),
}

BENCHMARK_CLOSES = Table(
    "benchmark_closes",
    "One row per session and symbol among the bars that a monitor is compared with.",
    {
        "symbol": text("The ticker."),
        "date": day("The session."),
        "close": number("Its last regular price, adjusted for splits and dividends.", low=0),
    },
    key=("symbol", "date"),
)

CURVES = Table(
    "curves",
    "One row per strategy and session with a mark, in its curve or its backtest.",
    _STRATEGY
    | {
        "part": text(
            "Where the mark counts. One dated in the future counts nowhere.",
            among=["backtest", "in_sample", "live", "future"],
        ),
        "date": day("The session."),
        "equity": number("The session's last equity; null in a curve of returns.", null=True),
        "flow": number("Deposits less withdrawals since the mark before.", null=True),
        "period_return": number(
            "The return as a fraction, net of flow or cost; null at a part's first equity.",
            null=True,
        ),
        "missed_sessions": integer("Sessions with no mark, just before this one."),
        "growth": number("What 1 at the start of the part has become.", low=0),
        "drawdown": number("The fall from the part's peak so far.", low=0, high=1),
        "n_signals": integer("The session's gated signals; null in a file's curve.", null=True),
        "n_priced": integer("How many of those are priced.", null=True),
        "rounding": number(
            "The most by which the rounding of their prices can have moved the return.",
            low=0,
            null=True,
        ),
        "benchmark_level": number("The benchmark's level as of the mark, on any scale.", null=True),
    },
    key=("strategy", "part", "date"),
    method=4,
)

GATED_RECORD = Table(
    "gated_record",
    "One row, in a study with a monitor of the gated signals: what stands behind their curve.",
    {
        "n_forward": integer("The forward calls with a return at the close, at any confidence."),
        "n_revisions": integer("The revisions of the log that stand."),
        "cost_bps": number("What each call pays for its round trip.", low=0),
        "withheld": text("The assumptions that allow no yes, with their remedies.", null=True),
    },
)

UNEXITED_CALLS = Table(
    "unexited_calls",
    "One row per gated forward call that entered and has no return at the close.",
    {
        **{name: MARKOUTS.columns[name] for name in ("symbol", "posted_at", "session", "status")},
        "resumed": flag("The symbol has a later price."),
        "charged_bps": number(
            "What the gate's criterion missing_exits counts for it: its adjusted return to that "
            "price, or else the largest move of any gated call, as a loss."
        ),
    },
)

ALL_CALL_MARKS = Table(
    "all_call_marks",
    "One row per monitor of the gated signals and session, from every call and before costs. It "
    "is what ledger rows of formats 1 to 3 saw, and serves only to check them.",
    {
        name: CURVES.columns[name]
        for name in ("strategy", "date", "period_return", "n_signals", "n_priced", "rounding")
    },
    key=("strategy", "date"),
)

VERDICTS = Table(
    "verdicts",
    "One row per ledger row: a strategy's month, or a row imported from an older ledger.",
    _STRATEGY
    | {
        "date": day("The month's last session; for an imported row, its own date."),
        "verdict": text("The verdict as it was written.", among=VERDICT_NAMES),
        "reading": text(
            "The verdict that counts: the same, or an imported row's, judged anew.",
            among=VERDICT_NAMES,
        ),
    }
    | _FIGURES
    | {
        "degraded_streak": integer("Months of DEGRADED with no OK between, up to this row."),
        "retired": flag("RETIRE stood after this row."),
        "imported": flag("The row comes from import_ledger."),
        "backfilled": flag("It was appended late, together with a later month."),
        "all_calls": flag("An earlier release read it from every gated call, before costs."),
        "revised": flag("The marks behind it have changed since."),
        "marks_hash": text("The hash of the marks up to its date; null if imported.", null=True),
        "rules_hash": text("The hash of the rules in force when it was appended."),
    },
    key=("strategy", "date", "imported", "n_live"),
    checks={"only an imported row is read anew": lambda f: f.imported | (f.verdict == f.reading)},
    method=4,
)
VerdictRow = Annotated[TableRow, VERDICTS]

CURRENT_READINGS = Table(
    "current_readings",
    "One row per strategy: the reading from all its marks so far. It is no strike.",
    _STRATEGY
    | {
        "as_of": day("The day of the run, on the strategy's calendar."),
        "since": day("The date from which marks are live."),
        "last_mark": day("The session of the last live mark.", null=True),
        "verdict": text("What a ledger row would say today.", among=VERDICT_NAMES),
    }
    | _FIGURES
    | {
        "powered_on": day(
            "The session by which those returns will be in; null if they are, or if it lies "
            "beyond the calendar.",
            null=True,
        ),
        "first_verdict_on": day("The session that brings min_days returns, if ahead.", null=True),
        "look_again_on": day(
            "The first day on which go-live has the returns and the date that it waits for, or "
            "else four weeks on. Null if it may go live, or is retired.",
            null=True,
        ),
        "reference_from": text(
            "Where the reference comes from.", among=["setting", "backtest", "in_sample"], null=True
        ),
        "sequential_low": number(
            "The lower bound for daily looks: live_sharpe less Wald's line. Null while it waits.",
            null=True,
        ),
        "periods_per_year": number("The returns in a year, by which figures are annual.", low=0),
        "total_return": number("The live returns compounded, as a fraction.", null=True),
        "max_drawdown": number("The deepest live fall from a peak.", low=0, high=1, null=True),
        "missed_sessions": integer("Live sessions with no mark, before the last mark."),
        "stale_sessions": integer("Sessions that have opened since the last mark.", null=True),
        "degraded_streak": integer("The ledger's months of DEGRADED with no OK between."),
        "retired": flag("A RETIRE stands, its own or a twin's, that no amendment has lifted."),
        "gate_passed": flag("Every go-live criterion passed."),
        "benchmark": text("The symbol or file that it is compared with.", null=True),
        "n_compared": integer("The live returns between dates that the benchmark has too."),
        "compared_return": number("The curve's return over those.", null=True),
        "benchmark_return": number("The benchmark's.", null=True),
        "benchmark_sharpe": number("The benchmark's Sharpe ratio over them.", null=True),
        "alpha": number("The curve's return for a year, beyond what beta explains.", null=True),
        "beta": number("The slope of its returns on the benchmark's.", null=True),
        "excess_sharpe": number("The Sharpe ratio of its returns less the benchmark's.", null=True),
        "excess_low": number("The lower end of that ratio's 95% interval.", null=True),
        "excess_high": number("The upper end.", null=True),
        "excess_sequential_low": number("Its lower bound for daily looks.", null=True),
    },
    key=("strategy",),
    method=4,
)
ReadingRow = Annotated[TableRow, CURRENT_READINGS]

GATE = Table(
    "gate",
    "One row per strategy and go-live criterion that applies to it, as of the run.",
    _STRATEGY
    | {
        "criterion": text("The criterion.", among=[test.__name__ for test in CRITERIA]),
        "passed": flag("Whether it is met. One that is not set passes."),
        "value": text("What was found.", null=True),
        "required": text("The bar.", null=True),
        "note": text("What else to know, such as RETIRE or no evidence.", null=True),
    },
    key=("strategy", "criterion"),
    method=4,
)
CriterionRow = Annotated[TableRow, GATE]

AMENDMENTS = Table(
    "amendments",
    "One row per strategy and `ambang amend`. It shows for good.",
    _STRATEGY
    | {
        "recorded_at": instant("When it was made."),
        "why": text("The reason given."),
        "changes": text("What it accepted."),
        "lifted_retire": flag("It ended a RETIRE."),
        "verdicts_seen": text("The ledger's verdicts before it, oldest first."),
    },
)
AmendmentRow = Annotated[TableRow, AMENDMENTS]
