"""From a study's log to signals and their funnel."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.reading import Cells, Column, Times, cells_of, read_cells, under
from ambang_pipelines.reading.growing import read_finished
from ambang_pipelines.reading.open_lines import NOT_READ_YET
from ambang_pipelines.reading.sheet import OpenLine
from ambang_pipelines.signals.cleaning import ReadSignals, clean_signals, way_of_cleaning
from ambang_pipelines.signals.closing import with_closes
from ambang_pipelines.signals.dedup import dedup, dedup_warnings, require_one_call_a_post
from ambang_pipelines.signals.derived import (
    check_targets,
    with_factor_ranks,
    with_forecasts,
    with_percentiles,
)
from ambang_pipelines.signals.funnel import funnel_stages, posting_days
from ambang_pipelines.signals.keys import POST_KEY, key_ids, post_ids, signal_key, whole_row
from ambang_pipelines.signals.layouts import a_row_for_each_call
from ambang_pipelines.signals.markets import of_market
from ambang_pipelines.signals.own_horizons import as_marked, horizon_warnings
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.tables import OWN_HORIZON, REFERENCE
from ambang_pipelines.signals.warnings import rejection_warnings
from ambang_pipelines.study import Study
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.study.inputs import InputSettings, Reading, SignalSettings
from ambang_pipelines.warnings import collecting_warnings, warn
from ambang_pipelines.wording import count


def study_signals(study: Study) -> pd.DataFrame:
    """Returns the `signals` table straight from the study's files, with no run.

    Targets, factors and sizes take the bars, so hold the study's lock.
    """
    return collapse(read_signals(study).raw, study, known_prices(study))


def known_prices(study: Study) -> KnownPrices | None:
    """Returns the bars and actions from the study's files, if its signals take them."""
    if not _settings(study).reads_market:
        return None
    with collecting_warnings(silent=True):
        bar_files, _, actions = ingest(study)
    bars = BarStore.of(study.build, bar_files).open()
    return KnownPrices(bars, actions, study.audit)


def signals_before_bars(study: Study) -> pd.DataFrame:
    """Returns `study_signals` before there are bars. Targets and factors call no side yet."""
    return collapse(read_signals(study).raw, study)


def anchor_times(study: Study, signals: pd.DataFrame, name: str) -> Times:
    """Returns another time column of the `signals` table, read with the settings of `posted_at`."""
    settings = study.signals or Reading()
    reading = Reading(timezone=settings.timezone, date_order=settings.date_order)
    column = cells_of(signals.reset_index(drop=True), "signals", reading).column(name)
    places = column.places.set_axis(signals.index)
    places = places.assign(**signals.filter(["source_file", "source_line"]))
    column = Column(column.name, column.text.set_axis(signals.index), places, reading, "signals")
    return column.times(day_ends_in=audit_calendar(study.audit).zone)


def read_signals(study: Study) -> ReadSignals:
    """Returns the study's rows, readable or rejected. Too many rejections are an `InputError`."""
    settings, audit = _settings(study), study.audit
    zone = audit_calendar(audit).zone
    how = way_of_cleaning(settings, zone, audit.calendar)
    cells, cleaned = study.inputs.take_over("signals", how) or (_cells(study), None)
    rows = len(cells) + len(cells.faults)
    if cells.filtered and not len(cells):
        raise InputError(
            f"where{under(cells.section)} leaves none of the {count(cells.filtered, 'row')}.",
            "Check the condition. Text is compared exactly, case included.",
        )
    if not len(cells):
        rejection_warnings(cells.faults.assign(field=None), rows, 0, cells.section)
        raise InputError(f"{cells.name} has no rows.", "Give it one row for each signal.")
    clean = partial(clean_signals, settings=settings, exchange_zone=zone, calendar=audit.calendar)
    read = cleaned or read_finished(cells, clean, _is_rejected)
    unreadable = read.rejected[read.rejected["reason"] != NOT_READ_YET]
    warnings = rejection_warnings(unreadable, rows, audit.max_rejected, cells.section)
    if read.questions:
        raise read.questions[0]
    warn(*warnings, *read.warnings)
    return replace(read, warnings=warnings + read.warnings)


