"""The estimates within parts of the signals."""

import pandas as pd

from ambang_pipelines.audit.analyses.cuts.tables import CUTS, DIFFERENCES, WITHIN_CELLS
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip
from ambang_pipelines.audit.ranks.labels import ESTIMANDS, RHO
from ambang_pipelines.audit.ranks.sections import intervals_figure
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Heading, Section, Text
from ambang_pipelines.display.charts import Strips
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.horizons import OWN, fixed
from ambang_pipelines.wording import listing

MOST_CUTS = 8
MOST_CELLS = 8

_CELLS = (
    g.cell("Cell", "cell"),
    g.HORIZON,
    e.ESTIMAND,
    *e.ESTIMATE,
    g.percent("Above the threshold", "gate_share"),
)
_DIFFERENCES = (
    g.cell("Cell", "cell"),
    g.cell("Minus", "other"),
    g.HORIZON,
    e.ESTIMAND,
    *e.INTERVALS[1:],
    g.GridColumn(
        "Corrected for the pairs",
        lambda row: "distinct" if row.distinct else "not shown to differ",
        "word",
    ),
    e.LABEL,
)
_WITHIN = (g.text("Cut", "cut"), g.HORIZON, *e.ESTIMATE, e.measure("Pooled ρ", "pooled"))


def cuts_sections(results: Results) -> list[Section]:
    table = results.read(CUTS)
    if not table["n"].any():
        return []
    bands = table[(table["kind"] == "band") & (table["estimand"] == "mean_bps")]
    table = table[(table["kind"] != "band") & table["estimand"].isin(ESTIMANDS)]
    # The user's own cuts come before the periods, which every study has.
    groups = sorted(table.groupby(["kind", "cut"], sort=False), key=lambda g: g[0][0] == "period")
    blocks = [
        block
        for (kind, name), rows in groups[:MOST_CUTS]
        for block in _cut(results, kind, name, rows)
    ]
    if len(groups) > MOST_CUTS:
        shown = f"These are {MOST_CUTS} of {len(groups)} cuts."
        blocks.append(Text(f"{shown} `ambang query` has them all, in the table cuts."))
    blocks += g.folded(
        "ρ on ranks within each cell",
        WITHIN_CELLS,
        results.read(WITHIN_CELLS),
        _WITHIN,
        "Sources use the scale differently. This compares each only with itself.",
    )
    blocks += g.folded(
        "The simple average of each band of confidence",
        CUTS,
        bands.sort_values("position", kind="stable"),
        (g.cell("Confidence, from 0 to 1", "cell"), g.HORIZON, *e.ESTIMATE),
    )
    lead = (
        "These are for exploring: among many cells, one always looks good. To test one, "
        "preregister it. An estimate on under 30 rows is marked small."
    )
    return [Section("cuts", "Do parts of the log differ?", lead, [_answer(results), *blocks])]


def _answer(results: Results) -> Finding:
    pairs = results.read(DIFFERENCES)
    pairs = pairs[pairs["estimand"].isin(ESTIMANDS)]
    if pairs.empty:
        detail = "To compare sources or models as well, set cuts under [audit]."
        return Finding("", "Only its periods are set side by side, with no test.", detail)
    if cuts := list(pairs["cut"][pairs["distinct"]].unique()):
        return Finding("", f"Some cells differ, by {listing(map(g.shortened, cuts))}.")
    return Finding("", "No two cells are shown to differ.")


def _cut(results: Results, kind: str, name: str, rows: pd.DataFrame) -> list[Block]:
    sizes = rows.groupby("position")["n_signals"].max()
    largest = sizes.sort_values(ascending=False, kind="stable").index
    places = rows["position"].map({position: i for i, position in enumerate(largest)})
    # Where the rows are too many to show, those that give way are the smallest cells'.
    order = places if len(rows) > g.MOST_ROWS else rows["position"]
    differences = results.read(DIFFERENCES)
    differences = differences[(differences["cut"] == name) & (kind != "period")]
    differences = differences[differences["estimand"].isin(ESTIMANDS)]
    return [
        Heading(f"By {name}"),
        _figure(results, rows[(places < MOST_CELLS) & (rows["estimand"] == RHO)], len(sizes)),
        *g.folded("Every cell", CUTS, rows.iloc[order.argsort(kind="stable")], _CELLS),
        *g.folded("Differences between cells", DIFFERENCES, differences, _DIFFERENCES),
    ]


def _figure(results: Results, rho: pd.DataFrame, cells: int) -> Figure:
    """Returns ρ in each cell at the main horizon or, as trades have none, at the first other."""
    horizon = next(iter(fixed([main_horizon(results), *results.horizons])), OWN)
    rho = rho[rho["horizon"] == horizon]
    strips = [estimate_strip(row, g.cell_name(row.cell)) for row in rho.itertuples()]
    caption = (
        f"The largest {MOST_CELLS} of {cells:,} cells are drawn." if cells > MOST_CELLS else ""
    )
    return intervals_figure(
        [Strips(f"ρ {Phrases.at(horizon)}", estimate_axis(rho, RHO), strips)], caption
    )
