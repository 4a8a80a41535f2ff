"""Long calls that win small and rarely lose big, and gain nothing on average.

Each session a stock earns a premium, and loses that premium times a draw whose mean is 1. A study
buys each of its stocks on each of 120 sessions, and has one horizon and no cost. So `calls` is
positive as easily as it can be, and whenever all the calls would be told `follow`.

A round has many studies. They go through the product's test at once, as groups of calls that have
no symbol in common.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS
from ambang_pipelines.audit.edge.gains import ALPHA, ALPHA_SHARES, guarded_tests
from ambang_pipelines.audit.edge.pieces import Pieces
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.risk import RETURNS, PairedReturns, ReturnGrid
from ambang_pipelines.market.stamps import MINUTE, Floats, to_times
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import markets
from ambang_pipelines_tests.benchmarks.validity.markets import AUDIT, DAY, HOUR, WEEK
from ambang_pipelines_tests.benchmarks.validity.reader import first_yes
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

STUDIES_A_ROUND = 25
SESSIONS, STOCKS, EARLIER = 120, 20, (250, 60)
# The share of a session's premium, variance and losses that falls in the hour of the 1h calls.
HOURS_SHARE = 0.12
# Gives the losses, in premiums, in the shape [study, stock, session].
Draw = Callable[[np.random.Generator, tuple[int, int, int]], Floats]


def one_in(n: int) -> Draw:
    return lambda rng, shape: n * (rng.random(shape) < 1 / n)


def long_tail(rng: np.random.Generator, shape: tuple[int, int, int]) -> Floats:
    return rng.lognormal(-(1.5**2) / 2, 1.5, shape)


def puts_on(closes: Floats) -> Draw:
    """Puts for a day, two deviations out of the money, priced at their mean payout in `closes`."""
    returns = closes[1:, :-1] / closes[:-1, :-1] - 1
    payout = np.nan_to_num(np.maximum(-returns - 2 * np.nanstd(returns, axis=0), 0))
    payout = payout[:, payout.any(axis=0)]
    losses = (payout / payout.mean(axis=0)).T

    def draw(rng: np.random.Generator, shape: tuple[int, int, int]) -> Floats:
        stocks = rng.integers(len(losses), size=(*shape[:2], 1))
        start = rng.integers(losses.shape[1], size=(shape[0], 1, 1))
        return losses[stocks, (start + np.arange(shape[2])) % losses.shape[1]]

    return draw


@dataclass(frozen=True)
class Losses:
    """`noise` is the deviation of a stock's ordinary moves against the benchmark, in premiums."""

    draw: Draw
    noise: float
    stocks: int = STOCKS
    shared: bool = True
    premium: float = 0.002


NO_SKILL = {
    "One symbol, 1 in 50": Losses(one_in(50), 1, stocks=1),
    "One symbol, 1 in 250": Losses(one_in(250), 1, stocks=1),
    "One symbol, 1 in 250, under noise": Losses(one_in(250), 5, stocks=1),
    "One symbol, a long tail": Losses(long_tail, 1, stocks=1),
    "One symbol, a near take-profit and a stop 20 times as far": Losses(one_in(21), 0.1, stocks=1),
    "Each stock alone, 1 in 50": Losses(one_in(50), 1, shared=False),
    "All share a long tail": Losses(long_tail, 3),
    "All together, 1 in 50": Losses(one_in(50), 3),
    "All together, 1 in 100": Losses(one_in(100), 3),
    "All together, 1 in 250": Losses(one_in(250), 3),
    "All together, 1 in 50, under much noise": Losses(one_in(50), 10),
    "All together, 1 in 250, under much noise": Losses(one_in(250), 10),
}


@dataclass(frozen=True, eq=False)
class Moves:
    """Daily returns, and those of one hour of each session: `[symbol, session]`, study by study."""

    stocks: int
    stock: Floats
    benchmark: Floats
    stock_in_hour: Floats
    benchmark_in_hour: Floats


