"""Warnings about rows that were left out, or that are not what a session's bar should be."""

import numpy as np

from ambang_pipelines.market.ingest.days import closed_days_advice, extra_sessions_advice
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.stamps import DAY
from ambang_pipelines.market.symbols import canonical, screen
from ambang_pipelines.wording import count, listing


def row_warnings(section: BarsSection) -> list[str | None]:
    checks = _rejections, _no_trades, _bad_opens, _closed_days, _utc_days, _own_days, _other_sizes
    return [check(section) for check in checks]


def _rejections(section: BarsSection) -> str | None:
    faulty = [account for account in section.settled if account.n_rejected]
    if not faulty:
        return None
    return (
        f"Left out of the bars: {count(sum(account.n_rejected for account in faulty), 'row')} in "
        f"{count(len(faulty), 'file')}. The first is {faulty[0].first_rejection}. "
        f"{closed_days_advice(faulty, section.calendar, section.kind)}"
        "The table bar_sources has each file's count."
    )


def _no_trades(section: BarsSection) -> str | None:
    """A minute with no trade is ordinary, and a session of them shows as missing."""
    idle = {
        s: sum(left_out.no_trades.values())
        for s, left_out in section.left_out.items()
        if left_out.no_trades
    }
    if not idle or section.settings.resolution != "daily":
        return None
    return (
        f"Nothing was traded in {count(sum(idle.values()), 'bar')} of {listing(idle)}: no move, "
        "and no volume of their own. No call is entered or marked at such a bar."
    )


def _bad_opens(section: BarsSection) -> str | None:
    faulty = [account for account in section.accounts if account.n_bad_opens]
    if not faulty or section.resolution == "closes" or section.kind == "daily_bars":
        return None
    return (
        f"The open is missing or can't be right in "
        f"{count(sum(account.n_bad_opens for account in faulty), 'bar')} (the first: "
        f"{faulty[0].first_bad_open}). The close is kept, and no call is entered there."
    )


def _closed_days(section: BarsSection) -> str | None:
    """Minute bars of such a day are kept, and count as extended hours."""
    name = section.calendar.name
    busy = {
        s: summary.closed_days for s, summary in section.summaries.items() if summary.closed_days
    }
    busy = {symbol: days for symbol, days in busy.items() if screen(symbol, name) is None}
    if not busy:
        return None
    days = sorted({day for closed in busy.values() for day in closed})
    return (
        f"There are bars of {listing(busy)} in the usual hours of {count(len(days), 'day')} on "
        f"which {name} is closed, and no call is entered there. {extra_sessions_advice(days)}"
    )


def _own_days(section: BarsSection) -> str | None:
    files = [account.file for account in section.accounts if account.own_days]
    if not files:
        return None
    return (
        f"The daily bars of {listing(files, most=2)} don't turn over at midnight UTC, and are "
        "taken as UTC days. A call can then be entered at a price from before it was made, or "
        "hours late. Hourly bars avoid that."
    )


def _other_sizes(section: BarsSection) -> str | None:
    unread = (account.file for account in section.accounts if account.other_minutes is not None)
    symbols = {canonical(symbol_of(file) or file, section.calendar.name) for file in unread}
    lacking = sorted(symbols - section.summaries.keys())
    if not lacking:
        return None
    return (
        f"The files of {listing(lacking)} have bars of another size than "
        f'"{section.settings.resolution}", and are not read. A study has bars of one size.'
    )


def _utc_days(section: BarsSection) -> str | None:
    files = [account.file for account in section.accounts if account.utc_days]
    if not files or np.median(section.calendar.closes - section.calendar.opens) >= DAY:
        return None
    return (
        f"The daily bars of {listing(files, most=2)} are Databento's UTC days, with extended "
        "hours. Their open can come hours before a call that is entered at it, and their close "
        "is not the session's. Use its EQUS.SUMMARY dataset, or minute bars."
    )
