"""Entries, adjustments and markouts: what happened to the price after each signal."""

from ambang_pipelines.audit.markouts.statuses import EXIT_REASONS, PRICED, STATUSES, UNFILLED
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.store.table import Table, day, flag, instant, number, text

_SIGNAL = {
    "signal_id": text("The signal."),
    "symbol": text("The ticker."),
    "posted_at": instant("When the call was made."),
    "direction": text("The side of the call.", among=DIRECTIONS),
    "confidence": number("As in signals. Null if the log has none.", low=0, high=1, null=True),
}
_SESSION = day("T0's session.")

# The columns that markouts gain where the log has sizes, weights, or closes in parts. Only `own`
# fills them. The last is JSON: a list of the parts, each a list of `PART_FIELDS`.
TRADE_VALUE, TRADE_WEIGHT, TRADE_PARTS = CARRIED = ("trade_value", "trade_weight", "trade_parts")
PART_FIELDS = ("share", "status", "exit_at", "stock_bps", "benchmark_bps")

ENTRIES = Table(
    "entries",
    "One row per audited signal, with the first moment it could have been traded.",
    _SIGNAL
    | {
        "calendar_t0": instant("The first regular minute that starts strictly after posted_at."),
        "session": _SESSION,
        "screen": text("Why the symbol can't belong to the calendar, if so.", null=True),
    },
    key=("signal_id",),
    extra_columns=True,
)


MARKOUTS = Table(
    "markouts",
    "One row per audited signal and horizon, priced or not. A call with its own horizon has one.",
    _SIGNAL
    | {
        "horizon": text("How long after T0 the signal is marked."),
        "status": text("Priced (ok, terminal_print), or why not.", among=STATUSES),
        "t0": instant("The entry bar's stamp; with no entry bar, the calendar T0."),
        "session": _SESSION,
        "exit_at": instant(
            "The exit bar's stamp. At own with no return, how long the edge test holds it.",
            null=True,
        ),
        "t0_price_raw": number("The entry bar's own open.", low=0, null=True),
        "t0_price": number("That open times every later factor.", low=0, null=True),
        "exit_price": number("The exit bar's close times every later factor.", low=0, null=True),
        "signed_bps": number("The return in the signal's direction.", null=True),
        "benchmark_bps": number("The benchmark's return over the same window.", null=True),
        "adjusted_bps": number("signed_bps less the benchmark's, in that direction.", null=True),
        "clamped": flag("The horizon was cut short by the close or a lunch break."),
        "late_entry": flag("The entry's minute bar is later than the calendar T0."),
        "stale_exit": flag("The exit bar is earlier than the due minute."),
        "unrecoverable": flag("There is no entry bar, and no later bar either."),
        "closing_jump_bps": number(
            "Where the exit is the closing minute: its move from the last regular one.", null=True
        ),
        "cluster_id": text("Signals on one symbol, session and side that arrived together."),
    },
    key=("signal_id", "horizon"),
    checks={
        "a return exists exactly where the status is priced": lambda f: (
            f.status.isin(PRICED) == f.adjusted_bps.notna()
        ),
        "no entry before its signal": lambda f: f.t0 > f.posted_at,
    },
    by_horizon=True,
    extra_columns=True,
)

TRADES = Table(
    "trades",
    "One row per audited signal, held as its author said. Its prices are in markouts, at own.",
    {
        "signal_id": _SIGNAL["signal_id"],
        "exit_reason": text("What ended it. Null with no entry.", among=EXIT_REASONS, null=True),
        "unfilled": text("Why it is not_filled.", among=UNFILLED, null=True),
        "ambiguous": flag("Its last bar opened between the two levels, and reached both."),
        "signed_bps": MARKOUTS.columns["signed_bps"],
        "r_multiple": number("That return over the distance to its stop.", null=True),
        "best_bps": number("The furthest that the price went for it.", low=0, null=True),
        "worst_bps": number("The furthest that it went against it.", high=0, null=True),
        "logged_bps": number("Its return by the log's own fills. No verdict uses it.", null=True),
    },
    key=("signal_id",),
    method=4,
)
