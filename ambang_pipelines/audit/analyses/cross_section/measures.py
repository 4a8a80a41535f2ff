"""The cross-section of one horizon.

1. A session has one score and one return for each symbol, and takes part with at least 10 of them.
2. Its ic is the correlation of their ranks. Its quintiles are those of the scores.
3. Turnover and autocorrelation look back to the session that is nearest to a horizon earlier.
4. Every mean counts each session alike. Its interval is that of `stats.slopes`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.cross_section.scores import by_symbol, is_later, pooled
from ambang_pipelines.audit.analyses.cross_section.tables import (
    FEWEST_SYMBOLS,
    IC,
    IC_SUMMARY,
    IC_WITHIN,
    N_QUANTILES,
    QUANTILES,
)
from ambang_pipelines.audit.ranks.sample import Row
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.stats.ranks import correlation, rank_products, ranks_in, ranks_within
from ambang_pipelines.stats.slopes import slope_with_interval
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.horizons import Horizon


def measure(rows: pd.DataFrame, horizon: Horizon, calendar: Calendar) -> dict[Table, pd.DataFrame]:
    """Returns the four tables, from this horizon's `scored_rows`."""
    rows = rows.assign(session=calendar.session_from(rows["session"]))
    later, priced = is_later(rows), rows["score"].notna() & rows["bps"].notna()
    symbols = pooled(rows[priced & ~later])
    sessions = rank_correlations(symbols)
    wide = sessions[sessions["n"] >= FEWEST_SYMBOLS]
    summary = mean_ic(sessions, horizon) | {
        "n_rows": len(rows),
        "n_later": later.sum(),
        "n_unpriced": (~priced & ~later).sum(),
        "n_thin": (priced & ~later & ~rows["session"].isin(wide.index)).sum(),
    }
    found = {IC: IC.empty(), QUANTILES: QUANTILES.empty()}
    if len(wide):
        symbols = symbols[symbols["session"].isin(wide.index)]
        symbols = with_earlier(with_quantiles(symbols), max(horizon.window, 1))
        cells = _session_quantiles(symbols)
        returns = cells["bps"].unstack().reindex(columns=[1, N_QUANTILES])
        ic = wide.assign(
            spread_bps=returns[N_QUANTILES] - returns[1], autocorrelation=_autocorrelations(symbols)
        )
        spread = mean_over_sessions(ic["spread_bps"], horizon)
        summary |= dict(zip(["spread_bps", "low_bps", "high_bps"], spread, strict=True))
        summary["autocorrelation"] = ic["autocorrelation"].mean()
        found[IC] = ic.assign(session=calendar.dates[ic.index].astype("datetime64[us]"))
        found[QUANTILES] = QUANTILES.of_rows(_quantile_rows(cells, horizon))
        found[IC_WITHIN] = IC_WITHIN.of_rows(_within(rows, symbols, horizon))
    found[IC_SUMMARY] = IC_SUMMARY.of_rows([summary])
    return {table: frame.assign(horizon=horizon) for table, frame in found.items()}


def rank_correlations(
    symbols: pd.DataFrame, by: Sequence[str] = (), apart: Sequence[str] = ()
) -> pd.DataFrame:
    """Returns `n` and `ic` for each cell of `by` and session.

    The cells of `apart` are ranked apart.
    """
    symbols = symbols.dropna(subset=[*by, *apart])
    cells = symbols.groupby([*by, *apart, "session"]).ngroup().to_numpy()
    # A symbol that is alone in its group is compared with nothing.
    counts = np.bincount(cells)[cells] > (1 if apart else 0)
    terms = rank_products(*ranks_within(symbols[["score", "bps"]], cells)).assign(n=counts)
    sums = terms.groupby([symbols[name] for name in (*by, "session")]).sum()
    # An ic of exactly zero must not count as positive by a rounding error.
    ic = correlation(sums["xy"].round(12), sums["xx"], sums["yy"])
    return sums[["n"]].assign(ic=np.where(sums["n"] >= FEWEST_SYMBOLS, ic, np.nan))


def with_quantiles(symbols: pd.DataFrame) -> pd.DataFrame:
    """Returns the symbols with their `rank` and `quantile`.

    As `pandas.qcut` parts each session, which puts tied scores where the first of them falls.

    It refuses ties that span a whole quintile. In such a session, they go where their middle falls.
    """
    steps = symbols.groupby("session")["score"].transform("size") - 1
    first, rank = ranks_in(symbols["session"], symbols["score"])
    low, high = (N_QUANTILES * (end - 1) / steps for end in (first, 2 * rank - first))
    crowded = (np.floor(high) > np.ceil(low)).groupby(symbols["session"]).transform("any")
    place = low.mask(crowded, N_QUANTILES * (rank - 1) / steps)
    return symbols.assign(rank=rank, quantile=np.ceil(place).clip(lower=1).astype(int))


