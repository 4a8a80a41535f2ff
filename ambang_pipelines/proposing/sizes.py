"""The settings for a log's sizes: whether they are holdings or fills, and what a sale ends."""

from collections.abc import Iterable

import pandas as pd

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column, says
from ambang_pipelines.signals.closing import has_closes
from ambang_pipelines.signals.holdings import worded_weights
from ambang_pipelines.signals.layouts import with_usual_traded
from ambang_pipelines.signals.sides import DIRECTIONS, signs_of
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.signals.terms import EXIT_FIELDS
from ambang_pipelines.signals.turns import WHAT_A_SELL_DOES
from ambang_pipelines.signals.values import directions, directions_of_signs
from ambang_pipelines.signals.vocabulary import SIZE_NAMES
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

# It is money as often as it is shares.
_AMOUNT = "amount"
_HELD = "holding holdings position exposure target_pct target_percent"
_UNITS = "shares|quantity|qty|units|contracts|lots"
_FEWEST_SALES = 5


def shares_traded(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns the line for a side that is in two columns, of shares bought and sold."""
    is_open = found.keys().isdisjoint({"direction", "size"}) and "means" not in proposal.settings
    traded = with_usual_traded(cells) if is_open else None
    if traded is None:
        return None
    named = {side: traded.reading.columns[side] for side in ("bought", "sold")}
    line = Setting("found", "A row's side is that of its shares.", {"columns": named})
    return line if proposal.lacks(line) else None


def weights(
    cells: Cells, found: Found, proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """Returns the line for a log whose sizes are all that it says: holdings, or signed fills."""
    is_settled = proposal.is_given("columns", "confidence") or "means" in proposal.settings
    if is_settled or proposal.is_given("signed"):
        return None
    numeric = [c for c in columns.free(cells, found) if len(columns.numbers_of(c))]
    shares = [c for c in numeric if says(c.name, columns.WEIGHT)]
    targets = [c for c in shares if says(c.name, "target|new")]
    held = columns.named(cells, found, f"{_HELD} {SIZE_NAMES}")
    held = held if held and _holds_weights(held, cells, found) else None
    column = next(iter(targets or shares), held)
    if column is None or ("direction" in found and not _mostly_holds(found["direction"], column)):
        return None
    if not targets and _has_calls_besides([held, *shares], cells, found):
        return None

    named = {"confidence": column.name}
    if column is held and says(column.name, _UNITS):
        named["size"] = column.name
        if _sells_what_it_bought(cells, found, column, settings):
            comment = (
                f'Each row buys "{column.name}" shares, or sells them if negative. If the rows are '
                'holdings, set means = "weight" and no sells.'
            )
            fills = {"means": "score", "sells": "close", "columns": named}
            return Setting("question", comment, fills)
    values = {"means": "weight", "columns": named}
    comment = f'Each row is a holding of "{column.name}", until the next row for its symbol.'
    if len(targets or shares) == 1 and "direction" not in found:
        return Setting("found", comment, values)
    return Setting("question", f"{comment} If the rows are fills, name their side instead.", values)


def _holds_weights(column: Column, cells: Cells, found: Found) -> bool:
    """Returns whether the column has numbers, or the words of a holding.

    Beside an exit or a size, `long` and `short` are the sides of trades instead.
    """
    if len(columns.numbers_of(column)):
        return True
    has_terms = found.keys() & set(EXIT_FIELDS) or columns.named(cells, found, SIZE_NAMES)
    return not has_terms and bool(worded_weights(column).notna().mean() > 0.8)


def _has_calls_besides(sizes: Iterable[Column | None], cells: Cells, found: Found) -> bool:
    """Returns whether some other column holds a confidence, a score or a side.

    A `position` of ±1, or a `weight` that is mostly 0, would pass for one itself.
    """
    if "confidence" in found or "direction" in found:
        return "confidence" in found
    taken = {**found, **{f"size {column.name}": column for column in filter(None, sizes)}}
    return bool(columns.scores(cells, taken) or columns.candidates(cells, taken, "direction"))


def _sells_what_it_bought(
    cells: Cells, found: Found, signed_sizes: Column, settings: SignalSettings
) -> bool:
    """Returns whether the negative sizes would be sales of what the positive ones bought."""
    sizes = columns.numbers_of(signed_sizes)
    fills = _fills(cells, found, directions_of_signs(sizes), sizes, settings)
    return _sells(fills.assign(sold=fills["direction"] == "BEARISH")) is not None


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
            "sold": found.get("direction", cells.blank()).text.str.contains("(?i)sell|sold"),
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
    if is_covered.mean() >= 0.98 and len(is_covered) >= _FEWEST_SALES:
        return Setting("found", f"{comment}, so a sell ends a trade.", {"sells": "close"})
    comment += f". {WHAT_A_SELL_DOES}."
    return Setting("question", comment, {"sells": "close"})
