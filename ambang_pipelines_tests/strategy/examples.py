"""Small strategies, snapshots and studies for tests. All of it is synthetic."""

import json
from datetime import UTC, datetime

import pandas as pd

from ambang_pipelines.strategy.receipts import write_receipts
from ambang_pipelines.strategy.tables import RECEIPTS, SNAPSHOTS
from ambang_pipelines.study.rules import Condition, Rule, Strategy
from ambang_pipelines_tests.studies import evaluated

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
LONG_AFTER = datetime(2030, 1, 1, tzinfo=UTC)
DIP = """\
name = "dip"
base_confidence = 60
horizon_hours = 24
long = ["rsi14 < 30", "regime == calm"]
short = ["rsi14 > 70"]
adjust = [{ when = "mood > 60", delta = -10 }]
"""


def strategy_of(long, short=(), adjust=(), base=60, hours=24, name="dip"):
    rules = [Rule("long", Condition.parse(text)) for text in long]
    rules += [Rule("short", Condition.parse(text)) for text in short]
    rules += [Rule("adjust", Condition.parse(text), delta) for text, delta in adjust]
    return Strategy(name, base, hours, hours, tuple(rules))


def day(n, hours=0):
    return START + pd.Timedelta(days=n, hours=hours)


def snapshots_of(*rows):
    """One snapshot of BTC a day, unless a row says otherwise."""
    usual = dict.fromkeys(SNAPSHOTS.columns) | {"symbol": "BTC", "split_ratio": 1.0}
    usual |= {"source": "feed", "price_source": "feed", "price": 100.0, "atr14": 4.0}
    frame = pd.DataFrame([usual | {"taken_at": day(n)} | row for n, row in enumerate(rows)])
    return SNAPSHOTS.conform(frame)


def receipts_of(strategy, snapshots, labels=None, now=LONG_AFTER):
    stamp = pd.Timestamp(now).value
    return RECEIPTS.conform(write_receipts(strategy, snapshots, labels or {}, stamp))


def line(n, price=100.0, rsi14=25, **others):
    """A line of a snapshots file, `n` days in."""
    fields = {"price": price, "atr14": 4.0, "rsi14": rsi14, "mood": None}
    fields |= {"regime": "calm", "phase": "range"} | others.pop("fields", {})
    taken = {"symbol": "BTC", "taken_at": day(n).isoformat(), "source": "feed-a"}
    return taken | {"fields": fields} | others


def write_lines(folder, lines):
    (folder / "snapshots.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))


def write_study(folder, lines, settings="", strategy=DIP):
    (folder / "strategies").mkdir(exist_ok=True)
    (folder / "strategies/dip.toml").write_text(strategy)
    (folder / "ambang.toml").write_text(
        '[audit]\nresamples = 100\n[strategies]\npath = "strategies"\n'
        f'snapshots = "snapshots.jsonl"\n{settings}\n'
    )
    write_lines(folder, lines)
    return folder


def run_steps(folder, now=LONG_AFTER):
    names = (
        "calibration",
        "record_calibration",
        "reliability",
        "strategy_records",
        "snapshot_fields",
    )
    return evaluated(folder, *names, draft=False, now=now)


def total(calibration, scope, strategy="dip"):
    """The one row that is a scope's total."""
    is_total = calibration[["regime", "phase", "band"]].isna().all(axis="columns")
    rows = calibration[is_total & (calibration.scope == scope) & (calibration.strategy == strategy)]
    assert len(rows) == 1
    return rows.iloc[0]
