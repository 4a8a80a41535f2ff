"""What each call earned as the log was read, and under the readings next to that."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ids import each_signal_once
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.audit.markouts.pricing import return_bps
from ambang_pipelines.audit.markouts.targets import require_markable
from ambang_pipelines.audit.reading.fills import HOURS
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import DAY, Floats, Stamps, to_stamps, to_times
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import CLOSED_AT, OWN_HORIZON
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.wording import count

_HORIZONS = "15m 30m 1h 2h 4h 24h close 1d 2d 3d 4d 5d 6d 7d 9d 10d 19d 20d 29d 30d"
# Other horizons and times are tried on no more calls than these, evenly spread. A reading that has
# a follower gives the gap, and so takes every call.
_MOST_CALLS = 600
_EARLY = "A follower can't get that first price."


@dataclass(frozen=True, eq=False)
class Reading:
    """`bps` is what each call earned on its own side, by signal_id.

    `follower` is what a follower earned up to the same exit, where the study marks that.
    """

    words: str
    bps: pd.Series
    remedy: str = ""
    follower: pd.Series | None = None
    is_opposite: bool = False


def as_read(calls: pd.DataFrame, markouts: pd.DataFrame) -> list[Reading]:
    """Returns a reading for each of the study's horizons, or one where each call has its own."""
    if OWN_HORIZON in calls:
        first = each_signal_once(markouts).set_index("signal_id")["signed_bps"]
        by_horizon = {"each call's horizon": first}
    else:
        by_horizon = _by_horizon(markouts)
    return [
        Reading(f"the move to {'its own exit' if name == OWN else name}", bps, follower=bps)
        for name, bps in by_horizon.items()
    ]


def neighbours(
    calls: pd.DataFrame,
    markouts: pd.DataFrame,
    market: Market,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
) -> Iterator[Reading]:
    """Yields the readings with another side, horizon, start or time, the plainest first."""
    readings = as_read(calls, markouts)
    sample = calls.iloc[:: -(-len(calls) // _MOST_CALLS)]
    others = [h for h in _markable(market) if h not in horizons or OWN_HORIZON in calls]
    repriced = reprice_signals(
        sample.drop(columns=OWN_HORIZON, errors="ignore"), market, others, audit
    )
    elsewhere = [
        Reading(f"the move to {name}", bps, f'To judge that, add "{name}" to horizons.')
        for name, bps in _by_horizon(repriced).items()
    ]
    for reading in readings:
        remedy = "Check the column of directions, and directions under [signals]."
        yield Reading(
            f"the opposite side of {reading.words}", -reading.bps, remedy, is_opposite=True
        )
    yield from elsewhere

    side = pd.Series(signs_of(calls["direction"]), calls.index)
    before = _before_the_calls(each_signal_once(markouts), market)
    if market.conventions.resolution in ("quotes", "closes"):
        # The next price may be hours away, and the log's horizon then ends that much sooner too.
        earlier = calls.assign(posted_at=before["at"] - pd.Timedelta(microseconds=1))
        priced = reprice_signals(earlier.dropna(subset="posted_at"), market, horizons, audit)
        followers = {reading.words: reading.bps for reading in readings}
        for reading in as_read(calls, priced):
            words = f"{reading.words}, counted from the last price known at the call"
            yield Reading(words, reading.bps, _EARLY, followers[reading.words])
    lead = before["lead_bps"]
    start = "the move from the last price before the call"
    for reading in [*readings, *elsewhere]:
        whole = side * ((1e4 + lead) * (1 + side * reading.bps / 1e4) - 1e4)
        yield Reading(reading.words.replace("the move", start), whole, _EARLY, reading.follower)
    yield Reading(f"{start} to its entry", side * lead, "That is over before a follower can enter.")
    yield from _at_other_times(sample, market, horizons, audit)


def _by_horizon(markouts: pd.DataFrame) -> dict[str, pd.Series]:
    groups = markouts.set_index("signal_id").groupby("horizon", sort=False)["signed_bps"]
    return {str(horizon): bps for horizon, bps in groups}


def _markable(market: Market) -> Iterator[Horizon]:
    for horizon in map(Horizon, _HORIZONS.split()):
        try:
            require_markable(horizon, market.conventions)
        except InputError:
            continue
        yield horizon


def _before_the_calls(entered: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Returns the time of the last price before each call, and the move from it to the entry."""
    posted_at, t0 = to_stamps(entered["posted_at"]), to_stamps(entered["t0"])
    rows = entered.groupby("symbol").indices
    work = {str(symbol): (posted_at[at], t0[at]) for symbol, at in rows.items()}
    found = market.map_symbols(_lead_of_symbol, work)
    at, leads = (np.concatenate(parts) for parts in zip(*found, strict=True))
    ids = entered["signal_id"].to_numpy()[np.concatenate(list(rows.values()))]
    return pd.DataFrame({"at": to_times(at), "lead_bps": leads}, ids)


def _lead_of_symbol(
    times: tuple[Stamps, Stamps], stock: History, _: History
) -> tuple[Stamps, Floats]:
    posted_at, t0 = times
    before = stock.closes.last_between(
        posted_at - 5 * DAY, posted_at - stock.conventions.close_delay
    )
    return before.at, return_bps(before, stock.opens.first_between(t0, t0), stock)


def _at_other_times(
    calls: pd.DataFrame, market: Market, horizons: Sequence[Horizon], audit: AuditSettings
) -> Iterator[Reading]:
    """Yields the study's horizons with every call moved by whole hours, all priced at once."""
    are_dates = (calls["posted_at"].dt.microsecond == 999_999).all()
    shifts = [-24, 24] if are_dates else [*HOURS, -24, 24]
    copies = []
    for hours in shifts:
        times = calls.filter(["posted_at", CLOSED_AT]) + pd.Timedelta(hours=hours)
        copies.append(calls.assign(**times, signal_id=f"{hours}@" + calls["signal_id"]))
    priced = reprice_signals(pd.concat(copies, ignore_index=True), market, horizons, audit)
    parts = priced["signal_id"].str.partition("@")
    for hours in shifts:
        moved = priced.assign(signal_id=parts[2])[parts[0] == str(hours)]
        when = f"{count(abs(hours), 'hour')} {'later' if hours > 0 else 'earlier'}"
        remedy = "Check timezone under [signals] and under [bars]."
        if hours == -24:
            remedy = "If a row is dated by the day that it forecasts, log when it was made."
        for reading in as_read(calls, moved):
            yield Reading(f"{reading.words} of calls made {when}", reading.bps, remedy)
