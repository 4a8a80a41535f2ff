"""Single calls: the best, the worst and the unpriced, each with the command that works it out."""

from typing import Any

import pandas as pd

from ambang_pipelines.audit.answer import ANSWERS, CALLS
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.markouts.words import benchmark_name, return_words
from ambang_pipelines.audit.ranks.words import UNPRICED
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Heading, Section
from ambang_pipelines.market.pairs import pairs_fitting
from ambang_pipelines.market.tables import BAR_FILES
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.tables import SOURCES
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import clipped, count, signed

TITLE = "The calls themselves"
SHOWN = 5


def calls_section(results: Results) -> Section:
    answers, markouts = results.read(ANSWERS), results.read(MARKOUTS)
    judged = answers.loc[answers["question"] == CALLS, "horizon"].dropna()
    horizon = next(iter([*judged, *markouts["horizon"].head(1)]), None)
    rows = markouts[markouts["horizon"] == horizon]
    if rows.empty:
        return Section("calls", TITLE, "There is no call to show.")
    # Reposts of one bet would fill the list.
    priced = rows.dropna(subset="adjusted_bps").drop_duplicates("cluster_id")
    best = priced[priced["adjusted_bps"] > 0].nlargest(SHOWN, "adjusted_bps")
    worst = priced[priced["adjusted_bps"] < 0].nsmallest(SHOWN, "adjusted_bps")
    unpriced = rows[rows["adjusted_bps"].isna()]
    benchmark, held = benchmark_name(results), set(results.read(BAR_FILES)["symbol"])
    earned = (
        g.column("bps", "adjusted_bps", bps),
        g.GridColumn("Why", lambda row: _moves(row, benchmark), "word"),
    )
    lacking = (
        g.whole("Such calls", "n_alike"),
        g.GridColumn("Why", lambda row: _cause(row, held), "word"),
    )
    lists = {
        "The best": (best, earned),
        "The worst": (worst, earned),
        f"The commonest of {count(len(unpriced), 'unpriced call')}": (_kinds(unpriced), lacking),
    }
    blocks: list[Block] = []
    for title, (calls, columns) in lists.items():
        if len(calls):
            named = calls.merge(results.read(SOURCES), "left", "signal_id")
            grid = g.grid(MARKOUTS, named, (_CALL, _POSTED, *columns, _EXPLAIN), cards=True)
            blocks += [Heading(title), grid]
    lead = (
        f"By their {return_words(results)} at {horizon}. A few calls prove nothing, but they can "
        "show a bad price or a misread log. Run a command in the study's folder to see its bars."
    )
    return Section("calls", TITLE, lead, blocks)


def _kinds(unpriced: pd.DataFrame) -> pd.DataFrame:
    """The first call of each status and symbol. Every status is shown before any is twice."""
    alike = unpriced.groupby(["status", "symbol"])["signal_id"].transform("size")
    kinds = unpriced.assign(n_alike=alike).drop_duplicates(["status", "symbol"])
    kinds = kinds.sort_values("n_alike", ascending=False, kind="stable")
    turn = kinds.groupby("status").cumcount().sort_values(kind="stable")
    return kinds[kinds.index.isin(turn.index[:SHOWN])]


def _call(row: Any) -> str:
    whose = "" if pd.isna(row.source) else f"{clipped(row.source)}: "
    side = "buy" if DIRECTIONS[row.direction] > 0 else "sell"
    sure = "" if pd.isna(row.confidence) else f", at {row.confidence:.2f}"
    return f"{whose}{side} {clipped(row.symbol)}{sure}"


def _moves(row: Any, benchmark: str | None) -> str:
    own = f"{clipped(row.symbol)} {signed(DIRECTIONS[row.direction] * row.signed_bps / 100, 1)}%"
    market = f", {benchmark} {signed(row.benchmark_bps / 100, 1)}%" if benchmark else ""
    return own + market + (", to its last bar" if row.status == "terminal_print" else "")


def _cause(row: Any, held: set[str]) -> str:
    if not pairs_fitting(row.symbol, held):
        return f"{clipped(row.symbol)} has no bars"
    return f"it {UNPRICED[row.status][0]}"


_CALL = g.GridColumn("Call", _call, "text")
_POSTED = g.day("Posted, UTC", "posted_at", "%Y-%m-%d %H:%M")
_EXPLAIN = g.column("Command", "signal_id", "ambang explain . {}".format, "code")
