"""The words that markouts are described in."""

PRICED = ("ok", "terminal_print")
STATUSES = (
    *PRICED,
    "pending",
    "missing_t0_bar",
    "missing_exit_bar",
    "broken_series",
    "missing_benchmark",
    "not_filled",
)

# How a trade ends at `own`.
EXIT_REASONS = ("stop", "take_profit", "closed", "time", "open")
BY_STOP, BY_TAKE_PROFIT, BY_CLOSE, BY_TIME, STILL_OPEN = EXIT_REASONS

WHY_UNFILLED = {
    "limit_not_reached": "its limit was not reached within a day",
    "beyond_stop": "its entry was already at or beyond its stop",
    "beyond_take_profit": "its entry was already at or beyond its take-profit",
    "other_units": "a level is too far from the price to be in its units",
    "closed_first": "it was closed before a follower could enter",
}
UNFILLED = tuple(WHY_UNFILLED)
LIMIT_NOT_REACHED, BEYOND_STOP, BEYOND_TAKE_PROFIT, OTHER_UNITS, CLOSED_FIRST = UNFILLED
