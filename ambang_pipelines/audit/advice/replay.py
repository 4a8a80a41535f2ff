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
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.funding import FIRST_PACE, PACE_SESSIONS, fund_trades
from ambang_pipelines.audit.advice.rules import FollowRule
from ambang_pipelines.audit.advice.tables import PORTFOLIO, PORTFOLIO_SESSIONS
from ambang_pipelines.audit.markouts.fills import NOT_CLOSED
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import MINUTE, Flags, Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.stats.sharpe import sharpe_ratio


def replay(
    calls: pd.DataFrame,
    rules: Iterable[FollowRule],
    benchmark: History,
    conventions: Conventions,
    cost_bps: float,
) -> pd.DataFrame:
    """Returns the `portfolio_sessions` table, of the calls that take part."""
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
        book = _Book.of(entries, rule)
        taken = entries.assign(group=rule.grouping.codes, weight=rule.weights)[rule.weights > 0]
        place = _placed_as_trades if rule.horizon.is_own else _placed_in_turn
        columns = _account(place(taken, rule, conventions), rule, book, cost_bps)
        group, day = np.nonzero(book.is_open)
        session, held = book.origin + day, np.full(len(day), np.nan)
        if conventions.has_benchmark:
            held = _held(benchmark, book.start[group], book.first[group], session)
        rows = {name: values[group, day] for name, values in columns.items()}
        rows |= {"group": group, "session": calendar.dates[session], "benchmark_equity": held}
        accounts.append(rule.labelled(pd.DataFrame(rows)))
    return PORTFOLIO_SESSIONS.typed(PORTFOLIO_SESSIONS.stack(accounts))


def summarize(sessions: pd.DataFrame, calendar: Calendar) -> pd.DataFrame:
    """Returns the `portfolio` table."""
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


@dataclass(frozen=True, eq=False)
class _Book:
    """Each group's `first` session, its first entry at `start`, and the sessions of its account.

    `is_open` has a row for each group, and a column for each session from `origin`. An account runs
    to its group's last piece, which is the same under every rule.
    """

    first: Indices
    start: Stamps
    origin: int
    is_open: Flags

    @classmethod
    def of(cls, entries: pd.DataFrame, rule: FollowRule) -> "_Book":
        group, n = rule.grouping.codes, len(rule.grouping.names)
        first, start = (_least(entries[name].to_numpy(), group, n) for name in ("session", "t0"))
        priced = np.where(np.isnan(rule.pieces.stock), -1, rule.pieces.session)
        last = -_least(-priced.max(axis=1), group, n)
        sessions = np.arange(first.min(), last.max() + 1)
        return cls(
            first, start, first.min(), (sessions >= first[:, None]) & (sessions <= last[:, None])
        )

    def sums(self, group: Indices, session: Indices, values: np.ndarray) -> Floats:
        """Returns the sum of `values` for each group and session of its account."""
        day, width = session - self.origin, self.is_open.shape[1]
        kept = (day >= 0) & (day < width)
        sums = np.bincount((group * width + day)[kept], values[kept], self.is_open.size)
        return np.where(self.is_open, sums.reshape(self.is_open.shape), 0.0)


def _least(values: Indices, codes: Indices, n_codes: int) -> Indices:
    least = np.full(n_codes, np.iinfo(np.int64).max)
    np.minimum.at(least, codes, values)
    return least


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


def _parts(taken: pd.DataFrame, earned: Floats, overdue: Indices, n_parts: int) -> Floats:
    """Returns what the part of the account that takes each call is worth at its entry.

    A call that left so many sessions `overdue`, after a halt, reaches its part only by then.
    """
    group, session = taken["group"].to_numpy(), taken["session"].to_numpy()
    turn, part = np.divmod(session, n_parts)
    turn -= turn.min(initial=turn.max(initial=0))
    # What a call earns is there for the turn after its own.
    booked_in = turn + 1 + np.ceil(overdue / n_parts).astype(int)
    growth = np.ones((group.max(initial=0) + 1, n_parts, booked_in.max(initial=0) + 1))
    np.add.at(growth, (group, part, booked_in), earned)
    return np.cumprod(growth.clip(min=0), axis=2)[group, part, turn] / n_parts


