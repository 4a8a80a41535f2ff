"""ρ within each side and each source. Pooled, it also counts the differences between them."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold
from ambang_pipelines.display import grids as g
from ambang_pipelines.stats.ranks import correlation
from ambang_pipelines.store.table import Table, integer, number, text

SPLITS = {"side": ["direction"], "source": ["source"], "source_and_side": ["source", "direction"]}

STRATA = Table(
    "strata",
    "One row per horizon, way to split the priced signals, and cell: ρ within it.",
    {
        "horizon": text("The horizon."),
        "split": text("What the cells are.", among=SPLITS),
        "cell": text("A side or a source. Null for all cells, each ranked apart.", null=True),
        "n": integer("Its priced signals."),
        "spearman": number("ρ of confidence and adjusted_bps.", low=-1, high=1, null=True),
    },
    key=("horizon", "split", "cell"),
    by_horizon=True,
)


def strata(markouts: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    priced = markouts.dropna(subset="adjusted_bps").merge(sources, "left", "signal_id")
    return STRATA.stack(
        found.assign(horizon=horizon, split=split)
        for horizon, rows in priced.groupby("horizon", sort=False)
        for split, columns in SPLITS.items()
        for found in _within(rows.dropna(subset=columns), columns)
    )


def _within(rows: pd.DataFrame, columns: list[str]) -> Iterator[pd.DataFrame]:
    if rows.empty:
        return
    cells = rows.groupby(columns)[["confidence", "adjusted_bps"]]
    size = cells.transform("size")
    # As shares of their cell, ranks give each signal the same say, however large its cell is.
    x, y = cells.rank().sub((size + 1) / 2, axis=0).div(size, axis=0).to_numpy().T
    terms = pd.DataFrame({"n": 1, "xy": x * y, "xx": x * x, "yy": y * y}, rows.index)
    sums = [terms.sum().to_frame().T.assign(cell=None)]
    if len(columns) == 1:
        sums.append(terms.groupby(rows[columns[0]].rename("cell")).sum().reset_index())
    for each in sums:
        yield each.assign(spearman=correlation(each["xy"], each["xx"], each["yy"]))


_FOLD = fold(
    "ρ within sides and sources",
    STRATA,
    g.HORIZON,
    g.word("Split by", "split"),
    g.of_all("Cell", "cell"),
    g.whole("n", "n"),
    g.decimal("ρ", "spearman", "+.3f"),
    about="A bolder source, or bolder buys in a rising market, can make a pooled ρ that is not "
    "there within any of them. These have no intervals.",
)

ANALYSIS = Analysis(strata, [STRATA], added_to("ranking", _FOLD))
