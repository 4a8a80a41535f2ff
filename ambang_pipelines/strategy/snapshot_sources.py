"""A study's snapshots: from its files, or else from its bars."""

from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.markouts.chain import open_market
from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import FIELDS
from ambang_pipelines.market.ingest.actions import listed_in
from ambang_pipelines.market.ingest.actions_table import actions_table
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import iso, to_stamps
from ambang_pipelines.market.symbols import FOREIGN, screen
from ambang_pipelines.market.tables import ACTIONS
from ambang_pipelines.reading import read_cells
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.run import Run
from ambang_pipelines.strategy.derive import LABELS, snapshot_symbol, snapshots_of
from ambang_pipelines.strategy.snapshot_files import read_snapshots
from ambang_pipelines.strategy.snapshots import field_coverage, with_splits
from ambang_pipelines.strategy.tables import SNAPSHOTS, fields_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.strategies import StrategySettings
from ambang_pipelines.wording import count, listing


def strategy_settings(study: Study) -> StrategySettings:
    if study.strategies is None:
        raise InputError("ambang.toml has no [strategies].", 'Add it, with path = "strategies".')
    return study.strategies


def labels_of(settings: StrategySettings) -> dict[str, str]:
    return LABELS | settings.labels


def study_snapshots(run: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables `snapshots` and `snapshot_fields`."""
    settings = strategy_settings(run.study)
    snapshots = _from_files(run, settings) if settings.snapshots else _from_bars(run)
    fields = fields_of(snapshots)
    for key in sorted(settings.labels.keys() - set(fields)) if len(snapshots) else ():
        run.warn(
            f'labels under [strategies] names "{key}", which is no field. {suggest(key, fields)}'
        )
    return snapshots, field_coverage(snapshots, labels_of(settings))


def derive_snapshots(
    market: Market, symbols: list[str], now: int, pool: Pool = map
) -> pd.DataFrame:
    """A snapshot of each symbol at each close up to `now`."""
    if not symbols:
        return SNAPSHOTS.empty()
    work = dict.fromkeys(symbols, now)
    found = replace(market, daily_bars=None).map_symbols(
        snapshot_symbol, work, pool=pool, fields=FIELDS
    )
    return SNAPSHOTS.typed(snapshots_of(dict(zip(symbols, found, strict=True))))


def _from_bars(run: Run) -> pd.DataFrame:
    market = open_market(run.study, run)
    # A foreign listing does not keep this calendar's hours.
    symbols = sorted(s for s in market.bars.last_at if screen(s, run.calendar.name) != FOREIGN)
    snapshots = derive_snapshots(market, symbols, int(to_stamps([run.now])[0]), run.pool)
    if without := sorted(market.bars.last_at.keys() - set(snapshots["symbol"].unique())):
        run.warn(
            f"There is no snapshot of {listing(without)}: that takes a finished session of "
            f"{run.calendar.name} with a price near its close."
        )
    if market.bars.resolution == "closes":
        run.warn(
            "The bars have closes alone, so there is no ATR and no receipt can be graded. "
            "Add highs and lows, or audit the calls: strategy = NAME under [signals]."
        )
    return snapshots


def _from_files(run: Run, settings: StrategySettings) -> pd.DataFrame:
    snapshots, warnings = read_snapshots(run.study.folder, settings)
    run.warn(*warnings)
    if len(ahead := snapshots[snapshots["taken_at"] > run.now]):
        first = ahead.iloc[0]
        run.warn(
            f"{first.source_file}, line {first.source_line}: {iso(first.taken_at)} is in the "
            f"future ({count(len(ahead), 'snapshot')} in all). Check the time zone."
        )
    actions = _actions(run)
    splits = actions[actions["type"] == "split"]
    factors = Factors.by_symbol(splits.assign(factor=1 / splits["value"]), run.calendar)
    return with_splits(snapshots, factors)


def _actions(run: Run) -> pd.DataFrame:
    """Only a study with bars makes the `actions` table."""
    study, settings = run.study, run.study.actions
    if study.bars or not settings:
        return run.read(ACTIONS) if study.bars else ACTIONS.empty()
    listed = listed_in(read_cells(study.folder, settings.path, settings, "actions"), run.calendar)
    actions, warnings = actions_table(listed, dividends=settings.dividends)
    run.warn(*warnings)
    return ACTIONS.typed(actions)
