"""The facts that a worksheet's cases are computed from: bars, actions, sessions and settings.

Bars come in whole clock hours around each moment that matters, so that where an excerpt starts
and stops points at no bar.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.pricing import Entry, enter
from ambang_pipelines.audit.markouts.series import terminal_print
from ambang_pipelines.audit.markouts.targets import find_targets
from ambang_pipelines.market.bars import FIELDS, Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import MINUTE, Indices, iso, to_stamps, to_times
from ambang_pipelines.market.t0 import calendar_t0
from ambang_pipelines.signals.closes import SHARE, parts_of
from ambang_pipelines.signals.sightings.timing import a_session_later, entries_at
from ambang_pipelines.signals.tables import CLOSED_AT, EXIT_LEVELS, LIMIT, OWN_HORIZON
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import OWN, Horizon, fixed

HOUR = 60 * MINUTE
_MARGIN = 10 * MINUTE
_SESSIONS_AROUND = 2
_BARS_BEFORE_EX_DATE = 3

Stretch = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Facts:
    """`tables` go by file name. `stretches` are the times in which each case has every bar."""

    tables: dict[str, pd.DataFrame]
    stretches: list[list[Stretch]]


def gather_facts(
    cases: pd.DataFrame, signals: pd.DataFrame, study: Study, market: Market, actions: pd.DataFrame
) -> Facts:
    conventions = market.conventions
    calendar, horizons = conventions.calendar, list(study.horizons)
    benchmark = [conventions.benchmark] if conventions.has_benchmark else []
    symbols = sorted({*cases["symbol"], *benchmark})
    histories = {symbol: market.history(symbol, FIELDS) for symbol in symbols}
    posts = to_stamps(cases["posted_at"])
    _, entered = calendar_t0(posts, calendar, conventions.resolution)
    starts = np.maximum(entered - _SESSIONS_AROUND, 0)
    ends = entered + max(horizon.window for horizon in horizons) + _SESSIONS_AROUND + 1

    terms = _terms(cases, signals)
    closes = terms.drop_duplicates("case", keep="last").set_index("case")[CLOSED_AT]

    tables, stretches, sessions, listed = {}, [], set(), set()
    for n, (symbol, post) in enumerate(zip(cases["symbol"], posts.tolist(), strict=True)):
        days = np.arange(starts[n], min(ends[n], len(calendar.dates)))
        pair = [histories[name] for name in dict.fromkeys([symbol, *benchmark])]
        later = actions[
            actions["symbol"].isin([symbol, *benchmark])
            & (actions["ex_date"] >= calendar.dates[days[0]])
        ]
        hours = _stretches(post, closes[n + 1], horizons, pair[0], days)
        excerpts = [_excerpt(history, hours, days, later) for history in pair]
        tables[f"bars/case-{n + 1}.csv"] = pd.concat(excerpts)
        if market.daily_bars and conventions.session_close == "official":
            daily = [market.daily_bars.load(history.bars.symbol, ["close"]) for history in pair]
            tables[f"daily_bars/case-{n + 1}.csv"] = pd.concat(
                _daily_closes(bars.until(conventions.cutoff), days, calendar) for bars in daily
            )
        stretches.append(hours)
        sessions |= {*days.tolist(), *calendar.session_at([end for _, end in hours]).tolist()}
        listed |= set(later.index)

    # Whether a symbol has ended is counted in the sessions up to the cutoff.
    last = int(calendar.session_at(conventions.cutoff))
    sessions |= set(range(max(last - conventions.ended_sessions, 0), last + 1))
    tables["sessions.csv"] = _sessions(np.array(sorted(sessions)), calendar)
    tables["actions.csv"] = _actions(actions.loc[sorted(listed)], histories, conventions)
    tables["symbols.csv"] = _symbols(histories, market)
    tables["settings.csv"] = _settings(market)
    if OWN in horizons:
        tables["trades.csv"] = terms.rename(columns=lambda name: name.removeprefix("own_"))
    return Facts(tables, stretches)


def _terms(cases: pd.DataFrame, signals: pd.DataFrame) -> pd.DataFrame:
    """Returns a row for each case, or for each part of one that was closed in parts."""
    names = [*EXIT_LEVELS, LIMIT, OWN_HORIZON, CLOSED_AT]
    calls = cases[["signal_id"]].merge(signals, "left")
    parts = parts_of(calls).reindex(columns=[*names, SHARE])
    return parts.set_axis(parts.index + 1).rename_axis("case").reset_index()


def _stretches(
    post: int, closed_at: pd.Timestamp, horizons: list[Horizon], stock: History, days: Indices
) -> list[Stretch]:
    """Returns the hours around the entry, each horizon's end and, if they lie near, the last bars.

    At `own` they are all the hours in which the trade may have been open.
    """
    conventions = stock.conventions
    if not conventions.is_intraday:
        return []
    calendar = conventions.calendar
    due, session = calendar_t0(np.array([post]), calendar, conventions.resolution)
    entry = enter(due, session, stock, stock)
    # A long bar or a quote can come well after the calendar T0, and the horizons count from it.
    t0, session = (
        (due, session) if conventions.resolution == "minute" else (entry.t0, entry.session)
    )
    exits = [
        int(find_targets(t0, session, horizon, conventions).stamp[0]) for horizon in fixed(horizons)
    ]
    last = int(terminal_print(stock).at[0])
    exits += [last] if calendar.opens[days[0]] <= last <= calendar.closes[days[-1]] else []
    # The benchmark's exit bar may lie a slack before the stock's, which lies one before the target.
    after = (
        conventions.exit_slack if conventions.resolution == "quotes" else conventions.entry_slack
    )
    spans = [(at - 2 * conventions.exit_slack, at + after) for at in exits]
    spans.append((int(due[0]) - conventions.entry_slack, int(t0[0]) + conventions.entry_slack))
    if OWN in horizons:
        spans.append((int(due[0]), _latest_exit(entry, closed_at, conventions) + after))

    merged: list[Stretch] = []
    for start, end in sorted(spans):
        start, end = (start - _MARGIN) // HOUR * HOUR, -(-(end + _MARGIN) // HOUR) * HOUR
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(merged.pop()[1], end)
        merged.append((start, end))
    return merged


def _latest_exit(entry: Entry, closed_at: pd.Timestamp, conventions: Conventions) -> int:
    """Returns a moment by which a trade has left, even if its limit took a session to fill."""
    calendar = conventions.calendar
    filled = a_session_later(entry.t0, calendar)
    ends = [*find_targets(filled, entry.session + 1, conventions.max_hold, conventions).stamp]
    if pd.notna(closed_at):
        priced = entries_at(to_stamps([closed_at]), calendar, conventions.resolution)
        ends += [*a_session_later(priced, calendar)]
    return int(max(min(conventions.cutoff, *ends), entry.t0[0]))


def _excerpt(
    history: History, hours: list[Stretch], days: Indices, actions: pd.DataFrame
) -> pd.DataFrame:
    """Returns the bars of those hours, each day's first and last, and those before ex-dates."""
    bars, calendar = history.bars, history.conventions.calendar
    keep = np.zeros(len(bars), dtype=bool)
    for start, end in hours:
        keep |= (bars.at >= start) & (bars.at <= end)
    dates = calendar.dates[days]
    firsts = bars.at.searchsorted(calendar.day_starts(dates))
    stops = bars.at.searchsorted(calendar.day_starts(dates + np.timedelta64(1, "D")))
    keep[firsts[stops > firsts]] = keep[stops[stops > firsts] - 1] = True
    ex_starts = calendar.day_starts(actions["ex_date"][actions["symbol"] == bars.symbol])
    for stop in bars.at.searchsorted(ex_starts[ex_starts <= history.conventions.cutoff]):
        keep[max(stop - _BARS_BEFORE_EX_DATE, 0) : stop] = True

    fields = {name: getattr(bars, name) for name in FIELDS}
    prices = {name: x[keep] for name, x in fields.items() if x is not None and len(x)}
    when = _when(bars.at[keep], history.conventions)
    return pd.DataFrame({"symbol": bars.symbol, **when, **prices})


