"""Rates with their simulation error, as tables in Markdown."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

Rows = Iterable[list[object]]


def rate(claims: pd.Series) -> str:
    """Per cent ± one standard error. Studies that shared a market have one label in the index."""
    shares = (claims != 0).groupby(level=0).mean()
    if shares.empty:
        return "–"
    if len(shares) < len(claims):
        return f"{100 * shares.mean():.1f} ± {100 * shares.sem():.1f}"
    # One more study on each side keeps a rate of 0% or 100% from showing no error.
    share = (shares.sum() + 1) / (len(shares) + 2)
    return f"{100 * shares.mean():.1f} ± {100 * np.sqrt(share * (1 - share) / len(shares)):.1f}"


def markdown(tables: Mapping[str, Rows]) -> str:
    return "\n\n".join(f"{title}\n\n{_table(rows)}" for title, rows in tables.items())


def _table(rows: Rows) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
