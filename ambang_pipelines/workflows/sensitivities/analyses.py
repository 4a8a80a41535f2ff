"""From the markouts, the signals and the bars to the sensitivities and the cuts."""

from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from ambang_pipelines.audit.analyses.beta import beta_hedged, betas, book_mix
from ambang_pipelines.audit.analyses.missingness import missingness
from ambang_pipelines.audit.analyses.price_basis import options, price_basis
from ambang_pipelines.audit.analyses.repeated_content import repeated_content
from ambang_pipelines.audit.analyses.repeats import cluster_profile, repeats, tripwire_warnings
from ambang_pipelines.audit.analyses.repricing import reprice
from ambang_pipelines.audit.analyses.worth import worth
from ambang_pipelines.audit.markouts.chain import open_market
from ambang_pipelines.audit.markouts.tables import ENTRIES, MARKOUTS
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.schemas.sensitivities import (
    BETA,
    BETAS,
    BOOK_MIX,
    MISSINGNESS,
    PRICE_BASIS,
    REPEATS,
    WORTH,
)
from ambang_pipelines.signals.tables import SIGNALS
from ambang_pipelines.store.run import Run
from ambang_pipelines.store.table import Table

SENSITIVITIES = (REPEATS, PRICE_BASIS, WORTH, BETAS, BETA, BOOK_MIX, MISSINGNESS)


def study_sensitivities(run: Run) -> list[pd.DataFrame]:
    """The tables of `SENSITIVITIES`, for the horizons that this run materializes."""
    market, entries = open_market(run.study, run), run.read(ENTRIES)
    ways = options(
        market.bars.prices,
        market.conventions,
        has_actions=bool(market.factors),
        has_daily_bars=market.daily_bars is not None,
    )
    variants = [way.variant for way in ways if way.needs_bars]
    map_symbols = partial(market.map_symbols, pool=run.pool)
    repriced = reprice(entries, variants, run.horizons, run.calendar, map_symbols)

    analyses: dict[Table, Callable[[Sample], pd.DataFrame]] = {
        REPEATS: repeats,
        PRICE_BASIS: partial(price_basis, ways=ways, repriced=repriced),
        WORTH: worth,
        BETAS: partial(betas, repriced=repriced),
        BETA: partial(beta_hedged, repriced=repriced),
        BOOK_MIX: partial(book_mix, repriced=repriced),
        MISSINGNESS: partial(missingness, signals=equity_signals(run), screen=entries["screen"]),
    }
    samples = samples_of(run, run.read(MARKOUTS, run.horizons))
    tables = {table: stack(table, map(analyses[table], samples)) for table in SENSITIVITIES}
    run.warn(*tripwire_warnings(tables[REPEATS]))
    return list(tables.values())


def study_repetition(run: Run) -> list[pd.DataFrame]:
    """`cluster_profile` and `repeated_content`. Neither depends on the horizon."""
    markouts = run.read(MARKOUTS).drop_duplicates("signal_id")
    return [cluster_profile(markouts), repeated_content(run.read(SIGNALS))]


def equity_signals(run: Run) -> pd.DataFrame:
    """The signals with all their columns, in the order of the entries and of the markouts."""
    signals = run.read(SIGNALS)
    rows = pd.Index(signals["signal_id"]).get_indexer(run.read(ENTRIES)["signal_id"])
    return signals.take(rows).reset_index(drop=True)


def samples_of(run: Run, markouts: pd.DataFrame) -> list[Sample]:
    """A sample for each horizon; none in a study with no equity signal."""
    return [
        Sample(rows.reset_index(drop=True), str(horizon), run.study.audit, run.pool)
        for horizon, rows in markouts.groupby("horizon", sort=False)
    ]


def stack(table: Table, frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The frames as one, in the table's columns."""
    filled = [frame[list(table.columns)] for frame in frames if len(frame)]
    return pd.concat(filled, ignore_index=True) if filled else table.empty()
