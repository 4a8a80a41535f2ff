"""The assumptions behind a study's prices."""

from ambang_pipelines.store.table import Table, flag, text

ASSUMPTIONS = Table(
    "assumptions",
    "One row per assumption about the prices or the log that the files can't confirm.",
    {
        "kind": text("What it is about."),
        "text": text("What is assumed, in one sentence."),
        "remedy": text("How to confirm or correct it."),
        "withholds": flag("No verdict in favour is given until it is settled."),
    },
)
