"""Forecasts: how much of a forecast return came about?

1. x is the forecast, and y the stock's own return from entry to exit, with nothing subtracted.
2. The slope is Σxy / Σx². It has no intercept: a target's forecast rises as the price falls, so
   with one, a target that never moves would seem to foretell a random walk.
3. Its interval is that of `stats.slopes`.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, fold, when_held
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.stamps import Floats, Indices
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import FORECAST
from ambang_pipelines.stats.slopes import slope_with_interval
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon, fixed
from ambang_pipelines.wording import count, signed

_ANSWERS: dict[str, tuple[str, Tone]] = {
    "too_large": ("the forecasts were too large", "bad"),
    "too_small": ("the forecasts were too small", "neutral"),
    "consistent": ("the forecasts were of about the right size", "neutral"),
    "inconclusive": ("the forecasts' size can't be judged", "neutral"),
}

FORECAST_SLOPES = Table(
    "forecast_slopes",
    "One row per horizon and source of the priced forecasts or targets: realized against forecast.",
    {
        "horizon": text("The horizon."),
        "source": text("Who made the forecasts. Null for all sources together.", null=True),
        "n": integer("The priced calls."),
        "n_sessions": integer("The sessions on which they were entered."),
        "slope": number("The return that came about for each unit forecast.", null=True),
        "low": number("The lower end of its 95% interval. Null with too few blocks.", null=True),
        "high": number("The upper end.", null=True),
        "verdict": text(
            "The interval is below 1, is above it, holds 1 and not 0, or none of those.",
            among=list(_ANSWERS),
        ),
    },
    key=("horizon", "source"),
    by_horizon=True,
)
SlopeRow = Annotated[TableRow, FORECAST_SLOPES]


def forecast_slopes(
    markouts: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    horizons: Sequence[Horizon],
    audit: AuditSettings,
) -> pd.DataFrame:
    priced = joined(markouts.dropna(subset="signed_bps"), sources, "source")
    priced = joined(priced, signals, FORECAST).assign(
        realized=lambda rows: rows["signed_bps"] * signs_of(rows["direction"]),
        session=audit_calendar(audit).session_from(priced["session"]),
    )
    rows = []
    for horizon in fixed(horizons):
        its = priced[priced["horizon"] == horizon]
        for source, calls in [(None, its), *its.groupby("source")] if len(its) else ():
            x, y, session = (calls[name].to_numpy() for name in (FORECAST, "realized", "session"))
            rows.append({"horizon": horizon, "source": source} | slope_of(x, y, session, horizon))
    return FORECAST_SLOPES.of_rows(rows)


def slope_of(forecast: Floats, realized: Floats, session: Indices, horizon: Horizon) -> Row:
    slope, low, high = slope_with_interval(forecast, realized, session, horizon.window)
    cases = {"too_large": high < 1, "too_small": low > 1, "consistent": low > 0}
    verdict = next((name for name, holds in cases.items() if holds), "inconclusive")
    figures = {"slope": slope, "low": low, "high": high, "verdict": verdict}
    return {"n": len(forecast), "n_sessions": len(np.unique(session))} | figures


def _findings(results: Results) -> Iterator[Finding]:
    slopes = results.read(FORECAST_SLOPES)
    pooled = slopes[slopes["source"].isna()]
    if pooled.empty:
        return
    answer = " ".join(
        f"{when_held(results, horizons)}, {_ANSWERS[verdict][0]}."
        for verdict, horizons in pooled.groupby("verdict", sort=False)["horizon"]
    )
    detail = "This counts the market's own move, so it judges their size, and not their skill."
    if len(pooled) > 1:
        detail = f"Go by the horizon that they were made for. {detail}"
    # A forecast for a week is bound to be too large for a day.
    tone = _ANSWERS[pooled["verdict"].iloc[-1]][1]
    yield Finding("Forecasts", answer, detail, tuple(map(_line, pooled.itertuples())), tone)


def _line(row: SlopeRow) -> str:
    if pd.isna(row.slope):
        return f"{row.horizon}: every forecast is zero"
    ends = "no interval: too few days, or a few forecasts outweigh the rest"
    if pd.notna(row.low):
        ends = f"{_signed(row.low)}% to {_signed(row.high)}%"
    came = f"a forecast of +1% was followed by {_signed(row.slope)}%"
    return f"{row.horizon}: {came} ({ends}), over {count(row.n, 'call')}"


def _signed(value: float) -> str:
    return signed(value, 3 if abs(value) < 0.1 else 2)


_EVERY_SLOPE = fold(
    "Every source and horizon",
    FORECAST_SLOPES,
    g.HORIZON,
    g.of_all("Source", "source"),
    g.whole("Calls", "n"),
    g.column("Slope", "slope", _signed),
    g.between("Interval", "low", "high", _signed),
    g.word("Verdict", "verdict"),
)


def _sections(results: Results) -> Iterator[Section]:
    lead = (
        "The slope of realized against forecast returns is 1 where forecasts are of the right "
        "size, and 0 where they say nothing. Its intervals are 95% each, and hold for one look."
    )
    if findings := [*_findings(results)]:
        blocks = [*findings, *_EVERY_SLOPE(results)]
        yield Section("forecasts", "Did the forecasts come about?", lead, blocks)


ANALYSIS = Analysis(
    forecast_slopes,
    [FORECAST_SLOPES],
    _sections,
    _findings,
    applies=lambda study: study.signals and study.signals.is_forecast,
)
