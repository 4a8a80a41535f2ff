"""Four sources of calls. Their skill is planted by letting them glimpse the future.

`scout` lets the glimpse move its confidence. `sage` sees only the large moves coming, and `mule`
takes the wrong side at one confidence. `parrot` has none: its calls come from noise alone.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import numpy as np

from ambang_pipelines.cli.demo.noise import Integers, bell, uniform
from ambang_pipelines.cli.demo.prices import BENCHMARK, LAST_DAYS, SYMBOLS, own_moves
from ambang_pipelines.cli.demo.sessions import DAYS, FIRST_BARS, LENGTHS, STAMPS

CALLS = {"scout": 1100, "parrot": 900, "sage": 1200, "mule": 400}
_STOCKS = [symbol for symbol in SYMBOLS if symbol != BENCHMARK]


class _Call(NamedTuple):
    second: int
    platform: str
    post_id: int
    source: str
    symbol: str
    direction: str
    percent: int
    asset_class: str = "equity"


def signals_csv() -> str:
    calls = [call for source in CALLS for call in _calls(source)]
    lines = [
        f"{call.platform},{call.post_id},"
        f"{datetime.fromtimestamp(call.second, UTC):%Y-%m-%dT%H:%M:%SZ},"
        f"{call.source},{call.symbol},{call.direction},0.{call.percent},{call.asset_class}\n"
        for call in sorted(calls)
    ]
    header = "platform,post_external_id,posted_at,source,symbol,direction,confidence,asset_class\n"
    return header + "".join(lines)


def _calls(source: str) -> Iterator[_Call]:
    n, place = CALLS[source], list(CALLS).index(source)
    bars = uniform(f"{source} bars", n, len(STAMPS) - 1)
    stocks = uniform(f"{source} stocks", n, len(_STOCKS))
    seconds = uniform(f"{source} seconds", n, 60)
    hunches, moods = bell(f"{source} hunches", n, 100), bell(f"{source} moods", n, 100)
    fates = uniform(f"{source} fates", n, 100)
    for i in range(n):
        symbol, bar, fate = _STOCKS[stocks[i]], int(bars[i]), int(fates[i])
        session = int(np.searchsorted(FIRST_BARS, bar, side="right")) - 1
        if DAYS[session] > LAST_DAYS.get(symbol, DAYS[-1]) and fate % 10:
            continue
        second = int(STAMPS[bar] + seconds[i])
        if fate >= 85 and session:
            # Posted the evening before, so it enters at the open.
            bar = int(FIRST_BARS[session]) - 1
            second = int(STAMPS[bar]) + 3600 + 120 * int(seconds[i])

        glimpse = _glimpse(symbol, bar + 1, session)
        side, percent = _opinion(source, glimpse, int(hunches[i]), int(moods[i]))
        direction = "BULLISH" if side > 0 else "BEARISH"
        post_id = 1_900_000_000_000_000_000 + 10_000 * (place // 2) + 2 * i + place % 2
        yield from _as_posted(
            _Call(second, "wire", post_id, source, symbol, direction, percent), fate
        )


def _opinion(source: str, glimpse: int, hunch: int, mood: int) -> tuple[int, int]:
    """A call's side, and its confidence in percent."""
    leans = {
        "scout": glimpse // 8,
        "sage": 4 * glimpse * (abs(glimpse) > 140),
        "mule": -2 * glimpse,
    }
    side = 1 if hunch + leans.get(source, 0) + 25 > 0 else -1
    sureness = mood + (source == "scout") * (side * glimpse // 3)
    return side, 70 if source == "mule" else min(99, max(50, 76 + sureness // 10))


def _as_posted(call: _Call, fate: int) -> list[_Call]:
    """What a feed does to a call: most arrive once, and a few are of no use to an audit."""
    if fate < 3:
        return [call._replace(direction="NEUTRAL")]
    if fate < 5:
        return [call._replace(symbol="ZCOIN", asset_class="crypto")]
    if fate < 6:
        return [call._replace(symbol="ZNONE")]
    if fate < 10:
        return [call, call]
    if fate < 22:
        return [call, call._replace(platform="forum", second=call.second + 20 * fate)]
    return [call]


def _glimpse(symbol: str, bar: int, session: int) -> int:
    """How well the stock will do from `bar` over four horizons, with a deviation near 100."""
    walk, score = _walk(symbol), 0
    closes = FIRST_BARS + LENGTHS - 1
    ends = closes[np.minimum([session, session + 1, session + 5], len(DAYS) - 1)]
    for end, deviation in zip([min(bar + 60, ends[0]), *ends], (54, 105, 185, 350), strict=True):
        score += int(walk[end] - walk[min(bar, end)]) // deviation
    return score // 3


@cache
def _walk(symbol: str) -> Integers:
    return np.cumsum(own_moves(symbol))
