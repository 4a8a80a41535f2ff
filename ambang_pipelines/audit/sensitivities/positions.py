"""Positions: what was earned by what was actually traded.

Traders close winners and sit on losers, so closed positions alone flatter a book. Every mean here
counts a position once, whatever its size; its parts are weighted by their shares.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ambang_pipelines.audit.clusters import assign_clusters
from ambang_pipelines.audit.resampling import Average, Estimate, Resampler
from ambang_pipelines.audit.sensitivities.cells import cells_of
from ambang_pipelines.audit.sensitivities.sample import Row, estimate_row
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.stamps import to_stamps
from ambang_pipelines.stats.bootstrap import Pool
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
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
    """Each position's signal: the latest before it with its symbol, direction and `columns`.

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
    """The `position_returns` table. `from_fill` has the parts' markouts, a column a horizon."""
    positions = _whole_positions(parts, audit, calendar)
    closed, every = positions["closed_bps"], positions["all_bps"]
    # Positions that are held at the same time move together, as overlapping horizons do.
    held = int(np.clip(np.nan_to_num(positions["held"].median()), 1, 9999))

    def rows(horizon: str | None, block_of: str, measures: dict[str, pd.Series]) -> list[Row]:
        resampler = Resampler.over(positions, block_of, audit, pool)
        found = dict(
            zip(measures, resampler.estimate([*map(Average, measures.values())]), strict=True)
        )
        if horizon is None:
            found["closed_minus_all_bps"] = found["closed_bps"] - found["closed_and_open_bps"]
        return [
            _row(horizon, name, each, positions["signal_id"][measures.get(name, closed).notna()])
            for name, each in found.items()
        ]

    table = rows(None, f"{held}d", {"closed_bps": closed, "closed_and_open_bps": every})
    for horizon in from_fill:
        fixed = from_fill[horizon].groupby(parts["position_id"]).first()
        signal = markouts[markouts["horizon"] == horizon].set_index("signal_id")["adjusted_bps"]
        measures = {
            "from_fill_bps": fixed,
            "exit_minus_horizon_bps": closed - fixed,
            "actual_minus_signal_bps": closed - signal.reindex(positions["signal_id"]).to_numpy(),
        }
        longer = max(held, Horizon.parse(horizon).sessions)
        table += rows(horizon, f"{longer}d", measures)
    return pd.DataFrame(table).assign(n_positions=len(positions))


def unpriced_warnings(parts: pd.DataFrame) -> list[str]:
    """The positions that are in no mean, by cause."""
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
    """A row for each position: the return of its closed parts, and that of all of them."""
    ids = parts["position_id"]
    first = parts.drop_duplicates("position_id").set_index("position_id").sort_index()

    def mean_bps(counted: pd.Series) -> pd.Series:
        shares = parts["quantity"].where(counted, 0)
        return (parts["adjusted_bps"] * shares).groupby(ids).sum() / shares.groupby(ids).sum()

    session = calendar.session_at(to_stamps(first["opened_at"]))
    last = parts["marked_at"].groupby(ids).max()
    positions = first[["symbol", "direction", "signal_id"]].assign(
        t0=first["opened_at"],
        session=session,
        held=np.where(last.notna(), calendar.session_at(to_stamps(last)) - session, np.nan),
        closed_bps=mean_bps(parts["status"] == "closed"),
        all_bps=mean_bps(parts["adjusted_bps"].notna()),
    )
    return positions.assign(cluster_id=assign_clusters(positions, audit.cluster_minutes))


def _row(horizon: str | None, estimand: str, estimate: Estimate, signal_ids: pd.Series) -> Row:
    return estimate_row(horizon, estimand, estimate) | {"n_matched": signal_ids.count()}
