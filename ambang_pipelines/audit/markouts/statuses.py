"""The words that markouts are described in."""

PRICED = ("ok", "terminal_print")
STATUSES = (
    *PRICED,
    "pending",
    "missing_t0_bar",
    "missing_exit_bar",
    "broken_series",
    "missing_benchmark",
)
