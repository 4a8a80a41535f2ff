"""The doubts on which a verdict in favour is withheld. Every test asks here.

A doubt is a text that says why, and what would settle it. There are three kinds:

1. An assumption about the prices that `withholds`. It touches every test of the study.
2. Missing exits that could overturn the test.
3. A guard against rare losses that fails: too little history, the floor, or lopsided positions.

A new guard of the edge test is one more entry in `edge_doubts`.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.guards import FEWEST_HELD, MOST_LOPSIDED
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.stats.ranks import spearman
from ambang_pipelines.wording import count, sentences, share

SUPPLY_EXITS = "Supply the missing exit prices: the table late_exits lists the calls."


class Doubt(NamedTuple):
    """Why a yes is withheld, and what would settle it."""

    why: str
    remedy: str


def edge_doubts(tests: pd.DataFrame, assumptions: pd.DataFrame | None) -> pd.Series:
    """Returns, for each row of `guarded_tests` or `so_far`, why it can't be positive, or null."""
    guards = [
        [price_doubt(assumptions)] * len(tests),
        [
            _no_exit_doubt(int(n)) if applies else None
            for n, applies in zip(tests["n_no_exit"], exits_decide(tests), strict=True)
        ],
    ]
    if "floor_bps" in tests:
        guards.append([*map(told, rare_loss_doubts(tests))])
    doubts = [sentences(*row) or None for row in zip(*guards, strict=True)]
    return pd.Series(doubts, tests.index, dtype="str")


def exits_decide(tests: pd.DataFrame) -> Flags:
    """Returns which tests pass the guards, and could be overturned by the calls with no exit."""
    could_overturn = ((tests["n_no_exit"] > 0) & ~(tests["cautious_low_bps"] > 0)).to_numpy()
    return could_overturn & ~fails_a_guard(tests) if "floor_bps" in tests else could_overturn


def fails_a_guard(tests: pd.DataFrame) -> Flags:
    """Returns which rows of `guarded_tests` clear their bar in favour, but fail a guard."""
    is_short = tests["floor_bps"].notna() & (tests["n_held"] < FEWEST_HELD)
    return (is_short | (tests["floor_bps"] <= 0) | (tests["lopsided"] > MOST_LOPSIDED)).to_numpy()


def rare_loss_doubts(tests: pd.DataFrame, least_bps: float = 0.0) -> list[Doubt | None]:
    """Returns, for each row of `guarded_tests`, the guard that keeps it from beating `least_bps`.

    Of several, it is the one that more sessions would least help.
    """
    figures = tests[["n_held", "n_sessions", "estimate_bps", "floor_bps", "lopsided"]]
    return [
        None
        if np.isnan(floor)
        else _history_doubt(int(n_held))
        or lopsided_doubt(lopsided)
        or _floor_doubt(n_sessions, estimate - least_bps, floor - least_bps)
        for n_held, n_sessions, estimate, floor, lopsided in figures.to_numpy(float)
    ]


def lopsided_doubt(lopsided: float) -> Doubt | None:
    """Returns the doubt about positions that won on too many earlier days, or None."""
    if not lopsided > MOST_LOPSIDED:
        return None
    won, most = math.ceil(round(50 * (1 + lopsided), 6)) / 100, (1 + MOST_LOPSIDED) / 2
    return Doubt(
        f"The calls are lopsided: such positions won on {share(won)} of earlier days, as bets with "
        "rare large losses do.",
        f"A yes takes {share(most)} or less: calls on both sides or other symbols would settle it.",
    )


def told(doubt: Doubt | None) -> str | None:
    """Returns the doubt and its remedy as one text."""
    return None if doubt is None else f"{doubt.why} {doubt.remedy}"


def _history_doubt(n_held: int) -> Doubt | None:
    if n_held >= FEWEST_HELD:
        return None
    why = f"The bars hold only {count(n_held, 'day')} of prices, too few to show rare losses."
    if not n_held:
        why = "The bars show no move from one day's close to the next, so no rare loss either."
    return Doubt(why, f"A yes takes {FEWEST_HELD} days: earlier bars would allow one.")


def _floor_doubt(n_sessions: float, gain_bps: float, floor_bps: float) -> Doubt | None:
    """Returns the doubt if the floor is not above zero. It nears the gain as 1 / √n."""
    if floor_bps > 0 or gain_bps <= 0:
        return None
    more = n_sessions * (((gain_bps - floor_bps) / gain_bps) ** 2 - 1)
    rounded = max(math.ceil(float(f"{more:.2g}")), 1)
    return Doubt(
        "The gain is under the floor: such positions swung so widely on earlier days that a calm "
        "spell could explain it.",
        f"About {count(rounded, 'more day')} of such calls would settle it.",
    )


def price_doubt(assumptions: pd.DataFrame | None) -> str | None:
    """Returns the assumptions that withhold, each with its remedy, or None if there is none."""
    if assumptions is None:
        return None
    unsettled = assumptions[assumptions["withholds"]]
    return sentences(*(unsettled["text"] + " " + unsettled["remedy"])) or None


def late_exit_doubt(
    markouts: pd.DataFrame,
    late_exits: pd.DataFrame,
    margin: float,
    *,
    of_ranks: bool,
    sign: int = 1,
) -> str | None:
    """Returns the doubt, if the calls in `late_exits` could take `margin` off a claim's estimate.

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


def _no_exit_doubt(n: int) -> str:
    calls = count(n, "call is due and has", "calls are due and have")
    return f"{calls} no exit price, and bad outcomes there would overturn it. {SUPPLY_EXITS}"
