"""Prices that nobody could have traded at, on which a plain rule seems to pay.

- The run asks about Heikin-Ashi bars, which a chart exports as it shows them.
- It asks about opens that are adjusted otherwise than their closes, which shows as a gap that comes
  every night and is gone by the close.
- Every yes is withheld if each session opens at a copy of the last close, and a call was made while
  the market was shut. It would enter at a price from before it was made.
- Every yes is withheld if the closes look like averages. A day's mean price has a persistence of
  about 0.25, and a five-day mean about 0.8, where a liquid stock's close has none.
- The run asks about closes that move only once a week or a month, as such bars do once filled in.
- Where a symbol's close often repeats, as when gaps were filled forward, the move that ends each
  repeat is weighed: it may have happened before the call was entered. If most closes repeat, that
  is stated even where it does not flatter the calls.
"""

from collections.abc import Iterator
from math import sqrt

import numpy as np

from ambang_pipelines.market.doubts import COPIED_OPENS, Doubt
from ambang_pipelines.market.ingest.clock import days_apart
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.summary import Nights
from ambang_pipelines.market.ingest.texture import FEWEST_MOVES
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.wording import share

# Of the median symbol. Symbols move together, so all of them are no more evidence than one.
_PERSISTENT, _STANDARD_ERRORS = 0.15, 4
_SHORTEST_NIGHT = 4 * 60 * MINUTE
# A stock at $5 closes unchanged on about one day in 25.
_MANY_REPEATS = 0.1
_FEWEST_REPEATS, _FEWEST_DAYS = 5, 10


def texture_doubts(section: BarsSection) -> list[Doubt]:
    """Returns the doubts about bars that were not fetched. A fetch knows what it asked for."""
    symbols = [symbol for symbol in section.summaries if symbol not in section.downloads]
    doubts: list[Doubt] = []
    if "averages" not in section.settings.skip_checks:
        doubts += _heikin_ashi_doubts(section, symbols) or _average_doubts(section, symbols)
    if "opens" not in section.settings.skip_checks:
        doubts += [*_gap_doubts(section, symbols), *_copied_open_doubts(section, symbols)]
    # Quotes that repeat have a check of their own.
    if "quotes" not in section.settings.skip_checks and section.resolution != "quotes":
        doubts += (doubt for symbol in symbols for doubt in _repeat_doubts(section, symbol))
    return doubts


def _heikin_ashi_doubts(section: BarsSection, symbols: list[str]) -> list[Doubt]:
    remedy = f"Export plain candles. If they are plain, set {section.skipping('averages')}."
    return [
        Doubt(
            "averages",
            symbol,
            "asks",
            f"{section.sources[symbol].file}: each bar of {symbol} opens in the middle of the one "
            "before. That makes them Heikin-Ashi candles, whose prices nobody could trade at.",
            remedy,
        )
        for symbol in symbols
        if section.summaries[symbol].texture.is_heikin_ashi
    ]


def _gap_doubts(section: BarsSection, symbols: list[str]) -> Iterator[Doubt]:
    remedy = f"Give both adjusted, or neither. If they are alike, set {section.skipping('opens')}."
    for symbol in symbols:
        gap = section.summaries[symbol].texture.false_gap
        if gap:
            text = (
                f"{section.sources[symbol].file}: {symbol} opens about {abs(gap):.1%} "
                f"{'above' if gap > 0 else 'below'} its last close nearly every day, and is back "
                "by the next. Its opens and closes seem not to be adjusted alike."
            )
            yield Doubt("opens", symbol, "asks", text, remedy)


def _copied_open_doubts(section: BarsSection, symbols: list[str]) -> Iterator[Doubt]:
    calendar = section.calendar
    if np.median(calendar.opens[1:] - calendar.closes[:-1]) < _SHORTEST_NIGHT:
        return
    remedy = (
        f"Give the true opens, or closes alone. If these are true, set {section.skipping('opens')}."
    )
    for symbol in symbols:
        if section.summaries[symbol].texture.has_no_gaps:
            text = (
                f"The opens of {symbol} copy the close before, so a call that was made overnight "
                "enters at an earlier price."
            )
            yield Doubt(COPIED_OPENS, symbol, "withholds", text, remedy)


def _average_doubts(section: BarsSection, symbols: list[str]) -> list[Doubt]:
    textures = [section.summaries[symbol].texture for symbol in symbols]
    textures = [texture for texture in textures if texture.n_moves >= FEWEST_MOVES]
    if not textures:
        return []
    persistence = np.median([texture.persistence for texture in textures])
    evidence = np.median([texture.persistence * sqrt(texture.n_moves) for texture in textures])
    if persistence < _PERSISTENT or evidence < _STANDARD_ERRORS:
        return []
    text = "The closes look like averages, as each day's move carries on into the next."
    remedy = f"Give prices that were traded. If these were, set {section.skipping('averages')}."
    return [Doubt("averages", symbol, "withholds", text, remedy) for symbol in symbols]


def _repeat_doubts(section: BarsSection, symbol: str) -> Iterator[Doubt]:
    summary = section.summaries[symbol]
    n_repeats = summary.texture.n_repeats
    n_days = n_repeats + summary.texture.n_moves
    if n_days < _FEWEST_DAYS or n_repeats < max(_FEWEST_REPEATS, _MANY_REPEATS * n_days):
        return
    text = (
        f"{share(n_repeats / n_days)} of the closes of {symbol} repeat the day before, "
        "and are taken as prices that could be traded at."
    )
    remedy = (
        f"Leave gaps in the prices empty. If these were traded, set {section.skipping('quotes')}."
    )
    nights = Nights.of(section.load(symbol), section.calendar, has_opens=summary.has_opens)
    is_repeat = np.append(False, np.diff(nights.before) == 0)
    step = days_apart(section.calendar.dates[nights.sessions[:-1][~is_repeat][1:]])
    if step:
        yield _filled_doubt(section, symbol, step)
        return
    if 2 * n_repeats > n_days:
        yield Doubt("repeats", symbol, "noted", text, remedy)
    for night in np.flatnonzero(is_repeat & (nights.after != nights.before)):
        since, until = section.night_before(symbol, int(nights.sessions[night + 1]))
        move_bps = 1e4 * (nights.after[night] / nights.before[night] - 1)
        yield Doubt("repeats", symbol, "weighed", text, remedy, since, until, None, move_bps)


def _filled_doubt(section: BarsSection, symbol: str, step: int) -> Doubt:
    text = (
        f"{section.sources[symbol].file}: the close of {symbol} moves only once in {step} days, "
        "as that of longer bars does when the days between them are filled in."
    )
    remedy = f"Give each day's own close. If these were traded, set {section.skipping('quotes')}."
    return Doubt("filled", symbol, "asks", text, remedy)
