"""Frames in memory, read and checked as files are."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.doubts import doubts_table
from ambang_pipelines.market.ingest.account import Account
from ambang_pipelines.market.ingest.actions import DividendBasis, listed_in
from ambang_pipelines.market.ingest.checks import check_prices
from ambang_pipelines.market.ingest.chunks import SourceTable, frame_chunk
from ambang_pipelines.market.ingest.clock_checks import check_clocks
from ambang_pipelines.market.ingest.column_map import map_columns
from ambang_pipelines.market.ingest.days import stamp_of
from ambang_pipelines.market.ingest.rows import bars_of
from ambang_pipelines.market.ingest.section import section_of
from ambang_pipelines.market.ingest.source import require_mostly_bars
from ambang_pipelines.reading import FileHead, cells_of
from ambang_pipelines.reading.archives import Member
from ambang_pipelines.reading.names import distinct
from ambang_pipelines.study.bars import BarSettings


def market_frames(
    bars: pd.DataFrame | Mapping[str, pd.DataFrame],
    actions: pd.DataFrame | None,
    calendar: Calendar,
    settings: BarSettings,
    *,
    dividends: DividendBasis | None = None,
) -> tuple[BarsInMemory, pd.DataFrame, list[str], pd.DataFrame]:
    """The bars, the `actions` table, the warnings and `price_doubts`. `settings.path` is not used.

    `bars` is one frame in any layout, or a frame for each symbol. Times may be in the index.
    """
    frames = {None: bars} if isinstance(bars, pd.DataFrame) else bars
    accounts = {
        symbol: Account("bars" if symbol is None else f"bars[{symbol!r}]") for symbol in frames
    }
    parts = [
        (part, accounts[symbol])
        for symbol, frame in frames.items()
        for part in _frame_bars(frame, symbol, accounts[symbol], settings, calendar)
    ]
    section, merged = section_of(parts, list(accounts.values()), settings, calendar, "")
    check_clocks(section)

    listed = [] if actions is None else listed_in(cells_of(actions, "actions"), calendar)
    (prices,), table, warnings, doubts = check_prices([section], listed, dividends)
    if section.resolution == "closes":
        merged = {symbol: Bars(symbol, each.at, each.close) for symbol, each in merged.items()}
    return BarsInMemory(merged, section.resolution, prices), table, warnings, doubts_table(doubts)


def _frame_bars(
    frame: pd.DataFrame,
    symbol: str | None,
    account: Account,
    settings: BarSettings,
    calendar: Calendar,
) -> Iterator[Bars]:
    if frame.empty:
        return
    frame = _flat(frame)
    names = tuple(frame.columns)
    head = FileHead("frame", None, names, (names,), (tuple(map(str, frame.iloc[0])),))
    if symbol is not None:
        settings = settings.model_copy(update={"constants": {"symbol": str(symbol)}})
    mapping = map_columns(account.file, head, settings, "")
    member = Member(Path(), account.file)
    source = SourceTable(member, head, mapping, settings, "", calendar, account, stamp_of(None))
    yield from bars_of(frame_chunk(frame, source), source)
    require_mostly_bars(account, calendar, "")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Levels of the header are spelt as pandas saves them, and the index becomes columns."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    counts = pd.api.types.is_integer_dtype(frame.index) and not frame.index.name
    frame = frame.reset_index(drop=counts, allow_duplicates=True)
    return frame.set_axis(distinct(map(str, frame.columns)), axis=1)