def _when(stamps: np.ndarray, conventions: Conventions) -> dict[str, object]:
    local = to_times(stamps).tz_convert(conventions.calendar.zone)
    if not conventions.is_intraday:
        return {"date": local.strftime("%Y-%m-%d")}
    return {"time": to_times(stamps), "local_time": local.strftime("%Y-%m-%d %H:%M")}


def _daily_closes(bars: Bars, days: Indices, calendar: Calendar) -> pd.DataFrame:
    session = calendar.session_at(bars.at)
    keep = np.isin(session, days)
    dates = calendar.dates[session[keep]].astype(str)
    return pd.DataFrame({"symbol": bars.symbol, "date": dates, "close": bars.close[keep]})


def _sessions(sessions: Indices, calendar: Calendar) -> pd.DataFrame:
    times = {"open": calendar.opens, "close": calendar.closes}
    if (calendar.break_starts[sessions] < calendar.closes[sessions]).any():
        times |= {"break_start": calendar.break_starts, "break_end": calendar.break_ends}
    columns = {name: to_times(stamps[sessions]) for name, stamps in times.items()}
    numbers = sessions - sessions[0] + 1
    return pd.DataFrame(
        {"number": numbers, "date": calendar.dates[sessions].astype(str), **columns}
    )


def _actions(
    actions: pd.DataFrame, histories: dict[str, History], conventions: Conventions
) -> pd.DataFrame:
    rows = actions.sort_values(["symbol", "ex_date", "type"])[
        ["symbol", "ex_date", "type", "value"]
    ]
    dates, prices = [], []
    for symbol, start in zip(
        rows["symbol"], conventions.calendar.day_starts(rows["ex_date"]), strict=True
    ):
        before = histories[symbol].bars.until(start - 1)
        known = len(before) and start <= conventions.cutoff
        dates.append(conventions.calendar.local_dates(before.at[-1:])[0].item() if known else None)
        prices.append(before.close[-1] if known else None)
    return rows.assign(
        ex_date=rows["ex_date"].dt.date, last_date_before=dates, last_price_before=prices
    )


def _symbols(histories: dict[str, History], market: Market) -> pd.DataFrame:
    reached = market.bars.downloaded_to
    rows = [
        (
            symbol,
            iso(history.closes.last_at) if len(history.bars) else None,
            iso(reached[symbol]) if symbol in reached else None,
        )
        for symbol, history in histories.items()
    ]
    return pd.DataFrame(rows, columns=["symbol", "last_bar", "downloaded_to"])


def _settings(market: Market) -> pd.DataFrame:
    conventions = market.conventions
    settings = {
        "benchmark": conventions.benchmark,
        "calendar": conventions.calendar.name,
        "timezone": conventions.calendar.zone,
        "resolution": conventions.resolution,
        "prices": market.bars.prices,
        **({"daily_prices": market.daily_bars.prices} if market.daily_bars else {}),
        "cutoff": iso(conventions.cutoff // 10**9 * 10**9),
        "session_close": conventions.session_close,
        "immature": conventions.immature,
        "entry_minutes": conventions.entry_slack // MINUTE,
        "exit_minutes": conventions.exit_slack // MINUTE,
        "ended_sessions": conventions.ended_sessions,
    }
    return pd.DataFrame(list(settings.items()), columns=["setting", "value"])
