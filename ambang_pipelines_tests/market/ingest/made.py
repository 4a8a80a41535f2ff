"""Synthetic bars, and a study that ingests them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.proposing.proposal import Proposal
from ambang_pipelines.proposing.sample import sample_bars
from ambang_pipelines.stats.pool import open_pool
from ambang_pipelines.study import load_study
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.warnings import collecting_warnings

NEW_YORK = "America/New_York"
# The clocks change on 10 March.
WEEK = ["2024-03-06", "2024-03-07", "2024-03-08", "2024-03-11", "2024-03-12"]
DAILY = 'resolution = "daily"\n'


def minutes(days=WEEK, hours=(("09:30", "15:59"),), zone=NEW_YORK, step=1, seed=0):
    """A bar every `step` minutes of these hours, with far more volume from 09:30 to 16:00."""
    spans = [
        pd.date_range(f"{day} {first}", f"{day} {last}", freq=f"{step}min", tz=zone)
        for day in days
        for first, last in hours
    ]
    times = spans[0].append(spans[1:])
    random = np.random.default_rng(seed)
    close = (10_000 + random.integers(-3, 4, len(times)).cumsum()) / 100
    clock = times.strftime("%H:%M")
    busy = ((clock >= "09:30") & (clock <= "16:00")) | (zone != NEW_YORK)
    columns = {
        "timestamp": times.tz_convert("UTC"),
        "open": (close - 0.01).round(2),
        "high": (close + 0.02).round(2),
        "low": (close - 0.03).round(2),
        "close": close,
        "volume": random.integers(100, 200, len(times)) * np.where(busy, 50, 1),
    }
    return pd.DataFrame(columns)


def closes(*prices, days=WEEK, symbol="XYZ"):
    """A CSV file of daily closes. None leaves a day out."""
    rows = (f"{symbol},{day},{p}\n" for day, p in zip(days, prices, strict=False) if p is not None)
    return "symbol,date,close\n" + "".join(rows)


def daily(*rows, days=WEEK, symbol="XYZ"):
    """A CSV file of daily bars. A row is "open,high,low,close,volume", or a price that traded."""
    cells = (row if isinstance(row, str) else f"{row},{row + 1},{row - 1},{row},9" for row in rows)
    lines = (f"{symbol},{day},{row}\n" for day, row in zip(days, cells, strict=False))
    return "symbol,date,open,high,low,close,volume\n" + "".join(lines)


def wall(times, zone=NEW_YORK):
    return times.dt.tz_convert(zone).dt.tz_localize(None)


@dataclass
class Ingested:
    files: pd.DataFrame
    sources: pd.DataFrame
    actions: pd.DataFrame
    warnings: list
    bars: object

    def frame(self, symbol="XYZ"):
        bars = self.bars.load(symbol, FIELDS)
        held = {name: x for name in FIELDS if (x := getattr(bars, name)) is not None}
        return pd.DataFrame({"timestamp": pd.to_datetime(bars.at, utc=True), **held})

    def prices(self, field="close", symbol="XYZ"):
        return self.frame(symbol)[field].tolist()

    def counts(self, *names):
        return self.sources[list(names)].to_numpy().tolist()

    def assert_holds(self, expected, symbol="XYZ"):
        expected = expected.reset_index(drop=True)
        expected = expected.assign(timestamp=expected["timestamp"].dt.as_unit("ns"))
        pd.testing.assert_frame_equal(
            self.frame(symbol), expected, check_dtype=False, check_exact=True
        )

    @property
    def listed(self):
        days = self.actions["ex_date"].dt.strftime("%Y-%m-%d")
        return list(
            zip(
                self.actions["symbol"],
                days,
                self.actions["type"],
                self.actions["value"],
                strict=True,
            )
        )


@dataclass
class Folder:
    """A study whose bars are in bars/. A file's content is text, bytes or a frame."""

    path: Path

    def write(self, files):
        for name, content in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, pd.DataFrame):
                (content.to_parquet if file.suffix == ".parquet" else content.to_csv)(
                    file, index=False
                )
            else:
                file.write_bytes(content.encode() if isinstance(content, str) else content)

    def ingest(self, files=None, settings="", path="bars", now=None):
        """`settings` go under [bars]. An actions.csv is named under [actions]."""
        self.write(files or {})
        if (self.path / "actions.csv").exists() and "[actions]" not in settings:
            settings += '\n[actions]\npath = "actions.csv"'
        self.write(
            {"ambang.toml": f'[signals]\npath = "s.csv"\n[bars]\npath = "{path}"\n{settings}'}
        )
        study = load_study(self.path)
        with open_pool(study.compute) as pool, collecting_warnings() as warnings:
            tables = ingest(study, pool, now=now and pd.Timestamp(now))
        return Ingested(*tables, warnings, BarStore.of(study.build, tables[0]).open())

    def proposed(self, calendar="XNYS"):
        """The settings that `ambang init` puts in force under [bars], and those that it asks."""
        bars = Proposal("bars", {("bars", "path"): "bars"})
        sample_bars(Inputs(self.path), bars, get_calendar(calendar), None)
        found = [line.values for line in bars.lines if line.kind == "found"]
        asked = [name for line in bars.lines if line.kind == "question" for name in line.values]
        return {name: value for values in found for name, value in values.items()}, asked

    def stop(self, files=None, settings="", path="bars"):
        with pytest.raises(InputError) as error:
            self.ingest(files, settings, path)
        return str(error.value)
