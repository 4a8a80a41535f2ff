"""Positions: what was earned by what was actually traded.

Traders close winners and sit on losers, so closed positions alone flatter a book. Every mean here
counts a position once, whatever its size; its parts are weighted by their shares.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.cells import cells_of
from ambang_pipelines.audit.markouts.clusters import assign_clusters
from ambang_pipelines.audit.ranks.resampling import Average, Estimate, Resampler
from ambang_pipelines.audit.ranks.sample import Row, estimate_row
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon, fixed
from ambang_pipelines.wording import count, listing

_UNPRICED = {
    "missing_price": "have no bars to price or check them",
    "price_mismatch": "were filled far from the bars' prices (check prices under [positions])",
    "broken_series": "span a break in their symbol's series",
    "missing_benchmark": "have no benchmark price at one end",
}


def match_signals(
    positions: pd.DataFrame,
    signals: pd.DataFrame,
    columns: Sequence[str],
    sessions: int,
    calendar: Calendar,
) -> pd.Series:
    """Returns each position's latest earlier signal with its symbol, direction and `columns`.

    That signal's T0 session must be at most `sessions` before the position's.
    """
    by = list(dict.fromkeys(["symbol", "direction", *columns]))
    left, right = (
        pd.DataFrame({f"key {name}": cells_of(frame[name]) for name in by}).assign(
            at=to_stamps(frame[time])
        )
        for frame, time in ((positions, "opened_at"), (signals, "posted_at"))
    )
    right = right.assign(id=signals["signal_id"], session=calendar.session_from(signals["session"]))
    left, right = left.sort_values("at"), right.sort_values(["at", "id"])
    found = pd.merge_asof(left, right, on="at", by=[f"key {name}" for name in by])
    recent = calendar.session_at(found["at"]) - found["session"] <= sessions
    return found["id"].where(recent).set_axis(left.index).reindex(positions.index)


def position_returns(
    parts: pd.DataFrame,
    from_fill: pd.DataFrame,
    markouts: pd.DataFrame,
    audit: AuditSettings,
    calendar: Calendar,
    pool: Pool = map,
) -> pd.DataFrame:
    """Returns the `position_returns` table.

    `from_fill` has the parts' markouts, a column a horizon.
    """
    positions = _whole_positions(parts, audit, calendar)
    closed, every = positions["closed_bps"], positions["all_bps"]
    held_closed, held_all = (
        np.nan_to_num(positions[f"{name}_held"].mean()) for name in ("closed", "all")
    )

    def average(held: float, *measures: pd.Series) -> list[Estimate]:
        # Positions that are held at the same time move together, as overlapping horizons do.
        like = Horizon(f"{np.clip(round(held), 1, 9999)}d")
        return Resampler.over(positions, like, audit, pool).estimate([*map(Average, measures)])

    def row(horizon: str | None, estimand: str, estimate: Estimate, used: pd.Series) -> Row:
        n_matched = positions["signal_id"][used.notna()].count()
        return estimate_row(horizon, estimand, estimate) | {"n_matched": n_matched}

    paired, whole = average(held_all, closed, every)
    table = [
        row(None, "closed_bps", average(held_closed, closed)[0], closed),
        row(None, "closed_and_open_bps", whole, every),
        row(None, "closed_minus_all_bps", paired - whole, closed),
    ]
    for horizon in fixed(audit.horizons):
        sessions = horizon.window
        held_to = from_fill[horizon].groupby(parts["position_id"]).first()
        signal = markouts[markouts["horizon"] == horizon].set_index("signal_id")["adjusted_bps"]
        gaps = closed - held_to, closed - signal.reindex(positions["signal_id"]).to_numpy()
        by_exit, by_trade = average(max(held_closed, sessions), *gaps)
        table += [
            row(horizon, "from_fill_bps", average(sessions, held_to)[0], held_to),
            row(horizon, "exit_minus_horizon_bps", by_exit, gaps[0]),
            row(horizon, "actual_minus_signal_bps", by_trade, gaps[1]),
        ]
    return pd.DataFrame(table).assign(n_positions=len(positions))


def unpriced_warnings(parts: pd.DataFrame) -> list[str]:
    """Returns warnings of the positions that are in no mean, by cause."""
    warnings = []
    for status, cause in _UNPRICED.items():
        rows = parts[parts["status"] == status].drop_duplicates("position_id")
        places = (
            f"{row.symbol} ({row.source_file}, line {row.source_line})" for row in rows.itertuples()
        )
        if len(rows):
            warnings.append(
                f"Positions that {cause} are left out ({count(len(rows), 'position')}): "
                f"{listing(places, 3)}."
            )
    return warnings


def _whole_positions(parts: pd.DataFrame, audit: AuditSettings, calendar: Calendar) -> pd.DataFrame:
    """Returns each position's return and sessions held: of its closed parts, and of all."""
    opened, marked = (
        calendar.session_at(to_stamps(parts[at])) for at in ("opened_at", "marked_at")
    )
    parts = parts.assign(session=opened, t0=parts["opened_at"], held=marked - opened)
    ids = parts["position_id"]
    positions = parts.drop_duplicates("position_id").set_index("position_id").sort_index()
    for name, counted in (("closed", ["closed"]), ("all", ["closed", "open"])):
        shares = parts["quantity"].where(parts["status"].isin(counted), 0)
        sums = parts[["adjusted_bps", "held"]].mul(shares, axis="index").groupby(ids).sum()
        positions[[f"{name}_bps", f"{name}_held"]] = sums.div(
            shares.groupby(ids).sum(), axis="index"
        )
    return positions.assign(cluster_id=assign_clusters(positions, audit.cluster_minutes))
