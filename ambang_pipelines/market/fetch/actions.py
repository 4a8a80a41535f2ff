"""The splits and dividends that a vendor has and the study does not list yet."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

import pandas as pd

from ambang_pipelines.market.fetch.vendors.vendor import (
    Action,
    Actions,
    ActionType,
    OutsidePlan,
    UnknownSymbol,
    Vendor,
    readable,
)
from ambang_pipelines.wording import listing

# Vendors round a dividend differently.
_SAME_VALUE = 0.02
_DAYS_OFF = (0, -1, 1, -2, 2, -3, 3)


def download_actions(vendor: Vendor, symbols: Sequence[str], since: date, until: date) -> Actions:
    """The actions of these symbols, with ex-dates from `since` to `until`."""
    try:
        with readable(listing(symbols)):
            got = vendor.actions(symbols, since, until)
            found = [a for a in got.found if a.symbol in symbols and since <= a.ex_date <= until]
            if any(not (math.isfinite(a.value) and a.value >= 0) for a in found):
                raise ValueError("an action has a value below zero")
    except (UnknownSymbol, OutsidePlan):
        if len(symbols) == 1:
            return Actions(unknown=list(symbols))
        # One such symbol fails the request for them all.
        return joined([download_actions(vendor, [one], since, until) for one in symbols])
    unusable = [row for row in got.unusable if row[0] in symbols and since <= row[1] <= until]
    return Actions(found, unusable)


def joined(parts: Sequence[Actions]) -> Actions:
    return Actions(
        [action for part in parts for action in part.found],
        [row for part in parts for row in part.unusable],
        [symbol for part in parts for symbol in part.unknown],
    )


def new_actions(actions: Actions, listed: pd.DataFrame) -> tuple[list[Action], list[str]]:
    """What to add to the study's `listed` actions, and warnings about the rest.

    A day's actions of one type become one, since exact repeats would count once. Where the study
    lists the action already, even a few days off, its own row stands.
    """
    rows = listed[["symbol", "ex_date", "type", "value"]].itertuples(index=False)
    own = _by_day([Action(symbol, day.date(), kind, value) for symbol, day, kind, value in rows])
    theirs = _by_day(actions.found)
    new, differ = [], []
    for key, value in sorted(theirs.items()):
        symbol, day, kind = key
        near = [(symbol, day + timedelta(days=off), kind) for off in _DAYS_OFF]
        same = next((k for k in near if k in own and (k == key or k not in theirs)), None)
        if same is None:
            new += [Action(*key, value)] if value > 0 else []
        elif same != key or not math.isclose(own[same], value, rel_tol=_SAME_VALUE):
            differ.append(f"{symbol} ({own[same]:g} on {same[1]} against {value:g} on {day})")
    unlisted = [
        f"{symbol} {day} ({what})"
        for symbol, day, what in sorted(actions.unusable)
        if (symbol, day, "split") not in own and (symbol, day, "dividend") not in own
    ]
    notes = {
        f"The study's actions differ from the vendor's, and stand: {listing(differ)}.": differ,
        f"These actions move a price and were not applied: {listing(unlisted, most=20)}. "
        "List each under [actions], as a split or as a dividend in the bars' currency.": unlisted,
    }
    return new, [note for note, on in notes.items() if on]


def _by_day(actions: Sequence[Action]) -> dict[tuple[str, date, ActionType], float]:
    values = defaultdict(list)
    for action in actions:
        values[action.symbol, action.ex_date, action.type].append(action.value)
    return {
        key: float(f"{math.prod(each) if key[2] == 'split' else math.fsum(each):.15g}")
        for key, each in values.items()
    }
