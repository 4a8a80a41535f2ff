"""Fetching for the small studies that the fixture `make` writes, and looking at the result."""

import json
from datetime import UTC, datetime
from functools import partial

import pandas as pd

from ambang_pipelines.downloads.needs import study_needs
from ambang_pipelines.market.fetch.download import fetch
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines_tests.market.fetch.offline import Clock
from ambang_pipelines_tests.market.fetch.servers import (
    NEW_YORK,
)
from ambang_pipelines_tests.studies import evaluated

# Entered at 10:01 on 6 June 2024. 61 sessions earlier is 11 March; 1 + 5 later is 14 June.
POSTED = "2024-06-06T14:00:30Z"
SPAN = ["2024-03-11", "2024-06-14"]
DAILY = 'resolution = "daily"'
SPLIT_ADJUSTED = 'prices = "split_adjusted"'


_signals = {}


def signals_of(study):
    """The `signals` table. Most tests have the same log, which is read once for them all."""
    key = (study.folder / "signals.csv").read_text(), repr(study.signals), repr(study.audit)
    if key not in _signals:
        _signals[key] = study_signals(study)
    return _signals[key]


def run_fetch(study, vendor="alpaca", now="2024-07-01T12:00", choosing=False, clock=None):
    clock = clock or Clock()
    now = datetime.fromisoformat(now).replace(tzinfo=UTC)
    needs_of = partial(study_needs, signals=signals_of(study), now=now)
    return fetch(study, needs_of, vendor, now=now, choose=choosing, sleep=clock.sleep, clock=clock)


def table_of(study, name):
    """A table of the study as a draft."""
    return evaluated(study.folder, name)[name]


def recorded(study, folder="bars"):
    return json.loads((study.folder / folder / ".downloads.json").read_text())["symbols"]


def closes_of(study, symbol, folder="bars"):
    bars = pd.concat(map(pd.read_parquet, (study.folder / folder / symbol).iterdir()))
    return bars.set_index("timestamp")["close"].sort_index()


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def actions_of(study):
    *_, rows = ingest(study)
    return [(row.symbol, f"{row.ex_date:%F}", row.type, row.value) for row in rows.itertuples()]


def own_file(server, study, symbol, first, last, scale=1, name=None):
    """The vendor's own bars between two New York times, as a user might have saved them."""
    start, end = (datetime.fromisoformat(at).replace(tzinfo=NEW_YORK) for at in (first, last))
    rows = server.market.bars(symbol, start, end, daily=False, adjusted=False)
    file = study.folder / "bars" / f"{name or symbol}.csv"
    file.parent.mkdir(exist_ok=True)
    lines = [f"{at.isoformat()},{opening * scale},{close * scale}\n" for at, opening, close in rows]
    file.write_text("timestamp,open,close\n" + "".join(lines))
    return file


def days_asked(server, symbol):
    asked = [each.query for each in server.asked_for_bars() if each.query["symbols"] == symbol]
    return [
        tuple(str(pd.Timestamp(q[end]).tz_convert(NEW_YORK).date()) for end in ("start", "end"))
        for q in asked
    ]
