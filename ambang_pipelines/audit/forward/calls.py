"""Which calls are forward.

1. A call is *witnessed* if a run recorded it before its entry, or within a session after that. It
   enters at the first price after it was both made and seen, so hindsight is no help.
2. It counts as it was seen, whatever has become of it. `start`, `end` and `trained_until` don't
   apply to it, and its gate is the one of its day.
3. With `logged_live`, any other call is *vouched* for, and counts too, unless it is dated before
   an earlier run that did not see it.
"""

import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls, may_remember
from ambang_pipelines.audit.edge.renewals import RENEWAL_COLUMNS
from ambang_pipelines.audit.edge.trade_calls import OF_TRADES
from ambang_pipelines.audit.forward.tables import FORWARD_CALLS
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.audit.markouts.tables import CARRIED, MARKOUTS
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.signals.funnel import posting_days
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sightings.timing import a_session_later, entries_at
from ambang_pipelines.signals.sources import UNNAMED
from ambang_pipelines.signals.tables import (
    FORMER_CALLS,
    KEPT,
    OWN_HORIZON,
    REMOVED,
    SET_ASIDE,
    WITHDRAWN,
)
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import TrainedUntil


def standing_calls(timely: pd.DataFrame, conventions: Conventions) -> pd.DataFrame:
    """Returns the rows of `timely_calls` that were not taken back before their entry.

    One that was taken back too late has been removed, unless it has returned since.
    """
    entry = entries_at(to_stamps(_known_at(timely)), conventions.calendar, conventions.resolution)
    is_withdrawn = timely["fate"] == WITHDRAWN
    calls = timely[~is_withdrawn | (to_stamps(timely["withdrawn_at"]) >= entry)]
    calls = calls.sort_values("first_seen_at", kind="stable")
    latest = calls.groupby("statement")[["fate", "signal_id"]].transform("last")
    return calls.assign(**latest).drop_duplicates("statement")


def altered_calls(former_calls: pd.DataFrame, standing: pd.DataFrame) -> pd.DataFrame:
    """Returns the calls changed or removed after their entry, with today's `successor`."""
    late = standing[standing["fate"] == WITHDRAWN]
    late = late.assign(fate=REMOVED, backdated=False, is_correction=False)
    calls = FORMER_CALLS.stack([former_calls[former_calls["fate"] != SET_ASIDE], late])
    return calls.assign(successor=calls["signal_id"], signal_id=_recorded_ids(calls))


def witnessed_calls(
    standing: pd.DataFrame, graded: pd.Series, conventions: Conventions
) -> pd.DataFrame:
    """Returns the witnessed calls. Those whose `call_id` is `graded` have counted before."""
    calendar = conventions.calendar
    entry = entries_at(to_stamps(standing["posted_at"]), calendar, conventions.resolution)
    in_time = to_stamps(standing["first_seen_at"]) <= a_session_later(entry, calendar)
    is_priceable = standing["audited"] & standing["direction"].isin(list(DIRECTIONS))
    calls = standing[(in_time & is_priceable) | standing["call_id"].isin(graded)]
    ids = calls["signal_id"].where(calls["fate"] == KEPT, _recorded_ids(calls))
    return calls.assign(successor=calls["signal_id"], signal_id=ids)


def price_witnessed(calls: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    """Returns the markouts of witnessed calls, entered after they were seen, with `call_id`."""
    markouts = _price(calls.assign(posted_at=_known_at(calls)), market, audit)
    return markouts.drop(columns="posted_at").merge(calls[["signal_id", "posted_at", "call_id"]])


def price_former(former: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    """Returns the markouts of the former calls that the audit would take, if they were back."""
    if former.empty:
        return MARKOUTS.empty()
    calendar = market.conventions.calendar
    days = posting_days(former["posted_at"], calendar.zone, None)
    first, last = audit.start or calendar.dates[1], audit.end or calendar.dates[-2]
    taken = days.between(pd.Timestamp(first), pd.Timestamp(last)) & former["symbol"].notna()
    taken &= former["in_market"] & former["direction"].isin(list(DIRECTIONS))
    return _price(former[taken], market, audit)


def vouched_calls(
    sightings: pd.DataFrame, altered: pd.DataFrame, witnessed: pd.DataFrame
) -> pd.DataFrame:
    """Returns the calls that only the user's word makes forward, each as it was first seen."""
    kept = sightings[~sightings["changed"] & ~sightings["signal_id"].isin(witnessed["successor"])]
    columns = ["signal_id", "successor", "source", "call_id", "backdated"]
    calls = pd.concat(
        [
            kept.assign(successor=kept["signal_id"])[columns],
            altered.loc[~altered["is_correction"], columns],
        ]
    )
    return calls[~calls["backdated"] & ~calls["call_id"].isin(witnessed["call_id"])]


def vouched_markouts(
    markouts: pd.DataFrame, calls: pd.DataFrame, trained_until: TrainedUntil
) -> pd.DataFrame:
    """Returns the markouts of the `vouched_calls` that no model may remember, with `source`."""
    vouched = markouts.merge(calls[["signal_id", "source"]])
    return vouched[~may_remember(vouched, trained_until)]


def weigh_forward(
    markouts: pd.DataFrame, pieces: pd.DataFrame, audit: AuditSettings
) -> pd.DataFrame:
    """Returns the `forward_calls` of markouts that have `source`, `call_id` and `gate` as well.

    A call that has `pieces` on record takes part, even if its bars are gone or have become the
    benchmark's.
    """
    if markouts.empty:
        return FORWARD_CALLS.empty()
    known = markouts[["signal_id", "source", "call_id", "gate"]].drop_duplicates("signal_id")
    if known["source"].notna().any():
        known["source"] = known["source"].fillna(UNNAMED)
    has_pieces = known.loc[known["call_id"].isin(pieces["call_id"]), "signal_id"]
    sources = known[["signal_id", "source"]]
    calls = find_calls(
        markouts.filter([*MARKOUTS.columns, *CARRIED]), sources, audit, counted=has_pieces
    )
    calls = calls.merge(known.drop(columns="source"))
    calls["gated"] = calls["confidence"] >= calls["gate"].fillna(audit.gate)
    return FORWARD_CALLS.typed(calls.filter([*FORWARD_CALLS.columns, *OF_TRADES, *RENEWAL_COLUMNS]))


def _known_at(calls: pd.DataFrame) -> pd.Series:
    return calls["posted_at"].where(
        calls["posted_at"] > calls["first_seen_at"], calls["first_seen_at"]
    )


def _price(calls: pd.DataFrame, market: Market, audit: AuditSettings) -> pd.DataFrame:
    if calls.empty:
        return MARKOUTS.empty()
    calls = calls.assign(funnel_stage="equities")
    has_own = calls["horizon"].notna()
    books = [calls[~has_own], calls[has_own].rename(columns={"horizon": OWN_HORIZON})]
    priced = [reprice_signals(book, market, audit.horizons, audit) for book in books if len(book)]
    priced = [markouts for markouts in priced if len(markouts)]
    return MARKOUTS.typed(pd.concat(priced)) if priced else MARKOUTS.empty()


def _recorded_ids(calls: pd.DataFrame) -> pd.Series:
    """Returns a `signal_id` for each recorded call, for when the log no longer has it."""
    return "seen-" + calls["call_id"].astype("str")
