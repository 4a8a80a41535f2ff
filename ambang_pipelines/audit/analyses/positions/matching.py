"""From a file of positions or fills to positions that can be priced, each with its signal."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.positions.fifo import match_fills
from ambang_pipelines.audit.analyses.positions.returns import match_signals
from ambang_pipelines.audit.analyses.positions.trades import read_trades
from ambang_pipelines.audit.cells import require_columns
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.calendar import Calendar, audit_calendar
from ambang_pipelines.market.pairs import held_as
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.positions import PositionSettings, match_column
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count

_ORDER = ["opened_at", "symbol", "direction", "entry_price", "source_file", "source_line"]


def read_positions(
    study: Study, settings: PositionSettings, splits: dict[str, Factors], held: Collection[str] = ()
) -> pd.DataFrame:
    """Returns the positions in time order. The parts of one opening fill share its position_id."""
    trades = read_trades(study, settings, audit_calendar(study.audit))
    if study.audit.calendar == CONTINUOUS:
        pairs = {s: held_as(canonical(s, CONTINUOUS), held) for s in trades["symbol"].unique()}
        trades["symbol"] = trades["symbol"].map(pairs).astype("str")
    warn(*_overlap_warnings(trades))
    if "filled_at" in trades:
        books = ["held_side", *map(match_column, settings.match)]
        in_shares = splits if settings.prices == "raw" else {}
        parts, unmatched = match_fills(trades, books, in_shares, long_only=settings.long_only)
        warn(*_fill_warnings(parts, unmatched))
    else:
        parts = trades.assign(opening=np.arange(len(trades)))
    parts = parts.sort_values(_ORDER, kind="stable", ignore_index=True)
    return parts.assign(position_id=pd.factorize(parts["opening"])[0] + 1)


def signal_ids(
    parts: pd.DataFrame,
    signals: pd.DataFrame,
    entries: pd.DataFrame,
    settings: PositionSettings,
    calendar: Calendar,
) -> pd.Series:
    """Returns each position's signal. `signals` are in the order of `entries`."""
    require_columns(signals, settings.match, "match under [positions]")
    books = {match_column(name): signals[name] for name in settings.match}
    entries = entries.assign(**books)
    return match_signals(parts, entries, list(books), settings.match_sessions, calendar)


def to_bars_basis(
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
    return {
        symbol: replace(known, factors=known.factors**power) for symbol, known in splits.items()
    }


def _overlap_warnings(trades: pd.DataFrame) -> list[str]:
    """Returns a warning if a trade is in two files.

    One order can fill twice alike. In two files, it is more likely one fill exported twice.
    """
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
    at_once = shorts["opened_at"] == shorts["closed_at"]
    cases = (
        (
            shorts[at_once].drop_duplicates("opening"),
            "sell what is bought at the same time, and are taken to open a short",
            " If the buy came first, list it first, or give the times of day.",
        ),
        (unmatched, "close more than was open, and the excess is left out", ""),
        (
            shorts[~at_once].drop_duplicates("opening"),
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
