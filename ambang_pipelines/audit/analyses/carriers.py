"""What carries a result: one symbol, one week, or one bet that was made many times?

The carrier is the symbol, or the week of entry, whose calls add most to the result in its own
direction. Its share is their sum over the sum of all: above 1 if the rest go the other way.
"""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, fold, when_held
from ambang_pipelines.audit.answer import CALLS, GATE
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.tables import EDGE, POSITIVE
from ambang_pipelines.audit.ids import matched
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.rows import TableRow
from ambang_pipelines.stats.calibration import FEWEST_CALLS
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, day, integer, number, text
from ambang_pipelines.wording import share, signed

KEY = ["source", "question", "horizon"]
# Among fewer symbols or weeks, one of them is bound to be about half.
FEWEST_PARTS = 4
_MOST_LINES = 3

CARRIERS = Table(
    "carriers",
    "One row per source, horizon and set of priced calls: how much of its mean is one thing.",
    {
        "source": text("Who made the calls. Null for all sources together.", null=True),
        "question": text("Every call, or those at or above the gate.", among=[CALLS, GATE]),
        "horizon": text("The horizon."),
        "n": integer("The priced calls."),
        "mean_bps": number("Their mean adjusted return."),
        "n_symbols": integer("Their symbols."),
        "symbol": text("The one that adds most to the mean."),
        "symbol_share": number("Its share of the sum. Null if that is zero.", null=True),
        "without_symbol_bps": number("The mean of the others.", null=True),
        "n_weeks": integer("The weeks in which they were entered."),
        "week": day("The Monday of the one that adds most."),
        "week_share": number("Its share of the sum.", null=True),
        "without_week_bps": number("The mean of the others.", null=True),
        "n_bets": integer("The distinct symbols, sides and sessions."),
        "once_bps": number("The mean with each of those counted once."),
    },
    key=tuple(KEY),
)
CarrierRow = Annotated[TableRow, CARRIERS]


def carriers(markouts: pd.DataFrame, edge_calls: pd.DataFrame) -> pd.DataFrame:
    used = markouts[["signal_id", "horizon", "symbol", "direction", "session", "adjusted_bps"]]
    priced = matched(used.dropna(subset="adjusted_bps"), taking_part(edge_calls), "source", "gated")
    # Each of the many groupings below would otherwise hash these texts again.
    priced = priced.astype(dict.fromkeys(["horizon", "source", "symbol", "direction"], "category"))
    priced["week"] = priced["session"] - pd.to_timedelta(priced["session"].dt.day_of_week, "D")
    return CARRIERS.stack(
        _carried(rows, whose).assign(question=question)
        for question, rows in ((CALLS, priced), (GATE, priced[priced["gated"]]))
        for whose in (["horizon"], ["horizon", "source"])
    )


def _carried(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    def sums(*more: str) -> pd.DataFrame:
        return rows.groupby([*keys, *more])["adjusted_bps"].agg(["sum", "size", "mean"])

    whole, bets = sums(), sums("symbol", "direction", "session")["mean"].groupby(keys)
    found = {"n": whole["size"], "mean_bps": whole["mean"]}
    found |= {"n_bets": bets.size(), "once_bps": bets.mean()}
    for name in ("symbol", "week"):
        parts = sums(name).reset_index(name)
        parts["pull"] = parts["sum"] * np.sign(whole["sum"]).reindex(parts.index)
        top = parts.sort_values("pull", ascending=False, kind="stable").groupby(keys).first()
        others = whole["size"] - top["size"]
        found |= {
            f"n_{name}s": parts.groupby(keys).size(),
            name: top[name],
            f"{name}_share": top["sum"] / whole["sum"].where(whole["sum"] != 0),
            f"without_{name}_bps": (whole["sum"] - top["sum"]) / others.where(others > 0),
        }
    table = pd.DataFrame(found).reset_index()
    return table if "source" in table else table.assign(source=None)


def _findings(results: Results) -> Iterator[Finding]:
    """Yields what carries the results that the edge test found.

    With none, of those that look best.
    """
    table = results.read(CARRIERS).merge(results.read(EDGE)[[*KEY, "verdict"]], on=KEY)
    table = table[(table["mean_bps"] > 0) & (table["n"] >= FEWEST_CALLS)]
    found = table[table["verdict"] == POSITIVE]
    shown = (found if len(found) else table).sort_values("mean_bps", ascending=False)
    shown = shown.drop_duplicates(["horizon", "n", "mean_bps"])
    if shown.empty:
        return
    carried = [row for row in shown.itertuples() if _carrier(row)]
    if len(found) and carried:
        top = carried[0]
        held = when_held(results, [top.horizon])
        answer = f"{held}, over half of what {_whose(top)} made comes from {_carrier(top)}."
        lines = tuple(map(_line, carried[:_MOST_LINES]))
        yield Finding("Carriers", answer, "Ask whether that can recur.", lines, "unknown")
        return
    answer = "No edge was found, so these are the means that look best."
    if len(found):
        answer = "No edge that was found rests mostly on one symbol or one week."
    yield Finding("Carriers", answer, numbers=tuple(map(_line, shown[:_MOST_LINES].itertuples())))


def _carrier(row: CarrierRow) -> str | None:
    if row.n_symbols >= FEWEST_PARTS and row.symbol_share > 0.5:
        return str(row.symbol)
    if row.n_weeks >= FEWEST_PARTS and row.week_share > 0.5:
        return f"the week of {row.week:%Y-%m-%d}"
    return None


def _whose(row: CarrierRow) -> str:
    owner = "the" if pd.isna(row.source) else f"{g.shortened(row.source)}'s"
    return f"{owner} calls at the threshold" if row.question == GATE else f"{owner} calls"


def _line(row: CarrierRow) -> str:
    parts = (
        (row.symbol, row.symbol_share, row.without_symbol_bps),
        (f"the week of {row.week:%Y-%m-%d}", row.week_share, row.without_week_bps),
    )
    clauses = [
        f"{name} is {share(part)} of it, and the rest made {signed(rest)}"
        if pd.notna(rest)
        else f"all of it is {name}"
        for name, part, rest in parts
    ]
    once = f"with each bet counted once {signed(row.once_bps)}"
    mean = f"{_whose(row)}, {row.horizon}: {signed(row.mean_bps)} bps"
    return "; ".join([mean, *clauses, once])


_FOLD = fold(
    "Every source and horizon",
    CARRIERS,
    g.HORIZON,
    g.of_all("Source", "source"),
    g.word("Of", "question"),
    g.whole("n", "n"),
    g.column("Simple average", "mean_bps", signed),
    g.text("Symbol", "symbol"),
    g.percent("Share", "symbol_share"),
    g.column("Without", "without_symbol_bps", signed),
    g.day("Week", "week"),
    g.percent("Share", "week_share"),
    g.column("Without", "without_week_bps", signed),
    g.column("Each bet once", "once_bps", signed),
)


def _sections(results: Results) -> Iterator[Section]:
    lead = (
        "Simple averages in bps, before costs. A bet is a symbol, a side and a day. "
        "Leaving out the best part lowers any mean, and one near zero has shares over 100%."
    )
    if blocks := [*_findings(results), *_FOLD(results)]:
        yield Section("carriers", "What carries a result?", lead, blocks)


ANALYSIS = Analysis(carriers, [CARRIERS], _sections, _findings)
