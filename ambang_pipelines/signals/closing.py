"""Rows that close: each ends earlier calls of its source and symbol, and is no call itself.

1. The rows are taken in time order, and those of one instant in the order that they were logged.
2. A closing row with no size ends all that is open on its side. One with a size ends that many
   units, first in, first out. Sizes are counted in the units that exist after the last split.
3. Under `means = "weight"`, every row ends the one before it. Under `sells = "reverse"`, every call
   ends all that is open on the other side. Such a row is still a call.
4. Under `omitted = "sold"`, a holding ends at its source's next listing, even if that lacks it.

Only the log has a say. A call that its stop would have ended is open here until a row closes it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.stamps import Floats, to_stamps
from ambang_pipelines.reading import Cells, Column, map_distinct
from ambang_pipelines.signals.closes import DUST, Close, close_columns, closes_of, microseconds
from ambang_pipelines.signals.dedup import places
from ambang_pipelines.signals.holdings import listing_starts, next_listings
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import CLOSED_AT, CLOSES, OWN_HORIZON, PARTIAL_CLOSES, SIZE
from ambang_pipelines.signals.vocabulary import (
    ANY,
    FLAT,
    LONGS,
    OPENS_A_SHORT,
    SHORTS,
    closed_by,
    stated_words,
    word_key,
)
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count

_ACTION_COLUMNS = ("action", "signal", "decision", "operation", "position_effect", "open_close")
_SIDE_HELD = {"long": LONGS, "short": SHORTS}
_ONLY_CLOSES = {LONGS: "BULLISH", SHORTS: "BEARISH"}
_NEVER = np.iinfo(np.int64).max


class _Row(NamedTuple):
    """`closes` is empty for a row that closes nothing, and `size` is NaN for one with no size."""

    place: int
    book: int
    at: int
    direction: str
    closes: str
    size: float
    stated_close: int


@dataclass
class _Lot:
    """A call, and its closes so far."""

    call: _Row
    closes: list[Close] = field(default_factory=list)

    @property
    def done(self) -> float:
        return self.closes[-1].done if self.closes else 0.0

    def close(self, at: int, units: float) -> float:
        """Returns how many of `units` are left after closing this lot with them. NaN closes all."""
        held = self.call.size * (1 - self.done)
        is_partial = units < held - self.call.size * DUST
        done = round(self.done + units / self.call.size, 12) if is_partial else 1.0
        self.closes.append(Close(at, done))
        return 0.0 if is_partial else units - held


@dataclass
class _Matched:
    """Each call's lot, and the places of the closing rows by what they found open."""

    lots: list[_Lot] = field(default_factory=list)
    closing: list[int] = field(default_factory=list)
    nothing_open: list[int] = field(default_factory=list)
    too_large: list[int] = field(default_factory=list)


def action_column(cells: Cells, found: Mapping[str, Column]) -> Column | None:
    """Returns a column, beside that of the sides, which says that some rows close."""
    taken = {name for column in found.values() for name in column.sources}
    for column in filter(None, map(cells.find, _ACTION_COLUMNS)):
        if column.name not in taken and _kinds(column, {}).isin([LONGS, SHORTS, ANY]).any():
            return column
    return None


def closing_kinds(
    found: Mapping[str, Column], sides: pd.Series, settings: SignalSettings
) -> pd.Series:
    """Returns what each row closes, or null. `sides` are the directions as they were read."""
    kinds = pd.Series(None, sides.index, dtype="str")
    words = pd.Series("", sides.index, dtype="str")
    if "direction" in found:
        kinds = _kinds(found["direction"], settings.directions)
        if "action" in found or settings.sells == "close":
            words = map_distinct(found["direction"].text, word_key)
    if "action" in found:
        stated = _kinds(found["action"], settings.directions)
        # `close` beside `long` ends longs. `sell` could be the position's side or the order's.
        stated = stated.mask(stated == ANY, words.map(_SIDE_HELD).fillna(ANY).astype("str"))
        kinds = stated.where(stated != FLAT).fillna(kinds)
    if settings.sells == "close":
        sells = (sides == "BEARISH") & ~words.str.contains(OPENS_A_SHORT) & kinds.isna()
        kinds = kinds.mask(sells, LONGS)
    return kinds


def with_reversals(kinds: pd.Series, sides: pd.Series) -> pd.Series:
    """Returns what each row closes, where every call ends those of the other side."""
    return kinds.fillna(sides.map({"BULLISH": SHORTS, "BEARISH": LONGS}).astype("str"))


def has_closes(raw: pd.DataFrame) -> bool:
    """Returns whether some rows close a position. `flat` is as often a forecast of no move."""
    return CLOSES in raw and bool((raw[CLOSES].dropna() != FLAT).any())


def _kinds(column: Column, own: Mapping[str, str]) -> pd.Series:
    stated = stated_words(own)
    return map_distinct(column.text, lambda cell: closed_by(word_key(cell), stated))


