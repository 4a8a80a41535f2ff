"""Splits and dividends as the user lists them."""

from ambang_pipelines.schemas.table import Table, day, integer, number, text

ACTIONS = Table(
    "actions",
    "One row per split or dividend. Exact repeats count once.",
    {
        "symbol": text("The ticker."),
        "ex_date": day("The first day that trades without it."),
        "type": text("The kind of action.", among=["split", "dividend"]),
        "value": number("New shares per old, or cash per share as it was paid.", low=0),
        "source_file": text("The file that lists it."),
        "source_line": integer("Its line there."),
    },
)
