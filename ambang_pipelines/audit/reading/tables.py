"""The checks of the reading against the log's own prices and outcomes. No verdict reads them."""

from dataclasses import dataclass

import pandas as pd

from ambang_pipelines.store.table import Table, flag, integer, number, text

# The first three are also the fields of `columns` that they check.
CHECKS = ("entry_price", "exit_price", "outcome", "gap")
OF_ENTRIES, OF_EXITS, OF_OUTCOMES, GAP = CHECKS

# A reading fits from this agreement on. Fewer calls than these could fit some neighbour by chance.
FITS, FEWEST_CALLS = 0.9, 15

READING_CHECKS = Table(
    "reading_checks",
    "One row per check of the reading against the log's own outcomes or prices.",
    {
        "check": text("What of the log is compared.", among=CHECKS),
        "reading": text("The reading that it is compared with. For gap, the part of the result."),
        "n": integer("The calls that could be compared."),
        "agreement": number(
            "The share of outcomes with the reading's sign, or of prices inside their bars.",
            low=0,
            high=1,
            null=True,
        ),
        "bps": number("For gap, the mean of that part.", null=True),
        "in_doubt": flag("The log does not bear out the way that it was read."),
        "text": text("The conclusion, in the row that has one.", null=True),
    },
    method=4,
)


@dataclass(frozen=True)
class Check:
    """A row of `reading_checks`."""

    check: str
    reading: str
    n: int
    agreement: float | None = None
    bps: float | None = None
    in_doubt: bool = False
    text: str | None = None


def gap_checks(parts: pd.DataFrame, text: str) -> list[Check]:
    """Returns a row with the mean of each part of a gap. The follower's has the `text`."""
    return [
        Check(GAP, str(part), len(parts), bps=value, text=text if part == "follower" else None)
        for part, value in parts.mean().items()
    ]
