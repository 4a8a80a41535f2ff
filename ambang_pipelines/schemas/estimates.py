"""The columns that every sensitivity, cut and verdict states its estimate in."""

from collections.abc import Iterable

from ambang_pipelines.schemas.table import Column, integer, number, text

# The estimands of `statistics`, and with them the mean over every priced row.
HEADLINE = ("spearman", "gate_mean_bps")
ESTIMANDS = (*HEADLINE, "mean_bps")

_LABELS = (
    "significantly_positive",
    "significantly_negative",
    "inconclusive",
    "too_few_sessions",
    "undefined",
)


def estimate_columns(estimands: Iterable[str], *, any_horizon: bool = False) -> dict[str, Column]:
    """With `any_horizon`, a row may belong to no horizon."""
    return {
        "horizon": text("How long after T0 the rows are marked.", null=any_horizon),
        "estimand": text("What is estimated.", among=estimands),
        "n": integer("How many rows the estimate rests on."),
        "n_sessions": integer("How many T0 sessions the resampled rows span."),
        "estimate": number("The estimate; null where it is undefined.", null=True),
        "cluster_low": number("The lower end of the interval over clusters.", null=True),
        "cluster_high": number("Its upper end.", null=True),
        "block_low": number("The lower end of the interval over blocks of sessions.", null=True),
        "block_high": number("Its upper end.", null=True),
        "label": text("Significant only when both intervals exclude zero.", among=_LABELS),
    }
