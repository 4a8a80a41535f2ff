"""What an account that followed a rule would have made, on the edge test's pieces.

1. A call stays open for H sessions, so the account is split into H equal parts, which take the
   sessions in turn. Each part keeps its own gains and losses, so none ever borrows.
2. A call buys or sells short its size of that session's part, and holds those shares to its
   horizon. Idle cash earns nothing, and nothing is hedged.
3. Trades in one symbol at one instant net. Half of the cost is paid on what is left, out of all
   holdings alike. So one stock bought at every close for `1d` is that stock, bought once and held.
4. The pace is the most weight that the rule took in one session: over its last 20 sessions with
   any, and this one so far. A call gets its weight over the pace, so equal weights get about equal
   sizes from day to day, and a quiet day leaves capital idle.
5. With intraday bars, nobody knows at the first call how many will follow. So the rule's very first
   session assumes 20, and on a session busier than its pace, the last calls find no capital left.

At `own` there is no H, and `funding` says what each trade gets.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.funding import FIRST_PACE, PACE_SESSIONS, fund_trades
from ambang_pipelines.audit.advice.rules import FollowRule
from ambang_pipelines.audit.advice.tables import PORTFOLIO, PORTFOLIO_SESSIONS
from ambang_pipelines.audit.markouts.fills import NOT_CLOSED
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import MINUTE, Floats, Indices, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.sharpe import sharpe_ratio


def replay(
    calls: pd.DataFrame,
    rules: Iterable[FollowRule],
    benchmark: History,
    conventions: Conventions,
    cost_bps: float,
) -> pd.DataFrame:
    """The `portfolio_sessions` table, of the calls that take part."""
    calendar = conventions.calendar
    entries = pd.DataFrame(
        {
            "session": calendar.session_from(calls["session"]),
            "t0": to_stamps(calls["t0"]),
            "symbol": pd.factorize(calls["symbol"])[0],
            "side": signs_of(calls["direction"]),
        }
    )
    accounts = []
    for rule in rules if len(calls) else ():
        own = entries.assign(group=rule.grouping.codes, weight=rule.weights)
        rows = _sessions_of(own, rule)
        taken = own[own["weight"] > 0]
        place = _placed_as_trades if rule.horizon.is_own else _placed_in_turn
        taken = place(taken, rule, conventions)
        rows = _account(rows, _bookings(taken, rule), cost_bps)
        rows["benchmark_equity"] = _held(benchmark, rows) if conventions.has_benchmark else np.nan
        accounts.append(rule.labelled(rows).assign(session=calendar.dates[rows["session"]]))
    return PORTFOLIO_SESSIONS.typed(PORTFOLIO_SESSIONS.stack(accounts))


def summarize(sessions: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """The `portfolio` table."""
    accounts = sessions.groupby(list(PORTFOLIO.key), dropna=False, sort=False)

    def sharpe(equity: pd.Series) -> float:
        levels = np.append(1.0, equity.dropna())
        returns = np.divide(np.diff(levels), levels[:-1], out=0 * levels[1:], where=levels[:-1] > 0)
        return sharpe_ratio(returns, calendar.sessions_per_year)

    totals = accounts.agg(
        n_sessions=("session", "size"),
        n_taken=("n_taken", "sum"),
        n_unfunded=("n_unfunded", "sum"),
        total_return=("equity", "last"),
        benchmark_return=("benchmark_equity", "last"),
        sharpe=("equity", sharpe),
        benchmark_sharpe=("benchmark_equity", sharpe),
        max_drawdown=("drawdown", "max"),
        turnover=("traded", "mean"),
    )
    totals[["total_return", "benchmark_return"]] -= 1
    return PORTFOLIO.typed(totals.reset_index())


def _sessions_of(entries: pd.DataFrame, rule: FollowRule) -> pd.DataFrame:
    """Each group's sessions, which are the same under every rule, and its first entry."""
    priced = np.where(np.isnan(rule.pieces.stock), -1, rule.pieces.session).max(axis=1)
    spans = entries.assign(last=priced).groupby("group")
    spans = spans.agg(first=("session", "min"), start=("t0", "min"), last=("last", "max"))
    rows = spans.loc[spans.index.repeat((spans["last"] - spans["first"] + 1).clip(lower=0))]
    rows = rows.reset_index()
    return rows.assign(session=rows["first"] + rows.groupby("group").cumcount())


