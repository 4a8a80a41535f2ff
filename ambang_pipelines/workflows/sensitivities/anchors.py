"""Markouts from the study's other time columns, and the latencies between them."""

import pandas as pd

from ambang_pipelines.audit.analyses.anchors import FILL, anchored, early_anchor_warnings, latencies
from ambang_pipelines.audit.cells import require_columns
from ambang_pipelines.audit.markouts.chain import open_market, price_entries
from ambang_pipelines.audit.markouts.entries import find_entries
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.positions.tables import POSITIONS
from ambang_pipelines.schemas.sensitivities import ANCHORS
from ambang_pipelines.signals.read import anchor_times
from ambang_pipelines.store.run import Run
from ambang_pipelines.wording import count
from ambang_pipelines.workflows.sensitivities.analyses import equity_signals, samples_of, stack


def study_anchors(run: Run) -> list[pd.DataFrame]:
    """The `anchors` and `latencies` tables."""
    market, signals = open_market(run.study, run), equity_signals(run)
    times = _anchor_times(run, signals)
    samples = samples_of(run, run.read(MARKOUTS))

    frames = []
    for anchor, time in times.items():
        moved = signals.assign(posted_at=time)[time.notna()]
        entries = find_entries(moved, run.calendar, market.bars.resolution)
        markouts = price_entries(run, market, entries, run.study.horizons)
        frames += [
            anchored(sample, anchor, markouts[markouts["horizon"] == sample.horizon])
            for sample in samples
        ]
    delays = latencies({"posted_at": signals["posted_at"]} | times)
    run.warn(*early_anchor_warnings(delays))
    return [stack(ANCHORS, frames), delays]


def _anchor_times(run: Run, signals: pd.DataFrame) -> dict[str, pd.Series]:
    """Each anchor's time for each signal. With positions, the first fill is one more."""
    study = run.study
    built_in = ["posted_at", FILL] if study.positions else ["posted_at"]
    names = [name for name in study.audit.anchors if name not in built_in]
    require_columns(signals, names, "anchors under [audit]")
    times = {name: _parse(run, signals, name) for name in names}
    if study.positions:
        first_fill = run.read(POSITIONS).groupby("signal_id")["opened_at"].min()
        times[FILL] = first_fill.reindex(signals["signal_id"]).set_axis(signals.index)
    return times


def _parse(run: Run, signals: pd.DataFrame, name: str) -> pd.Series:
    """The column's times, read as posted_at is. A cell that gives none is not joined."""
    calendar, parsed = run.calendar, anchor_times(run.study, signals, name)
    column = parsed.column
    first, last = (pd.Timestamp(stamp, tz="UTC") for stamp in calendar.opens[[0, -1]])
    outside = (parsed.values < first) | (parsed.values >= last)
    faults = parsed.reasons.mask(outside, f"is outside the {calendar.name} calendar").dropna()
    if len(faults):
        row = faults.index[0]
        run.warn(
            f'The anchor "{name}" can\'t be read for {count(len(faults), "signal")}, counted as '
            f'not joined. {column.place(row)}: "{column.text[row][:80]}" {faults[row]}.'
        )
    return parsed.values.mask(outside)
