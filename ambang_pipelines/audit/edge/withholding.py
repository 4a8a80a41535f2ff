"""The doubts on which a verdict in favour is withheld. Every test asks here.

A doubt is a text that says why, and what would settle it. There are two kinds:

1. An assumption about the prices that `withholds`. It touches every test of the study.
2. Missing exits that could overturn the test.

A new guard of the edge test is one more entry in `edge_doubts`.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.wording import count

SUPPLY_EXITS = "Supply the prices at their horizons: the table late_exits lists the calls."


def edge_doubts(tests: pd.DataFrame, assumptions: pd.DataFrame | None) -> pd.Series:
    """Return, for each row of `so_far`, why it can't be positive, or else null."""
    could_overturn = (tests["n_no_exit"] > 0) & ~(tests["cautious_low_bps"] > 0)
    guards = [
        [price_doubt(assumptions)] * len(tests),
        [
            _no_exit_doubt(int(n)) if applies else None
            for n, applies in zip(tests["n_no_exit"], could_overturn, strict=True)
        ],
    ]
    return pd.Series([joined(row) for row in zip(*guards, strict=True)], tests.index, dtype="str")


def price_doubt(assumptions: pd.DataFrame | None) -> str | None:
    """Return the assumptions that withhold, each with its remedy, or None if there is none."""
    if assumptions is None:
        return None
    unsettled = assumptions[assumptions["withholds"]]
    return joined(unsettled["text"] + " " + unsettled["remedy"])


def late_exit_doubt(
    markouts: pd.DataFrame,
    late_exits: pd.DataFrame,
    margin: float,
    *,
    of_ranks: bool,
    sign: int = 1,
) -> str | None:
    """Return the doubt, if the calls in `late_exits` could take `margin` off a claim's estimate.

    `markouts` are the claim's rows, priced or not. The estimate is their mean, or with `of_ranks`
    their ρ, and `sign` is the claim's. Each late call counts with what it earned, and with its
    charge on whichever side hurts the claim.
    """
    rows = markouts.merge(
        late_exits[["signal_id", "horizon", "held_bps", "charge_bps"]],
        "left",
        ["signal_id", "horizon"],
    )
    is_late = rows["held_bps"].notna()
    if not is_late.any():
        return None
    confidence = rows["confidence"]
    helps = sign * (np.sign(confidence - confidence.mean()) if of_ranks else 1)
    cautious = (rows["held_bps"] - helps * rows["charge_bps"]).fillna(rows["adjusted_bps"])

    def estimate(bps: pd.Series) -> float:
        known = bps.notna()
        if of_ranks:
            return spearman(confidence[known].to_numpy(float), bps[known].to_numpy(float))
        return float(bps.mean())

    if sign * (estimate(rows["adjusted_bps"]) - estimate(cautious)) < margin:
        return None
    calls = count(int(is_late.sum()), "call")
    return f"{calls} had no price at the horizon, which could overturn it. {SUPPLY_EXITS}"


def joined(doubts: Iterable[str | None]) -> str | None:
    """Return the doubts as one text, or None if there is none."""
    return " ".join(filter(None, doubts)) or None


def _no_exit_doubt(n: int) -> str:
    calls = count(n, "call is due and has", "calls are due and have")
    return f"{calls} no exit price, and bad outcomes there would overturn it. {SUPPLY_EXITS}"
