"""Whether the numbers are prices at all. Two things that are not pass every other check.

- *Gross returns*, 1 + r, hover about 1 and have no memory. So their variance is half that of their
  steps, where n days of a price have about n / 6 times that of theirs.
- *Logarithms of prices* lie between 2 and 13, have many decimals, and move a fifth as much.

The run asks only if the whole section looks so, as one cheap or quiet symbol is common. A coin that
is pegged at 1 hovers too, but by far less than a return does.
"""

import numpy as np

from ambang_pipelines.market.doubts import Doubt
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.summary import Nights
from ambang_pipelines.market.stamps import Floats

_MOST_SYMBOLS = 20
_FEWEST_CLOSES = 10
# The logarithms of about 7 and of 440,000.
_LEAST_LOGARITHM, _MOST_LOGARITHM = 2, 13
# Mean moves in a day: more than a pegged coin's, and less than a stock's.
_PEGGED, _QUIET = 0.002, 0.006


def level_doubts(section: BarsSection) -> list[Doubt]:
    """Returns a doubt for every symbol, if their closes look like returns or logarithms."""
    closes = [] if "levels" in section.settings.skip_checks else _small_closes(section)
    if not closes:
        return []
    if _are_gross_returns(closes):
        looks, remedy = "gross returns, 1 + r", "their running product"
    elif _are_logarithms(closes):
        looks, remedy = "logarithms of prices", "their exponentials"
    else:
        return []
    text = f"{section.accounts[0].file}: the closes look like {looks}, and not like prices."
    remedy = f"Give prices, such as {remedy}. If they are prices, set {section.skipping('levels')}."
    return [Doubt("levels", symbol, "asks", text, remedy) for symbol in section.summaries]


def _small_closes(section: BarsSection) -> list[Floats]:
    """Returns some symbols' daily closes, or none if any is too large to be in doubt."""
    # A fetch knows what it asked for.
    symbols = [] if section.downloads else list(section.summaries)
    closes = []
    for symbol in symbols[:: max(len(symbols) // _MOST_SYMBOLS, 1)]:
        daily = Nights.of(section.load(symbol), section.calendar, has_opens=False).before
        if daily.max(initial=0) > _MOST_LOGARITHM:
            return []
        if len(daily) >= _FEWEST_CLOSES:
            closes.append(daily)
    return closes


def _are_gross_returns(closes: list[Floats]) -> bool:
    if any(abs(np.median(series) - 1) > 0.02 for series in closes):
        return False
    # Over so few days in all, a price that began at 1 may hover there by chance.
    if sum(map(len, closes)) < 3 * _FEWEST_CLOSES or _usual_move(closes) < _PEGGED:
        return False
    hover = [series.var() <= 0.75 * np.diff(series).var() for series in closes]
    return bool(np.mean(hover) > 0.6)


def _are_logarithms(closes: list[Floats]) -> bool:
    every = np.concatenate(closes)
    # A fund's value and a rate of exchange are quoted to four decimals at most.
    are_quoted = np.isclose(every, every.round(4), rtol=2e-7, atol=0).mean() > 0.5
    return bool(
        np.median(every) > _LEAST_LOGARITHM and not are_quoted and _usual_move(closes) < _QUIET
    )


def _usual_move(closes: list[Floats]) -> float:
    """Returns the median symbol's mean move in a day, as a fraction."""
    return float(np.median([np.abs(np.diff(np.log(series))).mean() for series in closes]))
