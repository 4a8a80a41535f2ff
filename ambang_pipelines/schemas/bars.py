"""The stored bars, and the files they came from."""

import pandera.pandas as pa

from ambang_pipelines.schemas.table import Table, instant, integer, text

_KIND = text("The section of ambang.toml.", among=["bars", "daily_bars"])

BAR_FILES = Table(
    "bar_files",
    "One row per symbol that has bars, with the file that stores them.",
    {
        "kind": _KIND,
        "symbol": text("The ticker."),
        "file": text("The Parquet file, under build/."),
        "resolution": text(
            "`closes` are daily bars with a close alone.", among=["minute", "daily", "closes"]
        ),
        "prices": text(
            "What the prices are already adjusted for.", among=["raw", "split_adjusted", "adjusted"]
        ),
        "n_bars": integer("How many bars it holds.", low=1),
        "n_sessions": integer("Sessions with a bar in regular hours."),
        "n_missing_sessions": integer(
            "Sessions with none, between its first and last bar and within what was downloaded."
        ),
        "first_at": instant("The stamp of its first bar."),
        "last_at": instant("The stamp of its last bar."),
        "downloaded_to": instant("The last close that `ambang fetch` asked for.", null=True),
    },
    key=("kind", "symbol"),
)

_FATES = ["n_filtered", "n_empty", "n_rejected", "n_repeats", "n_kept"]

BAR_SOURCES = Table(
    "bar_sources",
    "One row per file among the bars, with what became of its rows.",
    {
        "kind": _KIND,
        "file": text("The file, from the study's folder."),
        "layout": text("The layout it was read in. `ignored` is a file that holds no bars."),
        "n_rows": integer("Rows read. A row with several symbols counts once for each."),
        "n_filtered": integer("Rows that `where` left out."),
        "n_empty": integer("Rows with no price: blanks, and fillers for a minute with no trade."),
        "n_rejected": integer("Rows that can't be a bar."),
        "n_repeats": integer("Rows that repeat a bar of this file or an earlier one."),
        "n_kept": integer("Rows stored as bars."),
        "first_rejection": text("Where the first rejected row is, and why.", null=True),
    },
    key=("kind", "file"),
    checks=(pa.Check(lambda t: t[_FATES].sum(axis=1) == t["n_rows"], name="rows_add_up"),),
)
