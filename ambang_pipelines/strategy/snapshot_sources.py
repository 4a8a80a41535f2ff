"""A study's snapshots: from its files, or else from its bars."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.pairs import held_as
from ambang_pipelines.market.stamps import iso, to_stamps
from ambang_pipelines.market.symbols import FOREIGN, canonical, screen
from ambang_pipelines.strategy.derive import (
    BAR_LABELS,
    LABELS,
    benchmark_states,
    snapshot_symbol,
    snapshots_of,
)
from ambang_pipelines.strategy.grading import SERIES
from ambang_pipelines.strategy.snapshot_files import read_snapshots
from ambang_pipelines.strategy.tables import SNAPSHOTS, fields_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing


def strategy_settings(study: Study) -> StrategySettings:
    if study.strategies is None:
        raise InputError("ambang.toml has no [strategies].", 'Add it, with path = "strategies".')
    return study.strategies


def labels_of(study: Study) -> dict[str, str]:
    return LABELS | (BAR_LABELS if study.decides_each_bar else {}) | strategy_settings(study).labels


def snapshot_fields(snapshots: pd.DataFrame, study: Study) -> pd.DataFrame:
    """Returns the `snapshot_fields` table."""
    fields, settings = fields_of(snapshots), strategy_settings(study)
    for key in sorted(settings.labels.keys() - set(fields)) if len(snapshots) else ():
        warn(f'labels under [strategies] names "{key}", which is no field. {suggest(key, fields)}')
    labels, rows = labels_of(study), []
    for field in fields:
        resolved = int(snapshots[field].count())
        kind = "number" if pd.api.types.is_numeric_dtype(snapshots[field]) else "text"
        rows.append((field, labels.get(field, field), kind if resolved else "empty", resolved))
    table = pd.DataFrame(rows, columns=["field", "label", "kind", "n_resolved"])
    return table.assign(n=len(snapshots), resolved_share=table["n_resolved"] / len(snapshots))


def derive_snapshots(
    market: Market, symbols: list[str], now: int, *, each_bar: bool = False
) -> pd.DataFrame:
    """Returns a snapshot of each symbol at the end of each session, or each bar, up to `now`."""
    if not symbols:
        return SNAPSHOTS.empty()
    market, task = replace(market, daily_bars=None), partial(snapshot_symbol, each_bar=each_bar)
    found = market.map_symbols(task, dict.fromkeys(symbols, now), fields=FIELDS)
    snapshots = SNAPSHOTS.typed(snapshots_of(dict(zip(symbols, found, strict=True))))
    benchmark = market.conventions.benchmark
    if benchmark not in market.bars.last_at:
        return snapshots
    times = to_stamps(snapshots["taken_at"])
    return snapshots.assign(**benchmark_states(market.history(benchmark, FIELDS), times))


def watched_symbols(study: Study, market: Market) -> list[str]:
    """Returns the watchlist as the bars spell it, or else every symbol that they hold."""
    held, calendar = market.bars.last_at, market.conventions.calendar
    named = [canonical(symbol, calendar.name) for symbol in strategy_settings(study).symbols]
    return sorted(
        {held_as(name, held) if calendar.is_continuous else name for name in named or held}
    )


def snapshots_from_bars(study: Study, market: Market, now: datetime) -> pd.DataFrame:
    calendar, watched = market.conventions.calendar, watched_symbols(study, market)
    # A foreign listing does not keep this calendar's hours.
    symbols = [
        s for s in watched if s in market.bars.last_at and screen(s, calendar.name) != FOREIGN
    ]
    stamp = int(to_stamps([now])[0])
    snapshots = derive_snapshots(market, symbols, stamp, each_bar=study.decides_each_bar)
    absent = [symbol for symbol in watched if symbol not in market.bars.last_at]
    if absent:
        warn(
            f"symbols under [strategies] has {listing(absent)}, and the bars don't. Check the "
            "spelling, and add their bars, or a vendor under [fetch]."
        )
    without = sorted(set(watched) - {*absent, *snapshots["symbol"].unique()})
    if without:
        warn(
            f"There is no snapshot of {listing(without)}: that takes a finished session of "
            f"{calendar.name} with a price near its close."
        )
    if market.bars.resolution in ("closes", "quotes"):
        warn(
            "The bars have closes alone, so there is no ATR and no receipt can be graded. "
            "Add highs and lows, or audit the calls: strategy = NAME under [signals]."
        )
    return snapshots


def snapshots_from_files(study: Study, actions: pd.DataFrame, now: datetime) -> pd.DataFrame:
    calendar = audit_calendar(study.audit)
    snapshots, warnings = read_snapshots(study.folder, strategy_settings(study))
    warn(*warnings)
    ahead = snapshots[snapshots["taken_at"] > now]
    if len(ahead):
        first = ahead.iloc[0]
        warn(
            f"{first.source_file}, line {first.source_line}: {iso(first.taken_at)} is in the "
            f"future ({count(len(ahead), 'snapshot')} in all), so no receipt of it is forward. "
            "Check the time zone."
        )
    return with_splits(snapshots, Factors.of_splits(actions, calendar))


def with_splits(snapshots: pd.DataFrame, splits: Mapping[str, Factors]) -> pd.DataFrame:
    """Returns snapshots from files, with each listed split that their prices show.

    A file does not say whether its prices are adjusted. A split counts where allowing for it
    brings the prices on its two sides closer together.
    """
    split_ratio = pd.Series(1.0, snapshots.index)
    priced = snapshots[(snapshots["price"] > 0) & snapshots["symbol"].isin(splits)]
    for (symbol, _), rows in priced.sort_values(["taken_at", "source"]).groupby(SERIES):
        at, price = to_stamps(rows["taken_at"]), rows["price"].to_numpy()
        ratio, jump = 1 / splits[symbol].between(at[:-1], at[1:]), price[1:] / price[:-1]
        shown = abs(np.log(jump * ratio)) < abs(np.log(jump))
        split_ratio[rows.index[1:][shown]] = ratio[shown]
    return snapshots.assign(split_ratio=split_ratio)
