"""The prices against the splits: each listed one must show, and each that shows be listed.

Raw prices drop by the ratio on a split's ex-date, and adjusted ones don't move. A move counts as
one or the other when it is within a third of the way between them, in logarithms.

The run stops on a split that is listed twice, upside down or on the wrong day.
"""

from dataclasses import dataclass
from math import exp, inf, log
from typing import Protocol

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.currencies import MINOR_UNITS, QUOTED_IN
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.series import OTHER_UNITS
from ambang_pipelines.market.ingest.summary import SMALLEST_JUMP
from ambang_pipelines.market.ingest.times import WrongSetting
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count, listing

_NEAR = 1 / 3
# Across this many missing sessions, a move says nothing about a split.
_LONG_GAP = 5
LIKE_A_SPLIT = log(1.8)


class ListedSplit(Protocol):
    """A split's row of the `actions` table."""

    symbol: str
    ex_date: pd.Timestamp
    value: float
    source_file: str
    source_line: int


@dataclass(frozen=True)
class Night:
    """From the close of one session with bars to the next, with the splits listed between."""

    symbol: str
    since: int
    until: int
    before: float | None
    after: float | None
    splits: tuple[ListedSplit, ...]

    @property
    def drop(self) -> float:
        return log(self.before / self.after) if self.before and self.after else 0.0

    @property
    def listed(self) -> float:
        return sum(log(split.value) for split in self.splits)

    @property
    def is_long(self) -> bool:
        return self.until - self.since > _LONG_GAP


def check_splits(section: BarsSection, actions: pd.DataFrame, prices: PriceBasis) -> list[str]:
    """Stops where a listed split contradicts the prices. Warns of what no listed split explains."""
    splits = actions[(actions["type"] == "split") & actions["symbol"].isin(list(section.summaries))]
    by_symbol = dict(list(splits.groupby("symbol")))
    unlisted, reused, real = [], [], real_moves(section)
    for symbol in section.summaries:
        nights = nights_of(section, symbol, by_symbol.get(symbol))
        for night in nights:
            if night.splits and not night.is_long and "splits" not in section.settings.skip_checks:
                (_require_shown if prices == "raw" else _require_hidden)(night, nights, section)
            left = night.drop - (night.listed if prices == "raw" else 0)
            if night.before is None:
                continue
            since, until = section.date(night.since), section.date(night.until)
            if not night.is_long and "splits" not in section.settings.skip_checks:
                _require_same_units(night, left, section)
            ratio = None if (symbol, until) in real else _likely_ratio(left)
            if ratio and not night.is_long:
                unlisted.append(f"{symbol} on {until} ({_move(night)}, like a {ratio})")
            elif breaks_series(night, left, section):
                reused.append(f"{symbol} ({_move(night)}, from {since} to {until})")
    # Coins move that far in a day, and have no splits.
    return _warnings([] if section.calendar.is_continuous else unlisted, reused, prices)


def real_moves(section: BarsSection) -> set[tuple[str, str]]:
    """Returns the symbol and the date of each move that the user has said was real."""
    parts = (move.rpartition(" ") for move in section.settings.real_moves)
    return {(canonical(symbol, section.calendar.name), day) for symbol, _, day in parts}


def is_checked(night: Night) -> bool:
    """Returns whether the night's listed splits are large enough for its prices to confirm."""
    return not night.is_long and _NEAR * abs(night.listed) >= SMALLEST_JUMP


def nights_of(section: BarsSection, symbol: str, splits: pd.DataFrame | None) -> list[Night]:
    summary = section.summaries[symbol]
    jumps = {jump.session: (jump.before, jump.after) for jump in summary.jumps}
    listed: dict[int, list[ListedSplit]] = {session: [] for session in jumps}
    for split in () if splits is None else splits.itertuples():
        around = summary.around(int(section.calendar.session_from(split.ex_date)))
        if around:
            listed.setdefault(around[1], []).append(split)
    nights = []
    for session, found in sorted(listed.items()):
        since, until = summary.around(session) or (session, session)
        before, after = jumps.get(session, (None, None))
        nights.append(Night(symbol, since, until, before, after, tuple(found)))
    return nights


def breaks_series(night: Night, unexplained: float, section: BarsSection) -> bool:
    """Returns whether the price doubles or halves across sessions that other symbols have."""
    if not night.is_long or abs(unexplained) < log(2):
        return False
    missing = section.missing(night.symbol)
    gap = missing[(missing > night.since) & (missing < night.until)]
    return bool(section.traded[gap].sum() >= _LONG_GAP)


