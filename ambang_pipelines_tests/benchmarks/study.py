"""A synthetic study of any size: 100 symbols, 4,000 signals and 580 sessions for each unit."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.stamps import MINUTE

SYMBOLS, SIGNALS, SESSIONS = 100, 4000, 580
HORIZONS = ["1h", "close", "1d", "5d"]
SETTINGS = """\
[signals]
path = "signals.csv"

[bars]
skip_checks = ["dividends", "opens"]  # The made-up prices never move overnight.
path = "bars"

[actions]
path = "actions.csv"

[audit]
gate = 0.85
cuts = ["source"]

[[monitor]]
name = "gated"
since = 2023-01-03
reference_sharpe = 1.0
"""

CALENDAR = get_calendar("XNYS")
FIRST = int(CALENDAR.session_from("2023-01-03"))


def symbols_of(scale: int) -> list[str]:
    return ["SPY", *(f"S{n:04}" for n in range(SYMBOLS * scale))]


def write_study(folder: Path, scale: int) -> None:
    (folder / "bars").mkdir(parents=True)
    (folder / "ambang.toml").write_text(SETTINGS)
    symbols, rng = symbols_of(scale), np.random.default_rng(scale)
    stamps, times = _minutes(range(FIRST, FIRST + SESSIONS))
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda s: _write_bars(folder / "bars" / f"{s}.csv", s, times, 100), symbols))

    n = SIGNALS * scale
    posted = rng.choice(stamps, n) + rng.integers(0, 240 * 60, n) * 10**9 - 60 * MINUTE
    signals = {
        "posted_at": pd.to_datetime(np.sort(posted), utc=True),
        "source": rng.choice(["a", "b", "c", "d"], n),
        "symbol": rng.choice(symbols[1:], n),
        "direction": rng.choice(["BULLISH", "BEARISH"], n, p=[0.7, 0.3]),
        "confidence": rng.integers(50, 100, n) / 100,
    }
    pd.DataFrame(signals).to_csv(folder / "signals.csv", index=False)
    dividends = [
        (symbol, CALENDAR.dates[FIRST + session], "dividend", 0.25)
        for n, symbol in enumerate(symbols)
        for session in range(1 + n % 63, SESSIONS, 63)
    ]
    columns = ["symbol", "ex_date", "type", "value"]
    pd.DataFrame(dividends, columns=columns).to_csv(folder / "actions.csv", index=False)


def add_a_day(folder: Path, scale: int) -> Path:
    """The next session, for every symbol, as a nightly job would save it: in one new file."""
    _, times = _minutes([FIRST + SESSIONS])
    days = []
    for symbol in symbols_of(scale):
        with (folder / "bars" / f"{symbol}.csv").open("rb") as file:
            file.seek(-100, 2)
            last_close = float(file.read().splitlines()[-1].split(b",")[4])
        bars = _bars(symbol, times, last_close)
        days.append(bars.append_column("symbol", pa.repeat(symbol, len(bars))))
    file = folder / "bars" / f"{CALENDAR.dates[FIRST + SESSIONS]}.csv"
    _write(pa.concat_tables(days), file)
    return file


def _minutes(sessions):
    stamps = np.concatenate(
        [np.arange(CALENDAR.opens[s], CALENDAR.closes[s] + 1, MINUTE) for s in sessions]
    )
    return stamps, pa.array(np.datetime_as_string(stamps.view("M8[ns]"), "s", "UTC"))


def _bars(symbol, times, first_price):
    rng = np.random.default_rng(list(symbol.encode()))
    cents = np.rint(100 * first_price * np.exp(rng.normal(0, 7e-4, len(times) + 1).cumsum()))
    open_, close, wick = cents[:-1], cents[1:], rng.integers(0, 4, len(times))
    prices = {
        "open": open_,
        "high": np.maximum(open_, close) + wick,
        "low": np.minimum(open_, close) - wick,
        "close": close,
    }
    volume = rng.integers(100, 50_000, len(times))
    return pa.table(
        {"timestamp": times} | {k: v / 100 for k, v in prices.items()} | {"volume": volume}
    )


def _write_bars(path, symbol, times, first_price):
    _write(_bars(symbol, times, first_price), path)


def _write(bars, path):
    options = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    pyarrow.csv.write_csv(bars, path, options)
