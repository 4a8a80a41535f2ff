"""Fills in a worksheet as its instructions say, from its files alone. Imports nothing of Ambang."""

import csv
import math
import re
from datetime import datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

MINUTE = timedelta(minutes=1)
when = datetime.fromisoformat


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def fill_in(folder, target):
    sheet = Sheet(folder)
    rows = [row | sheet.solve(row) for row in read(folder / "cases.csv")]
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return rows


def last(bars, earliest, latest):
    return next((bar for bar in reversed(bars) if earliest <= bar.ends <= latest), None)


class Sheet:
    def __init__(self, folder):
        self.folder = folder
        self.set = SimpleNamespace(
            **{r["setting"]: r["value"] for r in read(folder / "settings.csv")}
        )
        self.cutoff, self.zone = when(self.set.cutoff), ZoneInfo(self.set.timezone)
        self.minute = self.set.resolution == "minute"
        self.sessions = [
            SimpleNamespace(
                n=int(r["number"]), date=r["date"], open=when(r["open"]), close=when(r["close"])
            )
            for r in read(folder / "sessions.csv")
        ]
        self.symbols = {row["symbol"]: row for row in read(folder / "symbols.csv")}
        self.actions = read(folder / "actions.csv")

    def bars(self, file, symbol):
        """`starts` is the stamp of a bar's entry price, and `ends` that of its close."""
        bars, sessions = [], {each.date: each for each in self.sessions}
        for row in (row for row in read(self.folder / file) if row["symbol"] == symbol):
            day = row.get("date") or row["local_time"][:10]
            if "time" in row:
                starts = ends = when(row["time"])
            elif day in sessions:
                ends = sessions[day].close
                starts = sessions[day].open if row.get("open") else ends
            else:
                continue
            close = float(row["close"])
            opening = float(row.get("open") or close)
            bars.append(
                SimpleNamespace(starts=starts, ends=ends, day=day, open=opening, close=close)
            )
        return bars

    def official(self, case, symbol, target):
        bar = last(self.bars(f"daily_bars/case-{case}.csv", symbol), target, target)
        if bar and self.set.daily_prices != self.set.prices:
            bar.close *= self.ratio(symbol, bar.day) ** (1 if self.set.prices == "raw" else -1)
        return bar

    def ratio(self, symbol, after, until="9999"):
        splits = (a for a in self.actions if (a["symbol"], a["type"]) == (symbol, "split"))
        return math.prod(float(a["value"]) for a in splits if after < a["ex_date"] <= until)

    def factor(self, symbol, day):
        if self.set.prices == "adjusted":
            return 1
        until, raw = str(self.cutoff.astimezone(self.zone).date()), self.set.prices == "raw"
        factor = 1 / self.ratio(symbol, day, until) if raw else 1
        paid = [a for a in self.actions if (a["symbol"], a["type"]) == (symbol, "dividend")]
        for ex_date in {a["ex_date"] for a in paid if day < a["ex_date"] <= until}:
            rows = [a for a in paid if a["ex_date"] == ex_date]
            cash, price = sum(float(a["value"]) for a in rows), float(rows[0]["last_price_before"])
            if raw:
                price /= self.ratio(symbol, rows[0]["last_date_before"], ex_date)
            else:
                cash /= self.ratio(symbol, ex_date)
            factor *= 1 - cash / price
        return factor

    def calendar_t0(self, posted):
        if self.minute:
            minute = posted.replace(second=0, microsecond=0) + MINUTE
            session = next(each for each in self.sessions if each.close > minute)
            return max(minute, session.open), session
        side = "open" if self.set.resolution == "daily" else "close"
        return next((getattr(s, side), s) for s in self.sessions if getattr(s, side) > posted)

    def has_ended(self, symbol):
        def number(time):
            return max(each.n for each in self.sessions if each.open <= time)

        row = self.symbols[symbol]
        final = number(when(row["last_bar"]))
        went_on = not row["downloaded_to"] or number(when(row["downloaded_to"])) > final
        return number(self.cutoff) - final >= int(self.set.ended_sessions) and went_on

    def terminal_print(self, bars):
        early = MINUTE * (self.minute and self.set.session_close == "last_regular_minute")
        return next(
            bar
            for bar in bars[::-1]
            if any(s.open <= bar.ends <= s.close - early for s in self.sessions)
        )

    def is_broken(self, symbol, bars, benchmark):
        days = {bar.day for bar in benchmark}
        for before, after in zip(bars, bars[1:]):  # noqa: B905, RUF007
            if sum(before.day < day < after.day for day in days) >= 5:
                jump = after.open * self.factor(symbol, after.day)
                jump /= before.close * self.factor(symbol, before.day)
                if not 0.5 < jump < 2:
                    return True
        return False

    def solve(self, row):
        case, symbol, market = (
            re.match(r"case (\d+)", row["note"])[1],
            row["symbol"],
            self.set.benchmark,
        )
        bars, benchmark = (self.bars(f"bars/case-{case}.csv", each) for each in (symbol, market))
        early, late = (int(x) * MINUTE for x in (self.set.entry_minutes, self.set.exit_minutes))

        t0, session = self.calendar_t0(when(row["posted_at"]))
        latest = min(t0 + early, session.close - MINUTE) if self.minute else t0
        entry = next((bar for bar in bars if t0 <= bar.starts <= latest), None)
        if t0 > self.cutoff or not entry:
            return {
                "t0": t0.isoformat(),
                "status": "pending" if t0 > self.cutoff else "missing_t0_bar",
            }
        t0, paid = entry.starts, entry.open * self.factor(symbol, entry.day)
        known = {"t0": t0.isoformat(), "t0_price_raw": entry.open, "t0_price": paid}

        length, unit = (
            (0, "d")
            if row["horizon"] == "close"
            else (int(row["horizon"][:-1]), row["horizon"][-1])
        )
        close = next(s.close for s in self.sessions if s.n == session.n + length * (unit == "d"))
        target = (
            close if unit == "d" else min(close, t0 + length * MINUTE * (60 if unit == "h" else 1))
        )
        due = target - MINUTE * (self.minute and target == close)
        official = self.minute and self.set.session_close == "official" and target == close
        latest = due if self.set.session_close == "last_regular_minute" else target
        leave = (
            self.official(case, symbol, target) if official else last(bars, target - late, latest)
        )

        final = when(self.symbols[symbol]["last_bar"])
        terminal = due > self.cutoff or not leave
        if due > self.cutoff:
            if self.set.immature == "pending":
                return known | {"status": "pending"}
        elif not leave and (final >= due if official else final > latest):
            return known | {"status": "missing_exit_bar"}
        elif not leave and not self.has_ended(symbol):
            return known | {"status": "pending"}
        leave = self.terminal_print(bars) if terminal else leave
        if self.is_broken(
            symbol, [b for b in bars if t0 <= b.starts and b.ends <= leave.ends], benchmark
        ):
            return known | {"status": "broken_series"}

        same, before = (
            next((b for b in benchmark if b.starts == t0), None),
            last(benchmark, t0 - early, t0),
        )
        its_exit = last(benchmark, leave.ends - late, leave.ends)
        its_exit = self.official(case, market, target) if official and not terminal else its_exit
        if not ((same or before) and its_exit):
            return known | {"status": "missing_benchmark"}
        its_entry = (same.open if same else before.close) * self.factor(market, entry.day)
        d = 1 if row["direction"] == "BULLISH" else -1
        signed = 1e4 * d * (leave.close * self.factor(symbol, leave.day) / paid - 1)
        moved = 1e4 * d * (its_exit.close * self.factor(market, its_exit.day) / its_entry - 1)
        status = "terminal_print" if terminal else "ok"
        return known | {"status": status, "signed_bps": signed, "adjusted_bps": signed - moved}