def with_earlier(symbols: pd.DataFrame, lag: int) -> pd.DataFrame:
    """Returns each symbol's rank `lag` sessions ago, and whether it `is_new` to its quintile."""
    days = np.unique(symbols["session"])
    nearest = pd.Index(days).get_indexer(days - lag, method="nearest")
    earlier = np.where(
        days - lag >= days[0], days[np.minimum(nearest, np.arange(len(days)) - 1)], -1
    )
    then = symbols["session"].map(pd.Series(earlier, days))
    before = symbols.set_index(["session", "symbol"])[["rank", "quantile"]]
    before = before.reindex([then, symbols["symbol"]]).set_axis(symbols.index)
    is_new = (before["quantile"] != symbols["quantile"]).astype(float)
    return symbols.assign(earlier_rank=before["rank"], is_new=is_new.where(then >= 0))


def mean_over_sessions(values: pd.Series, horizon: Horizon) -> tuple[float, float, float]:
    """Returns the mean and its interval. `values` are indexed by the calendar's sessions."""
    known = values.dropna()
    ones, sessions = np.ones(len(known)), known.index.to_numpy()
    return slope_with_interval(ones, known.to_numpy(), sessions, horizon.window)


def mean_ic(sessions: pd.DataFrame, horizon: Horizon) -> Row:
    ic = sessions["ic"].dropna()
    (mean, low, high), std = mean_over_sessions(ic, horizon), ic.std()
    return {
        "most_symbols": sessions["n"].to_numpy().max(initial=0),
        "n_sessions": len(ic),
        "mean_ic": mean,
        "low": low,
        "high": high,
        "ic_std": std,
        "ic_ratio": mean / std if std > 1e-12 else np.nan,
        "share_positive": (ic > 0).mean(),
    }


def _session_quantiles(symbols: pd.DataFrame) -> pd.DataFrame:
    excess = symbols["bps"] - symbols.groupby("session")["bps"].transform("mean")
    cells = symbols.assign(excess=excess).groupby(["session", "quantile"])
    return cells[["bps", "excess", "is_new"]].mean().assign(n=cells.size())


def _quantile_rows(cells: pd.DataFrame, horizon: Horizon) -> Iterator[Row]:
    for quantile, its in cells.reset_index("quantile").groupby("quantile"):
        excess, low, high = mean_over_sessions(its["excess"], horizon)
        yield {
            "quantile": quantile,
            "n": its["n"].sum(),
            "n_sessions": len(its),
            "mean_bps": its["bps"].mean(),
            "excess_bps": excess,
            "low_bps": low,
            "high_bps": high,
            "turnover": its["is_new"].mean(),
        }


def _autocorrelations(symbols: pd.DataFrame) -> pd.Series:
    both = symbols.dropna(subset="earlier_rank").set_index("session")[["rank", "earlier_rank"]]
    centred = both - both.groupby("session").transform("mean")
    terms = rank_products(centred["rank"], centred["earlier_rank"]).assign(n=1)
    sums = terms.groupby("session").sum().query(f"n >= {FEWEST_SYMBOLS // 2}")
    return pd.Series(correlation(sums["xy"], sums["xx"], sums["yy"]), sums.index)


def _within(rows: pd.DataFrame, symbols: pd.DataFrame, horizon: Horizon) -> Iterator[Row]:
    splits = {}
    if "group" in symbols:
        yield {"split": "group"} | mean_ic(rank_correlations(symbols, apart=["group"]), horizon)
        splits["group"] = symbols
    if rows["source"].nunique() > 1:
        own = rows[~is_later(rows, ["source"])].assign(score=rows["own"])
        splits["source"] = by_symbol(own.dropna(subset=["t0", "score", "bps"]))
    for split, frame in splits.items():
        sessions = rank_correlations(frame, [split]).reset_index(split)
        most = sessions.groupby(split)["n"].max()
        ranked = {c: mean_ic(its, horizon) for c, its in sessions.dropna().groupby(split)}
        for cell, n in most.items():
            none = {"most_symbols": n, "n_sessions": 0}
            yield {"split": split, "cell": cell} | ranked.get(cell, none) | {"most_symbols": n}
