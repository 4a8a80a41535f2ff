"""Synthetic curves with an exact Sharpe ratio, and a study folder to judge them in."""

import json
import shutil
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from ambang_pipelines.cli.amend.amending import amend
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.gate_check import check_gate
from ambang_pipelines.monitor.loading import curves_in, load_curve
from ambang_pipelines.monitor.recording import record_verdicts
from ambang_pipelines.monitor.tables import AMENDMENTS, CURRENT_READINGS, CURVES, GATE, VERDICTS
from ambang_pipelines.store.records import Records, fact_of
from ambang_pipelines.study import load_study
from ambang_pipelines.warnings import collecting_warnings

SINCE = date(2025, 1, 2)
KEYS = {"verdicts": ("strategy", "date", "imported"), "amendments": ("strategy", "number")}


def returns_with(sharpe, n, seed=0, periods=252):
    """`n` returns with a deviation of exactly 1%, and exactly this annual Sharpe ratio."""
    noise = np.random.default_rng(seed).standard_normal(n)
    return 0.01 * ((noise - noise.mean()) / noise.std(ddof=1) + sharpe / np.sqrt(periods))


def lean_returns(sharpe, n):
    """As `returns_with`, but two days in three are small losses, however high the ratio."""
    noise = np.resize([-1.0, -1.0, 2.0], n)
    return 0.01 * ((noise - noise.mean()) / noise.std(ddof=1) + sharpe / np.sqrt(252))


# Retired on 2025-05-30, and then strong enough to pass every other criterion.
COLLAPSE = list(returns_with(-8, 105))
RECOVERY = [*COLLAPSE, *returns_with(12, 200, seed=1)]


def sessions(n, first=SINCE, calendar="XNYS"):
    dates = get_calendar(calendar).dates
    return pd.DatetimeIndex(dates[dates >= np.datetime64(first)][:n])


def equity_frame(returns, first=SINCE, calendar="XNYS"):
    equity = 1000 * np.cumprod([1, *(1 + np.asarray(returns))])
    return pd.DataFrame({"date": sessions(len(equity), first, calendar), "equity": equity})


def evening_of(day):
    return datetime.combine(pd.Timestamp(day).date(), time(22), UTC)


def toml(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + " }"
    return str(value) if isinstance(value, date) else json.dumps(value)


def as_format_1(row):
    later = {"marks", "twins", "kept_retire", "lifted", "stated", "date_order", "decimal", "sheet"}
    later |= {"made_on", "accepts_marks", "jumps", "audit.cost_bps", "signals.logged_live"}
    fact = {name: value for name, value in fact_of(row).items() if name not in later}
    rules = row["rules"] and {k: v for k, v in row["rules"].items() if k not in later}
    return fact | {"rules": rules and rules | {"version": 1}}


@dataclass
class Desk:
    """A study of one curve, "alpha". Its clock stands on the evening of the last mark."""

    folder: Path
    now: datetime = field(default_factory=lambda: evening_of(SINCE))
    warnings: str = ""

    def settle(self, *others, **settings):
        """Write ambang.toml. A setting of None is left out; `others` are further monitors.

        `sequential` is off unless it is given, so that a few strong months can open a gate.
        """
        usual = {"name": "alpha", "path": "curve.csv", "since": SINCE, "reference_sharpe": 1.1}
        usual["sequential"] = False
        lines = []
        for monitor in (settings, *others):
            chosen = {key: each for key, each in (usual | monitor).items() if each is not None}
            lines += ["[[monitor]]", *(f"{key} = {toml(each)}" for key, each in chosen.items())]
        self.folder.mkdir(exist_ok=True)
        (self.folder / "ambang.toml").write_text("\n".join(lines), encoding="utf-8")
        return self

    def mark(self, frame, path="curve.csv"):
        frame = frame if isinstance(frame, pd.DataFrame) else equity_frame(frame)
        frame.to_csv(self.folder / path, index=False)
        self.now = evening_of(frame["date"].max())
        return self

    def old_ledger(self, *rows):
        names = ("date", "verdict", "n_live", "live_sharpe")
        lines = [json.dumps(dict(zip(names, row, strict=True))) for row in rows]
        (self.folder / "old.jsonl").write_text("\n".join(lines))
        return self

    def run(self, draft=False):
        """The monitor's steps in order. Gives each table by name."""
        study = load_study(self.folder)
        with collecting_warnings() as warnings:
            rows = [load_curve(study, each, self.now, None).rows for each in study.monitor]
            curves = CURVES.conform(pd.concat(rows))
            records = Records(study.records)
            made = record_verdicts(
                study, curves_in(study, curves), records, self.now, verified=not draft
            )
        self.warnings = "\n".join(warnings)
        tables = (VERDICTS, AMENDMENTS, GATE, CURRENT_READINGS)
        return {"curves": curves} | {
            t.name: t.conform(f) for t, f in zip(tables, made, strict=True)
        }

    def reading(self):
        return next(self.run()["current_readings"].itertuples())

    def check(self, name=None):
        return check_gate(load_study(self.folder), name, self.now)

    def gate(self, name="alpha"):
        return self.check(name).gate.set_index("criterion")

    def failing(self, name="alpha"):
        return set(self.gate(name).query("~passed").index)

    def amend(self, name=None, why="a reason"):
        return amend(load_study(self.folder), name, why, self.now)

    def store_as_format_1(self):
        """Write the records again, with only the fields that the first release gave them."""
        folder = self.folder / "records"
        kinds = {kind: Records(folder).read(kind) for kind in KEYS}
        shutil.rmtree(folder)
        for kind, rows in kinds.items():
            for _, batch in groupby(rows, key=lambda row: row["recorded_at"]):
                Records(folder).append(kind, map(as_format_1, batch), KEYS[kind])
        return self

    def records(self):
        return Records(self.folder / "records").read("verdicts")
