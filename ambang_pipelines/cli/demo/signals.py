"""A bot's log: four models under two prompts. Skill is planted by a glimpse of the future.

`sage` sees the large moves coming. `scout` lets the glimpse move its confidence. `parrot` sees
nothing, and chases the day's move. `mule` fights that move, and takes the wrong side of the next.
The prompts run side by side, and every model but `parrot` does better under `v2`.
"""

import csv
import io
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from ambang_pipelines.cli.demo.noise import Integers, bell, uniform
from ambang_pipelines.cli.demo.prices import (
    BENCHMARK,
    LAST_DAYS,
    SYMBOLS,
    closes,
    dollars,
    moves,
    own_moves,
)
from ambang_pipelines.cli.demo.reasons import reasoning
from ambang_pipelines.cli.demo.sessions import DAYS, FIRST_BARS, LENGTHS, STAMPS

CALLS = {"sage": 1100, "scout": 1100, "parrot": 500, "mule": 500}
_STOCKS = [symbol for symbol in SYMBOLS if symbol != BENCHMARK]
_LAST_BARS = FIRST_BARS + LENGTHS - 1
_WEEK_OF_BARS = 5 * 391
# How far a stop and its take-profit are from the last price, in bps.
_BRACKETS = [(200, 300), (250, 400), (300, 450)]


class _Row(NamedTuple):
    """A line of the log. Its fields are the header."""

    timestamp: str
    model: str
    prompt_version: str
    ticker: str
    action: str
    confidence: str
    stop_loss: str
    take_profit: str
    reasoning: str


class _View(NamedTuple):
    """What a model goes by. `hunch` and `mood` are noise. Each has a deviation near 100."""

    glimpse: int
    day_bps: int
    hunch: int
    mood: int


def signals_csv() -> str:
    """Returns the log, in the order of time."""
    text = io.StringIO()
    rows = sorted(row for model in CALLS for row in _rows(model))
    csv.writer(text, lineterminator="\n").writerows([_Row._fields, *rows])
    return text.getvalue()


def _rows(model: str) -> Iterator[_Row]:
    def draw(what: str, below: int) -> list[int]:
        return uniform(f"{model} {what}", CALLS[model], below).tolist()

    bars, stocks = draw("bars", len(STAMPS) - 2), draw("stocks", len(_STOCKS))
    seconds, fates, prompts = draw("seconds", 60), draw("fates", 100), draw("prompts", 2)
    brackets, phrases = draw("brackets", len(_BRACKETS)), draw("phrases", 100)
    hunches = bell(f"{model} hunches", CALLS[model], 100).tolist()
    moods = bell(f"{model} moods", CALLS[model], 100).tolist()
    for n, fate in enumerate(fates):
        symbol, prompt = _STOCKS[stocks[n]], f"v{1 + prompts[n]}"
        seen, entry, second = _moment(bars[n], seconds[n], in_the_evening=fate >= 85)
        prices = closes(symbol)
        # Now and then, a model calls a stock that is no longer listed.
        if seen >= len(prices) and fate % 10:
            continue
        # In the week before a delisting only `mule` does, so the lost exits cloud no other answer.
        if symbol in LAST_DAYS and 0 < len(prices) - entry <= _WEEK_OF_BARS and model != "mule":
            continue
        view = _View(_glimpse(symbol, entry), _day_bps(symbol, seen), hunches[n], moods[n])
        side = 0 if fate < 4 else _side(model, prompt, view)
        last_cents = int(prices[min(seen, len(prices) - 1)])
        row = _Row(
            _time(second),
            model,
            prompt,
            "ZNONE" if fate == 4 else symbol,
            {1: "BUY", -1: "SELL", 0: "HOLD"}[side],
            f"0.{_confidence(model, side, view)}",
            *_levels(side, last_cents, _BRACKETS[brackets[n]]),
            reasoning(model, side, view.day_bps, phrases[n]),
        )
        yield row
        if fate in (5, 6, 7):  # A retry wrote it twice.
            yield row
        if fate in (8, 9, 10):  # The model said it again, three minutes later.
            yield row._replace(timestamp=_time(second + 180))


def _moment(bar: int, second: int, *, in_the_evening: bool) -> tuple[int, int, int]:
    """Returns the last bar that a call has seen, the first that it can enter, and its time.

    It is made during the bar after `bar`, or in the evening after the session before.
    """
    session = _session_of(bar + 1)
    if in_the_evening and session:
        seen = int(_LAST_BARS[session - 1])
        return seen, seen + 1, int(STAMPS[seen]) + 3600 + 121 * second
    return bar, bar + 2, int(STAMPS[bar + 1]) + second


def _side(model: str, prompt: str, view: _View) -> int:
    """Returns 1 for a buy and −1 for a sell. Every model has a slight liking for buys."""
    large_move = view.glimpse if abs(view.glimpse) > 140 else 0
    leans = {
        "sage": 4 * large_move + view.glimpse // 4,
        "scout": 0,
        "parrot": 2 * view.day_bps,
        "mule": -2 * view.glimpse - 2 * view.day_bps,
    }
    lean = leans[model]
    if model != "parrot":
        lean += {"v1": -1, "v2": 1}[prompt] * view.glimpse // 2
    return 1 if view.hunch + lean + 25 > 0 else -1


def _confidence(model: str, side: int, view: _View) -> int:
    """Returns a confidence in per cent. Only that of `scout` knows anything."""
    if model == "mule":
        return 80
    sureness = view.mood
    if model == "scout":
        sureness += side * view.glimpse * 2 // 5
    return min(99, max(50, 76 + sureness // 10))


def _levels(side: int, last_cents: int, bracket: tuple[int, int]) -> tuple[str, str]:
    """Returns the stop and the take-profit, which are blank for a hold."""
    if not side:
        return "", ""
    risk, reward = (last_cents * bps // 10_000 for bps in bracket)
    return dollars(last_cents - side * risk), dollars(last_cents + side * reward)


def _day_bps(symbol: str, bar: int) -> int:
    """Returns the stock's move from the close before this bar's session to the end of the bar."""
    return int(moves(symbol)[FIRST_BARS[_session_of(bar)] : bar + 1].sum()) // 100


def _glimpse(symbol: str, bar: int) -> int:
    """Returns how well the stock will do from `bar`, over an hour and 1, 3 and 5 sessions."""
    walk, session = _walk(symbol), _session_of(bar)
    ends = _LAST_BARS[np.minimum(session + np.array([0, 1, 3, 5]), len(DAYS) - 1)]
    ends[0] = min(bar + 60, ends[0])
    scores = (walk[ends] - walk[bar]) // np.array([54, 185, 280, 350])
    return int(scores.sum()) // 3


@cache
def _walk(symbol: str) -> Integers:
    return np.cumsum(own_moves(symbol))


def _session_of(bar: int) -> int:
    return int(np.searchsorted(FIRST_BARS, bar, side="right")) - 1


def _time(second: int) -> str:
    return f"{datetime.fromtimestamp(second, UTC):%Y-%m-%dT%H:%M:%SZ}"
