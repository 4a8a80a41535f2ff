"""Where the rows went, and which of the signals have a price."""

import pandas as pd

from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.markouts.statuses import PRICED, STATUSES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import Axis
from ambang_pipelines.display.blocks import Figure, Section
from ambang_pipelines.display.charts import Span, Strip, Strips
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.signals.findings import funnel_chart
from ambang_pipelines.signals.tables import FUNNEL, REJECTED_ROWS
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing, share

_REJECTED = (
    g.text("File", "file"),
    g.column("Line", "line", str),
    g.text("Column", "field"),
    g.text("Value", "value"),
    g.text("Why", "reason"),
)


def other_markets(results: Results) -> str:
    """Returns where the rest of a log of several markets is audited."""
    studies = results.study.signals.other_markets if results.study.signals else ()
    return f"The filter leaves other markets to {listing(studies, 20)}." if studies else ""


def funnel(results: Results) -> Section:
    horizons, capped = results.charted(8)
    counts = _by_status(results)
    totals = counts[list(STATUSES)].sum(axis="columns")
    rows = zip(counts["horizon"], counts[list(PRICED)].sum(axis="columns"), totals, strict=True)
    priced = [
        Strip(
            f"priced {Phrases.at(horizon)}",
            f"{n:,} ({share(n / total)})" if total else "0",
            [Span(0, 1, "track"), *([Span(0, n / total, "kept")] if n else [])],
        )
        for horizon, n, total in rows
        if horizon in horizons
    ]
    statuses = (g.HORIZON, *(g.whole(name, name) for name in STATUSES if counts[name].any()))
    return Section(
        "funnel",
        "Where did the rows go?",
        "Every row that was read is counted once, at the stage where it stopped.",
        [
            _answer(results, counts),
            Figure(
                [funnel_chart(results.read(FUNNEL), results.study.audit.calendar)],
                other_markets(results),
            ),
            Figure(
                [Strips("", Axis(0, 1), priced)],
                f"The estimates rest on the priced calls alone.{capped}",
            ),
            *g.folded("Calls by status", MARKOUTS, counts, statuses),
            *g.folded(
                "Unreadable rows",
                REJECTED_ROWS,
                results.read(REJECTED_ROWS),
                _REJECTED,
                most=g.MOST_EXAMPLES,
            ),
        ],
    )


def _answer(results: Results, counts: pd.DataFrame) -> Finding:
    n, horizon = results.read(FUNNEL).set_index("stage")["n"], main_horizon(results)
    priced = counts.set_index("horizon").loc[horizon, list(PRICED)].sum()
    calls = f"{count(n['rows'], 'row')} gave {count(n['equities'], 'call')}"
    held = Phrases.of(results.study).held(horizon)
    return Finding("", f"{calls}. Held {held}, {priced:,} are priced from entry to exit.")


def _by_status(results: Results) -> pd.DataFrame:
    counts = results.read(MARKOUTS).groupby(["horizon", "status"]).size()
    wide = counts.unstack(fill_value=0)
    wide = wide.reindex(index=results.horizons, columns=list(STATUSES), fill_value=0)
    return wide.rename_axis("horizon").reset_index()