def judge(_: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    return read_daily(NO_SKILL, np.random.default_rng(number))


def judge_puts(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    closes = markets.daily_closes(None, 2520, rng) if panel is None else panel.to_numpy(float)
    sold = Losses(puts_on(closes), 0.1, shared=False, premium=0.0003)
    return read_daily({"Sold puts": sold}, rng)


def read_daily(
    scenarios: Mapping[str, Losses], rng: np.random.Generator, studies: int = STUDIES_A_ROUND
) -> Iterator[pd.DataFrame]:
    """Yields each study's first yes, for each scenario, length of earlier bars and horizon."""
    for name, losses in scenarios.items():
        moves = draw_moves(losses, studies, rng)
        for n_earlier in EARLIER:
            earlier = _known(moves, n_earlier)
            for horizon in (DAY, WEEK, HOUR):
                calls, pieces = _bought(moves, earlier, horizon)
                study, alpha = (
                    calls["symbol"].to_numpy() // moves.stocks,
                    ALPHA * ALPHA_SHARES[CALLS],
                )
                tests = guarded_tests(calls, pieces, horizon, CALLS, study, earlier, alpha)
                yield first_yes(tests).assign(scenario=name, earlier=n_earlier, horizon=horizon)


def draw_moves(losses: Losses, studies: int, rng: np.random.Generator) -> Moves:
    shape = (studies, losses.stocks, max(EARLIER) + SESSIONS)
    of_study = (studies, 1, shape[2])
    lost = losses.draw(rng, of_study if losses.shared else shape)
    is_in_hour = rng.random(of_study if losses.shared else shape) < HOURS_SHARE

    def over(share: float, its_losses: Floats) -> list[Floats]:
        noise = losses.noise * np.sqrt(share / 2) * rng.standard_t(4, shape)
        market = np.broadcast_to(rng.normal(0, 0.01 * np.sqrt(share), of_study), shape)
        stock = market + losses.premium * (share - its_losses + noise)
        return [stock.clip(min=-0.9).reshape(-1, shape[2]), market.reshape(-1, shape[2])]

    return Moves(losses.stocks, *over(1, lost), *over(HOURS_SHARE, lost * is_in_hour))


def _known(moves: Moves, n_earlier: int) -> ReturnGrid:
    """Returns what bars that start so many sessions before the calls hold."""
    stock, benchmark = (x[:, -n_earlier - SESSIONS :] for x in (moves.stock, moves.benchmark))
    n_symbols, length = stock.shape
    # The symbols are laid end to end, too far apart for one to reach into another's σ.
    sessions = (np.arange(n_symbols)[:, None] * (length + RETURNS) + np.arange(length)).ravel()
    risk = PairedReturns(sessions, stock.ravel(), benchmark.ravel()).risk_before(sessions)
    sigma, beta = (values.reshape(stock.shape) for values in risk)
    arrays = (np.pad(x.T, (0, 1), constant_values=np.nan) for x in (stock, benchmark, sigma, beta))
    calendar = audit_calendar(AUDIT)
    first = int(calendar.session_from("2022-01-03"))
    return ReturnGrid(first, pd.RangeIndex(n_symbols), *arrays, calendar)


def _bought(moves: Moves, earlier: ReturnGrid, horizon: Horizon) -> tuple[pd.DataFrame, Pieces]:
    """Returns a call on each symbol for each of the last sessions, and their pieces."""
    n_pieces, calendar = max(horizon.sessions, 1), earlier.calendar
    n_days = SESSIONS - n_pieces + 1
    symbol, day = np.divmod(np.arange(len(moves.stock) * n_days), n_days)
    # Columns are counted from the end, where all lengths of earlier bars agree.
    cells = symbol[:, None], day[:, None] + np.arange(n_pieces) - SESSIONS
    session = earlier.last + 1 + cells[1]
    stock, benchmark, t0 = moves.stock, moves.benchmark, calendar.closes[session[:, 0] - 1]
    if horizon == HOUR:
        stock, benchmark = moves.stock_in_hour, moves.benchmark_in_hour
        t0 = calendar.opens[session[:, 0]] + 60 * MINUTE
    long = pd.Categorical.from_codes(np.zeros(len(symbol), int), ["BULLISH"])
    calls = {"symbol": symbol, "t0": to_times(t0), "direction": long, "weight": 0.0, "gated": True}
    never = np.zeros(len(symbol), bool)
    risk = (values[earlier.rows(session), cells[0]] for values in (earlier.sigma, earlier.beta))
    whole = np.ones(session.shape, int), np.full(len(symbol), n_pieces)
    return pd.DataFrame(calls), Pieces(
        session, stock[cells], benchmark[cells], *risk, *whole, never, never
    )


def report(results: pd.DataFrame) -> str:
    results = results.set_index(["number", "group"])
    results.index = results.index.to_flat_index()
    by_length = results.groupby("earlier", sort=False)
    tables = {
        f"Ever positive, with {n} earlier sessions": _ever(rows, "guarded") for n, rows in by_length
    }
    unguarded = _ever(by_length.get_group(EARLIER[0]), "unguarded")
    return markdown(tables | {"Ever beyond the bar, with no guard": unguarded})


def _ever(results: pd.DataFrame, test: str) -> Rows:
    yield ["Scenario", *results["horizon"].unique()]
    for name, rows in results.groupby("scenario", sort=False):
        yield [name, *(rate(its[test].notna()) for _, its in rows.groupby("horizon", sort=False))]
