"""What was actually traded, and what it returned."""

from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.store.table import Table, instant, integer, number, text

POSITION_STATUSES = (
    "closed",
    "open",
    "pending",
    "missing_price",
    "price_mismatch",
    "broken_series",
    "missing_benchmark",
)

POSITIONS = Table(
    "positions",
    "One row per position, or per part of an opening fill that has an exit of its own.",
    {
        "position_id": integer("The position or opening fill, numbered in time order.", low=1),
        "symbol": text("The ticker."),
        "direction": text("BULLISH is long.", among=DIRECTIONS),
        "opened_at": instant("The opening fill."),
        "entry_price": number("Its price, as the file gives it.", low=0),
        "quantity": number("The shares in this part, as counted when it was opened.", low=0),
        "closed_at": instant("The closing fill.", null=True),
        "exit_price": number("Its price, as the file gives it.", low=0, null=True),
        "status": text("Closed or open at the cutoff, or why unpriced.", among=POSITION_STATUSES),
        "marked_at": instant("The closing fill, or the last bar up to the cutoff.", null=True),
        "signed_bps": number("The total return in the position's direction.", null=True),
        "adjusted_bps": number("signed_bps less the benchmark's, in that direction.", null=True),
        "signal_id": text("The signal that it follows, if one matches.", null=True),
        "source_file": text("The file that opens it."),
        "source_line": integer("Its line there."),
    },
    method=4,
)

POSITION_RETURNS = Table(
    "position_returns",
    "One row per measure of the positions' adjusted return, and horizon where one applies.",
    {
        **estimate_columns(
            [
                "closed_bps",
                "closed_and_open_bps",
                "closed_minus_all_bps",
                "from_fill_bps",
                "exit_minus_horizon_bps",
                "actual_minus_signal_bps",
            ],
            any_horizon=True,
        ),
        "n_positions": integer("All positions, of which n could be used."),
        "n_matched": integer("How many of the n match a signal."),
    },
    method=4,
)
