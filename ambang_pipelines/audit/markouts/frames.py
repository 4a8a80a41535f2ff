"""Pricing frames in memory, with no study folder."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import pandas as pd

from ambang_pipelines.audit.assumptions.assuming import find_assumptions
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.markouts.chain import price_signals
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.holidays.finding import audit_with_holidays, find_holidays
from ambang_pipelines.market.ingest.frames import market_frames
from ambang_pipelines.market.market import Market
from ambang_pipelines.signals.price_targets import KnownPrices
from ambang_pipelines.signals.read import frame_horizons, frame_signals
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.stats.pool import threads
from ambang_pipelines.study.audit import AuditSettings, Immature
from ambang_pipelines.study.bars import BarCheck, BarSettings, PriceBasis, Stamp
from ambang_pipelines.study.inputs import ActionSettings, Means, SignalSettings
from ambang_pipelines.study.toml import from_arguments
from ambang_pipelines.warnings import collecting_warnings


def compute_markouts(
    signals: pd.DataFrame,
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None = None,
    *,
    horizons: Sequence[str] | None = None,
    benchmark: str = "SPY",
    calendar: str = "XNYS",
    cutoff: date | str | None = None,
    session_close: Literal["closing_minute", "last_regular_minute"] = "closing_minute",
    immature: Immature = "pending",
    resolution: str = "minute",
    stamp: Stamp | None = None,
    prices: PriceBasis | None = None,
    real_moves: Sequence[str] = (),
    skip_checks: Sequence[BarCheck] = (),
    dividends: Literal["as_paid", "split_adjusted"] | None = None,
    timezone: str | None = None,
    means: Means = "confidence",
    columns: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The `markouts` table: a row for each equity signal and horizon, priced or not.

    `signals` has posted_at, symbol, direction and confidence (from 0 to 1), or the number that
    `means` describes in place of the last two. Its other columns follow the table's own in the
    result. `bars` has symbol, timestamp, open and close, or is a frame for each symbol; it includes
    the benchmark. `actions` has symbol, ex_date, type and value.

    The frames are read, deduplicated and checked as files are, and each keyword is the setting of
    that name. `timezone` is for any time with no offset. No golden case is compared.
    With `columns={"horizon": ...}` each call is marked at its own, and `horizons` may be left out.

    Raises `InputError` for a frame or an argument that can't be used, and for a price in doubt that
    a call rests on. An assumption that would withhold a verdict in favour is a warning.
    """
    with priced_frames(
        signals,
        bars,
        actions,
        horizons=horizons,
        resolution=resolution,
        stamp=stamp,
        prices=prices,
        real_moves=real_moves,
        skip_checks=skip_checks,
        dividends=dividends,
        timezone=timezone,
        means=means,
        columns=columns,
        benchmark=benchmark,
        calendar=calendar,
        cutoff=cutoff,
        session_close=session_close,
        immature=immature,
    ) as priced:
        read, markouts = priced.signals, priced.markouts
    others = [name for name in read if name not in {*SIGNALS.columns, *MARKOUTS.columns}]
    return markouts.join(read.set_index("signal_id")[others], on="signal_id")


@dataclass(frozen=True, eq=False)
class PricedFrames:
    signals: pd.DataFrame
    markouts: pd.DataFrame
    market: Market
    audit: AuditSettings
    assumptions: pd.DataFrame


@contextmanager
def priced_frames(
    signals: pd.DataFrame,
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None,
    *,
    horizons: Sequence[str] | None,
    resolution: str,
    prices: str | None,
    dividends: str | None,
    timezone: str | None,
    means: str = "confidence",
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    stamp: str | None = None,
    real_moves: Sequence[str] = (),
    skip_checks: Sequence[str] = (),
    **audit_settings: Any,
) -> Iterator[PricedFrames]:
    """Read and price a caller's frames. Their warnings become Python's, at the caller's line."""
    if str(audit_settings["session_close"]) == "official":
        raise InputError('session_close="official" needs a study, with [daily_bars].')
    if audit_settings.get("benchmark") == AuditSettings().benchmark:
        # The default does not hold on 24/7.
        del audit_settings["benchmark"]
    audit = from_arguments(
        AuditSettings, **audit_settings | ({"horizons": horizons} if horizons else {})
    )
    settings = from_arguments(
        SignalSettings, timezone=timezone, means=means, source=source, columns=columns
    )
    if "horizon" in settings.columns and not horizons:
        own = frame_horizons(signals, settings, audit)
        audit = audit.model_copy(update={"horizons": tuple(own)} if own else {})
    audit = audit.model_copy(update={"horizons": audit.horizons_on(resolution)})
    bar_settings = from_arguments(
        BarSettings,
        path="",
        resolution=resolution,
        prices=prices,
        timezone=timezone,
        stamp=stamp,
        real_moves=real_moves,
        skip_checks=skip_checks,
    )
    held, listed, notes, doubts = market_frames(
        bars,
        actions,
        audit_calendar(audit),
        bar_settings,
        dividends=from_arguments(ActionSettings, path="", dividends=dividends).dividends,
    )
    audit = audit_with_holidays(audit, find_holidays(held, audit))
    with threads() as pool, collecting_warnings(silent=True) as told:
        read = frame_signals(signals, settings, audit, KnownPrices(held, listed, audit))
        market = Market(held, Conventions.of(audit, held), pool=pool)
        market = market.adjusted_by(market.adjustments(listed), listed)
        markouts = MARKOUTS.conform(price_signals(read, market, audit.horizons, audit))
        sources = sources_of(read, source)
        assumed = find_assumptions(markouts, sources, doubts, market.conventions, bar_settings, "")
        notes += [f"{row.text} {row.remedy}" for row in assumed if row.withholds]
        assumptions = ASSUMPTIONS.of_rows(row._asdict() for row in assumed)
        yield PricedFrames(read, markouts, market, audit, assumptions)
    for note in (*notes, *told):
        warnings.warn(note, stacklevel=4)
