"""What a study needs from a vendor, and how much of it is held."""

from ambang_pipelines.schemas.table import Table, day, integer, text

DOWNLOADS = Table(
    "downloads",
    "One row per symbol and kind of bars that the signals need, once a fetch has finished.",
    {
        "kind": text("The section of ambang.toml.", among=["bars", "daily_bars"]),
        "symbol": text("The ticker."),
        "first_session": day("The first session needed."),
        "last_session": day("The last finished session needed."),
        "n_held": integer("How many of those sessions are in a file, or known to have no bars."),
        "n_missing": integer("How many are not. The next fetch asks for them again."),
        "reason": text("Why sessions are missing.", null=True),
    },
    key=("kind", "symbol"),
)
