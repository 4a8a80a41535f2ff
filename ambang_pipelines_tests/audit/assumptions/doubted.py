"""Small studies with a doubtful price, taken as far as their assumptions without Dagster."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.audit.assumptions.assuming import study_assumptions
from ambang_pipelines.audit.markouts.chain import price_signals
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.ingest.study import ingest_with_doubts
from ambang_pipelines.market.market import find_adjustments, open_market
from ambang_pipelines.signals.read import study_signals
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.study import load_study
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines_tests.market.ingest.made import Folder

# The NYSE is open on every weekday of these weeks.
DAYS = [str(day.date()) for day in pd.bdate_range("2024-04-01", "2024-05-24")]


def stock(nights=None, symbol="XYZ", noise=0.004):
    """Daily bars that gain 1% in each session. `nights` multiplies the price before a session.

    Other nights move by `noise`, up and down in turn.
    """
    overnight = 1 + noise * (-1) ** np.arange(len(DAYS))
    for session, factor in (nights or {}).items():
        overnight[session] = factor
    close = 100 * np.cumprod(overnight * 1.01)
    return pd.DataFrame({"symbol": symbol, "date": DAYS, "open": close / 1.01, "close": close})


def calls(*times, symbol="XYZ", side="buy"):
    return pd.DataFrame({"timestamp": times, "symbol": symbol, "action": side, "confidence": 0.9})


def held_into(*sessions, **call):
    """Calls that enter at the open before each of these sessions, and leave at its close."""
    return calls(*(f"{DAYS[session - 1]}T12:00:00Z" for session in sessions), **call)


def actions(*rows):
    """A row is a symbol, a session, a type and a value."""
    listed = [(symbol, DAYS[session], kind, value) for symbol, session, kind, value in rows]
    return pd.DataFrame(listed, columns=["symbol", "ex_date", "type", "value"])


@dataclass
class Audited:
    markouts: pd.DataFrame
    assumptions: pd.DataFrame

    @property
    def bps(self):
        return self.markouts["adjusted_bps"].tolist()

    @property
    def withheld(self):
        return self.assumptions["kind"][self.assumptions["withholds"]].tolist()

    @property
    def kinds(self):
        return self.assumptions["kind"].tolist()


@dataclass
class Doubted(Folder):
    """Its settings are kept from one audit to the next, but for the lines added under [bars]."""

    resolution: str = "daily"
    horizon: str = "1d"
    calendar: str = "XNYS"
    benchmark: str = "none"

    def settle(self, files=None, under_bars=""):
        self.write(files or {})
        listed = '[actions]\npath = "actions.csv"' if (self.path / "actions.csv").exists() else ""
        settings = (
            f'[signals]\npath = "calls.csv"\n[bars]\npath = "bars"\n'
            f'resolution = "{self.resolution}"\n{under_bars}\n{listed}\n'
            f'[audit]\nhorizons = ["{self.horizon}"]\ncalendar = "{self.calendar}"\n'
            f'benchmark = "{self.benchmark}"\n'
        )
        self.write({"ambang.toml": settings})
        return load_study(self.path)

    def audit(self, files=None, under_bars=""):
        study = self.settle(files, under_bars)
        with collecting_warnings(silent=True):
            bar_files, _, listed, doubts = ingest_with_doubts(study)
            store, signals = BarStore.of(study.build, bar_files), study_signals(study)
            adjustments = find_adjustments(store.open(), listed, study.audit)
            market = open_market(store, listed, adjustments, study.audit)
            markouts = price_signals(signals, market, study.horizons, study.audit)
        sources = sources_of(signals, None)
        found = study_assumptions(markouts, signals, sources, doubts, listed, market.bars, study)
        return Audited(markouts, found)

    def question(self, files=None, under_bars=""):
        with pytest.raises(InputError, match="Calls rest on prices that are in doubt") as stop:
            self.audit(files, under_bars)
        return str(stop.value)


def offered(question, name):
    """The setting of this name, just as the question gives it."""
    return re.search(rf'{name} = (\[.*?\]|".*?")', question)[0]
