"""Dividends that their own file puts in doubt: by their currency, shares or parts.

- One that names another currency, or is under 0.1% of a price in pence, is left out, and the run
  asks. One that names no currency is taken to be in the bars'.
- One before a split is weighed, if its file doesn't say which shares it is counted in.
- Where Yahoo's may include a capital gain, the fall in price decides.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from ambang_pipelines.market.currencies import LEAST_YIELD, MINOR_UNITS, QUOTED_IN
from ambang_pipelines.market.doubts import Doubt, Effect
from ambang_pipelines.market.ingest.actions import ListedAction
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count


def settle_dividends(
    actions: Sequence[ListedAction],
    section: BarsSection,
    prices: PriceBasis,
    listed: Sequence[ListedAction] = (),
) -> tuple[list[ListedAction], list[str], list[Doubt]]:
    """Returns the actions to apply, warnings and doubts.

    Only a dividend within the bars can be judged.

    One that is also `listed` under [actions] draws neither, as that list decides.
    """
    decided = {(action.symbol, action.ex_date) for action in listed if action.type == "dividend"}
    gains = {
        (action.source_file, action.source_line, action.symbol): action
        for action in actions
        if action.gain
    }
    dropped: set[ListedAction] = set()
    currencies: list[Doubt] = []
    parts: list[Doubt] = []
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
    warnings = [_warning(found) for found in (currencies, parts) if found]
    return [action for action in actions if action not in dropped], warnings, currencies + parts


def share_doubts(section: BarsSection, actions: Sequence[ListedAction]) -> Iterator[Doubt]:
    """Dividends before a split, whose file does not say which shares they are counted in."""
    splits: dict[str, dict[str, float]] = {}
    for split in (action for action in actions if action.type == "split"):
        splits.setdefault(split.symbol, {}).setdefault(split.ex_date, split.value)
    remedy = 'Say which: dividends = "as_paid" or "split_adjusted" under [actions].'
    for action in actions:
        if action.type != "dividend" or action.basis is not None:
            continue
        own = splits.get(action.symbol, {})
        later = prod(ratio for ex_date, ratio in own.items() if ex_date > action.ex_date)
        if later == 1 or not section.spans(action):
            continue
        text = (
            f"The dividend of {action.symbol} on {action.ex_date} is taken as paid, and not as "
            "divided by its later split."
        )
        doubt = action_doubt("shares", "weighed", action, section, text, remedy)
        overstated = action.value * (1 - later)
        yield replace(doubt, move_bps=1e4 * overstated / _closes_around(action, section)[0])


def action_doubt(
    kind: str, effect: Effect, action: ListedAction, section: BarsSection, text: str, remedy: str
) -> Doubt:
    """Returns a doubt about the night before an ex-date, which must lie within the bars."""
    night = section.night_before(action.symbol, int(section.calendar.session_from(action.ex_date)))
    # What a fetch brought is not the user's to mend.
    effect = "noted" if action.symbol in section.downloads else effect
    return Doubt(kind, action.symbol, effect, text, remedy, *night)


def _warning(doubts: list[Doubt]) -> str:
    first = f"{doubts[0].text} {doubts[0].remedy}"
    if len(doubts) == 1:
        return first
    return f"{first} The same doubt holds for {count(len(doubts) - 1, 'more dividend')}."


def _currency_doubt(dividend: ListedAction, section: BarsSection) -> tuple[bool, Doubt | None]:
    """Returns whether it is left out, and the doubt.

    One that names no currency is taken as the bars'.
    """
    name = section.calendar.name
    home, minor = QUOTED_IN.get(name), MINOR_UNITS.get(name)
    currency = dividend.currency or (home if minor else None)
    if not currency or currency == minor or (currency == home and not minor):
        return False, None
    if not section.spans(dividend):
        return False, None
    paid = f"{_paid(dividend)} in {currency}"
    mend = f"If the bars are in {currency} too, set {section.skipping('currency')}."
    if home is None:
        text = f"{paid}, which is taken as the currency of the bars."
        return False, action_doubt("currency", "noted", dividend, section, text, mend)
    if currency == home and dividend.value > LEAST_YIELD * _closes_around(dividend, section)[0]:
        return False, None
    if not dividend.currency:
        text = f"{_paid(dividend)}, which is taken as {minor} and is small enough to be {home}."
        mend = f"List it in {minor}. If it is so already, set {section.skipping('currency')}."
        return False, action_doubt("currency", "asks", dividend, section, text, mend)
    text = (
        f"{paid}, and {name} quotes in {minor or home}. It is not applied, so a return across "
        "that day lacks it."
    )
    mend = f"List it in the currency and unit of the bars. {mend}"
    return True, action_doubt("currency", "asks", dividend, section, text, mend)


def _gain_doubt(
    dividend: ListedAction, gain: float, section: BarsSection, prices: PriceBasis
) -> tuple[bool, Doubt | None]:
    """Returns whether the dividend includes its row's capital gain, as Yahoo's may, and a doubt."""
    if not section.spans(dividend):
        return False, None
    before, after = _closes_around(dividend, section)
    both = dividend.value + gain
    # As a share of the gain, how much less the price fell than both would make it.
    short = ((0 if prices == "adjusted" else both) - (before - after)) / gain
    paid = f"{_paid(dividend)} and a capital gain of {gain:g}"
    if short < 1 / 3 or (prices != "adjusted" and dividend.value == gain):
        return False, None
    included = prices != "adjusted" and short > 2 / 3
    if prices == "adjusted":
        text = f"{paid}, and its adjusted price rises by {after - before:.4g}."
        mend = (
            "The gain may have been taken off twice: "
            "use prices that are not adjusted for dividends."
        )
    else:
        text = (
            f"{paid}, but the price fell by {before - after:.4g} and not by {both:g}. The dividend "
            f"may include the gain; {dividend.value if included else both:g} is applied."
        )
        mend = "If the fund paid another total, give that as the dividend, with no gain."
    doubt = action_doubt("gain", "weighed", dividend, section, text, mend)
    return included, replace(doubt, move_bps=1e4 * (-gain if included else gain) / before)


def _paid(dividend: ListedAction) -> str:
    return (
        f"{dividend.source_file}, line {dividend.source_line}: on {dividend.ex_date}, "
        f"{dividend.symbol} pays a dividend of {dividend.value:g}"
    )


def _closes_around(dividend: ListedAction, section: BarsSection) -> tuple[float, float]:
    """Returns the last close before the ex-date, and that of the first session from it on."""
    bars, calendar = section.load(dividend.symbol), section.calendar
    sessions = section.summaries[dividend.symbol].around(
        int(calendar.session_from(dividend.ex_date))
    )
    before, after = bars.close[np.searchsorted(bars.at, calendar.closes[list(sessions or ())]) - 1]
    return float(before), float(after)