def _placed_in_turn(
    taken: pd.DataFrame, rule: FollowRule, conventions: Conventions
) -> pd.DataFrame:
    """Returns the calls with their `size`, its `value` in the account, and when each `ends`."""
    size = sizes_of(taken, is_intraday=conventions.is_intraday)
    last = rule.pieces.n_whole[taken.index] - 1
    left_in = rule.pieces.session[taken.index, last]
    due = taken["session"].to_numpy() + last + (conventions.resolution == "closes")
    earned, overdue = size * _earned(taken, rule), np.maximum(left_in - due, 0)
    value = size * _parts(taken, earned, overdue, rule.pieces.session.shape[1])

    ends = conventions.calendar.closes.take(left_in, mode="clip")
    if rule.horizon.minutes:
        ends = np.minimum(ends, taken["t0"] + rule.horizon.minutes * MINUTE)
    return taken.assign(size=size, value=value, ends=ends)


def _placed_as_trades(
    taken: pd.DataFrame, rule: FollowRule, conventions: Conventions
) -> pd.DataFrame:
    """Returns the same at `own`, where a limit may have been filled after the call's `t0`."""
    pieces = rule.pieces
    assert pieces.entered_at is not None and pieces.left_at is not None
    trades = taken.assign(
        t0=pieces.entered_at[taken.index],
        session=pieces.session[taken.index, 0] - (conventions.resolution == "closes"),
        ends=pieces.left_at[taken.index],
    )
    value = fund_trades(trades.assign(freed_at=trades["ends"], earned=_earned(taken, rule)))
    return trades.assign(size=value, value=value)


def _earned(taken: pd.DataFrame, rule: FollowRule) -> Floats:
    """Returns each call's return so far, in its own direction."""
    growth = np.prod(1 + np.nan_to_num(rule.pieces.stock[taken.index]), axis=1)
    return taken["side"].to_numpy() * (growth - 1)


def _bookings(taken: pd.DataFrame, rule: FollowRule) -> pd.DataFrame:
    """Each group's `gain` and `traded` on each session before costs, from an account of 1."""
    sessions, returns = rule.pieces.session[taken.index], rule.pieces.stock[taken.index]
    growth = np.cumprod(1 + np.nan_to_num(returns), axis=1)
    position, group = (taken["side"] * taken["value"]).to_numpy(), taken["group"].to_numpy()
    gains = pd.Series((position[:, None] * np.diff(growth, axis=1, prepend=1)).ravel(), name="gain")
    gains = gains.groupby([np.repeat(group, sessions.shape[1]), sessions.ravel()]).sum()

    left_in = sessions[np.arange(len(taken)), rule.pieces.n_whole[taken.index] - 1]
    exits = taken.assign(session=left_in, t0=taken["ends"], value=-position * growth[:, -1])
    exits = exits[exits["ends"] != NOT_CLOSED]
    trades = pd.concat([taken.assign(value=position), exits])
    netted = trades.groupby(["group", "t0", "symbol"]).agg({"session": "min", "value": "sum"})
    traded = netted["value"].abs().groupby(["group", netted["session"]]).sum().rename("traded")

    counts = taken.assign(n_taken=1, n_unfunded=taken["size"] == 0).groupby(["group", "session"])
    booked = [gains.rename_axis(["group", "session"]), traded]
    return pd.concat([*booked, counts[["n_taken", "n_unfunded"]].sum()], axis=1)


