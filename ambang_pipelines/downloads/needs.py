"""The bars that a study needs: for its log, its watchlist, its positions and its monitors."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import pandas as pd

from ambang_pipelines.audit.analyses.positions.trades import read_trades
from ambang_pipelines.audit.bars_needed import bars_for_calls, bars_needed
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import audit_calendar
from ambang_pipelines.market.conventions import benchmark_of
from ambang_pipelines.market.fetch.needs import Needs, last_settled
from ambang_pipelines.market.stamps import MINUTE, to_stamps
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.monitor.benchmarks import benchmark_symbol
from ambang_pipelines.strategy.snapshot_files import read_snapshots
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import NO_BENCHMARK
from ambang_pipelines.study.bars import bar_minutes
from ambang_pipelines.warnings import collecting_warnings

# The longest average takes 200 snapshots, and the benchmark's regime 80 sessions.
HISTORY_SNAPSHOTS = 260
HISTORY_SESSIONS = 90
# A curve's first live return starts from the mark before it.
_BEFORE_LIVE = 5


def require_something_to_fetch(study: Study) -> None:
    rules = study.strategies
    if not study.bars:
        raise InputError(
            "A fetch needs somewhere to put the bars, and ambang.toml has no [bars].",
            'Add it, with path = "bars".',
        )
    is_audited = study.signals and (study.signals.path or (rules and rules.snapshots))
    if not (is_audited or (rules and rules.symbols) or _benchmarks(study)):
        raise InputError(
            "ambang.toml names nothing to fetch: no log of signals, watchlist or benchmark.",
            'Give [signals] a path, or list symbols under [strategies]: symbols = ["AAPL"].',
        )


def study_needs(study: Study, signals: pd.DataFrame | None, now: datetime) -> list[Needs]:
    """Returns the needs of each part of the study, the log's first. `signals` are a file's."""
    found = [] if signals is None else [bars_needed(study, signals, now)]
    # The steps that read these files give their warnings.
    with collecting_warnings(silent=True):
        for part in (_watchlist, _audited_snapshots, _positions, _monitors):
            found += part(study, now)
    return [needs for needs in found if needs.sessions]


def _watchlist(study: Study, now: datetime) -> Iterator[Needs]:
    if not (study.strategies and study.strategies.symbols and study.bars):
        return
    calendar, last = audit_calendar(study.audit), last_settled(study.audit, now)
    history = HISTORY_SNAPSHOTS
    if study.decides_each_bar:
        usual = (calendar.closes - calendar.opens).max() / MINUTE
        history = math.ceil(HISTORY_SNAPSHOTS * bar_minutes(study.bars.resolution) / usual)
    sessions = range(max(0, last + 1 - max(history, HISTORY_SESSIONS)), last + 1)
    symbols = (canonical(symbol, calendar.name) for symbol in study.strategies.symbols)
    needs = Needs.of(benchmark_of(study.audit), symbols, sessions, calendar)
    yield replace(needs, latest=not study.audit.cutoff)


def _audited_snapshots(study: Study, now: datetime) -> Iterator[Needs]:
    """Yields the needs of the user's own snapshots, any of which may become a call."""
    rules = study.strategies
    if not (rules and rules.snapshots and study.signals and study.signals.strategy):
        return
    snapshots = read_snapshots(study.folder, rules)[0]
    if len(snapshots):
        calls = {"symbol": _spelt(snapshots["symbol"], study), "posted_at": snapshots["taken_at"]}
        yield bars_for_calls(study, pd.DataFrame(calls), now)


def _positions(study: Study, now: datetime) -> Iterator[Needs]:
    """Yields the needs of the positions, up to the present: an open one is marked then."""
    calendar = audit_calendar(study.audit)
    trades = read_trades(study, study.positions, calendar) if study.positions else pd.DataFrame()
    if trades.empty:
        return
    opened_at = trades["filled_at" if "filled_at" in trades else "opened_at"]
    first = max(0, int(calendar.session_at(to_stamps(opened_at).min())) - 1)
    sessions = range(first, last_settled(study.audit, now) + 1)
    yield Needs.of(benchmark_of(study.audit), _spelt(trades["symbol"], study), sessions, calendar)


def _monitors(study: Study, now: datetime) -> Iterator[Needs]:
    calendar, last = audit_calendar(study.audit), last_settled(study.audit, now)
    for symbol, since in _benchmarks(study).items():
        first = max(0, min(since, last) - _BEFORE_LIVE)
        yield Needs.of(symbol, [], range(first, last + 1), calendar)


def _benchmarks(study: Study) -> dict[str, int]:
    """Returns the monitors' benchmarks among the bars, each with its first live session."""
    calendar, found = audit_calendar(study.audit), dict[str, int]()
    for monitor in sorted(study.monitor, key=lambda monitor: monitor.since):
        symbol = benchmark_symbol(study, monitor)
        # Beside a log, more of the audit's own benchmark would move its cutoff unasked.
        is_implied = not monitor.benchmark and (
            study.signals or benchmark_of(study.audit) == NO_BENCHMARK
        )
        if symbol and not is_implied:
            found.setdefault(symbol, int(calendar.session_from(monitor.since)))
    return found


def _spelt(symbols: pd.Series, study: Study) -> pd.Series:
    return symbols.map(
        {symbol: canonical(symbol, study.audit.calendar) for symbol in symbols.unique()}
    )
