"""Making the bars that are held agree with the vendor's, before more are added to them.

1. Download the first and the last session that are held, of those that the vendor keeps.
2. Adjusted history changes with each action. If the closes differ, and the vendor's actions account
   for that, the symbol is fetched again.
3. If no session can be compared, a split since the last one tells the same.

Nothing is replaced that is the user's own, or that may be the history of another company.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import ADJUSTED_FOR, Bars
from ambang_pipelines.market.fetch.updater import FolderUpdater
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnknownSymbol
from ambang_pipelines.warnings import announce

# Two feeds differ by a few bps on one price, and no split is as small as this.
_APART = 0.005
# Adjusted prices must join more finely: one small dividend is all that parts two downloads.
_APART_ADJUSTED = 0.00005
_HALF_CENT = 0.005


class DoesNotJoin(InputError):
    """A symbol's adjusted bars differ from the vendor's, and can't be fetched again."""


class _Comparison(NamedTuple):
    """The vendor's closes of a session over those held, and how far from 1 that may be."""

    session: int
    ratio: float
    allowed: float

    def fits(self, factor: float) -> bool:
        return abs(self.ratio / factor - 1) <= self.allowed


def join(
    updater: FolderUpdater, symbol: str, reported: Sequence[AnyAction], new: Sequence[Action]
) -> int:
    """Returns how many bars were fetched again, so that the symbol's bars join the vendor's.

    `reported` are its actions at the vendor, and `new` those that the study does not list yet.
    """
    held = updater.stored.load(symbol, ["close"])
    kept = [session for session in updater.in_files[symbol] if session >= updater.history_start]
    ends = sorted({min(kept), max(kept)}) if kept else []
    compared = [*filter(None, (_compare(updater, held, end) for end in ends))]
    differing = [comparison for comparison in compared if not comparison.fits(1)]
    unseen = [] if compared else _actions_since(updater, symbol, new)
    if differing:
        day, apart = updater.calendar.dates[differing[0].session], differing[0].ratio - 1
        why = f"its prices of {day} are {apart:+.2%} from them"
        factor = _factor_of(compared[0], reported, updater.settings.prices)
    elif unseen:
        why = f"they end before its {unseen[0].type} of {unseen[0].ex_date}"
        are_splits = all(action.type == "split" for action in unseen)
        factor = 1 / math.prod(action.value for action in unseen) if are_splits else None
    else:
        if compared:
            updater.joined.add(symbol)
        return 0
    fetched = updater.stamps(updater.folder.fetched_bars(symbol))
    if factor is None or not np.isin(held.at, fetched).all():
        raise _does_not_join(updater, symbol, why)
    announce(f"Fetching {symbol} again, as {updater.vendor.title} has restated its bars: {why}.")
    updater.joined.add(symbol)
    return updater.fetch_again(symbol, factor)


def _compare(updater: FolderUpdater, held: Bars, session: int) -> _Comparison | None:
    """Returns None if the vendor has no bars of this session to compare with."""
    try:
        theirs = updater.downloader.ask(held.symbol, range(session, session + 1))
    except UnknownSymbol:
        return None
    _, ours, same = np.intersect1d(held.at, updater.stamps(theirs), return_indices=True)
    if not len(ours):
        return None
    closes = np.array([theirs["close"].to_numpy()[same], held.close[ours]])
    if not (closes > 0).all():
        return None
    allowed = _APART_ADJUSTED if updater.settings.prices == "adjusted" else _APART
    ratio = float(np.median(closes[0] / closes[1]))
    return _Comparison(session, ratio, max(allowed, _HALF_CENT / closes.min()))


def _factor_of(first: _Comparison, reported: Sequence[AnyAction], prices: str) -> float | None:
    """Returns what the earliest bars have been multiplied by, if actions can account for it.

    It is 1 where the vendor has only mended a later price.
    """
    if prices == "raw":
        return None
    splits = [
        action for action in reported if isinstance(action, Action) and action.type == "split"
    ]
    latest_first = (1 / split.value for split in sorted(splits, reverse=True) if split.value)
    fitting = [
        factor for factor in accumulate(latest_first, mul, initial=1.0) if first.fits(factor)
    ]
    if fitting:
        return fitting[0]
    return first.ratio if prices == "adjusted" and reported else None


def _actions_since(updater: FolderUpdater, symbol: str, new: Sequence[Action]) -> list[Action]:
    """Returns those of the `new` actions that would have moved the bars that are held."""
    calendar = updater.calendar
    last = calendar.dates[max(updater.in_files[symbol])].item()
    # A fetch may have stopped after it restated the bars, and before it listed the action.
    restated = updater.folder.record.restated.get(symbol)
    if restated:
        last = max(last, pd.Timestamp(restated).tz_convert(calendar.zone).date())
    moving = ADJUSTED_FOR[updater.settings.prices]
    return [a for a in new if a.symbol == symbol and a.type in moving and a.ex_date > last]


def _does_not_join(updater: FolderUpdater, symbol: str, why: str) -> InputError:
    kind, settings = updater.folder.kind, updater.settings
    problem = (
        f"{settings.path} holds bars of {symbol} that a download from {updater.vendor.title} "
        f"would not join: {why}."
    )
    if settings.prices == "raw":
        mend = f"Your files may be adjusted: check prices under [{kind}] in ambang.toml."
        return InputError(problem, mend)
    return DoesNotJoin(
        problem,
        f"If the ticker is still the same company's, move the files of {symbol} out of "
        f"{settings.path} and fetch again.",
    )
