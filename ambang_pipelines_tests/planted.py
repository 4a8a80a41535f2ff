"""Synthetic studies on daily bars, for planting an effect that an analysis must reveal."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.defs.steps import steps_of
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.findings.sensitivities import findings
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.store.run import open_run
from ambang_pipelines.study import Study, load_study
from ambang_pipelines.study.audit import AuditSettings

CALENDAR = get_calendar("XNYS")
DAYS = pd.DatetimeIndex(CALENDAR.dates[CALENDAR.session_from("2021-01-04") :][:1200])


def sample_of(session, confidence, bps, *, gate=0.8, horizon="1d", **columns):
    """A sample in which each row is a cluster of its own, unless cluster_id says otherwise."""
    days = DAYS[np.asarray(session)]
    t0 = days.tz_localize("UTC") + pd.Timedelta(hours=15)
    ids = [f"{n:06}" for n in range(len(days))]
    bps = np.asarray(bps, float)
    frame = pd.DataFrame(
        {
            "signal_id": ids,
            "cluster_id": ids,
            "session": days,
            "posted_at": t0,
            "t0": t0,
            "exit_at": t0 + pd.Timedelta(hours=1),
            "horizon": horizon,
            "direction": "BULLISH",
            "confidence": confidence,
            "status": np.where(np.isnan(bps), "missing_t0_bar", "ok"),
            "adjusted_bps": bps,
        }
        | columns
    )
    return Sample(frame, horizon, AuditSettings(gate=gate, resamples=500))


def row_of(table, **values):
    """The one row that has these values."""
    (row,) = table[(table[list(values)] == pd.Series(values)).all(axis=1)].itertuples()
    return row


def walks(sessions, betas, *, seed, drift=0.0, noise=0.01):
    """Daily closes of SPY, and of a stock for each beta."""
    rng = np.random.default_rng(seed)
    market = rng.normal(drift, 0.006, sessions)
    stocks = {
        f"Z{chr(65 + n)}": b * market + rng.normal(0, noise, sessions) for n, b in enumerate(betas)
    }
    return 100 * (1 + pd.DataFrame({"SPY": market} | stocks, DAYS[:sessions])).cumprod()


def calls(session, symbol, confidence, direction="BULLISH", **columns):
    """Signals posted before the open of each session."""
    posted_at = DAYS[np.asarray(session)].strftime("%Y-%m-%dT12:00:00Z")
    known = {"posted_at": posted_at, "symbol": symbol, "direction": direction}
    frame = pd.DataFrame(known | {"confidence": confidence} | columns)
    return frame.assign(post_external_id=frame.index)


@dataclass
class Planted:
    """A study's folder. Each session opens at the close before it."""

    folder: object

    def write(self, closes, signals, **files):
        # A split happens overnight.
        opens = closes.shift().where(closes.shift() < 1.9 * closes, closes)
        bars = pd.DataFrame({"open": opens.stack(), "close": closes.stack()}).dropna()
        bars.rename_axis(["date", "symbol"]).to_csv(self.folder / "bars.csv")
        for name, frame in ({"signals": signals} | files).items():
            frame.to_csv(self.folder / f"{name}.csv", index=False)
        return self

    def set(self, audit="", more="", *, signals="", bars="", gate=0.8, horizons='["1d"]'):
        (self.folder / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\nconfidence_scale = 1\n{signals}\n'
            f'[bars]\npath = "bars.csv"\nresolution = "daily"\n{bars}\n'
            f"[audit]\ngate = {gate}\nhorizons = {horizons}\nresamples = 500\n{audit}\n{more}"
        )
        return self

    def run(self, *names):
        """Run the steps that these tables need, as a draft and without Dagster."""
        study = load_study(self.folder)
        maker = {table: step for step in steps_of(study) for table in step.tables}
        needs, wanted = {}, [all_tables()[name] for name in names]
        while wanted:
            step = maker[wanted.pop()]
            upstream = [table for table in step.upstream(study) if table in maker]
            needs[step] = [maker[table] for table in upstream]
            wanted += [table for table in upstream if maker[table] not in needs]
        with open_run(study, draft=True) as run:
            run.parts.clear()
            for step in TopologicalSorter(needs).static_order():
                made = step.compute(run)
                frames = [made] if isinstance(made, pd.DataFrame) else made
                run.write(*zip(step.tables, frames, strict=True))
        return Result(study, Tables(study.build, Manifest(parts=run.parts)))


@dataclass
class Result:
    study: Study
    tables: Tables

    def __getitem__(self, name):
        return self.tables.read(all_tables()[name])

    @property
    def warnings(self):
        return " ".join(
            text for part in self.tables.manifest.parts.values() for text in part.warnings
        )

    def findings(self, subject):
        return [each for each in findings(self.study, self.tables) if each.subject == subject]
