"""The `markouts` table: every entry, marked at every horizon."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.by_symbol import columns_by_symbol
from ambang_pipelines.audit.markouts.clusters import assign_clusters
from ambang_pipelines.audit.markouts.entries import SIGNAL_COLUMNS
from ambang_pipelines.audit.markouts.pricing import Entry, closing_jump_bps, enter, leave_each
from ambang_pipelines.audit.markouts.series import priceable
from ambang_pipelines.audit.markouts.statuses import STATUSES
from ambang_pipelines.audit.markouts.targets import require_markable
from ambang_pipelines.audit.markouts.trades import carried_columns, find_trades
from ambang_pipelines.audit.markouts.warnings import trade_warnings
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History, MapSymbols
from ambang_pipelines.market.stamps import Indices, Stamps, to_stamps, to_times
from ambang_pipelines.signals.calls import at_horizon
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.tables import OWN_HORIZON
from ambang_pipelines.study.horizons import OWN, Horizon, fixed
from ambang_pipelines.warnings import warn

Columns = dict[str, np.ndarray]

_OF_ENTRY = ("t0", "session", "t0_price_raw", "t0_price", "late_entry", "unrecoverable")
_OF_EXIT = ("exit_at", "exit_price", "stock_bps", "benchmark_bps", "clamped", "stale_exit")


def find_markouts(
    entries: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
    cluster_minutes: int = 30,
) -> pd.DataFrame:
    """Returns one row per entry and horizon: by horizon, then in the order of `entries`."""
    lengths, found = fixed(horizons), []
    if lengths:
        found.append(
            _at_fixed_horizons(entries, lengths, conventions, map_symbols, cluster_minutes)
        )
    if len(lengths) < len(horizons):
        found.append(_at_own(entries, conventions, map_symbols, cluster_minutes))
    markouts = found[0]
    if len(found) > 1:
        places = {horizon: place for place, horizon in enumerate(horizons)}
        markouts = pd.concat(found).sort_values(
            "horizon", key=lambda names: names.map(places), kind="stable", ignore_index=True
        )
    # Each horizon is stored by itself, and all must have the same columns.
    for name, dtype in carried_columns(entries).items():
        markouts[name] = markouts.get(name, pd.Series(None, markouts.index)).astype(dtype)
    return markouts


def _at_own(
    entries: pd.DataFrame, conventions: Conventions, map_symbols: MapSymbols, cluster_minutes: int
) -> pd.DataFrame:
    trades = find_trades(entries, conventions, map_symbols)
    warn(*trade_warnings(entries, trades, conventions))
    shared = {name: trades[name].to_numpy() for name in _OF_ENTRY}
    names = [*_OF_EXIT, "closing_jump_bps", *carried_columns(entries)]
    exits = {name: trades[name].to_numpy() for name in names}
    exits["status"] = pd.Index(STATUSES).get_indexer(trades["status"])
    return _stack(_entered_signals(entries, shared, conventions, cluster_minutes), [OWN], exits)


def _at_fixed_horizons(
    entries: pd.DataFrame,
    horizons: Sequence[Horizon],
    conventions: Conventions,
    map_symbols: MapSymbols,
    cluster_minutes: int,
) -> pd.DataFrame:
    for horizon in horizons:
        require_markable(horizon, conventions)
    if OWN_HORIZON in entries:
        books = {h: at_horizon(entries, h).drop(columns=OWN_HORIZON) for h in horizons}
        apart = (
            _at_fixed_horizons(book, [horizon], conventions, map_symbols, cluster_minutes)
            for horizon, book in books.items()
        )
        return pd.concat(apart, ignore_index=True)

    marked = map_entries(entries, partial(_mark, horizons=horizons), conventions, map_symbols)
    shared = {name: values for name, values in marked.items() if values.ndim == 1}
    exits = {name: values.T.ravel() for name, values in marked.items() if values.ndim == 2}
    return _stack(_entered_signals(entries, shared, conventions, cluster_minutes), horizons, exits)


def _entered_signals(
    entries: pd.DataFrame, shared: Columns, conventions: Conventions, cluster_minutes: int
) -> pd.DataFrame:
    """Returns the signals with the `shared` columns of their entries, and their clusters."""
    days = conventions.calendar.dates[shared["session"]].astype("datetime64[us]")
    signals = entries[SIGNAL_COLUMNS].reset_index(drop=True)
    signals = signals.assign(**shared | {"t0": to_times(shared["t0"]), "session": days})
    signals["cluster_id"] = assign_clusters(signals, cluster_minutes)
    return signals


def _mark(entry: Entry, stock: History, benchmark: History, horizons: Sequence[Horizon]) -> Columns:
    """Returns one symbol's values, a row an entry. Those of exits have a column a horizon."""
    by_minute = stock.conventions.resolution == "minute"
    no_later_bar = entry.calendar_t0 > stock.opens.last_at
    marked = leave_each(entry, horizons, stock, benchmark)
    bar = marked.stock
    exits: Columns = {
        "status": marked.status,
        "exit_at": bar.at,
        "exit_price": bar.price * stock.factors.at(bar.at),
        "stock_bps": marked.stock_bps,
        "benchmark_bps": marked.benchmark_bps,
        "clamped": marked.targets.clamped,
        "stale_exit": bar.found & (bar.at < marked.targets.due),
        "closing_jump_bps": closing_jump_bps(marked, stock),
    }
    return {
        "t0": entry.t0,
        "session": entry.session,
        "t0_price_raw": entry.stock.price,
        "t0_price": entry.stock.price * stock.factors.at(entry.t0),
        "late_entry": (entry.t0 != entry.calendar_t0) & by_minute,
        "unrecoverable": entry.is_due & no_later_bar,
        **{name: values.T for name, values in exits.items()},
    }


def _stack(signals: pd.DataFrame, horizons: Sequence[str], columns: Columns) -> pd.DataFrame:
    """Returns the signals once for each horizon, with the returns turned to their side."""
    row, horizon = np.divmod(np.arange(len(signals) * len(horizons)), max(len(signals), 1))[::-1]
    d = signs_of(signals["direction"])[row]
    signed = d * columns.pop("stock_bps")
    derived = {
        "horizon": pd.array(list(horizons), dtype="str").take(horizon),
        "status": pd.array(STATUSES, dtype="str").take(columns["status"]),
        "exit_at": to_times(columns["exit_at"]),
        # Adding zero turns −0.0 into 0.0.
        "signed_bps": signed + 0.0,
        "adjusted_bps": signed - d * columns["benchmark_bps"] + 0.0,
    }
    stacked = signals.take(row).reset_index(drop=True)
    return pd.concat([stacked, pd.DataFrame(columns | derived, copy=False)], axis="columns")


def map_entries(
    entries: pd.DataFrame,
    function: Callable[[Entry, History, History], Mapping[Any, np.ndarray]],
    conventions: Conventions,
    map_symbols: MapSymbols,
) -> dict[Any, np.ndarray]:
    """Returns the columns that `function` gives for each symbol's entries, in their order."""
    t0 = to_stamps(entries["calendar_t0"])
    session = conventions.calendar.session_from(entries["session"])
    run = partial(map_symbols, partial(_entered, function))
    return columns_by_symbol(entries, (t0, session), run, conventions)


def _entered(
    function: Callable[..., Any],
    entries: tuple[Stamps, Indices],
    stock: History,
    benchmark: History,
) -> Any:
    stock = priceable(stock)
    return dict(function(enter(*entries, stock, benchmark), stock, benchmark))
