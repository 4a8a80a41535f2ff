"""One pass over the bars for the price basis and beta: each symbol is loaded once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ambang_pipelines.audit.markouts.marking import MapSymbols, priceable
from ambang_pipelines.audit.markouts.pricing import enter, leave
from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.beta import beta_before
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.history import History
from ambang_pipelines.market.stamps import Floats, Indices, Stamps, to_stamps
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.study.horizons import Horizon


@dataclass(frozen=True, eq=False)
class Repriced:
    """Both frames are indexed by signal_id.

    `adjusted_bps` has a column for each variant and horizon. `signals` has the beta, and the
    benchmark's adjusted price at T0.
    """

    adjusted_bps: dict[tuple[str, str], pd.Series]
    signals: pd.DataFrame


def reprice(
    entries: pd.DataFrame,
    variants: Sequence[str],
    horizons: Sequence[str],
    calendar: Calendar,
    map_symbols: MapSymbols,
) -> Repriced:
    """Each variant is an adjustment or a session close to take in place of the study's."""
    t0, session = to_stamps(entries["calendar_t0"]), calendar.session_from(entries["session"])
    rows = entries.groupby("symbol").indices
    work = {str(symbol): (t0[at], session[at]) for symbol, at in rows.items()}
    task = partial(_reprice_symbol, variants=variants, horizons=list(map(Horizon.parse, horizons)))

    keys = [(variant, horizon) for variant in variants for horizon in horizons]
    found = np.empty((2 + len(keys), len(entries)))
    for at, lines in zip(rows.values(), map_symbols(task, work), strict=True):
        found[:, at] = lines
    beta, benchmark_price, *long_bps = found

    ids, d = pd.Index(entries["signal_id"]), entries["direction"].map(DIRECTIONS).to_numpy(float)
    return Repriced(
        {key: pd.Series(d * bps + 0.0, ids) for key, bps in zip(keys, long_bps, strict=True)},
        pd.DataFrame({"beta": beta, "benchmark_t0_price": benchmark_price}, ids),
    )


def _reprice_symbol(
    entries: tuple[Stamps, Indices],
    stock: History,
    benchmark: History,
    variants: Sequence[str],
    horizons: Sequence[Horizon],
) -> list[Floats]:
    stock = priceable(stock)
    entry = enter(*entries, stock, benchmark)
    lines = [
        beta_before(entry.session, stock, benchmark),
        entry.benchmark.price * benchmark.factors.at(entry.benchmark.at),
    ]
    for variant in variants:
        histories = _under(variant, stock), _under(variant, benchmark)
        exits = (leave(entry, horizon, *histories) for horizon in horizons)
        lines += [marked.stock_bps - marked.benchmark_bps for marked in exits]
    return lines


def _under(variant: str, history: History) -> History:
    match variant:
        case "unadjusted":
            return replace(history, factors=Factors.none())
        case "split_only":
            return replace(history, factors=history.factors.splits_only())
        case "closing_minute" | "last_regular_minute" | "official":
            return replace(history, conventions=replace(history.conventions, session_close=variant))
    raise ValueError(f"{variant} is no way to price.")
