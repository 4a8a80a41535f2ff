"""Compute the example study's golden cases, sharing no code with the package.

    python scripts/example_golden.py data > ambang_pipelines/cli/demo/files/golden.csv

It follows docs/audit.md and docs/trades.md with dictionaries and loops, and takes its sessions from
the benchmark's bars rather than from a calendar. With --all it prices every call, at two more
horizons, and says how each trade ended.
"""

import csv
import sys
from datetime import UTC, date, datetime, timedelta
from functools import cache
from pathlib import Path

import pyarrow.parquet

BENCHMARK = "ZMKT"
HORIZONS = ("own", "1h", "1d")
MAX_HOLD = "5d"
DIRECTIONS = {"BUY": "BULLISH", "SELL": "BEARISH"}
OPEN, HIGH, LOW, CLOSE = range(4)
MINUTE = timedelta(minutes=1)
COLUMNS = ["status", "t0", "t0_price_raw", "t0_price", "signed_bps", "adjusted_bps"]


@cache
def moment(milliseconds):
    return datetime.fromtimestamp(milliseconds // 1000, UTC)


def read_bars(file):
    table = pyarrow.parquet.read_table(file)
    stamps = map(moment, table["timestamp"].cast("int64").to_pylist())
    texts = [table[name].cast("string").to_pylist() for name in ("open", "high", "low", "close")]
    prices = zip(*(map(float, column) for column in texts), strict=True)
    return dict(zip(stamps, prices, strict=True))


def signal_of(row):
    direction = DIRECTIONS[row["action"]]
    return row | {"symbol": row["ticker"], "posted_at": row["timestamp"], "direction": direction}


class Study:
    def __init__(self, folder):
        self.bars = {file.stem: read_bars(file) for file in (folder / "bars").glob("*.parquet")}
        with (folder / "actions.csv").open() as file:
            self.actions = [self.with_factor(action) for action in csv.DictReader(file)]
        with (folder / "signals.csv").open() as file:
            self.signals = [
                signal_of(row) for row in csv.DictReader(file) if row["action"] != "HOLD"
            ]
        # New York's regular hours never cross midnight UTC, and its last bar is the auction's.
        days = {}
        for stamp in self.bars[BENCHMARK]:
            days.setdefault(stamp.date(), []).append(stamp)
        self.sessions = [(stamps[0], stamps[-1]) for stamps in days.values()]
        self.regular_minutes = [stamps[:-1] for stamps in days.values()]

    def with_factor(self, action):
        day, value = date.fromisoformat(action["ex_date"]), float(action["value"])
        bars = self.bars[action["symbol"]]
        previous = bars[max(stamp for stamp in bars if stamp.date() < day)][CLOSE]
        return (
            action["symbol"],
            day,
            action["type"],
            1 / value if action["type"] == "split" else 1 - value / previous,
        )

    def adjusted(self, symbol, stamp, price):
        for its_symbol, day, _, factor in self.actions:
            if its_symbol == symbol and stamp.date() < day:
                price *= factor
        return price

    def calendar_t0(self, posted_at):
        for session, (opens, closes) in enumerate(self.sessions):
            t0 = max(opens, posted_at.replace(second=0) + MINUTE)
            if t0 < closes:
                return session, t0
        return None, None

    def levels(self, signal, today):
        """The stop and the take-profit in today's shares. A dividend moves neither."""
        levels = [float(signal["stop_loss"]), float(signal["take_profit"])]
        posted_on = date.fromisoformat(signal["posted_at"][:10])
        for symbol, day, kind, factor in self.actions:
            if symbol == signal["symbol"] and kind == "split" and posted_on < day <= today:
                levels = [level * factor for level in levels]
        return levels

    def first_hit(self, signal, d, t0, sessions):
        """The first level that is reached: its name, the bar, which of its prices, and the exit."""
        bars = self.bars[signal["symbol"]]
        against, in_favour = (LOW, HIGH) if d > 0 else (HIGH, LOW)
        for minutes in self.regular_minutes[sessions]:
            stop, take_profit = self.levels(signal, minutes[0].date())
            for stamp in minutes:
                if stamp < t0 or stamp not in bars:
                    continue
                bar = bars[stamp]
                if d * bar[OPEN] <= d * stop:
                    return "stop", stamp, OPEN, bar[OPEN]
                if d * bar[OPEN] >= d * take_profit:
                    return "take_profit", stamp, OPEN, bar[OPEN]
                if d * bar[against] <= d * stop:
                    return "stop", stamp, CLOSE, stop
                if d * bar[in_favour] >= d * take_profit:
                    return "take_profit", stamp, CLOSE, take_profit
        return None

    def returns(self, symbol, d, t0, exit_at, which, price):
        def gain(name, last):
            first = self.bars[name][t0][OPEN]
            return self.adjusted(name, exit_at, last) / self.adjusted(name, t0, first) - 1

        stock, market = gain(symbol, price), gain(BENCHMARK, self.bars[BENCHMARK][exit_at][which])
        returns = {"signed_bps": 1e4 * d * stock, "adjusted_bps": 1e4 * d * (stock - market)}
        return {name: f"{bps:.3f}" for name, bps in returns.items()}

    def mark(self, signal, horizon):
        symbol = signal["symbol"]
        bars = self.bars.get(symbol, {})
        session, t0 = self.calendar_t0(datetime.fromisoformat(signal["posted_at"]))
        if t0 is None:
            return {"status": "pending"}
        row = {"t0": f"{t0:%Y-%m-%dT%H:%M:%SZ}"}
        if t0 not in bars:
            return row | {"status": "missing_t0_bar"}
        d, paid = 1 if signal["direction"] == "BULLISH" else -1, bars[t0][OPEN]
        stop, take_profit = self.levels(signal, t0.date())
        if horizon == "own" and not d * stop < d * paid < d * take_profit:
            return row | {"status": "not_filled"}
        entry = self.adjusted(symbol, t0, paid)
        row |= {"t0_price_raw": f"{paid:.2f}", "t0_price": f"{entry:.11f}"}

        length = MAX_HOLD if horizon == "own" else horizon
        last = session + (int(length[:-1]) if length.endswith("d") else 0)
        if horizon == "own":
            hit = self.first_hit(signal, d, t0, slice(session, last + 1))
            if hit:
                reason, exit_at, which, price = hit
                row |= {"status": "ok", "exit_reason": reason, "exit_at": exit_at}
                row |= {"at_an_open": which == OPEN}
                return row | self.returns(symbol, d, t0, exit_at, which, price)
            row["exit_reason"] = "time" if last < len(self.sessions) else "open"
        if last >= len(self.sessions):
            return row | {"status": "pending"}
        target = self.sessions[last][1]
        if horizon == "1h":
            target = min(target, t0 + 60 * MINUTE)
        status, exit_at = ("ok", target) if target in bars else ("terminal_print", max(bars))
        row |= {"status": status, "exit_at": exit_at}
        return row | self.returns(symbol, d, t0, exit_at, CLOSE, bars[exit_at][CLOSE])


def between(symbol, first, last):
    return lambda s: symbol in (s["symbol"], None) and first <= s["posted_at"][:13] <= last


def held_over(symbol, ex_date):
    def fits(s):
        entered, left = s.get("t0", "")[:10], str(s.get("exit_at", ""))[:10]
        return symbol in (s["symbol"], None) and entered < ex_date <= left

    return fits


def ended_by(reason, at_an_open=None):
    return lambda s: (s.get("exit_reason"), s.get("at_an_open")) == (reason, at_an_open)


# Each is asked of a call together with its markout at `own`.
TELLING = {
    "in hours": lambda s: s["direction"] == "BULLISH" and s["posted_at"][11:13] == "16",
    "bearish": lambda s: s["direction"] == "BEARISH" and s["posted_at"][11:13] == "17",
    "evening; rolls to the next open": lambda s: s["posted_at"][11:13] == "23",
    "last hour; 1h is clamped": lambda s: s["posted_at"] > "2025-04" and "T19:3" in s["posted_at"],
    "leaves at its stop": ended_by("stop", at_an_open=False),
    "leaves at its take-profit": ended_by("take_profit", at_an_open=False),
    "opens beyond its stop": lambda s: (
        ended_by("stop", at_an_open=True)(s) and f"{s['exit_at']:%H:%M}" == "14:30"
    ),
    "runs out of time": ended_by("time"),
    "a dividend inside the trade": held_over("ZCHAR", "2025-03-14"),
    "a split inside the trade": held_over("ZBRAV", "2025-06-10"),
    "the benchmark's dividend inside the trade": held_over(None, "2025-06-20"),
    "a half day": between(None, "2025-11-28T14", "2025-11-28T17"),
    "delisted while it is held": lambda s: s["status"] == "terminal_print",
    "after the delisting": between("ZHOTL", "2025-10-01T00", "2025-12-31T00"),
    "no bars for this symbol": between("ZNONE", "2025-01-01T00", "2025-12-31T00"),
    "still open at the cutoff": ended_by("open"),
}


def telling_cases(study):
    """The first call that fits each description, and no call twice."""
    left = [(signal, signal | study.mark(signal, "own")) for signal in study.signals]
    for note, fits in TELLING.items():
        chosen = next(signal for signal, trade in left if fits(trade))
        left = [(signal, trade) for signal, trade in left if signal != chosen]
        yield chosen, note


def main():
    study = Study(Path(sys.argv[1]))
    names = ["symbol", "posted_at", "direction", "horizon", *COLUMNS]
    if "--all" in sys.argv:
        cases = [(signal, "") for signal in study.signals]
        horizons, names = (*HORIZONS, "close", "5d"), [*names, "model", "exit_reason"]
    else:
        cases, horizons, names = telling_cases(study), HORIZONS, [*names, "note"]
    writer = csv.DictWriter(sys.stdout, names, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for signal, note in cases:
        for horizon in horizons:
            writer.writerow(
                signal | study.mark(signal, horizon) | {"horizon": horizon, "note": note}
            )


if __name__ == "__main__":
    main()
