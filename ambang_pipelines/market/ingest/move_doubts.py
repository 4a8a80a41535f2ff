"""Moves that look like a split or a change of units, and that no listed action explains.

A split's night is its ratio times an ordinary night, and the value traded stays as it was. A real
crash lands anywhere, and brings several times the usual trading. In 2,100 years of the daily closes
of large US and UK stocks, with no volume to go by, 30 real moves would be asked about.

- The run asks if raw prices move 1.8 times overnight, or fall within two ordinary nights of 3-for-2
  or 4-for-3. It asks about 5-for-4 if the stock's ordinary night is under 1.1%.
- It weighs a looser fit, a move after five missing sessions, 1.8 times on five times the usual
  value traded, and adjusted prices that move by a whole ratio.
- It asks nothing of stocks that were fetched or came with their vendor's splits, nor of a fall of
  less than 1.8 times on three times the usual value traded.
- Of a coin, it asks about 8 times from one day's price to the next. Unless the coin was fetched, it
  also asks about 1.8 times from a day's close to the next open.
- It asks about 8 times from one close to the next inside a session: a misplaced decimal point.
"""

from collections.abc import Iterator
from math import exp, log

import pandas as pd

from ambang_pipelines.market.doubts import Doubt, Effect
from ambang_pipelines.market.ingest.file_symbols import symbol_of
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.splits import (
    LIKE_A_SPLIT,
    Night,
    breaks_series,
    nights_of,
    real_moves,
)
from ambang_pipelines.market.ingest.summary import LEAP, Jump
from ambang_pipelines.market.stamps import MINUTE, iso
from ambang_pipelines.study.bars import PriceBasis, bar_minutes

_SMALL_SPLITS = ((3, 2), (4, 3), (5, 4))
# Times the usual value traded, from which a small or a large move is taken to be news.
_NEWS, _GREAT_NEWS = 3, 5
# A real fall of a fifth is common, unless it is this many times the stock's ordinary night.
_OUT_OF_THE_BLUE = 20


def move_doubts(section: BarsSection, actions: pd.DataFrame, prices: PriceBasis) -> list[Doubt]:
    """Returns a doubt for each such move, but those under `real_moves`."""
    if "moves" in section.settings.skip_checks:
        return []
    by_symbol = dict(list(actions.groupby("symbol")))
    listed_by_vendor = _listed_by_vendor(section)
    doubts: list[Doubt] = []
    for symbol, summary in section.summaries.items():
        doubts += _leap_doubts(section, symbol)
        if not summary.jumps:
            continue
        own = by_symbol.get(symbol, actions[:0])
        jumps = {jump.session: jump for jump in summary.jumps}
        for night in nights_of(section, symbol, own[own["type"] == "split"]):
            if night.until not in jumps:
                continue
            jump, drop = jumps[night.until], _unexplained(night, own, prices, section)
            if breaks_series(night, drop, section):
                # No call gains by such a move.
                continue
            if section.calendar.is_continuous:
                effect = _of_a_coin(jump, drop, is_fetched=symbol in section.downloads)
            elif symbol in listed_by_vendor:
                effect = "noted" if _is_whole(drop, summary.night_sigma) else None
            elif prices != "raw":
                # Two downloads, from before and after a split, may have been joined.
                effect = "weighed" if _is_whole(drop, summary.night_sigma) else None
            else:
                effect = _of_a_stock(jump, drop, summary.night_sigma)
                is_halt = night.is_long and section.resolution != "quotes"
                effect = "weighed" if effect and is_halt else effect
            if effect:
                doubts.append(_night_doubt(night, drop, effect, prices, section))
    real = {f"{symbol} {day}" for symbol, day in real_moves(section)}
    return [doubt for doubt in doubts if doubt.real_move not in real]


def _listed_by_vendor(section: BarsSection) -> set[str]:
    """Returns the symbols whose splits are fetched, in a column, or in a file of their own."""
    own_files = (
        symbol_of(account.file)
        for account in section.accounts
        if account.layout == "actions" and ("split" in account.file or "factor" in account.file)
    )
    in_a_column = (symbol for symbol, source in section.sources.items() if source.shows_splits)
    return {*section.downloads, *filter(None, own_files), *in_a_column}


