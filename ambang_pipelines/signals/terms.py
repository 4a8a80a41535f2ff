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
_DISTANCES = {"stop_pct": tables.STOP_PCT, "take_profit_pct": tables.TAKE_PROFIT_PCT}
_FILLS = {"entry_price": tables.ENTRY_PRICE, "exit_price": tables.EXIT_PRICE}
EXIT_FIELDS = ("stop", "take_profit", *_DISTANCES, "closed_at")
TRADE_FIELDS = (*_LEVELS, *_DISTANCES, "size", "closed_at", "outcome", *_FILLS)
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
    for field, name in (_LEVELS | _DISTANCES).items():
        if field in found:
            column = found[field]
            level = _prices(column) if field in _LEVELS else _distances(column, settings)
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


def _distances(column: Column, settings: SignalSettings) -> Parsed:
    """Returns distances in per cent. A sign is dropped, and 0 is a level that is not set."""
    numbers = column.numbers().values.abs()
    is_bare = (numbers > 0) & ~column.text.str.contains(IN_PARTS)
    if is_bare.any() and not settings.distance_unit:
        raise column.ambiguity(
            is_bare.idxmax(),
            "distances that could be per cent or fractions",
            'Say whether 5% is written as a "fraction", 0.05, or in "percent", 5',
            distance_unit="fraction" if numbers[is_bare].median() < 0.2 else "percent",
        )
    in_per_cent = (100 * numbers).round(10)
    if settings.distance_unit == "percent":
        in_per_cent = in_per_cent.mask(is_bare, numbers)
    # A hundred or more is likelier a price, or in the other unit.
    distances = column.parsed(in_per_cent.where(in_per_cent < 100), "is no distance under 100%")
    return replace(distances, values=distances.values.where(in_per_cent > 0))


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
