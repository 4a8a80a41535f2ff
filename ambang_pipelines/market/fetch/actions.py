"""The splits and dividends that a vendor has and the study does not list yet."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, timedelta
from typing import Any

import pandas as pd

from ambang_pipelines.market.fetch.vendors import vendor
from ambang_pipelines.market.fetch.vendors.transport import BadReply
from ambang_pipelines.market.fetch.vendors.vendor import Action, AnyAction, UnusableAction
from ambang_pipelines.market.ingest.actions import SAME_VALUE
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing

_DAYS_OFF = (0, -1, 1, -2, 2, -3, 3)


def download_actions(
    client: vendor.VendorClient,
    symbols: Sequence[str],
    since: date,
    until: date,
    skip: Callable[[str, Exception], None],
) -> dict[str, list[AnyAction]]:
    """Returns each symbol's actions from `since` to `until`.

    One that fails is left out, after a `skip`.
    """
    try:
        with vendor.reporting_bad_values(listing(symbols)), client.transport.asking_about(symbols):
            got = client.actions(symbols, since, until)
            found = [a for a in got if a.symbol in symbols and since <= a.ex_date <= until]
            if not all(0 <= a.value < math.inf for a in found if isinstance(a, Action)):
                raise ValueError("an action has a value below zero")
    except (vendor.UnknownSymbol, vendor.OutsidePlan, BadReply) as error:
        if len(symbols) == 1:
            skip(symbols[0], error)
            return {}
        # One such symbol fails the request for them all.
        singly = (download_actions(client, [one], since, until, skip) for one in symbols)
        return {symbol: actions for answer in singly for symbol, actions in answer.items()}
    return {symbol: [a for a in found if a.symbol == symbol] for symbol in symbols}


def new_actions(actions: Sequence[AnyAction], listed: pd.DataFrame) -> list[Action]:
    """Returns what to add to the study's `listed` actions.

    Warns of any that differ, or can't be applied.

    A day's actions of one type become one, since exact repeats would count once. Where the study
    lists the action already, even a few days off, its own row stands.
    """
    rows = listed[["symbol", "ex_date", "type", "value"]].itertuples(index=False)
    own = _by_day(Action(symbol, day.date(), kind, value) for symbol, day, kind, value in rows)
    theirs = _by_day(action for action in actions if isinstance(action, Action))
    new, differ = [], []
    for key, value in sorted(theirs.items()):
        symbol, day, kind = key
        near = [(symbol, day + timedelta(days=off), kind) for off in _DAYS_OFF]
        same = next((k for k in near if k in own and (k == key or k not in theirs)), None)
        if same is None:
            if value > 0:
                new.append(Action(*key, value))
        elif same != key or not math.isclose(own[same], value, rel_tol=SAME_VALUE):
            differ.append(f"{symbol} ({own[same]:g} on {same[1]} against {value:g} on {day})")
    if differ:
        warn(f"The study's actions differ from the vendor's, and stand: {listing(differ)}.")
    unlisted = [
        f"{symbol} {day} ({what})"
        for symbol, day, what in sorted(a for a in actions if isinstance(a, UnusableAction))
        if (symbol, day, "split") not in own and (symbol, day, "dividend") not in own
    ]
    if unlisted:
        warn(
            f"These actions move a price and were not applied: {listing(unlisted, most=20)}. "
            "List each under [actions], as a split or as a dividend in the bars' currency."
        )
    return new


def _by_day(actions: Iterable[Action]) -> dict[tuple[str, date, Any], float]:
    values = defaultdict(list)
    for action in actions:
        values[action.symbol, action.ex_date, action.type].append(action.value)
    return {
        key: float(f"{math.prod(amounts) if key[2] == 'split' else math.fsum(amounts):.15g}")
        for key, amounts in values.items()
    }
