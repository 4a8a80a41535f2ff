"""Whether the prices are in the basis that they are taken in, and have all their actions.

Prices that are not adjusted fall by a dividend on its ex-date, and adjusted ones don't. One night
can't tell, but many can. The evidence is the logarithm of how much likelier the nights' moves are
with the falls than without, where an ordinary night follows Student's t with 3 degrees of freedom.
Prices that are read rightly show odds of k to 1 against that in at most one study of k.

- The run asks at odds of 100 to 1 against the basis, or 10,000 to 1 if `prices` or a layout gives
  it. If nothing gives it and the ex-dates can't tell, the doubt is weighed.
- It asks about a split that only `Adj Close` shows, and weighs such a dividend.
- It asks about a small listed split that the prices don't show, and weighs one if they can't tell.
"""

from collections.abc import Iterator
from math import exp, log
from typing import NamedTuple

import numpy as np
import pandas as pd

from ambang_pipelines.market.doubts import Doubt, Effect
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.splits import is_checked, nights_of
from ambang_pipelines.market.ingest.summary import Nights
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.study.bars import PriceBasis

# The odds that overrule a guess, and those that overrule a setting or a vendor's layout.
_CLEAR, _OVERWHELMING = log(100), log(10_000)
_MOST_SYMBOLS = 20
_SMALLEST_SPLIT = log(1.2)


class _ExDate(NamedTuple):
    """`fall` is what the action takes off unadjusted prices, in logarithms."""

    symbol: str
    session: int
    fall: float
    evidence: float


def basis_doubts(section: BarsSection, actions: pd.DataFrame, prices: PriceBasis) -> list[Doubt]:
    """Doubts about the listed actions, and about those that only an adjusted close shows."""
    # A fetch knows what it asked for.
    own = actions[actions["symbol"].isin(section.summaries.keys() - section.downloads.keys())]
    doubts: list[Doubt] = []
    if prices == "raw" and "splits" not in section.settings.skip_checks:
        doubts += _small_split_doubts(section, own[own["type"] == "split"])
    if "dividends" not in section.settings.skip_checks:
        doubts += _dividend_doubts(section, own, prices)
        doubts += _unlisted_action_doubts(section, own, prices)
        doubts += _unapplied_action_doubts(section, actions, prices)
    return doubts


def _is_known(section: BarsSection, prices: PriceBasis) -> bool:
    """Returns whether the user or the layouts give the basis, and no column says otherwise."""
    bases = [account.prices for account in section.accounts if account.n_bars]
    if section.settings.stated_prices:
        return prices == "adjusted" or ("adjusted",) not in bases
    return all(bases)


def _evidence(drop: float, fall: float, sigma: float) -> float:
    without, with_it = (1 + (miss / sigma) ** 2 / 3 for miss in (drop, drop - fall))
    return 2 * log(without / with_it)


def _nights(section: BarsSection, symbol: str) -> Nights:
    has_opens = section.summaries[symbol].has_opens
    return Nights.of(section.load(symbol), section.calendar, has_opens=has_opens)


def _ex_dates(
    section: BarsSection, symbol: str, actions: pd.DataFrame, prices: PriceBasis
) -> Iterator[_ExDate]:
    """Yields the nights on which one symbol's dividends go ex."""
    nights = _nights(section, symbol)
    drops, sigma = nights.drops, nights.sigma
    night_of = np.searchsorted(nights.sessions, section.calendar.session_from(actions["ex_date"]))
    values, is_split = actions["value"].to_numpy(), (actions["type"] == "split").to_numpy()
    for night in np.unique(night_of[~is_split]):
        if not 0 < night < len(nights.sessions):
            continue
        cash, drop = values[~is_split & (night_of == night)].sum(), drops[night - 1]
        if prices == "raw":
            drop -= log(values[is_split & (night_of == night)].prod())
        else:
            cash /= values[is_split & (night_of > night)].prod()
        fall = log(1 + cash / nights.after[night - 1])
        yield _ExDate(symbol, int(nights.sessions[night]), fall, _evidence(drop, fall, sigma))


