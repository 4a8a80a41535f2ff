"""What the estimates owe to choices and quirks; the positions; the locked hypotheses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ambang_pipelines.audit.positions.tables import POSITION_RETURNS
from ambang_pipelines.audit.preregistration.tables import HYPOTHESES, SETTINGS_TRIED
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip
from ambang_pipelines.audit.ranks.labels import RHO
from ambang_pipelines.audit.ranks.sections import intervals_figure
from ambang_pipelines.audit.ranks.tables import HEADLINE, STATISTICS
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Results, Section, Text
from ambang_pipelines.display.charts import Strips
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.report.questions import home_of
from ambang_pipelines.schemas import sensitivities as tables
from ambang_pipelines.store.table import Table

_BY_HORIZON = (g.HORIZON, g.ESTIMAND)


@dataclass(frozen=True)
class _Fold:
    title: str
    columns: Sequence[g.GridColumn]
    about: str = ""
    if_empty: str = ""
    most: int = g.MOST_ROWS


_FOLDS = {
    tables.REPEATS: _Fold(
        "Repeats of one bet",
        (*_BY_HORIZON, g.word("Counting", "variant"), *g.ESTIMATE),
        "Signals on one symbol, session and side that arrive together form a cluster.",
    ),
    tables.CLUSTER_PROFILE: _Fold(
        "Clusters by size",
        (
            g.whole("Size", "size"),
            g.whole("Clusters", "n_clusters"),
            g.whole("Signals", "n_signals"),
            g.percent("Share", "share"),
            g.decimal("Mean confidence", "mean_confidence", ".2f"),
        ),
    ),
    tables.PRICE_BASIS: _Fold(
        "Other ways to price",
        (
            *_BY_HORIZON,
            g.GridColumn(
                "Choice",
                lambda r: f"{r.choice}: {r.variant}".replace("_", " ") + " (in use)" * r.in_use,
                "word",
            ),
            *g.ESTIMATE,
        ),
        "One choice varies at a time. An option that these prices don't allow is undefined.",
    ),
    tables.BETA: _Fold(
        "Beta",
        (*_BY_HORIZON, g.word("Hedge", "hedge"), *g.ESTIMATE),
        "The benchmark is subtracted once (unit), or beta times (fitted). The exposure is what "
        "beta alone earned. A beta takes 60 daily returns before the signal.",
    ),
    tables.BOOK_MIX: _Fold(
        "The book's lean",
        (
            g.HORIZON,
            g.word("Of", "scope"),
            g.whole("n", "n"),
            g.percent("Long", "long_share"),
            g.decimal("Mean beta", "mean_beta", ".2f"),
            g.whole("No beta", "n_no_beta"),
            g.decimal("ρ of beta and confidence", "beta_confidence_spearman", "+.3f"),
            g.decimal("Benchmark over the span, bps", "benchmark_span_bps", "+,.0f"),
        ),
    ),
    tables.REPEATED_CONTENT: _Fold(
        "Repeated content",
        (
            g.word("Shared", "shared"),
            g.text("Value", "value"),
            g.whole("Signals", "n_signals"),
            g.whole("Symbols", "n_symbols"),
            g.day("First", "first_at"),
            g.day("Last", "last_at"),
        ),
        "These signals look like one post. None was removed.",
        "Repeated content: no signals share an id, a text, or a source, symbol and time.",
        g.MOST_EXAMPLES,
    ),
    SETTINGS_TRIED: _Fold(
        "Gates and filters tried",
        (
            g.whole("Attempt", "attempt"),
            g.decimal("Gate", "gate", "g"),
            g.text("Filter", "where"),
            g.day("From", "start"),
            g.day("To", "end"),
            g.flags("Note", {"in_use": "this run"}),
        ),
    ),
    tables.ANCHORS: _Fold(
        "Other anchors",
        (g.text("Anchor", "anchor"), *_BY_HORIZON, *g.ESTIMATE, g.whole("No time", "n_unjoined")),
        "The same signals, entered from another time than posted_at.",
        "Other anchors: none is named. Set anchors under [audit] to mark from another time.",
    ),
    tables.LATENCIES: _Fold(
        "Latencies",
        (
            g.text("From", "since"),
            g.text("To", "until"),
            g.whole("n", "n"),
            g.whole("Out of order", "n_negative"),
            g.decimal("Median, s", "median_seconds", ",.1f"),
            g.decimal("90th percentile, s", "p90_seconds", ",.1f"),
            g.decimal("Longest, s", "max_seconds", ",.1f"),
        ),
    ),
}
# What each table's rows are called in the chart, and which of them differ from the study's own.
_VARIANTS: dict[Table, tuple[str, Callable[[Any], bool]]] = {
    STATISTICS: ("as in this study", lambda _: True),
    tables.REPEATS: ("repeats: {row.variant}", lambda row: row.variant != "all_rows"),
    tables.PRICE_BASIS: ("{row.choice}: {row.variant}", lambda row: not row.in_use),
    tables.BETA: ("hedged by beta, for the {row.n:,} with one", lambda row: row.hedge == "fitted"),
}
_HYPOTHESES = (
    g.text("Name", "name"),
    g.word("State", "state"),
    g.word("Verdict", "verdict"),
    g.day("Locked", "locked_at"),
    g.day("Holdout from", "holdout_from"),
    g.column("Hash", "claim_hash", lambda sha256: sha256[:12], "date"),
)


def sensitivities(results: Results) -> Section:
    folds: list[Block] = [
        block
        for table, fold in _FOLDS.items()
        for block in g.folded(
            fold.title,
            table,
            results.read(table),
            fold.columns,
            fold.about,
            fold.if_empty,
            fold.most,
        )
    ]
    # The reasons for what is absent follow the tables.
    folds.sort(key=lambda block: isinstance(block, Text))
    return Section(
        "sensitivities",
        "Sensitivities",
        "How much the estimates owe to a choice of method, or to a quirk of the data. These "
        "intervals are 95% each, and not corrected for their number.",
        [*_findings(results, "sensitivities"), *_variants(results), *folds],
    )


def positions(results: Results) -> Section:
    title, returns = "Positions", results.read(POSITION_RETURNS)
    if returns.empty:
        why = "None is given. Add [positions] to set what was traded beside what was signalled."
        return Section("positions", title, "There is none." if results.study.positions else why)
    columns = (g.ESTIMAND, g.HORIZON, *g.ESTIMATE, g.whole("Matched", "n_matched"))
    return Section(
        "positions",
        title,
        "What was really traded, against the benchmark.",
        [
            *_findings(results, "positions"),
            *g.folded("Every measure", POSITION_RETURNS, returns, columns),
        ],
    )


def hypotheses(results: Results) -> Section:
    title, locked = "Preregistered hypotheses", results.read(HYPOTHESES)
    if locked.empty:
        why = "There is none. Add a [[hypothesis]], and lock it with `ambang preregister`."
        return Section("hypotheses", title, why)
    return Section(
        "hypotheses",
        title,
        "Each is judged on a holdout of the latest signals, and corrected for the number tried.",
        [
            *_findings(results, "hypotheses"),
            *g.folded("The locks", HYPOTHESES, locked, _HYPOTHESES),
        ],
    )


def _variants(results: Results) -> list[Figure]:
    """ρ at the headline's horizon, under each other choice that these data allow."""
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
    chart = Strips(f"ρ at {horizon}", axis, [estimate_strip(row, name) for name, row in rows])
    return [intervals_figure([chart], "The tables have every horizon, and the gate's mean.")]


def _findings(results: Results, section: str) -> list[Finding]:
    return [each for each in results.findings.sensitivities if home_of(each) == section]
