"""Official closes: daily bars' closes, brought into the price basis of the minute bars."""

import numpy as np

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.prints import Prints
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.study.bars import PriceBasis

# An auction moves a close by a few bps either way. A wrong basis moves many closes one way.
_SESSIONS = 21
_DRIFT = 0.003
_PRICE_STEP = 0.011


def official_closes(
    daily: Bars,
    minute: Bars,
    bases: tuple[PriceBasis, PriceBasis],
    splits: Factors,
    calendar: Calendar,
    *,
    fetched: bool = False,
) -> Bars:
    """`bases` are those of the daily and of the minute bars. Where both were `fetched`, they are
    known, and a thin stock's closes may stray from its last minutes."""
    if bases[0] != bases[1] and "adjusted" in bases:
        raise InputError(
            f'ambang.toml: [daily_bars] has prices = "{bases[0]}" and [bars] "{bases[1]}". '
            "A return from one to the other would count a dividend twice, or not at all.",
            "Use daily closes that are raw or split-adjusted with raw or split-adjusted bars.",
        )
    power = (bases[1] == "split_adjusted") - (bases[0] == "split_adjusted")
    official = Bars(daily.symbol, daily.at, daily.close * splits.at(daily.at) ** power)
    if not fetched:
        _require_agreement(official, minute, calendar)
    return official


def _require_agreement(official: Bars, minute: Bars, calendar: Calendar) -> None:
    session = calendar.session_at(official.at)
    close = calendar.closes[session]
    last = Prints(minute.at, minute.close).last_between(close - 5 * MINUTE, close - MINUTE)
    apart = (official.close / last.price - 1)[last.found]
    allowed = np.maximum(_DRIFT, _PRICE_STEP / last.price[last.found])
    for start in range(0, len(apart), _SESSIONS):
        month = slice(start, start + _SESSIONS)
        typical = float(np.median(apart[month]))
        if abs(typical) > allowed[month].max() * np.sqrt(_SESSIONS / len(apart[month])):
            raise InputError(
                f"The daily closes of {official.symbol} are typically {typical:+.2%} from its "
                f"minute bars, from {calendar.dates[session[last.found][start]]} on.",
                "They are in another price basis. Check prices under [daily_bars] and [bars] in "
                "ambang.toml, and that every split is listed.",
            )