def _unexplained(
    night: Night, actions: pd.DataFrame, prices: PriceBasis, section: BarsSection
) -> float:
    """Returns the night's fall in logarithms, less what its listed actions take off such prices."""
    drop = night.drop - (night.listed if prices == "raw" else 0)
    if prices == "adjusted" or actions.empty or not night.after:
        return drop
    sessions = section.calendar.session_from(actions["ex_date"])
    paid = (actions["type"] == "dividend") & (sessions > night.since) & (sessions <= night.until)
    return drop - log(1 + actions["value"][paid].sum() / night.after)


def _of_a_coin(jump: Jump, drop: float, *, is_fetched: bool) -> Effect | None:
    """Returns the effect of a coin's move. It can double in a day, but hardly at a bar's open."""
    least = LIKE_A_SPLIT if jump.to_an_open and not is_fetched else log(LEAP)
    return "asks" if abs(drop) >= least else None


def _of_a_stock(jump: Jump, drop: float, sigma: float) -> Effect | None:
    turnover = jump.turnover or 0
    if abs(drop) >= LIKE_A_SPLIT:
        return "weighed" if turnover >= _GREAT_NEWS else "asks"
    new, old = _nearest_ratio(drop)
    miss = abs(abs(drop) - log(new / old))
    # Nobody consolidates four shares into three, and seldom three into two.
    if turnover >= _NEWS or miss > min(max(4 * sigma, 0.02), 0.08) or (drop < 0 and old > 2):
        return None
    is_rare = drop > 0 and (old < 4 or drop > _OUT_OF_THE_BLUE * sigma)
    return "asks" if is_rare and miss <= min(max(2 * sigma, 0.01), 0.05) else "weighed"


def _is_whole(drop: float, sigma: float) -> bool:
    """Returns whether the price was divided or multiplied by about a whole number."""
    miss = abs(abs(drop) - log(round(exp(abs(drop)))))
    return abs(drop) >= LIKE_A_SPLIT and miss <= min(max(3 * sigma, 0.03), 0.06)


def _nearest_ratio(drop: float) -> tuple[int, int]:
    """Returns the larger and the smaller number of shares of the split that fits the move best."""
    if abs(drop) < LIKE_A_SPLIT:
        return min(_SMALL_SPLITS, key=lambda shares: abs(abs(drop) - log(shares[0] / shares[1])))
    ratio = exp(abs(drop))
    return round(float(f"{ratio:.2g}")), 1


def _night_doubt(
    night: Night, drop: float, effect: Effect, prices: PriceBasis, section: BarsSection
) -> Doubt:
    symbol, day = night.symbol, section.date(night.until)
    new, old = _nearest_ratio(drop) if drop > 0 else _nearest_ratio(drop)[::-1]
    change = "redenomination" if section.calendar.is_continuous else "split"
    move = f"goes from {night.before:g} to {night.after:g} on {day}"
    text = f"{symbol} {move}, which is taken as real and not as a {change}."
    if effect == "asks":
        text = f"{section.sources[symbol].file}: {symbol} {move}, like a {new}-for-{old} {change}."
    remedy = f"If it was one, add the row {symbol},{day},split,{new}:{old} to [actions]."
    if prices != "raw":
        remedy = "If it was one, download all its bars again."
    since, until = section.night_before(symbol, night.until)
    gain = 1e4 * (exp(-drop) - 1)
    return Doubt("move", symbol, effect, text, remedy, since, until, None, gain, f"{symbol} {day}")


def _leap_doubts(section: BarsSection, symbol: str) -> Iterator[Doubt]:
    minutes = bar_minutes(section.settings.resolution)
    for leap in section.summaries[symbol].leaps:
        yield Doubt(
            kind="move",
            symbol=symbol,
            effect="asks",
            text=f"{section.sources[symbol].file}: {symbol} goes from {leap.before:g} to "
            f"{leap.after:g} at {iso(leap.until)}, inside a session.",
            remedy=f"If a price is wrong, mend it, or leave it out with where{section.under}.",
            # A long bar's close goes by its end, and any bar's open comes before its close.
            since=leap.since + (minutes * MINUTE if minutes > 1 else 0),
            until=leap.until + (1 if minutes else 0),
            real_move=f"{symbol} {section.calendar.local_dates([leap.until])[0]}",
        )