def _parts(taken: pd.DataFrame, earned: Floats, overdue: Indices, n_parts: int) -> Floats:
    """Returns what the part of the account that takes each call is worth at its entry.

    A call that left so many sessions `overdue`, after a halt, reaches its part only by then.
    """
    group, session = taken["group"].to_numpy(), taken["session"].to_numpy()
    entered = pd.MultiIndex.from_arrays([group, session])
    booked_in = session + n_parts * np.ceil(overdue / n_parts).astype(int)
    results = pd.Series(earned).groupby([group, booked_in]).sum()
    turns = results.index.union(entered.unique()).sort_values()
    growth = (1 + results.reindex(turns, fill_value=0)).clip(lower=0)
    part = [turns.get_level_values(0), turns.get_level_values(1) % n_parts]
    worth = growth.groupby(part).cumprod().groupby(part).shift(fill_value=1) / n_parts
    return worth.to_numpy()[turns.get_indexer(entered)]


def _account(rows: pd.DataFrame, bookings: pd.DataFrame, cost_bps: float) -> pd.DataFrame:
    """An account that a short sale has emptied stays empty."""
    rows = rows.join(bookings, on=["group", "session"]).fillna(0)
    group = rows["group"]
    gross = 1 + rows["gain"].groupby(group).cumsum()
    gross = gross.where(gross.groupby(group).cummin() > 0)
    traded = (rows["traded"] / gross).fillna(0)
    kept = (1 - traded * cost_bps / 2e4).clip(lower=0).groupby(group).cumprod()
    equity = (gross * kept).fillna(0)
    return rows.assign(
        traded=traded,
        equity=equity,
        drawdown=1 - equity / equity.groupby(group).cummax().clip(lower=1),
        **{"return": (equity / equity.groupby(group).shift(fill_value=1) - 1).fillna(0)},
    )


def _held(benchmark: History, rows: pd.DataFrame) -> Floats:
    """The benchmark from each row's `start` to its session's close. NaN with no price for one."""
    sessions, closes = benchmark.session_closes()
    opens, start = benchmark.opens, rows["start"].to_numpy()
    if not len(sessions):
        return np.full(len(rows), np.nan)
    bought: Indices = np.searchsorted(opens.at, start).clip(max=len(opens.at) - 1)
    sold = np.searchsorted(sessions, rows["session"]).clip(max=len(sessions) - 1)
    paid = opens.price[bought] * benchmark.factors.between(opens.at[bought], closes.at[sold])
    on_time = opens.at[bought] <= benchmark.conventions.calendar.closes[rows["first"]]
    return np.where(
        on_time & (sessions[sold] == rows["session"]), closes.price[sold] / paid, np.nan
    )


def sizes_of(taken: pd.DataFrame, *, is_intraday: bool) -> Floats:
    """For rows with a `group`, a `session`, a `t0` and a positive `weight`. A session's sum ≤ 1."""
    together = taken.groupby(["group", "session", "t0"])
    entries = together["weight"].agg(["sum", "count"])
    days = entries.groupby(level=["group", "session"])
    so_far, totals = days.cumsum(), days["sum"].sum()
    busiest = totals.groupby(level="group").rolling(PACE_SESSIONS, 1).max().droplevel(0)
    before = busiest.groupby(level="group").shift().to_numpy()[days.ngroup()]

    first = FIRST_PACE * so_far["sum"] / so_far["count"] if is_intraday else 0.0
    pace = np.maximum(so_far["sum"], np.where(np.isnan(before), first, before))
    wanted = entries["sum"] / pace
    left = 1 - (wanted.groupby(level=["group", "session"]).cumsum() - wanted)
    granted = np.minimum(wanted, left.where(left > 1e-12, 0.0))
    return taken["weight"].to_numpy() * (granted / entries["sum"]).to_numpy()[together.ngroup()]
