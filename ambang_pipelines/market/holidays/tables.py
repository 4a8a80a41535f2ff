"""The weekdays past a calendar's end on which the exchange seems to have been closed."""

from ambang_pipelines.store.table import Table, day, integer

HOLIDAYS = Table(
    "holidays",
    "One row per weekday, after the exchange's calendar has ended, on which neither the benchmark "
    "nor most other symbols have a bar.",
    {
        "date": day("The day."),
        "n_traded": integer(
            "Symbols that have a bar on it all the same. With none it is a holiday. Otherwise it "
            "stays a session, in doubt."
        ),
    },
    key=("date",),
)
