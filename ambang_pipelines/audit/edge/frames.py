"""The edge test on frames in memory, with no study folder."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Literal

import pandas as pd

from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.gains import find_edge_sessions
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.markouts.frames import priced_frames
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.study.bars import BarCheck, PriceBasis, Stamp
from ambang_pipelines.study.inputs import Means


def compute_edge(
    signals: pd.DataFrame,
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None = None,
    *,
    source: str | None = None,
    gate: float = 0.95,
    horizons: Sequence[str] | None = None,
    benchmark: str = "SPY",
    calendar: str = "XNYS",
    cutoff: date | str | None = None,
    session_close: Literal["closing_minute", "last_regular_minute"] = "closing_minute",
    resolution: str = "minute",
    prices: PriceBasis | None = None,
    dividends: Literal["as_paid", "split_adjusted"] | None = None,
    timezone: str | None = None,
    means: Means = "confidence",
    columns: Mapping[str, str] | None = None,
    stamp: Stamp | None = None,
    real_moves: Sequence[str] = (),
    skip_checks: Sequence[BarCheck] = (),
) -> pd.DataFrame:
    """The `edge` table: three questions at each horizon, for all sources together and for each.

    The frames and keywords are those of `compute_markouts`. `source` is the column that says who
    made each call: by default the first of model, source, agent, analyst and strategy.

    Raises `InputError` for a frame or an argument that can't be used.
    """
    with priced_frames(
        signals,
        bars,
        actions,
        horizons=horizons,
        resolution=resolution,
        prices=prices,
        dividends=dividends,
        timezone=timezone,
        means=means,
        columns=columns,
        stamp=stamp,
        real_moves=real_moves,
        skip_checks=skip_checks,
        source=source,
        gate=gate,
        benchmark=benchmark,
        calendar=calendar,
        cutoff=cutoff,
        session_close=session_close,
    ) as priced:
        audit, market = priced.audit, priced.market
        calls = find_calls(priced.markouts, sources_of(priced.signals, source), audit)
        sessions = find_edge_sessions(calls, audit.horizons, market.conventions, market.map_symbols)
    return EDGE.conform(judge_edge(calls, sessions, audit.horizons, priced.assumptions))
