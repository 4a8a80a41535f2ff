"""Endings: how the trades ended at `own`, and how far they went for and against."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.ids import joined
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
from ambang_pipelines.display.blocks import Block, Choice, Figure, Fold, Section, Text, When
from ambang_pipelines.display.charts import Span, Strip, Strips
from ambang_pipelines.display.choices import ALL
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
    "Each call is held to the first of its stop, its take-profit, its author's close and its time "
    "limit, at prices that a follower could have had, and before costs."
)
_ELSEWHERE = (
    "A trade has no fixed length, so the rank test, the placebo, the cross-section, the size of "
    "forecasts and other ways to price do not apply to it. The edge test, the advice and the "
    "replay count open trades. Other figures leave them out, and so flatter a trader who holds "
    "on to losers."
)
_COLUMNS = (
    g.column("Ending", "ending", ENDING_NAMES.__getitem__, "text"),
    g.whole("Calls", "n"),
    g.column("Simple average, bps", "mean_bps", bps),
    g.decimal("Mean R", "mean_r"),
    g.column("Furthest for", "best_bps", bps),
    g.column("Furthest against", "worst_bps", bps),
    g.column("By the log's fills", "logged_bps", bps),
)

ENDINGS = Table(
    "endings",
    "One row per source and way in which a trade ended, or was not entered.",
    {
        "source": text("Who made the calls. Null for all sources together.", null=True),
        "ending": text("exit_reason or unfilled, as in trades, or else no_entry.", among=_ORDER),
        "n": integer("The calls."),
        "n_ambiguous": integer("Those whose last bar reached both levels."),
        "mean_bps": number("Their mean signed_bps.", null=True),
        "mean_r": number("Their mean r_multiple.", null=True),
        "best_bps": number("Their median best_bps.", null=True),
        "worst_bps": number("Their median worst_bps.", null=True),
        "logged_bps": number("Their mean logged_bps.", null=True),
    },
    key=("source", "ending"),
    method=4,
)


def endings(trades: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    ending = trades["exit_reason"].fillna(trades["unfilled"]).fillna(NO_ENTRY)
    trades = joined(trades, sources, "source").assign(ending=pd.Categorical(ending, _ORDER))
    figures = {
        "n": ("signal_id", "size"),
        "n_ambiguous": ("ambiguous", "sum"),
        "mean_bps": ("signed_bps", "mean"),
        "mean_r": ("r_multiple", "mean"),
        "best_bps": ("best_bps", "median"),
        "worst_bps": ("worst_bps", "median"),
        "logged_bps": ("logged_bps", "mean"),
    }
    together, apart = (
        trades.groupby(keys).agg(**figures).reset_index()
        for keys in (["ending"], ["source", "ending"])
    )
    return ENDINGS.typed(pd.concat([together, apart]))


def _sections(results: Results) -> Iterator[Section]:
    table = results.read(ENDINGS)
    if table.empty:
        return
    blocks: list[Block] = [
        When(Choice(source, None, is_first=source == ALL), list(_of_one_source(rows)))
        for source, rows in table.groupby(table["source"].fillna(ALL))
        if source == ALL or table["source"].nunique() > 1
    ]
    blocks.append(Fold("What does not apply to trades", [Text(_ELSEWHERE)]))
    yield Section("trades", "How did the trades end?", _LEAD, blocks)


def _of_one_source(rows: pd.DataFrame) -> Iterator[Block]:
    most = rows.loc[rows["n"].idxmax()]
    calls = count(rows["n"].sum(), "call")
    yield Finding("", f"{ENDING_NAMES[most['ending']]}: {most['n']:,} of {calls}.")
    yield g.without_empty_columns(g.grid(ENDINGS, rows, _COLUMNS, cards=True))
    if rows["best_bps"].notna().any():
        caption = "Each line runs from the median furthest against to the median furthest for."
        yield Figure([_excursions(rows.dropna(subset="best_bps"))], caption)
    n_ambiguous = int(rows["n_ambiguous"].sum())
    if n_ambiguous:
        yield Text(
            f"For {count(n_ambiguous, 'trade')}, one bar reached both levels, which counts as a "
            "stop. Finer bars would tell which came first."
        )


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
