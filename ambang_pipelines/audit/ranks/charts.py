"""Estimates with both of their intervals, and the funnel's bars."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ambang_pipelines.audit.ranks.labels import RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.axis import Axis, spanning
from ambang_pipelines.display.charts import Span, Strip, Strips, Tag
from ambang_pipelines.signals.findings import Stage

_RANGE = ["estimate", "cluster_low", "cluster_high", "block_low", "block_high"]


def estimate_axis(estimates: pd.DataFrame, estimand: str) -> Axis:
    """It always holds zero, which is what every interval is read against."""
    title = "ρ" if estimand == RHO else "basis points"
    return spanning([0, *estimates[_RANGE].to_numpy(float).ravel()], title)


def estimate_strip(row: Any, label: str, tag: Tag | None = None) -> Strip:
    """A row of any table of estimates."""
    if pd.isna(row.estimate):
        return Strip(label, "undefined" if row.n else "no rows", tag=tag)
    spans = (
        Span(row.cluster_low, row.cluster_high, "clusters"),
        Span(row.block_low, row.block_high, "blocks"),
    )
    return Strip(
        label,
        figure(row.estimate, row.estimand),
        # With one block, every resample is the sample: that is no interval.
        [span for span in spans if span.low < span.high],
        row.estimate,
        tag,
        weak=row.label == TOO_FEW_SESSIONS or getattr(row, "small", False),
    )


def funnel_chart(stages: Sequence[Stage]) -> Strips:
    """Each stage's rows are cut from the end of those that were left."""
    rows, left = [], 0
    for stage in stages:
        if stage.sign == "−":
            span, left = Span(left - stage.n, left, "lost"), left - stage.n
        else:
            span, left = Span(0, stage.n, "kept" if stage.sign else "read"), stage.n
        sign = stage.sign if stage.n or stage.sign == "=" else ""
        rows.append(Strip(stage.words, f"{sign} {stage.n:,}".strip(), [span] if stage.n else []))
    return Strips("", Axis(0, max(1, *(stage.n for stage in stages))), rows)
