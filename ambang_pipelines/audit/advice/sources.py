"""The table of sources: what all the calls of each made at the main horizon, and its advice.

The advice weighs every horizon, a threshold and the forward record too. So where it does not follow
from a row's own figures, its cell says why.
"""

from typing import Annotated

import pandas as pd

from ambang_pipelines.audit.advice.answers import tone_of
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    AVOID,
    FLAT,
    FOLLOW,
    FOLLOWING,
    PROMISING,
    STYLE,
    UNPROVEN,
    WAIT,
    AdviceRow,
)
from ambang_pipelines.audit.calibration.scores import SIGNAL_CALIBRATION, SOURCE_CALIBRATION
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.tables import EDGE_CALLS
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Grid
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.store.results import Results, remembered
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count, share, short_names

CLAIMED, RIGHT = "Claimed", "Right"
_FIGURES = ["n_calls", "traded_share", "net_bps", "low_bps", "high_bps"]
# With this share of the trades closed, the rest can move a hit rate by five points at most.
_NEARLY_ALL = 0.95
SourceRow = Annotated[AdviceRow, "hit_rate", "n_scored", "open_at"]


def sources_grid(results: Results, most: int) -> Grid:
    """Returns a line for each of at most `most` sources, one for the others, and their total."""
    horizon, phrases = main_horizon(results), Phrases.of(results.study)
    rows = _at_main_horizon(results)
    labels = short_names(rows["source"].dropna())
    own, total = rows.dropna(subset="source"), rows[rows["source"].isna()]
    shown = own if len(own) <= most + 1 else _most_telling(own, most)
    together = "together" if "all" in labels else "all"
    claims = claims_probability(results.study.signals, results.read(EDGE_CALLS))
    columns = [
        g.GridColumn("Source", lambda row: labels.get(row.source, together), "text"),
        g.whole("Calls", "n_calls"),
    ]
    if claims and rows["hit_rate"].notna().any():
        columns.append(g.percent(CLAIMED, "mean_confidence"))
    if rows["hit_rate"].notna().any():
        columns.append(g.GridColumn(RIGHT, lambda row: _hit_rate(row, horizon)))
    columns += [
        g.column("After costs, bps" if phrases.audit.cost_bps else "Made, bps", "net_bps", bps),
        g.GridColumn("Range", _range),
        g.GridColumn("Advice", lambda row: _advice(row, horizon, phrases), "verdict"),
    ]
    listed, summed = (g.grid(ADVICE, frame, columns, len(frame)) for frame in (shown, total))
    lines = list(listed.rows)
    if len(shown) < len(own):
        rest = own.drop(shown.index)
        blank = [""] * (len(columns) - 2)
        lines.append([count(len(rest), "other"), f"{rest['n_calls'].sum():,.0f}", *blank])
    if len(own) != 1:
        lines += summed.rows
    phrases = phrases.trading(total["traded_share"].max())
    note = (
        f"The calls with a return so far, held {phrases.held(horizon)}, and what one made "
        f"{phrases.after_cost}. 1 bps is 0.01%. The range allows for luck, and for daily looks."
    )
    if horizon != OWN:
        note += " A call that is still open counts at its pace so far."
    elif rows["hit_rate"].notna().any():
        note += f" {RIGHT} is of the closed trades alone."
    return Grid(listed.heads, listed.styles, lines, note, cards=True)


@remembered
def ranked_sources(results: Results) -> pd.DataFrame:
    """Returns `advice`: all sources, those to follow, and last those too young to judge.

    A lone source stands for all.
    """
    advice = results.read(ADVICE)
    return _ranked(advice.dropna(subset="source") if len(advice) == 2 else advice)


def advice_column(results: Results) -> g.GridColumn:
    """Returns the column that tells the action in a row of `advice`, and its threshold."""
    phrases = Phrases.of(results.study)
    return g.GridColumn("Advice", lambda row: Tag(_action(row, phrases), tone_of(row)), "verdict")