def _is_near(move: float, expected: float, split: ListedSplit) -> bool:
    """Returns whether the move is as expected, and never if a night could hide the split."""
    room = _NEAR * abs(log(split.value))
    return room >= SMALLEST_JUMP and abs(move - expected) < room


def _require_shown(night: Night, nights: list[Night], section: BarsSection) -> None:
    for split in reversed(night.splits):
        own = log(split.value)
        if _is_near(night.drop, night.listed, split):
            continue
        problem = f"{_listing(split)}, but {_evidence(night, section)}"
        if _is_near(night.drop, night.listed - 2 * own, split):
            raise InputError(
                f"{problem}, the other way.",
                f"A split's value is new shares per old: write {1 / split.value:g}.",
            )
        if not _is_near(night.drop, night.listed - own, split):
            continue
        shown = [other for other in nights if _is_near(other.drop, own, split)]
        near = min(shown, key=lambda other: abs(other.until - night.until), default=None)
        if near and abs(near.until - night.until) <= (22 if near.splits else 10):
            mend = "Remove this row: it is listed twice." if near.splits else "Mend its ex_date."
            raise InputError(
                f"{_listing(split)}, but the prices show no split on that day. "
                f"They show one on {section.date(near.until)}.",
                f"{mend} If it is right, the prices are not raw: check prices{section.under}.",
            )
        raise WrongSetting(
            f"{problem}: the prices show no split.",
            f'If they come adjusted, set prices = "split_adjusted"{section.under}, or "adjusted" '
            "if for dividends too. Otherwise mend the row.",
            "prices",
            "split_adjusted",
        )


def _require_hidden(night: Night, _: list[Night], section: BarsSection) -> None:
    for split in night.splits:
        if _is_near(night.drop, log(split.value), split):
            raise WrongSetting(
                f"{_listing(split)}, and {_evidence(night, section)}: "
                "the prices are not adjusted for it.",
                f'Set prices = "raw"{section.under}. If they were downloaded before and after the '
                "split, download them all again.",
                "prices",
                "raw",
            )


def _require_same_units(night: Night, unexplained: float, section: BarsSection) -> None:
    """Where prices are quoted in hundredths, a move of 100 times is seldom a split."""
    name = section.calendar.name
    if name in MINOR_UNITS and abs(abs(unexplained) - log(100)) < log(100 / OTHER_UNITS):
        raise InputError(
            f"{section.sources[night.symbol].file}: {night.symbol} goes from {_move(night)} on "
            f"{section.date(night.until)}, about 100 times. Its units change, between "
            f"{MINOR_UNITS[name]} and {QUOTED_IN[name]}.",
            f"Give all its prices in one unit, or leave those rows out with where{section.under}. "
            "If the shares were really consolidated or split, list that under [actions].",
        )


def _likely_ratio(drop: float) -> str | None:
    """Returns the split that a fall looks like, or None. 3-for-2 must fit closely."""
    ratio = exp(abs(drop))
    whole = round(ratio) if abs(drop) >= LIKE_A_SPLIT else inf
    new, old = (3, 2) if abs(ratio / 1.5 - 1) < 0.025 else (whole, 1)
    if new == inf:
        return None
    return f"{new}-for-{old} split" if drop > 0 else f"{old}-for-{new} reverse split"


def _listing(split: ListedSplit) -> str:
    ratio = f"{split.value:g}-for-1" if split.value > 1 else f"1-for-{1 / split.value:g}"
    return (
        f"{split.source_file}, line {split.source_line}: "
        f"{split.symbol} splits {ratio} on {split.ex_date:%Y-%m-%d}"
    )


def _evidence(night: Night, section: BarsSection) -> str:
    if night.before is None:
        return f"it hardly moves from {section.date(night.since)} to {section.date(night.until)}"
    return f"it goes from {_move(night)}"


def _move(night: Night) -> str:
    return f"{night.before:g} to {night.after:g}"


def _warnings(unlisted: list[str], reused: list[str], prices: PriceBasis) -> list[str]:
    mend = "list it under [actions]" if prices == "raw" else "download its adjusted bars again"
    warnings = {
        f"No listed split explains {count(len(unlisted), 'overnight move')}: {listing(unlisted)}. "
        f"If one is a split, {mend}; if a price is wrong or in other units, mend it; if the move "
        "was real, add it to real_moves.": unlisted,
        f"After a gap in its bars, the price doubles or halves for {listing(reused)}. The ticker "
        "may have passed to another company, so no markout is taken across the gap. The edge "
        "test counts the move where it goes against a call.": reused,
    }
    return [warning for warning, found in warnings.items() if found]
