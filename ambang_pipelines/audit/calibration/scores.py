"""The calibration of the priced signals, in all, by band and by source."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.markouts.entries import on_benchmark
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import to_dates, to_stamps
from ambang_pipelines.stats.calibration import Calls, Resampling, band_of, reliability, score
from ambang_pipelines.store.table import Table, text
from ambang_pipelines.strategy.calibration_tables import BAND, CURVE, SCORES
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon

_HORIZON = {"horizon": text("The horizon.")}

SIGNAL_CALIBRATION = Table(
    "signal_calibration",
    "One row per horizon and confidence band of the priced signals. "
    "A hit is a positive adjusted return. Calls on the benchmark itself are left out.",
    _HORIZON | {"band": BAND} | SCORES,
    key=("horizon", "band"),
    by_horizon=True,
    method=2,
)

SIGNAL_RELIABILITY = Table(
    "signal_reliability",
    "One row per horizon and stated confidence of the priced signals.",
    _HORIZON | CURVE,
    key=("horizon", "confidence"),
    by_horizon=True,
    method=2,
)

SOURCE_CALIBRATION = Table(
    "source_calibration",
    "One row per horizon and source of the priced signals, where the log names its sources.",
    _HORIZON | {"source": text("Who made the calls.")} | SCORES,
    key=("horizon", "source"),
    by_horizon=True,
)


def calibrate_signals(
    markouts: pd.DataFrame, sources: pd.DataFrame, horizons: Sequence[Horizon], audit: AuditSettings
) -> Sequence[pd.DataFrame]:
    calendar, resampling = audit_calendar(audit), Resampling.of(audit)
    markouts = markouts.dropna(subset="confidence")
    # Against itself the benchmark earns zero, which is neither a hit nor a miss.
    markouts = markouts[~on_benchmark(markouts, audit)].merge(sources, "left", "signal_id")
    scores: list[Row] = []
    curves: list[Row] = []
    for horizon in horizons:
        priced = markouts[(markouts["horizon"] == horizon) & markouts["adjusted_bps"].notna()]
        confidence, hit = priced["confidence"].to_numpy(), priced["adjusted_bps"].to_numpy() > 0
        ended_on = calendar.local_dates(to_stamps(priced["exit_at"]))
        calls = Calls.of(confidence, hit, to_dates(priced["session"]), ended_on, resampling)
        groups = [
            ({name: value}, calls.only(rows))
            for name, by in (("band", band_of(confidence)), ("source", "source"))
            for value, rows in sorted(priced.groupby(by).indices.items())
        ]
        keys, parts = zip(({}, calls), *groups, strict=True)
        found = zip(keys, score(list(parts)), strict=True)
        scores += [{"horizon": horizon} | key | row for key, row in found]
        curves += reliability(calls).assign(horizon=horizon).to_dict("records")
    return (
        SIGNAL_CALIBRATION.of_rows(row for row in scores if "source" not in row),
        SIGNAL_RELIABILITY.of_rows(curves),
        SOURCE_CALIBRATION.of_rows(row for row in scores if "source" in row),
    )
