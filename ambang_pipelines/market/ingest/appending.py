"""A night's minute bars, added to a long series without reading the first of its two files.

The series keeps its sessions' facts. Those that the new bars can reach are found again from the
second file, and the summary from all of them. Whatever would be judged beside the whole series,
such as a bar with no volume or one in other units, is left to `series`.
"""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from pydantic import Base64Bytes

from ambang_pipelines.market.bar_store import first_file_length, keeps_first_file
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.series import OTHER_UNITS, Series
from ambang_pipelines.market.ingest.session_facts import PRICES_AND_CLOCK, REACH, SessionFacts
from ambang_pipelines.market.ingest.summary import SymbolSummary, find_facts, summarize
from ambang_pipelines.market.ingest.texture import LAST_BARS


@dataclass(frozen=True)
class Digest:
    """A series' `facts`, compressed, and its `lowest` and `highest` close."""

    facts: Base64Bytes
    lowest: float
    highest: float

    @classmethod
    def of(cls, series: Series, resolution: str) -> "Digest | None":
        """Returns None for a series that is short, or can't be added to in this way."""
        bars = series.bars
        is_long = first_file_length(len(bars)) < len(bars)
        if not (is_long and resolution == "minute" and _is_plain(bars, series.summary)):
            return None
        return cls(_packed(series.facts), float(bars.close.min()), float(bars.close.max()))


def appended(
    old: SymbolSummary, digest: Digest, end: Bars, calendar: Calendar
) -> tuple[SymbolSummary, Digest] | None:
    """Returns the summary and digest of the grown series, or None if that takes all its bars.

    `end` has the bars of the second file, and then the new ones.
    """
    n_bars = old.n_bars + int(np.count_nonzero(end.at > old.last_at))
    since = int(calendar.session_at(old.last_at - REACH))
    lowest = min(digest.lowest, float(end.close.min()))
    highest = max(digest.highest, float(end.close.max()))
    reaches_back = end.at[0] <= calendar.opens[since] - REACH and len(end) >= LAST_BARS
    has_one_unit = highest < OTHER_UNITS * lowest
    if not (reaches_back and has_one_unit and keeps_first_file(old.n_bars, n_bars)):
        return None

    known = _unpacked(digest.facts)
    facts = np.append(known[known["session"] < since], find_facts(end, calendar, "minute", since))
    new = summarize(end, facts, calendar, "minute", has_opens=old.has_opens)
    if not _is_plain(end, new):
        return None
    summary = replace(
        new,
        n_bars=n_bars,
        first_at=old.first_at,
        leaps=tuple(sorted({*old.leaps, *new.leaps})),
        closed_days=tuple(sorted({*old.closed_days, *new.closed_days})),
    )
    return summary, Digest(_packed(facts), lowest, highest)


def _is_plain(bars: Bars, summary: SymbolSummary) -> bool:
    """Returns whether every bar has volume, and the bars are spaced as minutes."""
    return bars.volume is not None and bool((bars.volume > 0).all()) and summary.clock.step is None


def _packed(facts: SessionFacts) -> bytes:
    packed: bytes = pa.compress(facts.tobytes(), "zstd", asbytes=True)
    return packed


def _unpacked(packed: bytes) -> SessionFacts:
    return np.frombuffer(pa.input_stream(pa.py_buffer(packed), "zstd").read(), PRICES_AND_CLOCK)
