"""Repeated content: signals under different keys that look like one post."""

import pandas as pd

from ambang_pipelines.market.stamps import iso

SOURCE_COLUMNS = ("source", "source_name", "author", "channel", "platform", "model")
TEXT_COLUMNS = ("text", "content", "body", "message", "headline", "title")
_LONGEST_VALUE = 200
_MOST_IDS = 20


def column_among(signals: pd.DataFrame, names: tuple[str, ...]) -> pd.Series:
    """The first of these columns that the signals fill, in any case; else all null."""
    held = {str(column).lower(): signals[column] for column in reversed(signals.columns)}
    filled = (held[name] for name in names if name in held and held[name].notna().any())
    return next(filled, pd.Series(None, signals.index)).astype("str")


def repeated_content(signals: pd.DataFrame) -> pd.DataFrame:
    """The `repeated_content` table. Texts are compared without regard to case or spacing."""
    signals = signals.sort_values(["posted_at", "signal_id"], ignore_index=True)
    text = column_among(signals, TEXT_COLUMNS).str.lower().str.replace(r"\s+", " ", regex=True)
    shared = {
        "bare_id": column_among(signals, ("post_external_id",)),
        "source_symbol_time": _moments(signals),
        "text": text.str.strip(),
    }
    groups = [_groups(signals, values).assign(shared=name) for name, values in shared.items()]
    return pd.concat(groups, ignore_index=True)


def _moments(signals: pd.DataFrame) -> pd.Series:
    """Source, symbol and time as one text, where another signal has the same."""
    parts = signals[["symbol", "posted_at"]].assign(source=column_among(signals, SOURCE_COLUMNS))
    parts = parts[parts.duplicated(keep=False)].dropna(subset="symbol").fillna({"source": ""})
    names = [f"{row.source} {row.symbol} {iso(row.posted_at)}" for row in parts.itertuples()]
    return pd.Series(names, parts.index, dtype="str").str.strip().reindex(signals.index)


def _groups(signals: pd.DataFrame, values: pd.Series) -> pd.DataFrame:
    repeated = values.notna() & (values != "") & values.duplicated(keep=False)
    rows = signals.loc[repeated, ["signal_id", "symbol", "posted_at"]].assign(
        value=values[repeated]
    )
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
