"""Trades with no skill, whose exits make most of them wins or most of them losses, at `own`.

The daily bars are synthetic. A price jumps overnight, and moves without a jump during the day, so
that a stop is filled at its level. Every call is forward, and no cost is counted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.following import running_following
from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.answer import CALLS, GATE
from ambang_pipelines.audit.edge.calls import find_calls, taking_part
from ambang_pipelines.audit.edge.gains import clears_bar, running_tests
from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS, MOST_LOPSIDED, earlier_returns
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.markouts.chain import reprice_signals
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import find_daily_returns
from ambang_pipelines.market.stamps import MINUTE, Floats, to_times
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import CLOSED_AT, STOP, TAKE_PROFIT
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.benchmarks.validity.rank_studies import wander
from ambang_pipelines_tests.benchmarks.validity.tables import markdown, rate

AUDIT = AuditSettings(gate=0.9, cost_bps=0, horizons=("own",))
CALENDAR = audit_calendar(AUDIT)
SESSIONS, STOCKS, CALLS_A_SESSION = 252, 10, 3
DAYS = CALENDAR.session_from("2022-01-03") + np.arange(EARLIER_SESSIONS + SESSIONS)
SYMBOLS = [*(f"S{n:02}" for n in range(STOCKS)), AUDIT.benchmark]


@dataclass(frozen=True)
class Trader:
    """Its levels are fractions of the last close. `foresight` is the share that knows the week."""

    take_profit: float = np.nan
    stop: float = np.nan
    closes_winners: bool = False
    foresight: float = 0.0


TRADERS = {
    "A near target and a far stop": Trader(take_profit=0.01, stop=0.1),
    "A far target and a near stop": Trader(take_profit=0.1, stop=0.01),
    "Closes winners, and holds losers": Trader(closes_winners=True),
    "Skill: half know the week's move": Trader(take_profit=0.05, stop=0.05, foresight=0.5),
}


def judge(_: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    opens, highs, lows, closes = synthetic_bars(rng)
    held = {
        name: Bars(name, CALENDAR.opens[DAYS], closes[:, n], opens[:, n], highs[:, n], lows[:, n])
        for n, name in enumerate(SYMBOLS)
    }
    bars = BarsInMemory(held, "daily")
    market = Market(bars, Conventions.of(AUDIT, bars))
    returns = find_daily_returns(market)
    for name, trader in TRADERS.items():
        signals = draw_trades(trader, opens, closes, rng)
        yield pd.DataFrame([{"scenario": name} | read_daily(signals, market, returns)])


def synthetic_bars(rng: np.random.Generator) -> tuple[Floats, Floats, Floats, Floats]:
    """Returns opens, highs, lows and closes, `[session, stock]`, with the benchmark last.

    The market makes 25% a year, and no stock has an alpha. Volatility comes in spells.
    """
    shape = len(DAYS), STOCKS + 1
    beta = np.append(rng.uniform(0.4, 2.0, STOCKS), 1)
    spells = np.exp(0.4 * wander(0.98, shape, rng) - 0.16)
    market_sd = 0.01 * spells[:, -1:] * beta
    own_sd = np.append(rng.uniform(0.008, 0.025, STOCKS), 0) * spells

    jumps = rng.standard_t(3, shape) / np.sqrt(3)
    night = (0.5 * (market_sd * jumps[:, -1:] + own_sd * jumps) + beta * 0.25 / 252).clip(-0.6, 0.6)
    moves, variance = rng.normal(size=shape), 0.75 * (market_sd**2 + own_sd**2)
    day = np.sqrt(0.75) * (market_sd * moves[:, -1:] + own_sd * moves) - variance / 2
    closes = 100 * np.cumprod((1 + night) * np.exp(day), axis=0)
    opens = closes / np.exp(day)
    # The extremes of a Brownian bridge from the open to the close.
    up, down = np.sqrt(day**2 + 2 * variance * rng.exponential(size=(2, *shape)))
    return opens, opens * np.exp((day + up) / 2), opens * np.exp((day - down) / 2), closes


def draw_trades(
    trader: Trader, opens: Floats, closes: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """Returns rows of `signals`, each posted a minute before an open. Three in five are buys."""
    day = EARLIER_SESSIONS + np.arange(SESSIONS).repeat(CALLS_A_SESSION)
    stock = rng.integers(STOCKS, size=len(day))
    side = np.where(rng.random(len(day)) < 0.6, 1, -1)
    knows = rng.random(len(day)) < trader.foresight
    week_on = closes[np.minimum(day + 4, len(DAYS) - 1), stock]
    side = np.where(knows, np.sign(week_on - opens[day, stock]), side)
    mornings = pd.Series(to_times(CALENDAR.opens[DAYS] - MINUTE))
    signals = pd.DataFrame(
        {
            "signal_id": [f"{n:05}" for n in range(len(day))],
            "symbol": np.take(SYMBOLS, stock),
            "posted_at": mornings.array[day],
            "direction": np.where(side > 0, "BULLISH", "BEARISH"),
            "confidence": rng.integers(10, 20, len(day)) / 20,
            "funnel_stage": "equities",
            STOP: closes[day - 1, stock] * (1 - side * trader.stop),
            TAKE_PROFIT: closes[day - 1, stock] * (1 + side * trader.take_profit),
        }
    )
    if trader.closes_winners:
        is_ahead = side * (closes[:, stock] - opens[day, stock]) > 0
        is_ahead &= np.arange(len(DAYS))[:, None] >= day
        morning_after = np.where(is_ahead.any(axis=0), is_ahead.argmax(axis=0) + 1, len(DAYS))
        signals[CLOSED_AT] = mornings.reindex(morning_after).array
    return signals


def read_daily(signals: pd.DataFrame, market: Market, returns: pd.DataFrame) -> dict[str, float]:
    """Returns whether any evening brought good news, and what the closed trades alone suggest."""
    markouts = reprice_signals(signals, market, AUDIT.horizons, AUDIT)
    calls = taking_part(find_calls(markouts, sources_of(signals, None), AUDIT))
    pieces = find_pieces(calls, AUDIT.horizons, market.conventions, market.map_symbols)
    earlier = earlier_returns(calls, returns, CALENDAR)

    tests = pd.concat(running_tests(calls, pieces, earlier))
    tests = tests[tests["question"].isin([CALLS, GATE])]
    cleared = clears_bar(tests) & (tests["estimate_bps"] > 0)
    positive = cleared & (tests["floor_bps"] > 0) & (tests["lopsided"] <= MOST_LOPSIDED)
    rules = rules_of(calls, learn_gates(calls, markouts, AUDIT)[0], pieces)
    following = running_following(calls, rules, earlier, 1, 0)
    followed = any((sessions["low_bps"] > 0).any() for _, _, sessions in following)
    closed = markouts["signed_bps"].dropna()
    return {
        "won": (closed > 0).mean(),
        "closed_alone": closed.mean() > 1.96 * closed.sem(),
        "cleared": cleared.any(),
        "positive": positive.any(),
        "followed": followed,
        "either": positive.any() or followed,
    }


def report(results: pd.DataFrame) -> str:
    heads = {
        "closed_alone": "A t-test of closed trades, once",
        "cleared": "Clears the bar",
        "positive": "positive",
        "followed": "follow",
        "either": "Either",
    }
    rows = [
        [name, f"{100 * studies['won'].mean():.0f}", *(rate(studies[column]) for column in heads)]
        for name, studies in results.set_index("number").groupby("scenario", sort=False)
    ]
    title = f"Per cent of studies, read daily for {SESSIONS} sessions"
    return markdown({title: [["Trader", "Trades won", *heads.values()], *rows]})
