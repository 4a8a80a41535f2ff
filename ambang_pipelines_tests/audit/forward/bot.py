"""A synthetic bot and its study, on daily bars and a moved clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import time_machine

from ambang_pipelines.cli.amend.forward import amend_forward_record
from ambang_pipelines.signals.read import collapse
from ambang_pipelines.signals.sightings.log import Log
from ambang_pipelines.signals.sightings.logged import read_with_logged
from ambang_pipelines.signals.sightings.record import record_sightings
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.planted import DAYS, Planted, calls, row_of
from ambang_pipelines_tests.studies import evaluated, materialize


def at(session, hour=23):
    return (DAYS[session].tz_localize("UTC") + pd.Timedelta(hours=hour)).to_pydatetime()


def note_calls(folder, when):
    """The first steps of a run alone. Gives the tables of the record of sightings."""
    study = load_study(folder)
    read, logged = read_with_logged(study, Records(study.records))
    raw = read.raw
    signals = collapse(raw, study)
    log = Log(raw, signals, sources_of(signals, study.signals.source), study, logged)
    with time_machine.travel(when, tick=False):
        return signals, *record_sightings(log, Records(study.records))


def earned_at_1d(closes, log, opens=None):
    """A call enters at its session's open, by default the close before. 1d ends a close later."""
    returns = closes.shift(-1) / (closes.shift(1) if opens is None else opens) - 1
    excess = returns.sub(returns["SPY"], axis=0).stack()
    places = [*zip(pd.to_datetime(log["posted_at"].str[:10]), log["symbol"], strict=True)]
    return pd.Series(excess[places].to_numpy(), log.index) * np.where(
        log.direction == "BULLISH", 1, -1
    )


def skilled_log(closes, sessions, right, seed=0):
    """A call on each stock before each session. The share `right` of them pays at 1d."""
    rng, symbols = np.random.default_rng(seed), list(closes.columns[1:])
    log = calls(np.repeat(sessions, len(symbols)), symbols * len(sessions), 0.9, model="gpt")
    is_bullish = (earned_at_1d(closes, log) > 0) == (rng.random(len(log)) < right)
    return log.assign(direction=np.where(is_bullish, "BULLISH", "BEARISH"), asset_class="equity")


@dataclass
class Bot(Planted):
    """Its study's bars reach the session of each run."""

    closes: pd.DataFrame

    def save(self, log, name="signals.csv"):
        log.to_csv(self.folder / name, index=False)
        return self

    def note(self, log, session, hour=23):
        self.save(log)
        note_calls(self.folder, at(session, hour))
        return self

    def run_at(self, session, *tables, log=None, hour=23, stored=False):
        """Gives the tables, by default the advice. Those that are `stored` are left in build/."""
        text = (self.folder / "signals.csv").read_bytes() if log is None else None
        self.write(self.closes[: session + (hour > 21)], pd.DataFrame() if log is None else log)
        if text:
            (self.folder / "signals.csv").write_bytes(text)
        with time_machine.travel(at(session, hour)):
            run = materialize if stored else evaluated
            return run(self.folder, "sightings", *tables or ["advice", "revisions"])

    def amend(self, session, *, prices=False):
        with time_machine.travel(at(session, 23.5)):
            study = load_study(self.folder)
            return " ".join(amend_forward_record(study, "Meant.", log=not prices, prices=prices))


def pooled(table, **values):
    """The one row for all sources together."""
    rows = table[table["source"].isna()]
    return row_of(rows, **values) if values else next(rows.itertuples())
