"""Snapshots, the receipts that strategies write for them, and how those came out."""

from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.store.table import Table, flag, instant, integer, number, text

SIDES = ("LONG", "SHORT", "NO_TRADE")
RESULTS = ("correct", "wrong", "not_evaluable")
# The notes of a receipt that could have been graded, had its exit come. Scores count it as a miss.
BROKEN_SERIES = "The series broke before the exit: it may be another company's."
NO_PRICE_CAME = "No price came within a week of the due time: it may be halted or delisted."
NO_EXIT_NOTES = (BROKEN_SERIES, NO_PRICE_CAME)
# Ends the source of a joined reading that was past its age limit.
TOO_OLD = " (too old)"

SNAPSHOTS = Table(
    "snapshots",
    "One row per symbol, moment and source: what was known then. The other fields follow.",
    {
        "symbol": text("The ticker, or the name of any other asset."),
        "taken_at": instant("When it was taken. From the bars: a session's or a bar's end."),
        "source": text("Where its fields come from."),
        "price_source": text("Where its price comes from."),
        "field_sources": text("JSON: the fields that have a source of their own.", null=True),
        "extras": text("JSON: what is passed to the review, and to nothing else.", null=True),
        "source_file": text("The file that it came from.", null=True),
        "source_line": integer("Its line there.", null=True),
        "split_ratio": number(
            "New shares per old since the previous price: 1 with no split. "
            "Null where the series broke, as with a reused ticker.",
            low=0,
            null=True,
        ),
        "price": number("The price, in the shares of that moment.", null=True),
        "atr14": number("The average true range, in the unit of the price.", null=True),
        "regime": text("A grouping for the calibration. From the bars: volatility.", null=True),
        "phase": text("Another grouping. From the bars: trend.", null=True),
    },
    key=("symbol", "taken_at", "source"),
    extra_columns=True,
)
# These columns describe a snapshot. Every other one is a field.
NOT_FIELDS = tuple(SNAPSHOTS.columns)[: tuple(SNAPSHOTS.columns).index("price")]


def fields_of(snapshots: pd.DataFrame) -> list[str]:
    """Returns the columns that a rule may read."""
    return [name for name in snapshots.columns if name not in NOT_FIELDS]


SNAPSHOT_FIELDS = Table(
    "snapshot_fields",
    "One row per field of the snapshots, with how often it has a value.",
    {
        "field": text("Its exact key."),
        "label": text("Its name in plain sentences."),
        "kind": text("What it holds.", among=["number", "text", "empty"]),
        "n": integer("How many snapshots there are."),
        "n_resolved": integer("How many of them have a value."),
        "resolved_share": number("n_resolved / n.", low=0, high=1, null=True),
    },
    key=("field",),
    method=3,
)


FEEDS = Table(
    "feeds",
    "One row per symbol of the watchlist and per joined field: is it still arriving?",
    {
        "kind": text("What it is.", among=["bars", "field"]),
        "name": text("The symbol or the field."),
        "last_at": instant(
            "Its last snapshot, or the oldest reading behind the latest snapshots.", null=True
        ),
        "stale": flag("A snapshot is overdue, or that reading is past its age limit."),
    },
    key=("kind", "name"),
)


@dataclass(frozen=True, eq=False)
class _Receipts(Table):
    """A million receipts share a few dozen texts of reasons, so pandas holds them as categories."""

    def empty(self) -> pd.DataFrame:
        # Without a category, the stored column would have no type.
        return super().empty().assign(reasons=pd.Categorical([], categories=["[]"]))


RECEIPTS = _Receipts(
    "receipts",
    "One row per strategy and snapshot, and per recorded receipt of an earlier version.",
    {
        "receipt_id": text("A hash of the version and the snapshot: the same in every run."),
        "strategy": text("The strategy's name."),
        "version": text("The hash of its rules."),
        "symbol": text("The snapshot's symbol."),
        "created_at": instant("The snapshot's time."),
        "due_at": instant("The earliest time of an exit."),
        "side": text("The decision, after any review.", among=SIDES),
        "confidence": integer("From 5 to 95, after any review.", low=5),
        "degraded": flag("A field of the long or the short group was missing, or any was too old."),
        "backfilled": flag("Written late, or with a later price in sight."),
        "recorded": flag("Kept in records/, where nothing can change it."),
        "price": number("The entry price.", null=True),
        "price_source": text("Where it came from. The exit must come from there too."),
        "atr14": number("The snapshot's average true range.", null=True),
        "regime": text("The snapshot's regime.", null=True),
        "phase": text("The snapshot's phase.", null=True),
        "readings": text("JSON: each field that the rules read, as [value, source]."),
        "reasons": replace(
            text("JSON: every step of the decision, as a plain sentence and by its exact key."),
            dtype="category",
        ),
        "rule_side": text("The side before any review.", among=SIDES),
        "rule_confidence": integer("The confidence before any review.", low=5),
        "review": text(
            "What the review did. Null if there was none.",
            among=["none", "lower", "veto", "failed"],
            null=True,
        ),
        "review_reply": text("The reply as it came.", null=True),
        "corrections": text("JSON: the repairs that the reply needed."),
    },
    key=("receipt_id",),
    checks={
        "no review raises a confidence": lambda f: (
            (f.confidence <= f.rule_confidence) & (f.rule_confidence <= 95)
        ),
        "no review chooses a side": lambda f: (f.side == f.rule_side) | (f.side == "NO_TRADE"),
    },
)

OUTCOMES = Table(
    "outcomes",
    "One row per receipt whose exit has come, or is over a week overdue.",
    {
        "receipt_id": text("The receipt."),
        "result": text("How it came out.", among=RESULTS),
        "move": number("exit_price less the receipt's price.", null=True),
        "threshold": number("Half the receipt's atr14.", low=0, null=True),
        "exit_at": instant("The time of the exit's snapshot. Null if none came.", null=True),
        "exit_price": number("Its price, in the shares of the entry.", null=True),
        "note": text("Why it is not evaluable.", null=True),
    },
    key=("receipt_id",),
    checks={
        "a result exists exactly where a move and a threshold do": lambda f: (
            (f.result == "not_evaluable") == (f.move.isna() | f.threshold.isna())
        )
    },
    method=4,
)
