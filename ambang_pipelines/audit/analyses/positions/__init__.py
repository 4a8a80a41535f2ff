"""What was really traded, beside what was signalled."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, fold
from ambang_pipelines.audit.analyses.positions.matching import (
    read_positions,
    signal_ids,
    to_bars_basis,
)
from ambang_pipelines.audit.analyses.positions.prices import price_positions
from ambang_pipelines.audit.analyses.positions.returns import position_returns, unpriced_warnings
from ambang_pipelines.audit.analyses.positions.tables import POSITION_RETURNS, POSITIONS
from ambang_pipelines.audit.markouts.chain import equity_signals
from ambang_pipelines.audit.markouts.words import benchmark_name, return_words
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.labels import NEGATIVE, POSITIVE
from ambang_pipelines.audit.ranks.words import with_intervals
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.display.preview import Preview, tally
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.market import Market
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import fixed
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import count


def positions(
    position_files: InputFiles,
    markouts: pd.DataFrame,
    entries: pd.DataFrame,
    signals: pd.DataFrame,
    market: Market,
    actions: pd.DataFrame,
    audit: AuditSettings,
    pool: Pool,
) -> Sequence[pd.DataFrame]:
    study, settings = position_files.study, position_files.study.positions
    assert settings is not None
    calendar = market.conventions.calendar
    # A broker's fills are as traded, whatever the bars' basis.
    splits = Factors.of_splits(actions, calendar)
    factors = to_bars_basis(settings.prices, market.bars.prices, splits)
    parts = read_positions(study, settings, splits, market.bars.last_at)
    if parts.empty:
        warn(f"{settings.path} holds no position.")
        return POSITIONS.empty(), POSITION_RETURNS.empty()

    parts["signal_id"] = signal_ids(parts, equity_signals(signals), entries, settings, calendar)
    parts, from_fill = price_positions(parts, fixed(audit.horizons), factors, market.map_symbols)
    warn(*unpriced_warnings(parts))
    returns = position_returns(parts, from_fill, markouts, audit, calendar, pool)
    return parts[list(POSITIONS.columns)], returns


def _positions(results: Results) -> Iterator[Finding]:
    rows = {row.estimand: row for row in results.read(POSITION_RETURNS).itertuples()}
    if not rows:
        return
    closed, every, gap = (rows[f"closed{name}_bps"] for name in ("", "_and_open", "_minus_all"))
    detail = f"{every.n:,} of {count(every.n_positions, 'position')} could be priced."
    numbers = (
        f"closed ({closed.n:,}): {with_intervals(closed)}",
        f"closed and open ({every.n:,}): {with_intervals(every)}",
    )
    is_less_sure = closed.label == POSITIVE and every.label != POSITIVE
    turns = is_less_sure or closed.estimate > 0 >= every.estimate
    if gap.label == POSITIVE or (gap.estimate > 0 and turns):
        why = "The open ones, marked at the cutoff, did worse."
        yield Finding(
            "Positions", "Closed trades flatter the book.", f"{why} {detail}", numbers, "bad"
        )
        return
    rival = "the benchmark" if benchmark_name(results) else "cash"
    answers: dict[str, tuple[str, Tone]] = {
        POSITIVE: (
            f"The positions beat {rival}, before costs and with no placebo test.",
            "neutral",
        ),
        NEGATIVE: (f"The positions lagged {rival}.", "bad"),
    }
    answer, tone = answers.get(
        every.label, (f"Can't tell if the positions beat {rival}.", "unknown")
    )
    yield Finding("Positions", answer, detail, numbers, tone)


def _sections(results: Results) -> list[Section]:
    columns = (e.ESTIMAND, g.HORIZON, *e.ESTIMATE, g.whole("Matched", "n_matched"))
    measures = fold("Every measure", POSITION_RETURNS, *columns)(results)
    lead = f"What was really traded, by its {return_words(results)}."
    return [Section("positions", "Positions", lead, [*_positions(results), *measures])]


ANALYSIS = Analysis(
    positions,
    [POSITIONS, POSITION_RETURNS],
    _sections,
    _positions,
    {POSITIONS: Preview(tally("status"))},
    applies=lambda study: study.positions,
)
