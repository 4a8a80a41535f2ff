"""The price basis of a section, the doubts about its prices, and warnings of what it lacks.

The run asks about an action whose symbol is misspelt, with the letters of one that has bars.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import ADJUSTED_FOR
from ambang_pipelines.market.doubts import Doubt
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.actions import DividendBasis, ListedAction, actions_table
from ambang_pipelines.market.ingest.basis_doubts import basis_doubts
from ambang_pipelines.market.ingest.dividends import action_doubt, settle_dividends, share_doubts
from ambang_pipelines.market.ingest.idle_settings import idle_settings
from ambang_pipelines.market.ingest.layouts import RAW
from ambang_pipelines.market.ingest.level_doubts import level_doubts
from ambang_pipelines.market.ingest.move_doubts import move_doubts
from ambang_pipelines.market.ingest.row_warnings import row_warnings
from ambang_pipelines.market.ingest.section import BarsSection
from ambang_pipelines.market.ingest.splits import check_splits, real_moves
from ambang_pipelines.market.ingest.texture_doubts import texture_doubts
from ambang_pipelines.market.ingest.time_doubts import time_doubts
from ambang_pipelines.market.stamps import Indices, unbroken_runs
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.wording import count, listing

# A stock with fewer bars than this in a usual session can well go a day without a trade.
_BUSY = 60


class CheckedPrices(NamedTuple):
    """`bases` has each section's. The `doubts` are about the first section."""

    bases: list[PriceBasis]
    actions: pd.DataFrame
    warnings: list[str]
    doubts: list[Doubt]


def check_prices(
    sections: Sequence[BarsSection], listed: Sequence[ListedAction], dividends: DividendBasis | None
) -> CheckedPrices:
    """Returns each section's price basis, the `actions` that fit them, warnings and doubts."""
    carried = [
        action for section in sections for account in section.accounts for action in account.actions
    ]
    bases = [_price_basis(section, [*listed, *carried]) for section in sections]
    main = sections[0]
    listed, of_listed, doubts = settle_dividends(listed, main, bases[0])
    carried, of_carried, carried_doubts = settle_dividends(carried, main, bases[0], listed)
    actions, warnings = actions_table(
        listed, carried, dividends=dividends, prices=bases[0], first_days=main.first_days
    )
    warnings += of_listed + of_carried
    for section, prices in zip(sections, bases, strict=True):
        warnings += check_splits(section, actions, prices) + _bar_warnings(section, actions, prices)
    doubts += carried_doubts + time_doubts(main) + level_doubts(main) + texture_doubts(main)
    doubts += move_doubts(main, actions, bases[0]) + basis_doubts(main, actions, bases[0])
    if bases[0] != "adjusted":
        doubts += _misspelt_doubts(main, [*listed, *carried], bases[0])
    if bases[0] == "raw" and not dividends:
        doubts += share_doubts(main, [*listed, *carried])
    return CheckedPrices(bases, actions, warnings, doubts)


def _misspelt_doubts(
    section: BarsSection, actions: Sequence[ListedAction], prices: PriceBasis
) -> Iterator[Doubt]:
    """Actions that are not applied, whose symbol has the letters of one that has bars."""
    spellings = {_letters(symbol): symbol for symbol in section.summaries}
    known = {(action.symbol, action.ex_date, action.type) for action in actions}
    for action in actions:
        symbol = spellings.get(_letters(action.symbol), action.symbol)
        if (symbol, action.ex_date, action.type) in known or action.type in ADJUSTED_FOR[prices]:
            continue
        meant = action._replace(symbol=symbol)
        if action.symbol not in section.summaries and section.spans(meant):
            text = (
                f"{action.source_file}, line {action.source_line}: the {action.type} of "
                f"{action.symbol} on {action.ex_date} is not applied, as the bars have {symbol}."
            )
            remedy = f"Spell it {symbol}. If it is another stock, remove the row."
            yield action_doubt("spelling", "asks", meant, section, text, remedy)


def possible_prices(accounts: Sequence[Account]) -> dict[PriceBasis, Account]:
    """Returns each basis that some file can be in, with the first such file.

    A plain file is raw.
    """
    options: dict[PriceBasis, Account] = {}
    for account in accounts:
        for basis in (account.prices or (RAW,)) if account.n_rows else ():
            options.setdefault(basis, account)
    return options


def _price_basis(section: BarsSection, actions: Sequence[ListedAction]) -> PriceBasis:
    """Returns the setting, or else the layouts'. It asks if an action turns on a doubt."""
    stated = section.settings.stated_prices
    if stated:
        return stated
    options = possible_prices(section.accounts)
    adjusts = [ADJUSTED_FOR[basis] for basis in options] or [set()]
    in_doubt = set.union(*adjusts) - set.intersection(*adjusts)
    for action in actions if in_doubt else ():
        if action.type in in_doubt and section.spans(action):
            files = {account.file: account.layout for account in options.values()}
            choices = " or ".join(f'"{basis}"' for basis in options)
            raise InputError(
                f"The prices of {listing(f'{file} ({layout})' for file, layout in files.items())} "
                f"could be {choices}, and that decides whether the {action.type} of "
                f"{action.symbol} on {action.ex_date} is applied.",
                f"Say which they are: prices = {choices}{section.under}. "
                "All its files must share it.",
            )
    return next(iter(options), "raw")