def collapse(raw: pd.DataFrame, study: Study, prices: KnownPrices | None = None) -> pd.DataFrame:
    """Returns the `signals` table of `raw_signals`."""
    settings, audit = _settings(study), study.audit.model_copy(update={"horizons": study.horizons})
    calendar, signals = audit_calendar(audit), dedup(raw)
    if OWN_HORIZON in signals:
        own = as_marked(signals[OWN_HORIZON], audit.horizons, continuous=calendar.is_continuous)
        signals[OWN_HORIZON] = own
    # Calls outside the dates count among the others, so that moving `start` changes no confidence.
    wanted = of_market(signals["asset_class"], signals["symbol"], calendar.name)
    targets = prices if settings.means == "price_target" else None
    if targets:
        signals = with_forecasts(signals, wanted, targets)
    if settings.means == "factor" and prices:
        signals = with_factor_ranks(signals, wanted, settings, calendar, prices)
    elif settings.means in ("score", "weight") or settings.is_forecast:
        signals = with_percentiles(signals, wanted, settings)
    signals, is_closing = with_closes(signals, wanted, settings, prices.splits if prices else {})
    days = posting_days(signals["posted_at"], calendar.zone, settings.civil_zone)
    no_price = signals[REFERENCE].isna() if targets else False
    stages = funnel_stages(signals, days, audit.start, audit.end, wanted, is_closing, no_price)
    if OWN_HORIZON in signals and OWN not in audit.horizons:
        stages = stages.mask((stages == "equities") & ~own.isin(audit.horizons), "other_horizon")
    signals.insert(signals.columns.get_loc("source_line") + 1, "funnel_stage", stages)
    if len(signals) < len(raw):
        if not settings.key:
            require_one_call_a_post(raw)
        warn(*dedup_warnings(raw, signals))
    if OWN_HORIZON in signals:
        warn(*horizon_warnings(signals, audit.horizons))
    if targets:
        check_targets(signals, targets)
    return signals


def count_in_files(study: Study) -> tuple[int, int | None]:
    """Returns the rows that `where` left out, and the posts. Neither is in any table."""
    settings = _settings(study)
    filtered = _cells(study).filtered if settings.where and settings.path else 0
    return filtered, count_posts(study.folder, study.posts, settings.key) if study.posts else None


def _settings(study: Study) -> SignalSettings:
    if study.signals is None:
        raise InputError("ambang.toml has no [signals].", 'Add it, with path = "signals.csv".')
    return study.signals


def _cells(study: Study) -> Cells:
    settings = _settings(study)
    if settings.path is None:
        raise InputError(
            f'The signals are the receipts of the strategy "{settings.strategy}", not a file.',
            f"`ambang run {study.folder}` computes them.",
        )
    cells = read_cells(
        study.inputs, settings.path, settings, "signals", keep_faults=True, growing=True
    )
    return a_row_for_each_call(cells, settings) if len(cells) else cells


def _is_rejected(line: OpenLine, read: ReadSignals) -> bool:
    """Returns whether the line can't be read as a call, while some other row can."""
    at_fault = (read.rejected["file"] == line.file) & (read.rejected["line"] == line.line)
    return bool(at_fault.any()) and not read.raw.empty


def count_posts(folder: Path, settings: InputSettings, key: tuple[str, ...]) -> int:
    """Returns the distinct posts, under the parts of the signals' `key` that a post has.

    A post has no symbol, say, so a key of id and symbol counts posts by their id.
    """
    cells = read_cells(folder, settings.path, settings, "posts")
    if not len(cells):
        return 0
    found = cells.match({name: [] for name in (*POST_KEY, *key, *settings.columns)})
    known = {field: post_ids(column).optional() for field, column in found.items()}
    names = tuple(name for name in key if name in found)
    return key_ids(signal_key(cells, found, known, names), whole_row(cells, found, known)).nunique()