def _dividend_doubts(
    section: BarsSection, actions: pd.DataFrame, prices: PriceBasis
) -> Iterator[Doubt]:
    paying = actions["symbol"][actions["type"] == "dividend"].value_counts(sort=False)
    symbols = paying.sort_values(ascending=False, kind="stable").index
    by_symbol = dict(list(actions.groupby("symbol")))

    def ex_dates(of: pd.Index) -> list[_ExDate]:
        return [
            day for symbol in of for day in _ex_dates(section, symbol, by_symbol[symbol], prices)
        ]

    sample = ex_dates(symbols[:_MOST_SYMBOLS])
    is_adjusted, is_known = prices == "adjusted", _is_known(section, prices)
    in_favour = sum(day.evidence for day in sample) * (-1 if is_adjusted else 1)
    is_refuted = in_favour <= -(_OVERWHELMING if is_known else _CLEAR)
    if not is_refuted and (is_known or in_favour >= _CLEAR):
        return
    other = '"raw" or "split_adjusted"' if is_adjusted else '"adjusted"'
    for day in sample + ex_dates(symbols[_MOST_SYMBOLS:]):
        effect: Effect = "weighed"
        text = "The prices are taken as not adjusted for dividends, so those are added."
        remedy = f'Say which they are: prices = "{prices}" or {other}{section.under}.'
        if is_refuted:
            effect = "asks"
            text = (
                f"{section.sources[day.symbol].file}: the prices are taken as {prices}, but "
                f"{'do' if is_adjusted else 'do not'} fall on their ex-dates, such as that of "
                f"{day.symbol} on {section.date(day.session)}. Dividends would count "
                f"{'for nothing' if is_adjusted else 'twice'}."
            )
            remedy = (
                f"Set prices = {other}{section.under}. "
                f"If they really are {prices}, set {section.skipping('dividends')}."
            )
        elif section.settings.stated_prices:
            remedy = f"Their columns say otherwise: set prices = {other}{section.under}."
        since, until = section.night_before(day.symbol, day.session)
        yield Doubt("basis", day.symbol, effect, text, remedy, since, until, None, 1e4 * day.fall)


def _small_split_doubts(section: BarsSection, splits: pd.DataFrame) -> Iterator[Doubt]:
    """Splits that the check on large ones can't judge: stock dividends, and those in a gap."""
    for name, own in splits.groupby("symbol"):
        symbol = str(name)
        listed = (night for night in nights_of(section, symbol, own) if night.splits)
        for night in (night for night in listed if not is_checked(night)):
            nights = _nights(section, symbol)
            drop = nights.drops[np.searchsorted(nights.sessions, night.until) - 1]
            sigma = nights.sigma * np.sqrt(night.until - night.since)
            evidence = _evidence(drop, night.listed, sigma)
            if evidence >= _CLEAR or (evidence > -_CLEAR and _is_known(section, "raw")):
                continue
            split = night.splits[0]
            yield Doubt(
                "split",
                symbol,
                "asks" if evidence <= -_CLEAR else "weighed",
                f"{split.source_file}, line {split.source_line}: the split of {symbol} on "
                f"{split.ex_date:%Y-%m-%d} is applied, and its prices don't show it.",
                f'If they come adjusted, set prices = "split_adjusted" or "adjusted"'
                f"{section.under}. If they are raw, set {section.skipping('splits')}.",
                *section.night_before(symbol, night.until),
                move_bps=1e4 * (exp(night.listed) - 1),
            )


def _unlisted_action_doubts(
    section: BarsSection, actions: pd.DataFrame, prices: PriceBasis
) -> Iterator[Doubt]:
    """Yields the nights on which an adjusted close shows an action, and none is listed."""
    sessions = section.calendar.session_from(actions["ex_date"]).tolist()
    listed = set(zip(actions["symbol"], sessions, strict=True))
    steps = {step for account in section.accounts for step in account.adjusted_steps}
    remedy = f'Use those closes: prices = "adjusted"{section.under}. Or list it under [actions].'
    for symbol, at, size in sorted(steps) if prices != "adjusted" else ():
        session = int(section.calendar.session_at(at))
        around = section.summaries[symbol].around(session)
        if not around or any((symbol, n + 1) in listed for n in range(*around)):
            continue
        is_split = abs(size) >= _SMALLEST_SPLIT
        yield Doubt(
            "unlisted",
            symbol,
            "asks" if is_split else "weighed",
            f"{section.sources[symbol].file}: the adjusted close of {symbol} shows a "
            f"{'split' if is_split else 'dividend'} on {section.date(session)}, "
            "which is not applied.",
            remedy,
            *section.night_before(symbol, session),
            move_bps=1e4 * (exp(-size) - 1),
        )


def _unapplied_action_doubts(
    section: BarsSection, actions: pd.DataFrame, prices: PriceBasis
) -> Iterator[Doubt]:
    """Yields the spin-offs and the like that a fetch met. Any fall on their night may be theirs."""
    remedy = "List it under [actions], as a split or as a dividend in the bars' currency."
    for name, reported in section.unapplied.items() if prices != "adjusted" else ():
        symbol = canonical(name, section.calendar.name)
        listed = set(actions["ex_date"][actions["symbol"] == symbol].dt.date)
        for day, what in reported.items():
            session = int(section.calendar.session_from(day))
            summary = section.summaries.get(symbol)
            if day in listed or summary is None or not summary.around(session):
                continue
            nights = _nights(section, symbol)
            drop = max(nights.drops[np.searchsorted(nights.sessions, session) - 1], 0)
            yield Doubt(
                "unapplied",
                symbol,
                "weighed",
                f"{symbol} had {what} on {day}, which is not applied.",
                remedy,
                *section.night_before(symbol, session),
                move_bps=1e4 * (exp(-drop) - 1),
            )
