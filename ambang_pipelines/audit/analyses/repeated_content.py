"""Repeated content: signals under different keys that look like one post, and clusters' sizes."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold
from ambang_pipelines.audit.ids import each_signal_once
from ambang_pipelines.display import grids as g
from ambang_pipelines.market.stamps import iso
from ambang_pipelines.store.table import Table, instant, integer, number, text

TEXT_COLUMNS = ("text", "content", "body", "message", "headline", "title")
_LONGEST_VALUE = 200
_MOST_IDS = 20


CLUSTER_PROFILE = Table(
    "cluster_profile",
    "One row per size of cluster, over all audited signals.",
    {
        "size": integer("Signals in one cluster."),
        "n_clusters": integer("How many clusters have that size."),
        "n_signals": integer("How many signals they hold."),
        "share": number("Their share of the audited signals.", low=0, high=1),
        "n_mixed": integer("How many of the clusters hold more than one confidence."),
        "mean_confidence": number("The mean confidence of their signals."),
    },
    key=("size",),
)

REPEATED_CONTENT = Table(
    "repeated_content",
    "One row per group of signals that look like one post. They are reported, never removed.",
    {
        "shared": text("What they share.", among=["bare_id", "source_symbol_time", "text"]),
        "value": text("The shared value, shortened to 200 characters."),
        "n_signals": integer("How many signals share it.", low=2),
        "n_symbols": integer("How many symbols they name."),
        "first_at": instant("The earliest posted_at."),
        "last_at": instant("The latest."),
        "signal_ids": text("The first 20 signals, separated by spaces."),
    },
    method=4,
)


def repetition(
    markouts: pd.DataFrame, signals: pd.DataFrame, sources: pd.DataFrame
) -> Sequence[pd.DataFrame]:
    repeated = repeated_content(signals.assign(source=sources["source"]))
    return cluster_profile(each_signal_once(markouts)), repeated


def _column_among(signals: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    """Returns the first of these columns that the signals fill, in any case; else all null."""
    held = {str(column).lower(): signals[column] for column in reversed(signals.columns)}
    filled = (held[name] for name in names if name in held and held[name].notna().any())
    return next(filled, pd.Series(None, signals.index, dtype="str")).astype("str")


def repeated_content(signals: pd.DataFrame) -> pd.DataFrame:
    """Returns the `repeated_content` table.

    Texts are compared without regard to case or spacing.
    """
    signals = signals.reset_index(drop=True)
    text = _column_among(signals, TEXT_COLUMNS).str.lower().str.replace(r"\s+", " ", regex=True)
    shared = {
        "bare_id": _column_among(signals, ("post_external_id",)),
        "source_symbol_time": _moments(signals),
        "text": text.str.strip(),
    }
    groups = [_groups(signals, values).assign(shared=name) for name, values in shared.items()]
    return pd.concat(groups, ignore_index=True)


def _moments(signals: pd.DataFrame) -> pd.Series:
    """Returns source, symbol and time as one text, where another signal has the same."""
    parts = signals.reindex(columns=["symbol", "posted_at", "source"]).astype({"source": "str"})
    parts = parts[parts.duplicated(keep=False)].dropna(subset="symbol").fillna({"source": ""})
    names = [f"{row.source} {row.symbol} {iso(row.posted_at)}" for row in parts.itertuples()]
    return pd.Series(names, parts.index, dtype="str").str.strip().reindex(signals.index)


def _groups(signals: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    repeated = values.notna() & (values != "") & values.duplicated(keep=False)
    rows = signals.loc[repeated, ["signal_id", "symbol", "posted_at"]]
    rows = rows.assign(value=values[repeated]).sort_values(["posted_at", "signal_id"])
    groups = rows.groupby("value").agg(
        n_signals=("signal_id", "size"),
        n_symbols=("symbol", "nunique"),
        first_at=("posted_at", "min"),
        last_at=("posted_at", "max"),
    )
    first = rows.groupby("value").head(_MOST_IDS)
    groups["signal_ids"] = (first["signal_id"] + " ").groupby(first["value"]).sum().str.strip()
    groups = groups.reset_index().sort_values("n_signals", ascending=False, kind="stable")
    return groups.assign(value=groups["value"].str[:_LONGEST_VALUE])


def cluster_profile(markouts: pd.DataFrame) -> pd.DataFrame:
    """Returns how many clusters there are of each size, from any one horizon's markouts."""
    clusters = markouts.groupby("cluster_id")["confidence"].agg(["size", "sum", "min", "max"])
    sizes = (
        clusters.assign(mixed=clusters["min"] != clusters["max"])
        .groupby("size")
        .agg(n_clusters=("sum", "size"), n_mixed=("mixed", "sum"), mean_confidence=("sum", "sum"))
        .reset_index()
    )
    n_signals = sizes["size"] * sizes["n_clusters"]
    return sizes.assign(
        n_signals=n_signals,
        share=n_signals / len(markouts),
        mean_confidence=sizes["mean_confidence"] / n_signals,
    )


_SIZES = fold(
    "Clusters by size",
    CLUSTER_PROFILE,
    g.whole("Size", "size"),
    g.whole("Clusters", "n_clusters"),
    g.whole("Calls", "n_signals"),
    g.percent("Share", "share"),
    g.decimal("Mean confidence", "mean_confidence", ".2f"),
)
_POSTS = fold(
    "Repeated content",
    REPEATED_CONTENT,
    g.word("Shared", "shared"),
    g.text("Value", "value"),
    g.whole("Calls", "n_signals"),
    g.whole("Symbols", "n_symbols"),
    g.day("First", "first_at"),
    g.day("Last", "last_at"),
    about="These calls look like one post. None was removed.",
    if_empty="Repeated content: no calls share an id, a text, or a source, symbol and time.",
    most=g.MOST_EXAMPLES,
)


ANALYSIS = Analysis(
    repetition, [CLUSTER_PROFILE, REPEATED_CONTENT], added_to("sensitivities", _SIZES, _POSTS)
)
