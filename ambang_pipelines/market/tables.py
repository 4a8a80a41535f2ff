"""The stored bars and the files they came from, the actions, their factors, and downloads."""

from ambang_pipelines.display.preview import Preview, tally
from ambang_pipelines.store.table import Table, day, instant, integer, number, text

_KIND = text("The section of ambang.toml.", among=["bars", "daily_bars"])

BAR_FILES = Table(
    "bar_files",
    "One row per symbol that has bars, with the files that store them.",
    {
        "kind": _KIND,
        "symbol": text("The ticker."),
        "file": text(
            "The Parquet file, under build/. Over 65,536 bars take two, with a space between."
        ),
        "resolution": text("As under [bars], or `closes` for daily bars with a close alone."),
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
    method=4,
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
        "n_filtered": integer(
            "Rows left out by `where` or the calendar, totals, units and footers."
        ),
        "n_empty": integer("Rows with no price: blanks, and halts and fillers with no trade."),
        "n_rejected": integer("Rows that can't be a bar, or whose bar was not over."),
        "n_repeats": integer("Rows that repeat a bar of this file or an earlier one."),
        "n_kept": integer("Rows stored as bars."),
        "first_rejection": text("Where the first rejected row is, and why.", null=True),
    },
    key=("kind", "file"),
    checks={"the rows add up": lambda t: t[_FATES].sum(axis=1) == t["n_rows"]},
    method=4,
)


ACTIONS = Table(
    "actions",
    "One row per split or dividend. Exact repeats count once.",
    {
        "symbol": text("The ticker."),
        "ex_date": day("The first day that trades without it."),
        "type": text("The kind of action.", among=["split", "dividend"]),
        "value": number("New shares per old, or cash per share as it was paid.", low=0),
        "source_file": text("The file that lists it."),
        "source_line": integer("Its line there."),
    },
    method=4,
)


PRICE_DOUBTS = Table(
    "price_doubts",
    "One row per doubt about a symbol's prices, whether or not it touches a call.",
    {
        "kind": text("What it is about."),
        "symbol": text("The ticker."),
        "since": instant("It touches calls held past this moment. Null for all.", null=True),
        "until": instant("And entered before this one.", null=True),
        "lead_minutes": number("And made less than this long before their entry.", null=True),
        "move_bps": number("What a buy gains by it, if the prices mislead.", null=True),
        "effect": text(
            "What happens if it touches a call. One that is `weighed` withholds only where it "
            "accounts for a tenth of the calls' gain.",
            among=["asks", "withholds", "weighed", "noted"],
        ),
        "text": text("The doubt."),
        "remedy": text("How to settle it."),
        "real_move": text("The entry of `real_moves` that settles it, if one does.", null=True),
    },
)

# What one ingest makes.
INGESTED = (BAR_FILES, BAR_SOURCES, ACTIONS, PRICE_DOUBTS)


DOWNLOADS = Table(
    "downloads",
    "One row per symbol and kind of bars that the study needs, once a fetch has finished.",
    {
        "kind": _KIND,
        "symbol": text("The ticker."),
        "first_session": day("The first session needed."),
        "last_session": day("The last finished session needed."),
        "n_held": integer("How many of those sessions are in a file, or known to have no bars."),
        "n_missing": integer("How many are not. The next fetch asks for them again."),
        "reason": text("Why sessions are missing.", null=True),
    },
    key=("kind", "symbol"),
)


ADJUSTMENTS = Table(
    "adjustments",
    "One row per symbol, ex-date and kind of action that moves earlier prices.",
    {
        "symbol": text("The ticker."),
        "ex_date": day("Prices of earlier exchange-local dates are multiplied."),
        "type": text("The kind of action.", among=["split", "dividend"]),
        "value": number("New shares per old, or the day's cash per share as the bars count them."),
        "previous_price": number("The last price before the ex-date, extended hours included."),
        "factor": number("1 / ratio, or 1 − dividend / previous price.", low=0),
    },
    key=("symbol", "ex_date", "type"),
)


PREVIEWS = {
    BAR_FILES: Preview(lambda f: {"symbols": f["symbol"].nunique(), "bars": f["n_bars"].sum()}),
    ADJUSTMENTS: Preview(tally("type")),
}

DAILY_RETURNS = Table(
    "daily_returns",
    "One row per symbol and session on which both it and the benchmark have a return.",
    {
        "symbol": text("The ticker."),
        "session": day("The session."),
        "return": number("Adjusted, from the close before, as a fraction."),
        "benchmark_return": number("The benchmark's. Zero where there is none."),
        "sigma": number("The edge test's σ, from the 60 sessions before.", low=0),
        "beta": number("Its β."),
    },
    key=("symbol", "session"),
)
