"""A bot that follows each quarter of an hour, on synthetic minute bars that are a random walk."""

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines import evaluate
from ambang_pipelines_tests.planted import CALENDAR, DAYS

RNG, N_SESSIONS, CANDLE = np.random.default_rng(12), 64, 15
FIRST = CALENDAR.session_from(DAYS[0])
OPENS = pd.to_datetime(CALENDAR.opens[FIRST : FIRST + N_SESSIONS], utc=True)
TIMES = OPENS.repeat(390) + pd.to_timedelta(np.tile(np.arange(390), N_SESSIONS), "min")


def minute_bars(sigma):
    is_night = np.arange(len(TIMES)) % 390 == 0
    moves = RNG.normal(0, sigma, len(TIMES))
    closes = 100 * np.exp(np.cumsum(moves + is_night * RNG.normal(0, 4 * sigma, len(TIMES))))
    opens = closes / np.exp(moves)
    return pd.DataFrame({"timestamp": TIMES, "open": opens, "close": closes, "volume": 100})


BARS = {"SPY": minute_bars(0.0002), "ZA": minute_bars(0.0015), "ZB": minute_bars(0.0015)}


def followed(symbol):
    """Each call has the time of its candle's open, and the side on which that closed."""
    bars = BARS[symbol][-24 * 390 :]
    opens, closes = bars[::CANDLE], bars["close"][CANDLE - 1 :: CANDLE].to_numpy()
    sides = np.where(closes > opens["open"], "buy", "sell")
    return opens[["timestamp"]].assign(symbol=symbol, side=sides)


LOG = pd.concat(map(followed, ["ZA", "ZB"]))


def judged(log):
    settings = {"horizons": ["15m"], "logged_live": True, "cost_bps": 2}
    return evaluate(log, BARS, bars={"prices": "adjusted", "stamp": "open"}, **settings)


def test_calls_with_the_time_of_their_candles_open_are_not_followed():
    result = judged(LOG)
    gains = result.table("early_gains").set_index("lag")
    assert gains["suspect"].to_dict() == {0: True, 1: False, 2: False}
    # A normal move's mean size is √(2 / π) of its deviation, and a call misses one minute of 15.
    assert gains["sigmas"][0] == pytest.approx(np.sqrt(2 / np.pi * 14 / 15), abs=0.04)
    assert result.advice["action"].item() == "promising"
    assert "decided on a candle's close" in " ".join(str(result).split())


def test_with_the_time_of_its_close_they_show_no_leak_and_no_edge():
    result = judged(LOG.assign(timestamp=LOG["timestamp"] + pd.Timedelta(minutes=CANDLE)))
    assert not result.table("early_gains")["suspect"].any()
    assert result.advice["action"].item() not in ("follow", "promising")


def test_quick_gains_at_times_that_keep_to_no_grid_are_no_sign_of_a_candle():
    seconds = pd.to_timedelta(np.random.default_rng(1).integers(0, 60, len(LOG)), "s")
    result = judged(LOG.assign(timestamp=LOG["timestamp"] + seconds))
    assert (set(result.table("early_gains")["lag"]), result.advice["action"].item()) == (
        {1, 2},
        "follow",
    )