@remembered
def _at_main_horizon(results: Results) -> pd.DataFrame:
    """Returns `advice`, ranked, with the figures of every call at that horizon in place of its own.

    `open_at` is a horizon at which some rule is not shown to lose.
    """
    tests, horizon = results.read(FOLLOWING), main_horizon(results)
    used = tests.groupby(["source", "horizon"], dropna=False)["n_calls"].transform("max") > 0
    still_open = tests[used & ~(tests["high_bps"] < 0)].sort_values("rule", kind="stable")
    still_open = still_open.drop_duplicates("source").rename(columns={"horizon": "open_at"})
    tests = tests.loc[(tests["horizon"] == horizon) & (tests["rule"] == FLAT)]
    scores = results.read(SIGNAL_CALIBRATION)
    scores = pd.concat([scores[scores["band"].isna()], results.read(SOURCE_CALIBRATION)])
    scores = scores[scores["horizon"] == horizon].rename(columns={"n": "n_scored"})
    scores = scores[["source", "n_scored", "mean_confidence", "hit_rate"]]
    rows = results.read(ADVICE).drop(columns=_FIGURES)
    rows = rows.merge(tests[["source", *_FIGURES]], "left", "source")
    rows = rows.merge(still_open[["source", "open_at"]], "left", "source")
    return _ranked(rows.merge(scores, "left", "source").fillna({"n_calls": 0}))


def _ranked(advice: pd.DataFrame) -> pd.DataFrame:
    judged = advice["action"] != WAIT
    keys = {
        "together": advice["source"].isna(),
        "followed": advice["action"] == FOLLOW,
        "promising": advice["action"] == PROMISING,
        "judged": judged,
        # By their returns, the luckiest of the young would lead.
        "merit": advice["net_bps"].where(judged, advice["n_calls"]),
    }
    order = pd.DataFrame(keys).sort_values(list(keys), ascending=False, kind="stable")
    return advice.loc[order.index]


def _most_telling(ranked: pd.DataFrame, most: int) -> pd.DataFrame:
    """Returns those with a verdict or a clear result, then the largest: never the luckiest."""
    places = {FOLLOW: 0, PROMISING: 1, AVOID: 2, STYLE: 3}
    keys = {
        "place": ranked["action"].map(places),
        "is_open": ~((ranked["low_bps"] > 0) | (ranked["high_bps"] < 0)),
        "size": -ranked["n_calls"],
    }
    chosen = pd.DataFrame(keys).sort_values(list(keys), kind="stable").index[:most]
    return ranked[ranked.index.isin(chosen)]


def _hit_rate(row: SourceRow, horizon: str) -> str:
    """Open trades count as calls but have no hit or miss yet, and they may be the losers."""
    if pd.isna(row.hit_rate):
        return g.MISSING
    if horizon == OWN and row.n_scored < _NEARLY_ALL * row.n_calls:
        return f"{share(row.hit_rate)} of {row.n_scored:,.0f} closed"
    return share(row.hit_rate)


def _range(row: SourceRow) -> str:
    if pd.isna(row.low_bps) and pd.notna(row.high_bps):
        return f"up to {bps(row.high_bps)}"
    return g.interval_text(row.low_bps, row.high_bps, bps)


def _action(row: SourceRow, phrases: Phrases, at: str = "") -> str:
    if row.action == PROMISING and row.altered:
        return "in doubt: the log was altered"
    which = "" if pd.isna(row.gate) else f": {phrases.above(row.gate).removeprefix('calls ')}"
    return f"{row.action}{at}{which}"


def _advice(row: SourceRow, horizon: str, phrases: Phrases) -> Tag:
    """Returns the action, with the reason where the row's range would suggest another."""
    if row.action in (FOLLOW, PROMISING):
        said = _action(row, phrases, "" if row.horizon == horizon else f" at {row.horizon}")
        is_unexplained = said == row.action and not row.low_bps > 0
        return Tag(f"{said}: by its forward calls" if is_unexplained else said, tone_of(row))
    reason = _why_not_favoured(row, horizon)
    return Tag(f"{row.action}: {reason}" if reason else row.action, tone_of(row))


def _why_not_favoured(row: SourceRow, horizon: str) -> str:
    if row.action == STYLE:
        return "a plain rule has it"
    if row.action == WAIT:
        return "too few days" if pd.notna(row.more_sessions) else "no return yet"
    if pd.notna(row.withheld):
        return "a gain is in doubt"
    loses = row.high_bps < 0
    if row.action == AVOID and not row.n_calls:
        return f"it lost at {row.horizon}"
    if row.action == UNPROVEN and loses and pd.notna(row.open_at):
        where = "in its surest calls" if row.open_at == horizon else f"at {row.open_at}"
        return f"no loss shown {where}"
    # What is left is a record that holds more calls than the log, as after a rotation.
    disagrees = row.low_bps > 0 or loses != (row.action == AVOID)
    return "by its forward calls" if disagrees else ""
