"""The settings of a log that says more than a direction: its exits, sizes, fills and outcomes."""

import re

import pandas as pd

from ambang_pipelines.audit.reading.claims import outcome_numbers
from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column, says
from ambang_pipelines.signals.closing import has_closes
from ambang_pipelines.signals.layouts import with_usual_traded
from ambang_pipelines.signals.sides import DIRECTIONS, signs_of
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.signals.terms import EXIT_FIELDS
from ambang_pipelines.signals.turns import WHAT_A_SELL_DOES
from ambang_pipelines.signals.values import directions
from ambang_pipelines.signals.vocabulary import DISTANCES, LEVEL_NAMES, SIZE_NAMES
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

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
# It is money as often as it is shares.
_AMOUNT = "amount"
_UNITS = "shares|quantity|qty|units|contracts|lots"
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


def shares_traded(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns the line for a side that is in two columns, of shares bought and sold."""
    is_open = found.keys().isdisjoint({"direction", "size"}) and "means" not in proposal.settings
    traded = with_usual_traded(cells) if is_open else None
    if traded is None:
        return None
    named = {side: traded.reading.columns[side] for side in ("bought", "sold")}
    line = Setting("found", "A row's side is that of its shares.", {"columns": named})
    return line if proposal.lacks(line) else None


def weights(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns the line for a log of holdings or target weights, which states no trades."""
    is_settled = proposal.is_given("columns", "confidence") or "means" in proposal.settings
    if is_settled or proposal.is_given("signed"):
        return None
    numeric = [c for c in columns.free(cells, found) if len(columns.numbers_of(c))]
    shares = [c for c in numeric if says(c.name, columns.WEIGHT)]
    targets = [c for c in shares if says(c.name, "target|new")]
    held = columns.named(cells, found, f"holding holdings position {SIZE_NAMES}")
    held = held if held and len(columns.numbers_of(held)) else None
    column = next(iter(targets or shares), held)
    if column is None or ("direction" in found and not _mostly_holds(found["direction"], column)):
        return None
    # A `position` of ±1, or a `weight` that is mostly 0, would pass for a side or a score itself.
    taken = {**found, **{f"held {its.name}": its for its in filter(None, [held, *shares])}}
    has_calls = "direction" not in found and (
        columns.scores(cells, taken) or columns.candidates(cells, taken, "direction")
    )
    if not targets and ("confidence" in found or has_calls):
        return None
    named = {"confidence": column.name}
    if column is held and says(column.name, _UNITS):
        named["size"] = column.name
    values = {"means": "weight", "columns": named}
    comment = f'Each row is a holding of "{column.name}", until the next row for its symbol.'
    if len(targets or shares) == 1 and "direction" not in found:
        return Setting("found", comment, values)
    return Setting("question", f"{comment} If the rows are fills, name their side instead.", values)


def _mostly_holds(actions: Column, sizes: Column) -> bool:
    """Returns whether most rows that have a size say no more than `hold`."""
    amounts = columns.numbers_of(sizes)
    sides = directions(actions, {}).values[amounts.index[amounts != 0]]
    return bool((sides == "NEUTRAL").mean() > 0.8)


def sales_and_sizes(
    cells: Cells, found: Found, raw: pd.DataFrame, proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """Returns the next line about a log's sizes, and whether its sells close its buys."""
    if settings.means == "weight" or "direction" not in found:
        return None
    size = found.get("size") or columns.named(cells, found, f"{SIZE_NAMES} {_AMOUNT}")
    if size is None:
        return None
    sizes = columns.numbers_of(size)
    if sizes.empty:
        return None
    sides = directions(found["direction"], settings.directions).values
    if sizes.reindex(sides.index)[sides.isin(DIRECTIONS)].isna().mean() > 0.01:
        # A call with no size could not be read.
        return None
    lines = []
    is_open = "sells" not in proposal.settings and not proposal.is_given("sells")
    if is_open and "closed_at" not in found and not settings.needs_bars:
        lines.append(_sells(_fills(cells, found, sides, sizes, settings)))
    has_exits = (
        settings.sells == "close" or has_closes(raw) or any(field in found for field in EXIT_FIELDS)
    )
    # Sales that match their purchases show an amount to be one of shares.
    is_of_shares = settings.sells == "close" or not says(size.name, _AMOUNT)
    if has_exits and is_of_shares and "size" not in found:
        lines.append(Setting("found", "", {"columns": {"size": size.name}}))
    return next((line for line in lines if line and proposal.lacks(line)), None)


def _fills(
    cells: Cells, found: Found, sides: pd.Series, sizes: pd.Series, settings: SignalSettings
) -> pd.DataFrame:
    """Returns the log's buys and sells, in order of time."""
    source = source_column(cells.frame, settings.source)
    rows = pd.DataFrame(
        {
            "posted_at": found["posted_at"].times("UTC").values,
            "source": cells.frame.get(source, ""),
            "symbol": found["symbol"].text,
            "direction": sides,
            "sold": found["direction"].text.str.contains("(?i)sell|sold"),
            "size": sizes.abs(),
        }
    )
    rows = rows[rows["direction"].isin(DIRECTIONS)].dropna(subset=["size", "symbol"])
    return rows.sort_values("posted_at", kind="stable")


def _sells(rows: pd.DataFrame) -> Setting | None:
    """Returns the line for `sells`, by the share of sales that an earlier purchase covers."""
    books = [rows["source"].fillna(""), rows["symbol"]]
    held = (rows["size"] * signs_of(rows["direction"])).groupby(books).cumsum()
    is_covered = (held >= -1e-6 * rows["size"])[rows["sold"]]
    if is_covered.empty or is_covered.mean() < 0.8:
        return None
    comment = (
        f"{is_covered.sum():,} of {count(len(is_covered), 'sell')} are of shares that were bought "
        "earlier in the log"
    )
    if is_covered.mean() >= 0.98 and len(is_covered) >= _FEWEST_ROWS:
        return Setting("found", f"{comment}, so a sell ends a trade.", {"sells": "close"})
    comment += f". {WHAT_A_SELL_DOES}."
    return Setting("question", comment, {"sells": "close"})
