"""The stored bars."""

from ambang_pipelines.schemas.table import Table, instant, integer, text

BAR_FILES = Table(
    "bar_files",
    "One row per stored file of one symbol's bars.",
    {
        "kind": text("The section of ambang.toml.", among=["bars", "daily_bars"]),
        "symbol": text("The ticker."),
        "file": text("The Parquet file, under build/."),
        "n_bars": integer("How many bars it holds."),
        "first_at": instant("The stamp of its first bar."),
        "last_at": instant("The stamp of its last bar."),
    },
)