def _account(
    taken: pd.DataFrame, rule: FollowRule, book: _Book, cost_bps: float
) -> dict[str, Floats]:
    """Returns the columns of `portfolio_sessions`, by group and session.

    An account that a short sale has emptied stays empty.
    """
    sessions, returns = rule.pieces.session[taken.index], rule.pieces.stock[taken.index]
    growth = np.cumprod(1 + np.nan_to_num(returns), axis=1)
    position, group = (taken["side"] * taken["value"]).to_numpy(), taken["group"].to_numpy()
    gains = position[:, None] * np.diff(growth, axis=1, prepend=1)
    gross = 1 + book.sums(group[:, None], sessions, gains).cumsum(axis=1)
    is_solvent = np.minimum.accumulate(gross, axis=1) > 0

    left_in = sessions[np.arange(len(taken)), rule.pieces.n_whole[taken.index] - 1]
    traded = book.sums(*_netted(taken, position, left_in, position * growth[:, -1]))
    traded /= np.where(is_solvent, gross, np.inf)
    kept = np.cumprod((1 - traded * cost_bps / 2e4).clip(min=0), axis=1)
    equity = np.where(is_solvent, gross * kept, 0.0)
    before = np.pad(equity, ((0, 0), (1, 0)), constant_values=1)[:, :-1]
    entered = group, taken["session"].to_numpy()
    return {
        "return": equity / np.where(before > 0, before, np.inf) - (before > 0),
        "equity": equity,
        "drawdown": 1 - equity / np.maximum.accumulate(equity, axis=1).clip(min=1),
        "traded": traded,
        "n_taken": book.sums(*entered, np.ones(len(taken))),
        "n_unfunded": book.sums(*entered, taken["size"].to_numpy() == 0),
    }


def _netted(
    taken: pd.DataFrame, bought: Floats, left_in: Indices, sold: Floats
) -> tuple[Indices, Indices, Floats]:
    """Returns the group, the session and the size of what is traded in a symbol at an instant."""
    has_left = taken["ends"].to_numpy() != NOT_CLOSED

    def both(entries: Any, exits: Any) -> np.ndarray:
        return np.concatenate([entries, np.asarray(exits)[has_left]])

    group, symbol = (both(taken[name], taken[name]) for name in ("group", "symbol"))
    instant, n_groups = pd.factorize(both(taken["t0"], taken["ends"]))[0], group.max(initial=0) + 1
    trade, keys = pd.factorize((instant * (symbol.max(initial=0) + 1) + symbol) * n_groups + group)
    session = _least(both(taken["session"], left_in), trade, len(keys))
    return keys % n_groups, session, np.abs(np.bincount(trade, both(bought, -sold)))


def _held(benchmark: History, start: Stamps, first: Indices, session: Indices) -> Floats:
    """Returns the benchmark from `start`, in the session `first`, to the close of `session`.

    It is NaN with no price for either.
    """
    (sessions, closes), opens = benchmark.session_closes, benchmark.opens
    if not len(sessions):
        return np.full(len(start), np.nan)
    bought: Indices = np.searchsorted(opens.at, start).clip(max=len(opens.at) - 1)
    sold = np.searchsorted(sessions, session).clip(max=len(sessions) - 1)
    paid = opens.price[bought] * benchmark.factors.between(opens.at[bought], closes.at[sold])
    on_time = opens.at[bought] <= benchmark.conventions.calendar.closes[first]
    return np.where(on_time & (sessions[sold] == session), closes.price[sold] / paid, np.nan)


def sizes_of(taken: pd.DataFrame, *, is_intraday: bool) -> Floats:
    """Returns each call's share of its session's capital. A session's shares sum to at most 1.

    The rows have a `group`, a `session`, a `t0` and a positive `weight`.
    """
    # An entry is a group's calls at one instant, and a day is its entries in one session.
    group, session, weight = (taken[name].to_numpy() for name in ("group", "session", "weight"))
    instant, instants = pd.factorize(taken["t0"], sort=True)
    n_sessions = session.max(initial=0) + 1
    entry, entries = pd.factorize(
        (group * n_sessions + session) * len(instants) + instant, sort=True
    )
    day, days = pd.factorize(entries // max(len(instants), 1), sort=True)
    asked = np.bincount(entry, weight).astype(float)

    def so_far(values: np.ndarray) -> Floats:
        return pd.Series(values).groupby(day).cumsum().to_numpy()

    earlier = np.arange(len(days))[:, None] - np.arange(1, PACE_SESSIONS + 1)
    owner, totals = days // n_sessions, np.bincount(day, asked)
    is_its_own = (earlier >= 0) & (owner.take(earlier, mode="clip") == owner[:, None])
    busiest = (is_its_own * totals.take(earlier, mode="clip")).max(axis=1)[day]
    first = FIRST_PACE * so_far(asked) / so_far(np.bincount(entry)) if is_intraday else 0.0
    wanted = asked / np.maximum(so_far(asked), np.where(busiest > 0, busiest, first))
    left = 1 - (so_far(wanted) - wanted)
    return weight * (np.minimum(wanted, np.where(left > 1e-12, left, 0.0)) / asked)[entry]
