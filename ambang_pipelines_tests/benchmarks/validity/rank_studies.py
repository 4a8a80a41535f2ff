"""Simulated studies on daily bars, in which the truth is known.

A signal is drawn without a look at any later price, so it has no skill, unless some is planted.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from ambang_pipelines.audit.markouts.marking import find_markouts
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import to_times
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

SYMBOLS = 20
SECTORS = 4
CALLS_PER_SESSION = 4
# The bars start before the first signal and end after the last window, as a download would.
SESSIONS_BEFORE, SESSIONS_AFTER = 60, 21
FIRST_SESSION = "2022-01-03"


@dataclass(frozen=True)
class Scenario:
    """What makes a study look skilled when it is not, and `rho`, planted at `skill_at`."""

    reposts: bool = False
    dominant_symbols: bool = False
    persistent: bool = False
    overlapping: bool = False
    fat_tails: bool = False
    high_beta: bool = False
    trend_following: bool = False
    rho: float = 0.0
    skill_at: str = "5d"


TOGETHER = Scenario(
    reposts=True, dominant_symbols=True, persistent=True, overlapping=True, fat_tails=True
)
NO_SKILL = {
    "independent calls": Scenario(),
    "reposts": Scenario(reposts=True),
    "dominant symbols": Scenario(dominant_symbols=True),
    "persistent confidence": Scenario(persistent=True),
    "overlapping windows": Scenario(overlapping=True),
    "fat tails": Scenario(fat_tails=True),
    "those five together": TOGETHER,
    "long high beta, rising market": Scenario(high_beta=True),
    "trend following": Scenario(trend_following=True),
}
PLANTED = {
    f"{name}, at {horizon}": replace(scenario, rho=0.15, skill_at=horizon)
    for name, scenario in (("independent calls", Scenario()), ("those five together", TOGETHER))
    for horizon in ("close", "5d", "20d")
} | {"trend following, at 5d": Scenario(trend_following=True, rho=0.15)}


def simulate(
    scenario: Scenario, sessions: int, audit: AuditSettings, rng: np.random.Generator
) -> tuple[pd.DataFrame, Market]:
    """One study's markouts, and the market that priced them."""
    beta = np.linspace(0.6, 2.2, SYMBOLS) if scenario.high_beta else rng.normal(1, 0.2, SYMBOLS)
    opens, closes = _prices(scenario, SESSIONS_BEFORE + sessions + SESSIONS_AFTER, beta, rng)
    day, symbol, side, score = _calls(scenario, sessions, beta, closes, rng)
    if scenario.rho:
        ends = day + Horizon(scenario.skill_at).sessions
        gain = closes[ends, symbol] / opens[day, symbol] - closes[ends, -1] / opens[day, -1]
        score = plant(score, side * gain, scenario.rho)
    if scenario.reposts:
        copies = rng.geometric(1 / 2, len(day))
        day, symbol, side, score = (np.repeat(each, copies) for each in (day, symbol, side, score))

    calendar = get_calendar(audit.calendar)
    span = calendar.session_from(FIRST_SESSION) + np.arange(len(opens))
    names = np.array([*(f"S{chr(65 + i)}" for i in range(SYMBOLS)), audit.benchmark])
    at = calendar.opens[span]
    held = {
        name: Bars(name, at, closes[:, i], opens[:, i]) for i, name in enumerate(names.tolist())
    }
    bars = BarsInMemory(held, "daily")
    market = Market(bars, Conventions.of(audit, bars))
    entries = pd.DataFrame(
        {
            "signal_id": np.arange(len(day)),
            "symbol": names[symbol],
            "posted_at": to_times(at[day]) - pd.Timedelta(hours=1),
            "direction": np.where(side > 0, "BULLISH", "BEARISH"),
            "confidence": np.ceil(10 + 10 * ndtr(score)) / 20,
            "calendar_t0": to_times(at[day]),
            "session": calendar.dates[span[day]].astype("datetime64[us]"),
        }
    )
    price = partial(find_markouts, conventions=market.conventions, map_symbols=market.map_symbols)
    return price(entries, audit.horizons), market


def _prices(scenario, sessions, beta, rng):
    """Opens and closes, `[session, symbol]`, the benchmark last: market, sector and own moves."""

    def moves(daily_sd, columns):
        shape = (2 * sessions, columns)
        if not scenario.fat_tails:
            return rng.normal(0, daily_sd / np.sqrt(2), shape)
        spells = np.exp(0.4 * wander(0.98, shape, rng) - 0.16)
        return daily_sd / np.sqrt(6) * spells * rng.standard_t(3, shape)

    # A rising market makes 25% a year.
    market = moves(0.01, 1) + (0.25 / 504 if scenario.high_beta else 0)
    sector = moves(0.01, SECTORS)[:, np.arange(SYMBOLS) % SECTORS]
    steps = np.hstack([market * beta + sector + moves(0.015, SYMBOLS), market])
    prices = 100 * np.cumprod(1 + steps.clip(-0.6, 0.6), axis=0)
    return prices[0::2], prices[1::2]


def _calls(scenario, sessions, beta, closes, rng):
    """Each call's session, symbol and side, and the standard normal score behind its confidence."""
    n = CALLS_PER_SESSION * sessions
    # A view that is repeated on five sessions running has windows that overlap.
    repeats = 5 if scenario.overlapping else 1
    views = n // repeats
    # Every session has a call: one short of 100 would pass the test by being too short to judge.
    daily = np.arange(0, sessions, repeats)
    day = np.append(daily, rng.integers(0, sessions, views - len(daily)))
    # With dominant symbols, three of them take two calls in three.
    weight = np.arange(1, SYMBOLS + 1) ** (-1.4 if scenario.dominant_symbols else 0.0)
    symbol = rng.choice(SYMBOLS, views, p=weight / weight.sum())
    lean, score = rng.normal(size=(2, views))

    if scenario.persistent:
        # Each symbol's side and confidence drift, with a half-life of about 35 sessions.
        mood, conviction = (wander(0.98, (sessions, SYMBOLS), rng)[day, symbol] for _ in range(2))
        lean, score = 0.8 * mood + 0.6 * lean, 0.8 * conviction + 0.6 * score
    if scenario.high_beta:
        lean, score = lean + 2, 0.8 * _standard(beta)[symbol] + 0.6 * score
    if scenario.trend_following:
        yesterday = SESSIONS_BEFORE + day - 1
        lean = np.log(closes[yesterday, symbol] / closes[yesterday - 20, symbol])
        score = 0.8 * normal_scores(np.abs(lean)) + 0.6 * score

    day = (day[:, None] + np.arange(repeats)).ravel() % sessions
    symbol, lean, score = (np.repeat(each, repeats) for each in (symbol, lean, score))
    return SESSIONS_BEFORE + day, symbol, np.where(lean > -0.25 * lean.std(), 1, -1), score


def plant(score, outcome, rho):
    """Mix the outcome into the score, so that their rank correlation is `rho` on average."""
    weight = 2 * np.sin(np.pi * rho / 6)
    return weight * normal_scores(outcome) + np.sqrt(1 - weight**2) * score


def wander(phi, shape, rng):
    """Stationary AR(1) series of unit variance, down the columns."""
    shocks = rng.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], shocks, axis=0)


def normal_scores(values):
    return ndtri((rankdata(values) - 0.5) / len(values))


def _standard(values):
    return (values - values.mean()) / values.std()
