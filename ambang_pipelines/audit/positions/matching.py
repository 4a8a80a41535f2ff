"""From a file of positions or fills to their returns."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.cells import require_columns
from ambang_pipelines.audit.markouts.chain import open_market
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.audit.positions.fifo import match_fills
from ambang_pipelines.audit.positions.prices import price_positions
from ambang_pipelines.audit.positions.returns import (
    match_signals,
    position_returns,
    unpriced_warnings,
)
from ambang_pipelines.audit.positions.tables import POSITION_RETURNS, POSITIONS
from ambang_pipelines.audit.positions.trades import read_trades
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.tables import ACTIONS
from ambang_pipelines.store.run import Run
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.positions import PositionSettings, match_column
from ambang_pipelines.wording import count
from ambang_pipelines.workflows.sensitivities.analyses import equity_signals

_ORDER = ["opened_at", "symbol", "direction", "entry_price", "source_file", "source_line"]


def study_positions(run: Run) -> list[pd.DataFrame]:
    """The `positions` and `position_returns` tables."""
    study, settings = run.study, run.study.positions
    assert settings is not None
    market, splits = open_market(study, run), _splits(run)
    to_bars_basis = _to_basis(settings.prices, market.bars.prices, splits)
    parts = _parts(run, settings, splits)
    if parts.empty:
        run.warn(f"{settings.path} holds no position.")
        return [POSITIONS.empty(), POSITION_RETURNS.empty()]

    parts["signal_id"] = _signal_ids(run, settings, parts)
    map_symbols = partial(market.map_symbols, pool=run.pool)
    parts, from_fill = price_positions(parts, study.horizons, to_bars_basis, map_symbols)
    run.warn(*unpriced_warnings(parts))
    markouts = run.read(MARKOUTS)
    returns = position_returns(parts, from_fill, markouts, study.audit, run.calendar, run.pool)
    return [parts[list(POSITIONS.columns)], returns]


def _parts(run: Run, settings: PositionSettings, splits: dict[str, Factors]) -> pd.DataFrame:
    """The positions in time order. The parts of one opening fill share its position_id."""
    trades = read_trades(run.study, settings, run.calendar)
    run.warn(*_overlap_warnings(trades))
    if "filled_at" in trades:
        books = [match_column(name) for name in settings.match]
        in_shares = splits if settings.prices == "raw" else {}
        parts, unmatched = match_fills(trades, books, in_shares, long_only=settings.long_only)
        run.warn(*_fill_warnings(parts, unmatched))
    else:
        parts = trades.assign(opening=np.arange(len(trades)))
    parts = parts.sort_values(_ORDER, kind="stable", ignore_index=True)
    return parts.assign(position_id=pd.factorize(parts["opening"])[0] + 1)


def _signal_ids(run: Run, settings: PositionSettings, parts: pd.DataFrame) -> pd.Series:
    signals = equity_signals(run)
    require_columns(signals, settings.match, "match under [positions]")
    books = {match_column(name): signals[name] for name in settings.match}
    entries = run.read(ENTRIES).assign(**books)
    return match_signals(parts, entries, list(books), settings.match_sessions, run.calendar)


def _splits(run: Run) -> dict[str, Factors]:
    """Every listed split, whatever the bars' basis: a broker's fills are as traded."""
    splits = run.read(ACTIONS).query("type == 'split'")
    return Factors.by_symbol(splits.assign(factor=1 / splits["value"]), run.calendar)


def _to_basis(
    fills: PriceBasis, bars: PriceBasis, splits: dict[str, Factors]
) -> dict[str, Factors]:
    if fills != bars and "adjusted" in (fills, bars):
        raise InputError(
            f'ambang.toml: [positions] has prices = "{fills}" and [bars] "{bars}". '
            "A return from one to the other would count a dividend twice, or not at all.",
            "Use raw or split-adjusted bars for real fills. For fills that were simulated on "
            f'these bars, set prices = "{bars}" under [positions].',
        )
    power = (bars == "split_adjusted") - (fills == "split_adjusted")
    return {symbol: replace(each, factors=each.factors**power) for symbol, each in splits.items()}


def _overlap_warnings(trades: pd.DataFrame) -> list[str]:
    """One order can fill twice alike. In two files, it is more likely one fill exported twice."""
    values = trades.columns.drop(["source_file", "source_line"])
    once_a_file = trades.drop_duplicates([*values, "source_file"])
    again = once_a_file[once_a_file.duplicated(values)]
    return [
        f"Some trades are in more than one file, and count each time ({count(len(again), 'row')}; "
        f"the first is {row.source_file}, line {row.source_line}). Do the files overlap?"
        for row in again.head(1).itertuples()
    ]


def _fill_warnings(parts: pd.DataFrame, unmatched: pd.DataFrame) -> list[str]:
    shorts = parts[(parts["direction"] == "BEARISH") & ~parts["says_short"]]
    cases = (
        (unmatched, "close more than was open, and the excess is left out", ""),
        (
            shorts.drop_duplicates("opening"),
            "sell more than was held, and are taken to open a short",
            " If the holdings are older than the file, set long_only = true under [positions].",
        ),
    )
    return [
        f"Some fills {what} ({count(len(rows), 'fill')}; the first is "
        f"{rows['source_file'].iloc[0]}, line {rows['source_line'].iloc[0]}).{mend}"
        for rows, what, mend in cases
        if len(rows)
    ]
