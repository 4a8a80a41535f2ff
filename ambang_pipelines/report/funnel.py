"""Where the rows went, and which of the signals have a price."""

import pandas as pd

from ambang_pipelines.audit.markouts.statuses import STATUSES
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks.labels import RHO
from ambang_pipelines.audit.ranks.tables import STATISTICS
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import Axis
from ambang_pipelines.display.blocks import Figure, Section
from ambang_pipelines.display.charts import Span, Strip, Strips
from ambang_pipelines.signals.findings import funnel_chart
from ambang_pipelines.signals.tables import FUNNEL, REJECTED_ROWS
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import listing, share

_REJECTED = (
    g.text("File", "file"),
    g.column("Line", "line", str),
    g.text("Column", "field"),
    g.text("Value", "value"),
    g.text("Why", "reason"),
)


def other_markets(results: Results) -> str:
    """Where the rest of a log of several markets is audited."""
    studies = results.study.signals.other_markets if results.study.signals else ()
    return f"The filter leaves other markets to {listing(studies, 20)}." if studies else ""


def funnel(results: Results) -> Section:
    horizons, capped = results.charted(8)
    statistics = results.read(STATISTICS)
    rho = statistics[(statistics["estimand"] == RHO) & statistics["horizon"].isin(horizons)]
    priced = [
        Strip(
            f"priced at {row.horizon}",
            f"{row.n:,} ({share(row.coverage)})" if row.n_signals else "0",
            [Span(0, 1, "track"), *([Span(0, row.coverage, "kept")] if row.n else [])],
        )
        for row in rho.itertuples()
    ]
    statuses = (g.HORIZON, *(g.whole(each, each) for each in STATUSES))
    return Section(
        "funnel",
        "Where the rows went",
        "Every row that was read is counted once, at the stage where it stopped.",
        [
            Figure(
                [funnel_chart(results.read(FUNNEL), results.study.audit.calendar)],
                other_markets(results),
            ),
            Figure(
                [Strips("", Axis(0, 1), priced)],
                f"The estimates rest on the priced signals alone.{capped}",
            ),
            *g.folded("Signals by status", MARKOUTS, _by_status(results), statuses),
            *g.folded(
                "Unreadable rows",
                REJECTED_ROWS,
                results.read(REJECTED_ROWS),
                _REJECTED,
                most=g.MOST_EXAMPLES,
            ),
        ],
    )


def _by_status(results: Results) -> pd.DataFrame:
    counts = results.read(MARKOUTS).groupby(["horizon", "status"]).size()
    wide = counts.unstack(fill_value=0)
    wide = wide.reindex(index=results.horizons, columns=list(STATUSES), fill_value=0)
    return wide.rename_axis("horizon").reset_index()
