"""The calibration of the priced signals, in all, by band and by source."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.entries import on_benchmark
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import to_dates, to_stamps
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.stats.calibration import Calls, Resampling, band_of, reliability, score
from ambang_pipelines.stats.overconfidence import calibration_tests
from ambang_pipelines.store.table import Table, text
from ambang_pipelines.strategy.calibration_tables import BAND, CURVE, GAP, SCORES
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.inputs import SignalSettings

_HORIZON = {"horizon": text("The horizon.")}

SIGNAL_CALIBRATION = Table(
    "signal_calibration",
    "One row per horizon and confidence band of the priced signals. "
    "A hit is a positive adjusted return. Calls on the benchmark itself are left out.",
    _HORIZON | {"band": BAND} | SCORES | GAP,
    key=("horizon", "band"),
    by_horizon=True,
    method=4,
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
    _HORIZON | {"source": text("Who made the calls.")} | SCORES | GAP,
    key=("horizon", "source"),
    by_horizon=True,
    method=4,
)


def calibrate_signals(
    markouts: pd.DataFrame,
    sources: pd.DataFrame,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
    signals: SignalSettings | None = None,
) -> Sequence[pd.DataFrame]:
    """Returns `signal_calibration`, `signal_reliability` and `source_calibration` at `horizons`."""
    calendar, resampling = audit_calendar(audit), Resampling.of(audit)
    used = ["signal_id", "symbol", "horizon", "status", "session", "exit_at", "adjusted_bps"]
    markouts = markouts[[*used, "confidence"]].dropna(subset="confidence")
    # Against itself the benchmark earns zero, which is neither a hit nor a miss.
    markouts = joined(markouts[~on_benchmark(markouts, audit)], sources, "source")
    n_tests = len(audit.horizons)
    scores: list[Row] = []
    curves: list[Row] = []
    for horizon in horizons:
        marked = markouts[markouts["horizon"] == horizon]
        priced = marked[marked["adjusted_bps"].notna()]
        confidence, hit = priced["confidence"].to_numpy(), priced["adjusted_bps"].to_numpy() > 0
        ended_on = calendar.local_dates(to_stamps(priced["exit_at"]))
        calls = Calls.of(confidence, hit, to_dates(priced["session"]), ended_on, resampling)
        is_judged = _is_judged(marked, signals)[priced.index].to_numpy()
        together = calibration_tests(
            calls.only(is_judged & claims_probability(signals, marked)), n_tests
        )
        groups: list[tuple[Row, Calls]] = [(together, calls)]
        for band, rows in sorted(priced.groupby(band_of(confidence)).indices.items()):
            groups.append(({"band": band}, calls.only(rows)))
        by_source = priced.groupby("source").indices
        for source, rows in sorted(by_source.items()):
            gap = calibration_tests(calls.only(rows[is_judged[rows]]), n_tests * len(by_source))
            groups.append(({"source": source} | gap, calls.only(rows)))
        keys, parts = zip(*groups, strict=True)
        found = zip(keys, score(list(parts)), strict=True)
        scores += [{"horizon": horizon} | key | row for key, row in found]
        curves += reliability(calls).assign(horizon=horizon).to_dict("records")
    return (
        SIGNAL_CALIBRATION.of_rows(row for row in scores if "source" not in row),
        SIGNAL_RELIABILITY.of_rows(curves),
        SOURCE_CALIBRATION.of_rows(row for row in scores if "source" in row),
    )


def _is_judged(markouts: pd.DataFrame, signals: SignalSettings | None) -> pd.Series:
    """Returns which of a horizon's calls may show that their source claims too much or too little.

    The source must state probabilities. No call of that session or an earlier one may be pending,
    since trades that are held until they win would show their winners first.
    """
    first_pending = markouts["session"][markouts["status"] == "pending"].min()
    by_source = markouts[["confidence"]].groupby(markouts["source"])
    others = [source for source, calls in by_source if not claims_probability(signals, calls)]
    return ~(markouts["session"] >= first_pending) & ~markouts["source"].isin(others)