def with_closes(
    signals: pd.DataFrame,
    wanted: pd.Series,
    settings: SignalSettings,
    splits: Mapping[str, Factors],
) -> tuple[pd.DataFrame, pd.Series]:
    """Returns the signals with their closes, and which rows are closing rows.

    `wanted` are the rows of this market. `flat`, or a weight of 0, with nothing open only says
    that there is no call.
    """
    is_closing = pd.Series(False, signals.index)
    if CLOSES not in signals and settings.means != "weight":
        return signals, is_closing
    if settings.omitted == "sold":
        signals = _ended_by_listings(signals, settings)
    matched = _match(_rows(signals, wanted, settings, splits))
    is_closing.iloc[matched.closing] = True
    warn(*_warnings(signals, matched))
    has_closed = matched.closing or any(lot.closes for lot in matched.lots)
    if not has_closed and settings.means != "weight":
        return signals, is_closing
    closes = closes_of(signals)
    for lot in matched.lots:
        stated = closes.get(lot.call.place, ()) if lot.done < 1 else ()
        closes[lot.call.place] = (*lot.closes, *stated)
    columns = close_columns(closes, signals.index)
    if columns[PARTIAL_CLOSES].isna().all():
        del columns[PARTIAL_CLOSES]
    return signals.assign(**columns), is_closing


def _ended_by_listings(signals: pd.DataFrame, settings: SignalSettings) -> pd.DataFrame:
    """Returns the holdings, each closed by the next listing at the latest."""
    sources = sources_of(signals, settings.source)["source"]
    starts = listing_starts(signals[["posted_at", "symbol"]].assign(source=sources))
    ends = next_listings(sources, starts)
    ends = ends.where(signals["direction"].isin(DIRECTIONS))
    if CLOSED_AT in signals:
        ends = pd.concat([ends, signals[CLOSED_AT]], axis="columns").min(axis="columns")
    return signals.assign(**{CLOSED_AT: ends})


def _rows(
    signals: pd.DataFrame,
    wanted: pd.Series,
    settings: SignalSettings,
    splits: Mapping[str, Factors],
) -> Iterator[_Row]:
    """Yields the calls and the closing rows in the order that they happened."""
    books = signals[["symbol"]].assign(source=sources_of(signals, settings.source)["source"])
    if settings.means == "weight":
        books = books.join(signals.filter([OWN_HORIZON]))
        closes = pd.Series(FLAT, signals.index)
    else:
        closes = signals[CLOSES].fillna("")
    stated = np.full(len(signals), _NEVER)
    for place, own in closes_of(signals).items():
        stated[place] = own[-1].at
    columns = {
        "place": np.arange(len(signals)),
        "book": books.groupby(list(books), dropna=False).ngroup(),
        "at": microseconds(signals["posted_at"]),
        "direction": signals["direction"].fillna(""),
        "closes": closes,
        "size": np.where(closes == FLAT, np.nan, _units(signals, splits)),
        "stated_close": stated,
    }
    rows = pd.DataFrame(columns).assign(file=signals["source_file"], line=_as_logged(signals))
    rows = rows[wanted & signals["symbol"].notna()].sort_values(["at", "file", "line"])
    return map(_Row, *(rows[name].tolist() for name in _Row._fields))


def _units(signals: pd.DataFrame, splits: Mapping[str, Factors]) -> Floats:
    """Returns each row's size in the units that exist after its symbol's last split, or NaN."""
    if SIZE not in signals:
        return np.full(len(signals), np.nan)
    units, stamps = signals[SIZE].to_numpy(float, copy=True), to_stamps(signals["posted_at"])
    for symbol, rows in signals.groupby("symbol").indices.items():
        if symbol in splits:
            units[rows] /= splits[str(symbol)].at(stamps[rows])
    return units


def _as_logged(signals: pd.DataFrame) -> pd.Series:
    """Returns each row's line, made negative in a file that lists the newest first."""
    lines = signals["source_line"].copy()
    for _, rows in signals.sort_values("source_line").groupby("source_file"):
        if rows["posted_at"].is_monotonic_decreasing and rows["posted_at"].nunique() > 1:
            lines[rows.index] *= -1
    return lines


def _match(rows: Iterator[_Row]) -> _Matched:
    matched = _Matched()
    open_lots: dict[int, list[_Lot]] = {}
    for row in rows:
        lots = open_lots.setdefault(row.book, [])
        if row.closes:
            lots[:] = [lot for lot in lots if lot.done < 1 and lot.call.stated_close >= row.at]
            _close(lots, row, matched)
        if row.direction in DIRECTIONS:
            lots.append(_Lot(row))
            matched.lots.append(lots[-1])
    return matched


def _close(lots: list[_Lot], row: _Row, matched: _Matched) -> None:
    """Closes what this row can of the open `lots`, and notes what it found."""
    side = _ONLY_CLOSES.get(row.closes)
    closable = [lot for lot in lots if side in (None, lot.call.direction)]
    # A call's size is that of its own position.
    units = np.nan if row.direction in DIRECTIONS else row.size
    for lot in closable:
        units = lot.close(row.at, units)
        if units <= row.size * DUST:
            break
    if row.direction in DIRECTIONS or (row.closes == FLAT and not closable):
        return
    matched.closing.append(row.place)
    if not closable:
        matched.nothing_open.append(row.place)
    elif units > row.size * DUST:
        matched.too_large.append(row.place)


def _warnings(signals: pd.DataFrame, matched: _Matched) -> Iterator[str]:
    cases = {
        "found nothing open, and ended no call": matched.nothing_open,
        "had a size above what was open, and the excess ended no call": matched.too_large,
    }
    for what, rows in cases.items():
        if rows:
            yield (
                f"{count(len(rows), 'closing row')} {what}: {places(signals.iloc[rows])}. "
                "A row closes only earlier calls of its own source and symbol. Check its time, or "
                "add the call that it closes."
            )
