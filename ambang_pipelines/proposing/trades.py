"""The settings of a log that says more than a direction: its exits, fills and outcomes."""

import re

import pandas as pd

from ambang_pipelines.audit.reading.claims import outcome_numbers
from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column, says
from ambang_pipelines.signals.terms import EXIT_FIELDS
from ambang_pipelines.signals.vocabulary import DISTANCES, LEVEL_NAMES

# Each field's names, best first.
_NAMES = {
    "closed_at": "closed_at close_date close_time close_datetime close_timestamp date_closed "
    "exit_at exit_time exit_date exit_datetime exit_timestamp exited_at",
    "entry_price": "entry_price entry open_rate fill_price",
    "exit_price": "exit_price exit close_rate",
    **LEVEL_NAMES,
    "outcome": "pnl_pct pnl_percent profit_pct profit_percent profit_ratio return_pct "
    "realized_return actual_return pnl profit realized_pnl net_pnl actual_direction "
    "outcome result correct is_correct was_correct",
}
# Beside a stop, a target is where the trade ends, and no forecast.
_TARGETS = "target target_price price_target"
_OPENED = "opened_at open_date open_time open_datetime entry_time entry_date entry_at entered_at"
_FREQTRADE = {
    "posted_at": "open_date",
    "symbol": "pair",
    "closed_at": "close_date",
    "entry_price": "open_rate",
    "exit_price": "close_rate",
    "size": "amount",
}
_FEWEST_ROWS = 5
_A_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|^1\d{9}")


def is_freqtrade(cells: Cells) -> bool:
    return all(name in cells.frame for name in _FREQTRADE.values())


def freqtrade(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns the next line for freqtrade's trades, from a backtest or from a bot.

    Their stops are not used: each is where it had trailed to, and the close already holds it.
    """
    if not is_freqtrade(cells):
        return None
    named = dict(_FREQTRADE)
    profit = columns.named(cells, {}, "profit_ratio close_profit")
    if profit:
        named["outcome"] = profit.name
    lines = []
    if "is_short" in cells.frame:
        named["direction"] = "is_short"
        words = columns.sides_by_flag(cells.column("is_short"))
        lines.append(Setting("found", "", {"directions": words}))
    elif not cells.find("direction"):
        lines.append(Setting("found", "", {"constants": {"direction": "long"}}))
    lines.append(Setting("found", "These are freqtrade's trades.", {"columns": named}))
    if not cells.frame["open_date"].str.contains(r"Z$|[-+]\d\d:\d\d$").all():
        lines.append(Setting("found", "freqtrade keeps its times in UTC.", {"timezone": "UTC"}))
    return next(filter(proposal.lacks, lines), None)


def trading_agents(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns the line for TradingAgents' decisions, if any states a target or a horizon."""
    terms = {"take_profit": "price_target", "horizon": "time_horizon"}
    if not {*terms.values(), "realized_over"} <= set(cells.frame) or proposal.is_given("means"):
        return None
    comment = "Each decision is held to its price target, or to the end of its horizon."
    line = Setting("found", comment, {"columns": terms})
    is_stated = cells.frame[list(terms.values())].notna().any(axis=None)
    return line if is_stated and proposal.lacks(line) else None


def fees_bps(cells: Cells) -> float | None:
    """Returns the mean fee for a round trip that freqtrade's trades state."""
    if not (is_freqtrade(cells) and {"fee_open", "fee_close"} <= set(cells.frame)):
        return None
    fees = [columns.numbers_of(cells.column(name)).mean() for name in ("fee_open", "fee_close")]
    return None if pd.isna(sum(fees)) else round(1e4 * float(sum(fees)), 1)


def trade_columns(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns the line for the columns that are named for a part of a trade, and hold one."""
    if is_freqtrade(cells):
        return None
    known = dict(found)
    for field, names in _NAMES.items():
        if field == "take_profit" and "stop" in known and not proposal.is_given("means"):
            names += f" {_TARGETS}"
        if field in known or proposal.is_given("columns", field):
            continue
        column = columns.named(cells, known, names)
        if column and _holds(field, column, cells, known):
            known[field] = column
    if "closed_at" in known and "posted_at" not in known:
        opened = columns.named(cells, known, _OPENED)
        known |= {"posted_at": opened} if opened else {}
    new = {field: column.name for field, column in known.items() if field not in found}
    comment = ""
    if new.keys() & {"outcome", "entry_price", "exit_price"}:
        comment = "The log's own fills and outcomes only check the reading, and enter no verdict."
    line = Setting("found", comment, {"columns": new})
    return line if proposal.lacks(line) else None


def _holds(field: str, column: Column, cells: Cells, known: Found) -> bool:
    """Returns whether the column's values can be this field's."""
    text = column.text.dropna()
    if text.empty:
        return False
    if field == "outcome":
        return bool(outcome_numbers(column).notna().any())
    if field.endswith("_pct"):
        return field.removesuffix("_pct") not in known and _holds_distances(column)
    if field == "limit" and not any(name in known for name in EXIT_FIELDS):
        return False
    if field == "closed_at":
        # In a log that is kept beside its bars, this is the end of a bar.
        is_bar = bool(cells.find("high") and cells.find("low"))
        return not is_bar and text.str.contains(_A_DATE).mean() > 0.8
    prices = columns.numbers_of(column)
    if (
        prices.empty
        or (prices < 0).any()
        or prices.isin([0, 1]).all()
        or text.str.contains("%").any()
    ):
        return False
    if "entry_price" not in known:
        # A number that never changes, or that several symbols share, is a distance, such as 0.02.
        if field != "entry_price" and prices.nunique() == 1 and len(prices) > _FEWEST_ROWS:
            return False
        symbols = known.get("symbol", cells.blank()).text[prices.index]
        return bool((symbols.groupby(prices).transform("nunique") > 1).mean() < 0.8)
    ratios = (prices[prices > 0] / columns.numbers_of(known["entry_price"])).dropna()
    return bool(ratios.empty or 1 / 3 < ratios.median() < 3)


def _holds_distances(column: Column) -> bool:
    """Returns whether its name or every cell says per cent. Under `stop`, 5 may be a price."""
    is_marked = says(column.name, "pct|percent") or column.text.dropna().str.contains("%").all()
    return bool(is_marked and (columns.numbers_of(column) != 0).any())


def distance_unit(found: Found, proposal: Proposal) -> Setting | None:
    """Returns the line for distances that can't be fractions. About any others, the reader asks."""
    named = [found[field] for field in DISTANCES.values() if field in found]
    is_percent = named and all(columns.numbers_of(column).abs().median() >= 1 for column in named)
    line = Setting("found", "A stop or a take-profit of 5 is 5%.", {"distance_unit": "percent"})
    return line if is_percent and proposal.lacks(line) else None
