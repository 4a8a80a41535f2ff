"""Each monitor's benchmark: which symbol it is, its closes, and its level beside each mark."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.stamps import Floats, to_dates
from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.monitor.comparison import uncompared
from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.tables import BENCHMARK_CLOSES
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import NO_BENCHMARK
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines.wording import count, listing


def benchmark_symbol(study: Study, monitor: MonitorSettings) -> str | None:
    """Returns the monitor's benchmark, or else the audit's. A gated curve is net of that."""
    if monitor.benchmark:
        symbol = monitor.benchmark_name and monitor.benchmark.symbol
        return canonical(symbol, study.audit.calendar) if symbol else None
    if not (monitor.path and study.bars) or study.audit.benchmark == NO_BENCHMARK:
        return None
    return canonical(study.audit.benchmark, study.audit.calendar)


def closes_from_bars(study: Study, market: Market) -> pd.DataFrame:
    """Returns the `benchmark_closes` table. Only a benchmark that is named has to be there."""
    found = {}
    for monitor in study.monitor:
        symbol = benchmark_symbol(study, monitor)
        if symbol is None or symbol in found:
            continue
        history = market.history(symbol, ["close"])
        sessions, closes = history.session_closes
        if len(sessions):
            days = market.conventions.calendar.dates[sessions]
            adjusted = closes.price * history.factors.at(closes.at - 1)
            found[symbol] = pd.DataFrame({"symbol": symbol, "date": days, "close": adjusted})
        elif monitor.benchmark:
            raise InputError(
                f'ambang.toml: the monitor "{monitor.name}" has the benchmark {symbol}, and the '
                "bars have no such symbol.",
                f"They have {listing(sorted(market.bars.last_at))}. Add its bars, or write "
                'benchmark = { path = "closes.csv" }.',
            )
    return BENCHMARK_CLOSES.stack(found.values())


def levels_as_of(
    levels: pd.Series, days: pd.Series, sessions: pd.Series, calendar: Calendar
) -> Floats:
    """Returns, for each of `sessions`, the benchmark's level as of that session's last mark, or
    NaN.

    `levels` are indexed by their dates, in order, and `days` are the dates that the marks bear. So
    a mark of Friday gets Friday's level, and a mark of Sunday, which joins Friday's session, gets
    the last level from Friday to Sunday.
    """
    if levels.empty:
        return np.full(len(sessions), np.nan)
    last_days = days.groupby(calendar.session_until(days)).max()
    own_days = last_days.reindex(calendar.session_until(sessions))
    dates = to_dates(levels.index)
    at = np.searchsorted(dates, to_dates(own_days), side="right") - 1
    is_found = own_days.notna().to_numpy() & (at >= 0) & (dates[at] >= to_dates(sessions))
    return np.where(is_found, levels.to_numpy(float)[at], np.nan)


def benchmark_warnings(curve: Curve) -> Iterator[str]:
    """Yields a warning of the dates that a named benchmark lacks. Any other is only an extra."""
    live, monitor = curve.live, curve.monitor
    missing = live["date"][live["benchmark_level"].isna()]
    if missing.empty or not monitor.benchmark_name:
        return
    outside = len(uncompared(live))
    effects = {
        f"A longer return spans {len(missing) - outside:,} of them.": outside < len(missing),
        f"The comparison leaves out the {outside:,} beyond its ends.": outside,
    }
    yield (
        f"its benchmark, {monitor.benchmark_name}, lacks {count(len(missing), 'date')} of the live "
        f"curve: {listing(missing.dt.strftime('%Y-%m-%d'), 3)}. "
        f"{' '.join(text for text, applies in effects.items() if applies)} Add them if it traded."
    )
