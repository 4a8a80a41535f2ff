"""The number in each row of a log, read as `means` says, and what that row alone makes of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.reading import Column, Parsed
from ambang_pipelines.signals import values
from ambang_pipelines.signals.holdings import worded_weights
from ambang_pipelines.signals.ratings import ratings
from ambang_pipelines.signals.scales import read_scaled
from ambang_pipelines.signals.tables import FORECAST, LOGGED, REFERENCE, WEIGHT
from ambang_pipelines.signals.vocabulary import ARROW
from ambang_pipelines.study.inputs import SignalSettings

_SCORES = "score sentiment_score", "signal sentiment rating recommendation", "decision action"
COMMON_NAMES = {
    "chance_up": [
        "chance_up prob_up p_up proba_up probability_up up_probability up_prob",
        "probability prob proba",
        "score",
    ],
    "score": [*_SCORES],
    "factor": ["factor", "alpha", *_SCORES],
    "forecast_return": [
        "forecast_return predicted_return pred_return expected_return pred_ret",
        "forecast prediction pred y_pred",
    ],
    "price_target": [
        "price_target target_price predicted_price forecast_price predicted_close",
        "target forecast prediction",
    ],
    "weight": [
        "target_weight",
        "weight",
        "target_allocation allocation portfolio_weight weight_pct",
    ],
}
_UNITS = {10_000: r"\bbps?\b", 100: r"%|\b(pct|percent|perc)\b"}


@dataclass(frozen=True, eq=False)
class Numbers:
    """`lean` has the sign of the direction. What takes other rows or a price is null, for now.

    `columns` are those that `signals` gains.
    """

    parsed: Parsed
    lean: pd.Series
    columns: Mapping[str, pd.Series]
    warnings: Sequence[str] = ()

    def confidences(self, sides: pd.Series, settings: SignalSettings) -> pd.Series:
        p = self.parsed.values
        if settings.means == "chance_up":
            # 1 − 0.2 must be the very number that `gate = 0.8` is.
            return p.where(sides == "BULLISH", (1 - p).round(15).where(sides == "BEARISH"))
        return p.abs() if settings.means == "confidence" else p * float("nan")


def read_numbers(
    column: Column, settings: SignalSettings, dated: pd.Series, sources: pd.Series
) -> Numbers:
    """Returns the numbers. Only the `dated` rows have a say in a scale."""
    if settings.means == "confidence":
        stated, warnings = read_scaled(column, settings, dated, sources)
        return Numbers(stated, stated.values, {}, warnings)
    if settings.means == "price_target":
        # Of `$100 → $120`, the target is the second.
        column = replace(column, text=column.text.str.replace(f".*{ARROW}", "", regex=True))
    own, bare = values.split_scales(column, settings)
    logged, unknown = own.fillna(bare), bare * float("nan")
    if settings.means == "chance_up":
        chances, warnings = read_scaled(column, settings, dated, sources)
        return Numbers(chances, chances.values - 0.5, {LOGGED: logged}, warnings)
    if settings.means == "weight":
        logged = logged.fillna(worded_weights(column))
        columns = {LOGGED: logged, WEIGHT: logged.abs().where(logged != 0)}
        return Numbers(column.parsed(logged, "is not a weight"), logged, columns)
    if settings.means == "price_target":
        reasons = column.parsed(bare, "is not a price").reasons.mask(bare <= 0, "is not a price")
        targets = Parsed(column, bare.where(reasons.isna()), reasons)
        return Numbers(targets, unknown, {LOGGED: bare, REFERENCE: unknown, FORECAST: unknown})
    if settings.means == "forecast_return":
        scale = settings.confidence_scale or forecast_scale(column.name, bare[dated])
        forecasts = column.parsed(own.fillna(bare / scale), "is not a return")
        columns = {LOGGED: logged, FORECAST: 1e4 * forecasts.values}
        return Numbers(forecasts, forecasts.values, columns)
    logged = logged.fillna(ratings(column.text[logged.isna()], settings.directions))
    scores = column.parsed(logged, "is neither a number nor a known rating")
    return Numbers(scores, logged if settings.means == "score" else unknown, {LOGGED: logged})


def forecast_scale(name: str, forecasts: pd.Series) -> int:
    """Returns what stands for 100%: by the column's name, or where fractions can't be meant."""
    words = re.sub(r"[_.]|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    named = (scale for scale, unit in _UNITS.items() if re.search(unit, words))
    forecasts = forecasts[forecasts != 0].dropna()
    return next(
        named, 100 if forecasts.abs().median() > 0.5 or (forecasts < -1).mean() > 0.01 else 1
    )
