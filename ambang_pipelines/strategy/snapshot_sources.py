"""A study's snapshots: from its files, or else from its bars."""

from dataclasses import replace
from datetime import datetime

import pandas as pd

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import iso, to_stamps
from ambang_pipelines.market.symbols import FOREIGN, screen
from ambang_pipelines.strategy.derive import LABELS, snapshot_symbol, snapshots_of
from ambang_pipelines.strategy.snapshot_files import read_snapshots
from ambang_pipelines.strategy.snapshots import with_splits
from ambang_pipelines.strategy.tables import SNAPSHOTS, fields_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count, listing


def strategy_settings(study: Study) -> StrategySettings:
    if study.strategies is None:
        raise InputError("ambang.toml has no [strategies].", 'Add it, with path = "strategies".')
    return study.strategies


def labels_of(settings: StrategySettings) -> dict[str, str]:
    return LABELS | settings.labels


def snapshot_fields(snapshots: pd.DataFrame, settings: StrategySettings) -> pd.DataFrame:
    """The `snapshot_fields` table."""
    fields = fields_of(snapshots)
    for key in sorted(settings.labels.keys() - set(fields)) if len(snapshots) else ():
        warn(f'labels under [strategies] names "{key}", which is no field. {suggest(key, fields)}')
    labels, rows = labels_of(settings), []
    for field in fields:
        resolved = int(snapshots[field].count())
        kind = "number" if pd.api.types.is_numeric_dtype(snapshots[field]) else "text"
        rows.append((field, labels.get(field, field), kind if resolved else "empty", resolved))
    table = pd.DataFrame(rows, columns=["field", "label", "kind", "n_resolved"])
    return table.assign(n=len(snapshots), resolved_share=table["n_resolved"] / len(snapshots))


def derive_snapshots(market: Market, symbols: list[str], now: int) -> pd.DataFrame:
    """A snapshot of each symbol at each close up to `now`."""
    if not symbols:
        return SNAPSHOTS.empty()
    work = dict.fromkeys(symbols, now)
    found = replace(market, daily_bars=None).map_symbols(snapshot_symbol, work, fields=FIELDS)
    return SNAPSHOTS.typed(snapshots_of(dict(zip(symbols, found, strict=True))))


def snapshots_from_bars(market: Market, now: datetime) -> pd.DataFrame:
    calendar = market.conventions.calendar
    # A foreign listing does not keep this calendar's hours.
    symbols = sorted(s for s in market.bars.last_at if screen(s, calendar.name) != FOREIGN)
    snapshots = derive_snapshots(market, symbols, int(to_stamps([now])[0]))
    if without := sorted(market.bars.last_at.keys() - set(snapshots["symbol"].unique())):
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
    if len(ahead := snapshots[snapshots["taken_at"] > now]):
        first = ahead.iloc[0]
        warn(
            f"{first.source_file}, line {first.source_line}: {iso(first.taken_at)} is in the "
            f"future ({count(len(ahead), 'snapshot')} in all). Check the time zone."
        )
    return with_splits(snapshots, Factors.of_splits(actions, calendar))