def _bar_warnings(section: BarsSection, actions: pd.DataFrame, prices: PriceBasis) -> list[str]:
    found = (
        _no_bars(section),
        *row_warnings(section),
        *(warning for account in section.accounts for warning in account.warnings),
        _other_basis(section, prices),
        _unlisted_dividends(section, actions, prices),
        _stray_actions(section, actions),
        _lost_opens(section),
        _no_regular_hours(section),
        _missing_sessions(section),
        _idle_real_moves(section),
        *idle_settings(section.settings, section.accounts, section.kind),
    )
    return [warning for warning in found if warning]


def _idle_real_moves(section: BarsSection) -> str | None:
    moved = set()
    for symbol, summary in section.summaries.items() if section.settings.real_moves else ():
        leaps = section.calendar.session_at([leap.until for leap in summary.leaps])
        sessions = [*leaps, *(jump.session for jump in summary.jumps)]
        moved |= {(symbol, section.date(session)) for session in sessions}
    idle = sorted(real_moves(section) - moved)
    if not idle:
        return None
    return (
        f"real_moves{section.under} has no effect for {listing(map(' '.join, idle))}: "
        "the bars show no large move then."
    )


def _no_bars(section: BarsSection) -> str | None:
    if section.summaries:
        return None
    settings = (
        "where"
        if any(account.n_filtered for account in section.accounts)
        else "path and resolution"
    )
    return f"There are no {section.settings.resolution} bars. Check {settings}{section.under}."


def _other_basis(section: BarsSection, prices: PriceBasis) -> str | None:
    others = [
        account for account in section.accounts if account.prices and prices not in account.prices
    ]
    if not others:
        return None
    usual = " or ".join(f'"{basis}"' for basis in others[0].prices)
    files = listing((account.file for account in others), most=2)
    return (
        f'The prices of {files} are taken as "{prices}", '
        f"but their columns ({others[0].layout}) say {usual}. Check prices{section.under}."
    )


def _unlisted_dividends(
    section: BarsSection, actions: pd.DataFrame, prices: PriceBasis
) -> str | None:
    """Returns a warning if adjusted closes show unlisted actions. Only [bars] is asked."""
    paying = {symbol for account in section.accounts for symbol in account.adjusted_for}
    explains = (actions["type"] == "dividend") | (prices == "raw")
    unlisted = paying - set(actions["symbol"][explains])
    if not unlisted or prices == "adjusted" or section.kind == "daily_bars":
        return None
    return (
        f"The adjusted closes of {listing(sorted(unlisted))} show actions that are not listed. "
        f'List them under [actions], or use those closes: prices = "adjusted"{section.under}.'
    )


def _stray_actions(section: BarsSection, actions: pd.DataFrame) -> str | None:
    """Returns a warning of actions with no bars, if none has any or a symbol is a near miss."""
    listed = set(actions["symbol"])
    strays, spellings = listed - section.summaries.keys(), set(map(_letters, section.summaries))
    if strays != listed:
        strays = {symbol for symbol in strays if _letters(symbol) in spellings}
    if not strays or not section.summaries or section.kind == "daily_bars":
        return None
    return (
        f"The actions of {listing(map(repr, sorted(strays)))} match no bars, and are not applied. "
        "Check that the symbols are spelt as in the bars."
    )


def _letters(symbol: str) -> str:
    return "".join(filter(str.isalnum, symbol.split(":")[-1]))


def _lost_opens(section: BarsSection) -> str | None:
    without = [symbol for symbol, summary in section.summaries.items() if not summary.has_opens]
    if len(without) in (0, len(section.summaries)) or section.kind == "daily_bars":
        return None
    return f"There are closes alone for {listing(without)}, so every call is entered at a close."


def _no_regular_hours(section: BarsSection) -> str | None:
    closed = [symbol for symbol, summary in section.summaries.items() if not summary.runs]
    if not closed:
        return None
    return (
        f"No bar of {listing(closed)} lies in the regular hours of {section.calendar.name}. "
        f"Check timezone{section.under}, and calendar under [audit]."
    )


def _missing_sessions(section: BarsSection) -> str | None:
    """Returns a warning that names together the symbols which lack the same sessions."""
    daily, alike = section.settings.resolution == "daily", dict[bytes, list[str]]()
    for symbol, summary in section.summaries.items():
        if not daily and summary.bars_a_session < _BUSY:
            continue
        missing = section.missing(symbol)
        if len(missing):
            alike.setdefault(missing.tobytes(), []).append(symbol)
    if not alike:
        return None
    groups = sorted(alike.values(), key=len, reverse=True)
    named = [
        f"{_dates(section.missing(group[0]), section)} for {listing(group, 3)}"
        for group in groups[:3]
    ]
    others = sum(map(len, groups[3:]))
    if others:
        named.append(f"others for {count(others, 'more symbol')}")
    missing = section.missing(groups[0][0])
    unheard = missing[~section.traded[missing]] if len(groups[0]) > 1 else missing[:0]
    closed = (
        f" Only if the exchange was closed, set closed_sessions = "
        f"[{', '.join(map(section.date, unheard))}] under [audit]."
    )
    return (
        f"Days are missing from the {section.settings.resolution} bars, and are not filled in: "
        f"{'; '.join(named)}.{closed if 0 < len(unheard) <= 3 else ''}"
    )


def _dates(sessions: Indices, section: BarsSection) -> str:
    runs = unbroken_runs(sessions)
    spans = (" to ".join(dict.fromkeys(map(section.date, run[[0, -1]]))) for run in runs)
    return listing(spans, most=3)
