"""Synthetic calls on daily bars, and the edge test worked out call by call, with no arrays."""

import statistics
from collections import defaultdict
from functools import cache, partial

import numpy as np
import pandas as pd

from ambang_pipelines_tests.planted import CALENDAR, DAYS, calls
from ambang_pipelines_tests.studies import of_frames

SIDES = {"BULLISH": 1, "BEARISH": -1}
DAILY = {"resolution": "daily", "prices": "adjusted"}


def book(closes, n, *, seed, models=("a", "b"), first=0):
    rng = np.random.default_rng(seed)
    return calls(
        rng.integers(first, len(closes), n),
        rng.choice(closes.columns.drop("SPY"), n),
        rng.integers(5, 11, n) / 10,
        rng.choice(list(SIDES), n),
        model=rng.choice(models, n),
    )


def with_earlier(closes, sessions=250, noise=0.003):
    """`closes`, after so many sessions in which each stock wandered about the benchmark."""
    rng, first = np.random.default_rng(0), CALENDAR.session_from(closes.index[0])
    moves = rng.normal(0, noise, (sessions, closes.shape[1])) * (closes.columns != "SPY")
    moves += rng.normal(0, closes["SPY"].pct_change().std(), (sessions, 1))
    days = pd.DatetimeIndex(CALENDAR.dates[first - sessions : first]).as_unit(closes.index.unit)
    earlier = closes.iloc[0].to_numpy() / np.cumprod(1 + moves, axis=0)[::-1]
    return pd.concat([pd.DataFrame(earlier, days, closes.columns), closes])


def long_bars(closes, opens=None):
    columns = {"close": closes.stack()} | ({} if opens is None else {"open": opens.stack()})
    return pd.DataFrame(columns).dropna().rename_axis(["date", "symbol"]).reset_index()


def sessions_of(signals, bars, horizons=("1d", "5d"), actions=None, **settings):
    """The product's `edge_sessions`."""
    given = DAILY | {"horizons": horizons, "gate": 0.8} | settings
    return of_frames(signals, bars, actions, **given)[0].edge_sessions


def plain_gains(signals, closes, opens, days, question, gate=0.8):
    """{session: [gain, exposure]}. With no `opens`, a call enters at its session's close."""
    rows = [
        row._asdict() | {"day": DAYS.get_loc(row.posted_at[:10])} for row in signals.itertuples()
    ]
    prices, entries = (
        bars.to_dict("records") for bars in (closes, closes if opens is None else opens)
    )
    rows = [r for r in rows if r["symbol"] != "SPY" and pd.notna(prices[r["day"]][r["symbol"]])]
    risk = cache(partial(_risk, prices))

    def peers(of):
        return [r for r in rows if (r["model"], r["direction"]) == (of["model"], of["direction"])]

    for row in rows:
        usual = [r["confidence"] for r in peers(row) if 0 <= row["day"] - r["day"] < 20]
        row["v"] = row["confidence"] - statistics.fmean(usual)

    sums = defaultdict(lambda: [0.0, 0.0])
    for row in rows:
        symbol, day = row["symbol"], row["day"]
        earlier = [r["v"] for r in peers(row) if r["symbol"] == symbol and r["day"] < day]
        u = {
            "confidence": row["v"] - sum(earlier) / (len(earlier) + 1),
            "calls": 1,
            "gate": row["confidence"] >= gate,
        }[question]
        before = entries[day]
        window = range(day + (opens is None), day + days + 1)
        unpaid = len(window)
        for session in range(window.start, len(closes)):
            if not unpaid or pd.isna(prices[session][symbol]) or abs(u) < 1e-9:
                continue
            # A piece stands for the window's sessions since the last one, even if it comes late.
            left = max(window[-1] - session, 0)
            spanned, unpaid = unpaid - left, left
            move = {name: prices[session][name] / before[name] - 1 for name in (symbol, "SPY")}
            before = prices[session]
            sigma, beta = risk(symbol, min(session, window[-1]))
            x = move[symbol] - (1 if question == "confidence" else beta) * move["SPY"]
            sums[DAYS[session]][0] += SIDES[row["direction"]] * u * x / sigma
            sums[DAYS[session]][1] += u * u * spanned / sigma / len(window)
    return dict(sorted(sums.items()))


def _risk(closes, symbol, session):
    earlier = closes[max(session - 61, 0) : session]
    prices = np.reshape([(day[symbol], day["SPY"]) for day in earlier], (-1, 2))
    returns = prices[1:] / prices[:-1] - 1
    stock, market = returns[~np.isnan(returns).any(axis=1)].T
    if len(stock) < 20:
        return 0.02, 1
    return max(np.std(stock - market, ddof=1), 0.002), np.polyfit(market, stock, 1)[0]
