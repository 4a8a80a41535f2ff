"""Compute the example study's golden cases, sharing no code with the package.

    python scripts/example_golden.py data > ambang_pipelines/cli/demo/files/golden.csv

It follows docs/audit.md with dictionaries and loops, and takes its sessions from the benchmark's
bars rather than from a calendar. With --all it prices every signal.
"""

import csv
import sys
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow.parquet

BENCHMARK = "ZMKT"
HORIZONS = ("1h", "close", "1d", "5d")
MINUTE = timedelta(minutes=1)
COLUMNS = ["status", "t0", "t0_price_raw", "t0_price", "signed_bps", "adjusted_bps"]


class Study:
    def __init__(self, folder):
        self.bars = {}
        for file in (folder / "bars").glob("*.parquet"):
            table = pyarrow.parquet.read_table(file).to_pydict()
            prices = zip(map(float, table["open"]), map(float, table["close"]), strict=True)
            self.bars[file.stem] = dict(zip(table["timestamp"], prices, strict=True))
        with (folder / "actions.csv").open() as file:
            self.actions = [self.with_factor(action) for action in csv.DictReader(file)]
        with (folder / "signals.csv").open() as file:
            self.signals = [
                row
                for row in csv.DictReader(file)
                if row["direction"] != "NEUTRAL" and row["asset_class"] == "equity"
            ]
        # New York's regular hours never cross midnight UTC, and its last bar is the auction's.
        days = {}
        for stamp in self.bars[BENCHMARK]:
            days.setdefault(stamp.date(), []).append(stamp)
        self.sessions = [(stamps[0], stamps[-1]) for stamps in days.values()]

    def with_factor(self, action):
        day, value = date.fromisoformat(action["ex_date"]), float(action["value"])
        bars = self.bars[action["symbol"]]
        previous = bars[max(stamp for stamp in bars if stamp.date() < day)][1]
        return (
            action["symbol"],
            day,
            1 / value if action["type"] == "split" else 1 - value / previous,
        )

    def adjusted(self, symbol, stamp, which):
        price = self.bars[symbol][stamp][which]
        for its_symbol, day, factor in self.actions:
            if its_symbol == symbol and stamp.date() < day:
                price *= factor
        return price

    def calendar_t0(self, posted_at):
        for session, (opens, closes) in enumerate(self.sessions):
            t0 = max(opens, posted_at.replace(second=0) + MINUTE)
            if t0 < closes:
                return session, t0
        return None, None

    def mark(self, signal, horizon):
        symbol = signal["symbol"]
        bars = self.bars.get(symbol, {})
        session, t0 = self.calendar_t0(datetime.fromisoformat(signal["posted_at"]))
        if t0 is None:
            return {"status": "pending"}
        row = {"t0": f"{t0:%Y-%m-%dT%H:%M:%SZ}"}
        if t0 not in bars:
            return row | {"status": "missing_t0_bar"}
        entry = self.adjusted(symbol, t0, 0)
        row |= {"t0_price_raw": f"{bars[t0][0]:.2f}", "t0_price": f"{entry:.11f}"}

        session += int(horizon[:-1]) if horizon.endswith("d") else 0
        if session >= len(self.sessions):
            return row | {"status": "pending"}
        target = self.sessions[session][1]
        if horizon == "1h":
            target = min(target, t0 + 60 * MINUTE)
        status, exit_at = ("ok", target) if target in bars else ("terminal_print", max(bars))

        d = 1 if signal["direction"] == "BULLISH" else -1
        stock = self.adjusted(symbol, exit_at, 1) / entry - 1
        market = self.adjusted(BENCHMARK, exit_at, 1) / self.adjusted(BENCHMARK, t0, 0) - 1
        returns = {"signed_bps": 1e4 * d * stock, "adjusted_bps": 1e4 * d * (stock - market)}
        return row | {"status": status} | {name: f"{bps:.3f}" for name, bps in returns.items()}


def between(symbol, first, last):
    return lambda s: symbol in (s["symbol"], None) and first <= s["posted_at"][:13] <= last


TELLING = {
    "in hours": lambda s: s["direction"] == "BULLISH" and s["posted_at"][11:13] == "16",
    "bearish": lambda s: s["direction"] == "BEARISH" and s["posted_at"][11:13] == "17",
    "evening; rolls to the next open": lambda s: s["posted_at"][11:13] == "23",
    "last hour; 1h is clamped": lambda s: s["posted_at"] > "2025-04" and "T19:3" in s["posted_at"],
    "a dividend inside the window": between("ZCHAR", "2025-03-10T00", "2025-03-13T19"),
    "a split inside the window": between("ZBRAV", "2025-06-04T00", "2025-06-09T19"),
    "the benchmark's dividend inside the window": between(None, "2025-06-18T14", "2025-06-18T19"),
    "a half day": between(None, "2025-11-28T14", "2025-11-28T17"),
    "delisted before the fifth session": between("ZHOTL", "2025-09-24T00", "2025-09-30T19"),
    "after the delisting": between("ZHOTL", "2025-10-01T00", "2025-12-31T00"),
    "no bars for this symbol": between("ZNONE", "2025-01-01T00", "2025-12-31T00"),
    "the fifth session is past the cutoff": between(None, "2025-12-29T14", "2025-12-30T20"),
}


def main():
    study = Study(Path(sys.argv[1]))
    calls = [signal for signal in study.signals if signal["source"] in ("scout", "parrot")]
    cases = [(next(filter(fits, calls)), note) for note, fits in TELLING.items()]
    if "--all" in sys.argv:
        cases = [(signal, "") for signal in study.signals]
    names = ["symbol", "posted_at", "direction", "horizon", *COLUMNS, "note"]
    writer = csv.DictWriter(sys.stdout, names, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for signal, note in cases:
        for horizon in HORIZONS:
            writer.writerow(
                signal | study.mark(signal, horizon) | {"horizon": horizon, "note": note}
            )


if __name__ == "__main__":
    main()
