"""Doubts about when a price was traded. Read too late, it lets a call enter before it was made.

- A yes is withheld if neither the layout, the column's name nor a step in trading at the open says
  which end of its bar a time marks. Daily bars with dates alone need no stamp.
- The run asks about daily rows on 24/7 with one column that is called a price, and no close: each
  may be a snapshot at its midnight.
- It asks about MetaTrader's times in a zone like Europe/Athens, in a week when that is not New
  York's time plus seven hours.
- It asks if a daily price is from before the open or close that it stands for, and a call was made
  in between.
"""

from collections.abc import Iterator

import numpy as np

from ambang_pipelines.market.doubts import Doubt
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.times import localized
from ambang_pipelines.market.stamps import DAY, MINUTE, Stamps, unbroken_runs
from ambang_pipelines.study.inputs import BROKER_CLOCK

# Databento's day opens with the first trade, at 04:00 in New York.
_PREMARKET_MINUTES = 330
_WINTER_AND_SUMMER = np.array(["2025-01-15", "2025-07-15"], "datetime64[ns]").view(np.int64)


def time_doubts(section: BarsSection) -> list[Doubt]:
    """Returns the doubts about each symbol's stamps, zone and days. A fetch leaves none."""
    accounts = [account for account in section.accounts if account.n_bars]
    unknown = [account for account in accounts if account.unknown_stamps]
    is_confirmed = any(
        summary.opens_on_time and section.sources[symbol].unknown_stamps
        for symbol, summary in section.summaries.items()
    )
    is_zone_shown = any(summary.opens_on_time for summary in section.summaries.values())
    doubts: list[Doubt] = []
    for symbol, source in section.sources.items():
        if symbol in section.downloads:
            continue
        if unknown and not (is_confirmed or section.settings.stated_stamp):
            doubts.append(
                _stamp_doubt(section, symbol, source if source.unknown_stamps else unknown[0])
            )
        if "timezone" not in section.settings.skip_checks:
            doubts += _day_doubts(section, symbol, source)
            doubts += _broker_doubts(section, symbol, source)
            if not is_zone_shown:
                doubts += _zone_doubts(section, symbol, source)
    return doubts


def _stamp_doubt(section: BarsSection, symbol: str, source: Account) -> Doubt:
    if source.unknown_stamps == "snapshots":
        day = section.calendar.local_dates([section.summaries[symbol].last_at])[0]
        return Doubt(
            "stamp",
            symbol,
            "asks",
            f"{source.file}: the price of {symbol} that is dated {day} could be from the start of "
            "that day or from its end, and so could the others.",
            f'If each was seen at its time, set stamp = "close"{section.under}. If each is the '
            'close of the day that starts then, set stamp = "open".',
        )
    return Doubt(
        "stamp",
        symbol,
        "withholds",
        "Each bar's time is taken as its start. If it is its end, calls enter before they were "
        "made.",
        f'Say which: stamp = "open" or "close"{section.under}.',
    )


def _zone_doubts(section: BarsSection, symbol: str, source: Account) -> Iterator[Doubt]:
    zone = section.settings.timezone
    if zone and source.zone and section.settings.resolution != "daily":
        text = f"The prices' times are taken to be in {zone}, which nothing in them confirms."
        yield Doubt("timezone", symbol, "noted", text, f"Check timezone{section.under}.")


def _day_doubts(section: BarsSection, symbol: str, source: Account) -> Iterator[Doubt]:
    """Daily prices that are from before the open or the close that they stand for."""
    has_premarket = source.utc_days and not section.calendar.is_continuous
    lead = _PREMARKET_MINUTES if has_premarket else source.lead_minutes
    if not lead:
        return
    yield Doubt(
        "days",
        symbol,
        "asks",
        f"{source.file}: the daily prices of {symbol} are from up to {lead / 60:.3g} h before the "
        "time that they are entered at, and so from before some calls were made.",
        'Use hourly bars, or resolution = "quotes" if each price was seen at its time. '
        f"If the days are the calendar's after all, set {section.skipping('timezone')}.",
        lead_minutes=lead,
    )


def _broker_doubts(section: BarsSection, symbol: str, source: Account) -> Iterator[Doubt]:
    """Yields the days on which a zone often given for a broker's clock is an hour from it."""
    zone, summary = source.zone, section.summaries[symbol]
    if source.layout != "metatrader" or not zone or section.settings.resolution == "daily":
        return

    def differs(walls: Stamps) -> np.ndarray:
        return localized(walls, zone) != localized(walls, BROKER_CLOCK)

    if differs(_WINTER_AND_SUMMER).all():
        return
    days = np.arange(summary.first_at // DAY, summary.last_at // DAY + 1)
    apart = days[differs(days * DAY + DAY // 2)]
    for run in unbroken_runs(apart):
        first, last = run[[0, -1]].astype("datetime64[D]")
        yield Doubt(
            "broker",
            symbol,
            "asks",
            f"{source.file}: the times of {symbol} are read in {zone}. Most brokers keep New "
            f"York's time plus seven hours, which is an hour from that from {first} to {last}.",
            f'If yours does, set timezone = "{BROKER_CLOCK}"{section.under}. '
            f"If it keeps {zone}, set {section.skipping('timezone')}.",
            # The broker's day starts up to three hours before the UTC day.
            since=int(run[0] * DAY - 180 * MINUTE),
            until=int((run[-1] + 1) * DAY),
        )
