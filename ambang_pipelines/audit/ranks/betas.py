"""Each priced call's beta as it was known at its entry, and its markout with that hedged."""

import pandas as pd

from ambang_pipelines.audit.ids import each_signal_once, joined
from ambang_pipelines.audit.markouts.marking import map_entries
from ambang_pipelines.audit.markouts.pricing import Entry
from ambang_pipelines.market.history import History
from ambang_pipelines.market.market import Market
from ambang_pipelines.market.risk import beta_before
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.signals.sides import signs_of


def with_betas(markouts: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Returns the markouts with `beta`, `beta_adjusted_bps` and `benchmark_t0_price`."""
    calls = each_signal_once(markouts)[["signal_id", "symbol", "session", "t0"]]
    columns = map_entries(
        calls.assign(calendar_t0=calls["t0"]), _at_entry, market.conventions, market.map_symbols
    )
    rows = joined(markouts, calls.assign(**columns), *columns).set_axis(markouts.index)
    hedge = signs_of(rows["direction"]) * rows["beta"] * rows["benchmark_bps"]
    return rows.assign(beta_adjusted_bps=rows["signed_bps"] - hedge)


def _at_entry(entry: Entry, stock: History, benchmark: History) -> dict[str, Floats]:
    return {
        "beta": beta_before(entry.session, stock, benchmark),
        "benchmark_t0_price": entry.benchmark.price * benchmark.factors.at(entry.benchmark.at),
    }
