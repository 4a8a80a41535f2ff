"""Synthetic studies on daily bars, for planting an effect that an analysis must reveal."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.audit.calibration.findings import signal_findings
from ambang_pipelines.audit.preregistration.findings import preregistration_findings
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.studies import evaluated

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
    return Sample(frame, Horizon(horizon), AuditSettings(gate=gate, resamples=500))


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
    """A study's folder. Each session opens at the close before it, so that check is skipped."""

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
            f'[bars]\npath = "bars.csv"\nresolution = "daily"\nskip_checks = ["opens"]\n{bars}\n'
            f"[audit]\ngate = {gate}\nhorizons = {horizons}\nresamples = 500\n{audit}\n{more}"
        )
        return self

    def run(self, *names):
        """These tables and all that they need, as a draft."""
        return evaluated(self.folder, *names)


def findings_in(made, subject):
    found = [*(each.findings for each in ANALYSES), signal_findings, preregistration_findings]
    return [
        each for findings in found for each in findings(made.results) if each.subject == subject
    ]
