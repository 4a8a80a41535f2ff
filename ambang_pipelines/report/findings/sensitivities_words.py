"""Any row of a table of estimates, as it reads in a finding."""

from typing import Any

import pandas as pd

from ambang_pipelines.audit.ranks.labels import RHO, TOO_FEW_SESSIONS
from ambang_pipelines.audit.ranks.words import figure, intervals


def with_unit(value: float, estimand: str) -> str:
    if pd.isna(value):
        return "undefined"
    return figure(value, estimand) + ("" if estimand == RHO else " bps")


def with_intervals(row: Any) -> str:
    if pd.isna(row.estimate):
        return "undefined"
    narrow = "too narrow: " if row.label == TOO_FEW_SESSIONS else ""
    return f"{with_unit(row.estimate, row.estimand)} ({narrow}{intervals(row, row.estimand)})"
