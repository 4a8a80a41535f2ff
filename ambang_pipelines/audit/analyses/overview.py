"""The head of the report's section on sensitivities: ρ under every other choice, in one chart."""

from collections.abc import Callable

import pandas as pd

from ambang_pipelines.audit.analyses.beta import BETA
from ambang_pipelines.audit.analyses.price_basis import PRICE_BASIS
from ambang_pipelines.audit.analyses.repeats import REPEATS
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip
from ambang_pipelines.audit.ranks.labels import RHO
from ambang_pipelines.audit.ranks.sections import intervals_figure
from ambang_pipelines.audit.ranks.tables import HEADLINE, STATISTICS
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.blocks import Block, Section
from ambang_pipelines.display.charts import Strips
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.rows import TableRow
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.wording import count

# What each table's rows are called in the chart, and which of them differ from the study's own.
_VARIANTS: dict[Table, tuple[str, Callable[[TableRow], bool]]] = {
    STATISTICS: ("as in this study", lambda _: True),
    REPEATS: ("repeats: {row.variant}", lambda row: row.variant != "all_rows"),
    PRICE_BASIS: ("{row.choice}: {row.variant}", lambda row: not row.in_use),
    BETA: ("hedged by beta, for the {row.n:,} with one", lambda row: row.hedge == "fitted"),
}


def sensitivities_section(results: Results) -> Section:
    return Section(
        "sensitivities",
        "Does the method matter?",
        "How much the estimates owe to a choice of method, or to a quirk of the data. These "
        "intervals are 95% each, and not corrected for their number.",
        _variants(results),
    )


def _variants(results: Results) -> list[Block]:
    """Returns ρ at the headline's horizon, under each other choice that these data allow."""
    horizon = results.read(HEADLINE)["horizon"].iloc[0]
    rows = [
        (name.format(row=row).replace("_", " "), row)
        for table, (name, wanted) in _VARIANTS.items()
        for row in results.read(table).itertuples()
        if (row.horizon, row.estimand) == (horizon, RHO) and pd.notna(row.estimate) and wanted(row)
    ]
    if not rows:
        return []
    axis = estimate_axis(pd.DataFrame([row._asdict() for _, row in rows]), RHO)
    chart = Strips(
        f"ρ {Phrases.at(horizon)}", axis, [estimate_strip(row, name) for name, row in rows]
    )
    low, high = (figure(end(row.estimate for _, row in rows), RHO) for end in (min, max))
    answer = f"By {count(len(rows), 'method')}, ρ {Phrases.at(horizon)} runs from {low} to {high}."
    caption = "The tables have every horizon, and the threshold's mean."
    return [Finding("", answer), intervals_figure([chart], caption)]
