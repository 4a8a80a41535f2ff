"""Minute bars: random walks around one market, with a split, dividends and a delisting."""

from datetime import date
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.cli.demo.noise import Integers, bell, uniform
from ambang_pipelines.cli.demo.sessions import DAYS, FIRST_BARS, LENGTHS, STAMPS

BENCHMARK = "ZMKT"
# Each symbol's first price in cents, and its beta in percent.
SYMBOLS = {
    BENCHMARK: (30_000, 100),
    "ZALFA": (6_400, 110),
    "ZBRAV": (22_000, 120),
    "ZCHAR": (4_800, 80),
    "ZDELT": (7_500, 100),
    "ZECHO": (3_900, 130),
    "ZFOXT": (5_600, 90),
    "ZGOLF": (8_300, 70),
    "ZHOTL": (2_700, 100),
}
SPLITS = {("ZBRAV", date(2025, 6, 10)): 4}
DIVIDEND_CENTS = {
    ("ZCHAR", date(2025, 3, 14)): 45,
    ("ZCHAR", date(2025, 9, 12)): 45,
    (BENCHMARK, date(2025, 6, 20)): 110,
}
LAST_DAYS = {"ZHOTL": date(2025, 9, 30)}

_MILLION = 1_000_000


@cache
def own_moves(symbol: str) -> Integers:
    """Returns each bar's move apart from the market's, in parts per million.

    A session opens on a gap.
    """
    deviation = 400 if symbol == BENCHMARK else 700
    own = bell(f"{symbol} minutes", len(STAMPS), deviation)
    own[FIRST_BARS] += bell(f"{symbol} nights", len(DAYS), 8 * deviation)
    return own


@cache
def moves(symbol: str) -> Integers:
    """Returns each bar's whole move, in parts per million."""
    if symbol == BENCHMARK:
        return own_moves(symbol)
    _, beta = SYMBOLS[symbol]
    return own_moves(symbol) + (own_moves(BENCHMARK) * beta + 50) // 100


def dollars(cents: int) -> str:
    """Returns an amount as it is written, such as 64.09."""
    return f"{cents // 100}.{cents % 100:02}"


def write_bars(symbol: str, path: Path) -> None:
    close = closes(symbol)
    n = len(close)
    previous = np.roll(close, 1)
    opens_session = np.isin(np.arange(n), FIRST_BARS)
    open_ = np.where(opens_session, close + bell(f"{symbol} opens", n, 2), previous)
    wick = uniform(f"{symbol} wicks", n, 2)
    busy = np.repeat(2 + uniform(f"{symbol} days", len(DAYS), 4), LENGTHS)[:n]
    columns = {
        "timestamp": pa.array(STAMPS[:n] * 1000, pa.timestamp("ms", "UTC")),
        "open": _decimals(open_),
        "high": _decimals(np.maximum(open_, close) + wick),
        "low": _decimals(np.minimum(open_, close) - wick),
        "close": _decimals(close),
        "volume": pa.array(busy * 1000),
    }
    # Steps of a few cents pack into a few bits, which keeps the study small enough to commit.
    pq.write_table(
        pa.table(columns).replace_schema_metadata({"note": "Synthetic prices."}),
        path,
        compression="zstd",
        use_dictionary=False,
        store_decimal_as_integer=True,
        column_encoding="DELTA_BINARY_PACKED",
    )


def actions_csv() -> str:
    rows = [(day, symbol, "split", str(ratio)) for (symbol, day), ratio in SPLITS.items()]
    rows += [
        (day, symbol, "dividend", dollars(cents)) for (symbol, day), cents in DIVIDEND_CENTS.items()
    ]
    lines = [f"{symbol},{day},{kind},{value}\n" for day, symbol, kind, value in sorted(rows)]
    return "symbol,ex_date,type,value\n" + "".join(lines)


@cache
def closes(symbol: str) -> Integers:
    """Returns the raw closes in cents: they drop on each ex-date, and stop at a delisting."""
    first_cents, _ = SYMBOLS[symbol]
    level, sessions = first_cents * _MILLION, []
    for day, first, length in zip(DAYS, FIRST_BARS, LENGTHS, strict=True):
        if day > LAST_DAYS.get(symbol, day):
            break
        level = level // SPLITS.get((symbol, day), 1)
        level -= DIVIDEND_CENTS.get((symbol, day), 0) * _MILLION
        path = level + level * np.cumsum(moves(symbol)[first : first + length]) // _MILLION
        sessions.append(path // _MILLION)
        level = int(path[-1])
    return np.concatenate(sessions)


def _decimals(cents: Integers) -> pa.Array:
    # A decimal is stored as a whole number of its last digit: 128 bits, low word first.
    words = np.column_stack([cents, np.zeros_like(cents)]).astype("<i8")
    return pa.Array.from_buffers(pa.decimal128(9, 2), len(cents), [None, pa.py_buffer(words)])
