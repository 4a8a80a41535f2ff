"""The columns that every sensitivity, cut and verdict states its estimate in."""

from collections.abc import Iterable

from ambang_pipelines.schemas import labels
from ambang_pipelines.schemas.statistics import ESTIMATE
from ambang_pipelines.schemas.table import Column, integer, text

# The estimands of `statistics`, and with them the mean over every priced row.
HEADLINE = labels.ESTIMANDS
ESTIMANDS = (*HEADLINE, "mean_bps")


def estimate_columns(estimands: Iterable[str], *, any_horizon: bool = False) -> dict[str, Column]:
    """With `any_horizon`, a row may belong to no horizon."""
    return {
        "horizon": text("How long after T0 the rows are marked.", null=any_horizon),
        "estimand": text("What is estimated.", among=estimands),
        **ESTIMATE,
        "n_sessions": integer("The T0 sessions among the n rows."),
    }
