"""Endings: how the trades ended at `own`, and how far they went for and against."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.markouts.statuses import (
    BY_CLOSE,
    BY_STOP,
    BY_TAKE_PROFIT,
    BY_TIME,
    EXIT_REASONS,
    STILL_OPEN,
    UNFILLED,
    WHY_UNFILLED,
)
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import per_cent_of_bps, spanning
from ambang_pipelines.display.blocks import Block, Figure, Fold, Section, Text
from ambang_pipelines.display.charts import Span, Strip, Strips
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count

NO_ENTRY = "no_entry"
_ORDER = (*EXIT_REASONS, *UNFILLED, NO_ENTRY)
ENDING_NAMES = {
    BY_STOP: "Stopped out",
    BY_TAKE_PROFIT: "Took profit",
    BY_CLOSE: "Closed by the author",
    BY_TIME: "Out of time",
    STILL_OPEN: "Still open",
    NO_ENTRY: "No entry bar yet",
} | {reason: f"Not filled: {why}" for reason, why in WHY_UNFILLED.items()}
_LEAD = (
    "Each call of every source is held to the first of its stop, its take-profit, its author's "
    "close and its time limit, at prices that a follower could have had, and before costs."
)
_ELSEWHERE = (
    "A trade has no fixed length, so the rank test, the placebo, the cross-section, the size of "
    "forecasts and other ways to price do not apply to it. The edge test, the advice and the "
    "replay count open trades. Other figures leave them out, and so flatter a trader who holds "
    "on to losers."
)

ENDINGS = Table(
    "endings",
    "One row per way in which a trade ended, or was not entered.",
    {
        "ending": text("exit_reason or unfilled, as in trades, or else no_entry.", among=_ORDER),
        "n": integer("The calls."),
        "n_ambiguous": integer("Those whose last bar reached both levels."),
        "mean_bps": number("Their mean signed_bps.", null=True),
        "mean_r": number("Their mean r_multiple.", null=True),
        "best_bps": number("Their median best_bps.", null=True),
        "worst_bps": number("Their median worst_bps.", null=True),
        "logged_bps": number("Their mean logged_bps.", null=True),
    },
    key=("ending",),
    method=4,
)


def endings(trades: pd.DataFrame) -> pd.DataFrame:
    ending = trades["exit_reason"].fillna(trades["unfilled"]).fillna(NO_ENTRY).rename("ending")
    found = trades.groupby(ending).agg(
        n=("signal_id", "size"),
        n_ambiguous=("ambiguous", "sum"),
        mean_bps=("signed_bps", "mean"),
        mean_r=("r_multiple", "mean"),
        best_bps=("best_bps", "median"),
        worst_bps=("worst_bps", "median"),
        logged_bps=("logged_bps", "mean"),
    )
    return ENDINGS.typed(found.loc[[name for name in _ORDER if name in found.index]].reset_index())


def _sections(results: Results) -> Iterator[Section]:
    if OWN not in results.study.horizons:
        return
    table = results.read(ENDINGS)
    columns = [
        g.column("Ending", "ending", ENDING_NAMES.__getitem__, "text"),
        g.whole("Calls", "n"),
        g.column("Simple average, bps", "mean_bps", bps),
        g.decimal("Mean R", "mean_r"),
        g.column("Furthest for", "best_bps", bps),
        g.column("Furthest against", "worst_bps", bps),
    ]
    if table["logged_bps"].notna().any():
        columns.append(g.column("By the log's fills", "logged_bps", bps))
    if table.empty:
        return
    most = table.loc[table["n"].idxmax()]
    answer = f"{ENDING_NAMES[most['ending']]}: {most['n']:,} of {count(table['n'].sum(), 'call')}."
    blocks: list[Block] = [Finding("", answer), g.grid(ENDINGS, table, columns, cards=True)]
    if table["best_bps"].notna().any():
        caption = "Each line runs from the median furthest against to the median furthest for."
        blocks.append(Figure([_excursions(table.dropna(subset="best_bps"))], caption))
    if ambiguous := int(table["n_ambiguous"].sum()):
        blocks.append(
            Text(
                f"For {count(ambiguous, 'trade')}, one bar reached both levels, which counts as a "
                "stop. Finer bars would tell which came first."
            )
        )
    blocks.append(Fold("What does not apply to trades", [Text(_ELSEWHERE)]))
    yield Section("trades", "How did the trades end?", _LEAD, blocks)


def _excursions(table: pd.DataFrame) -> Strips:
    rows = [
        Strip(
            ENDING_NAMES[ending["ending"]],
            count(ending["n"], "trade"),
            [Span(ending["worst_bps"], ending["best_bps"], "whisker")],
            None if pd.isna(ending["mean_bps"]) else ending["mean_bps"],
        )
        for ending in table.to_dict("records")
    ]
    figures = table[["worst_bps", "best_bps", "mean_bps"]].to_numpy(float).ravel()
    axis = spanning([0, *figures], "from the entry", per_cent_of_bps)
    return Strips("How far they went, and their mean return", axis, rows)


ANALYSIS = Analysis(
    endings, [ENDINGS], _sections, applies=lambda study: OWN in study.horizons, scopes=()
)
