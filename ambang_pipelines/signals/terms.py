"""What a row says of its trade: its levels, size and close, and the log's own result and fills.

Each is read only where `columns` names it. What can't be read of the result or the fills is
missing, and never costs a row its place: an outcome must not decide which calls count.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.reading import Column, Parsed, is_blank
from ambang_pipelines.reading.numbers import IN_PARTS
from ambang_pipelines.signals import tables
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

_LEVELS = {"stop": tables.STOP, "take_profit": tables.TAKE_PROFIT, "limit": tables.LIMIT}
_FILLS = {"entry_price": tables.ENTRY_PRICE, "exit_price": tables.EXIT_PRICE}
TRADE_FIELDS = (*_LEVELS, "size", "closed_at", "outcome", *_FILLS)
# These are written after the call was made.
LATER_FIELDS = ("closed_at", "outcome", *_FILLS)

_STILL_OPEN = r"(?i)(still ?)?open|pending|active|running|0"


@dataclass(frozen=True, eq=False)
class Terms:
    """`columns` are those that `signals` gains. `faults` has the reasons to reject a row."""

    columns: dict[str, pd.Series]
    faults: list[tuple[Column, pd.Series]]
    warnings: list[str]


def read_terms(
    found: Mapping[str, Column],
    posted_at: pd.Series,
    is_call: pd.Series,
    settings: SignalSettings,
    exchange_zone: str,
) -> Terms:
    """Returns the terms of the fields that were `found`. Only a call needs readable levels."""
    terms = Terms({}, [], [])
    for field, name in _LEVELS.items():
        if field in found:
            level = _prices(found[field])
            terms.columns[name] = level.values
            terms.faults.append((level.column, level.reasons.where(is_call)))
    if "size" in found:
        size = found["size"].numbers()
        terms.columns[tables.SIZE] = size.values.abs().where(size.values != 0)
        needs_one = is_call & (not settings.optional_size)
        terms.faults.append((size.column, size.faults().where(needs_one, size.reasons)))
    if "closed_at" in found:
        close = _closing_times(found["closed_at"], posted_at, settings, exchange_zone)
        terms.columns[tables.CLOSED_AT] = close.values.where(is_call)
        terms.faults.append((close.column, close.reasons.where(is_call)))
    if "outcome" in found:
        terms.columns[tables.OUTCOME] = found["outcome"].text.mask(is_blank(found["outcome"].text))
    for field, name in _FILLS.items():
        if field in found:
            fill = _prices(found[field])
            terms.columns[name] = fill.values
            terms.warnings.extend(_unread(fill))
    return terms


def _prices(column: Column) -> Parsed:
    """Returns a column of prices. Trading platforms write 0 for a level that is not set."""
    numbers = column.numbers().values
    is_distance = (numbers < 0) | column.text.str.contains(IN_PARTS)
    reasons = column.parsed(numbers.mask(is_distance), "is not a price").reasons
    return Parsed(column, numbers.where(reasons.isna() & (numbers > 0)), reasons)


def _closing_times(
    column: Column, posted_at: pd.Series, settings: SignalSettings, exchange_zone: str
) -> Parsed:
    stated = replace(column, text=column.text.mask(column.text.str.fullmatch(_STILL_OPEN)))
    times = stated.times(day_ends_in=exchange_zone, midnight=settings.midnight)
    reasons = times.reasons.mask(times.values < posted_at, "is before the call that it closes")
    return Parsed(column, times.values.where(reasons.isna()), reasons)


def _unread(fill: Parsed) -> list[str]:
    unread = fill.reasons.dropna()
    if unread.empty:
        return []
    return [
        f'{fill.column.place(unread.index[0])}: "{fill.column.name}" is not a price, in '
        f"{count(len(unread), 'row')} in all. Those calls count, with no fill of their own."
    ]
