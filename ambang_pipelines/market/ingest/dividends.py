"""Dividends that their own file puts in doubt: by their currency, or by their parts."""

from collections.abc import Sequence

import numpy as np

from ambang_pipelines.market.currencies import MINOR_UNITS, QUOTED_IN
from ambang_pipelines.market.ingest.actions import ListedAction
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count

# No dividend is this small a share of the price, unless it is in pounds and the price in pence.
_LEAST_YIELD = 0.001


def settle_dividends(
    actions: Sequence[ListedAction],
    section: BarsSection,
    prices: PriceBasis,
    listed: Sequence[ListedAction] = (),
) -> tuple[list[ListedAction], list[str]]:
    """The actions to apply, and warnings. Only a dividend within the bars can be judged.

    One that is also `listed` under [actions] draws no warning, as that list decides.
    """
    decided = {(each.symbol, each.ex_date) for each in listed if each.type == "dividend"}
    gains = {
        (each.source_file, each.source_line, each.symbol): each for each in actions if each.gain
    }
    dropped, currencies, parts = set(), [], []
    for action in actions:
        gain = gains.get((action.source_file, action.source_line, action.symbol))
        if action.type != "dividend":
            continue
        warns = (action.symbol, action.ex_date) not in decided
        if prices != "adjusted" and "currency" not in section.settings.skip_checks:
            foreign, doubt = _currency_doubt(action, section)
            dropped |= {action} if foreign else set()
            currencies += [doubt] if doubt and warns else []
        if gain and not action.gain and action.value >= gain.value:
            included, doubt = _gain_doubt(action, gain.value, section, prices)
            dropped |= {gain} if included else set()
            parts += [doubt] if doubt and warns else []
    warnings = [
        found[0]
        + f" The same doubt holds for {count(len(found) - 1, 'more dividend')}." * (len(found) > 1)
        for found in (currencies, parts)
        if found
    ]
    return [action for action in actions if action not in dropped], warnings


def _currency_doubt(dividend: ListedAction, section: BarsSection) -> tuple[bool, str | None]:
    """Whether it is left out, and the warning."""
    name, currency = section.calendar.name, dividend.currency
    home = QUOTED_IN.get(name)
    if not currency or currency == MINOR_UNITS.get(name):
        return False, None
    if (currency == home and name not in MINOR_UNITS) or not section.spans(dividend):
        return False, None
    paid = f"{_paid(dividend)} in {currency}"
    mend = f'If the bars are in {currency} too, set skip_checks = ["currency"]{section.under}.'
    if home is None:
        return False, f"{paid}, which is taken as the currency of the bars. {mend}"
    if currency == home and dividend.value > _LEAST_YIELD * _closes_around(dividend, section)[0]:
        return False, None
    return True, (
        f"{paid}, and {name} quotes in {MINOR_UNITS.get(name, home)}. It is not applied, so a "
        f"return across that day lacks it. List it in the currency and unit of the bars. {mend}"
    )


def _gain_doubt(
    dividend: ListedAction, gain: float, section: BarsSection, prices: PriceBasis
) -> tuple[bool, str | None]:
    """Whether the dividend includes the capital gain of its row, as Yahoo's may."""
    if not section.spans(dividend):
        return False, None
    before, after = _closes_around(dividend, section)
    both = dividend.value + gain
    # As a share of the gain, how much less the price fell than both would make it.
    short = ((0 if prices == "adjusted" else both) - (before - after)) / gain
    paid = f"{_paid(dividend)} and a capital gain of {gain:g}"
    if short < 1 / 3 or (prices != "adjusted" and dividend.value == gain):
        return False, None
    if prices == "adjusted":
        return False, (
            f"{paid}, and its adjusted price rises by {after - before:.4g}. The gain may have been "
            "taken off twice: use prices that are not adjusted for dividends."
        )
    included = short > 2 / 3
    return included, (
        f"{paid}, but the price fell by {before - after:.4g} and not by {both:g}. The dividend "
        f"may include the gain; {dividend.value if included else both:g} is applied. "
        "If the fund paid another total, give that as the dividend, with no gain."
    )


def _paid(dividend: ListedAction) -> str:
    return (
        f"{dividend.source_file}, line {dividend.source_line}: on {dividend.ex_date}, "
        f"{dividend.symbol} pays a dividend of {dividend.value:g}"
    )


def _closes_around(dividend: ListedAction, section: BarsSection) -> tuple[float, float]:
    """The last close before the ex-date, and that of the first session from it on."""
    bars, calendar = section.load(dividend.symbol), section.calendar
    sessions = section.summaries[dividend.symbol].around(
        int(calendar.session_from(dividend.ex_date))
    )
    before, after = bars.close[np.searchsorted(bars.at, calendar.closes[list(sessions or ())]) - 1]
    return float(before), float(after)
