"""Whether a curve would still clear its bars if its doubtful returns went against it.

A doubt that can't change the answer shuts no gate. There are two kinds: a jump in equity that may
be a deposit, and a gated call that entered and has no exit.

A jump is a move of equity with no flow, of over 15% and over 15 times the median move.
"""

from collections.abc import Collection

import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.verdict import gate_low
from ambang_pipelines.wording import listing

# A move of equity is a likely deposit when it is both this large and this many usual moves.
_JUMP = 0.15
_USUAL_MOVES = 15


def is_overturned(curve: Curve, stressed: Curve) -> bool:
    """Returns whether `curve` clears its bars on Sharpe and drawdown, and `stressed` doesn't."""
    return _clears_its_bars(curve) and not _clears_its_bars(stressed)


def jumps_in(marks: pd.DataFrame, accepted: Collection[str] = ()) -> pd.DataFrame:
    """Returns the marks at which the equity jumps with no flow, but on `accepted` ISO dates."""
    moves = marks["period_return"][marks["equity"].notna()].dropna()
    bar = max(_JUMP, _USUAL_MOVES * moves.abs().median()) if len(moves) > 2 else _JUMP
    jumps = marks.loc[moves.index[moves.abs() > bar]]
    return jumps[~jumps["date"].dt.strftime("%Y-%m-%d").isin(accepted)]


def jumps_text(jumps: pd.DataFrame) -> str:
    """Returns the jumps in words, as "jumps by +40% on 2025-02-04"."""
    shown = (f"{mark.period_return:+.0%} on {mark.date:%Y-%m-%d}" for mark in jumps.itertuples())
    return f"jumps by {listing(shown, most=3)}"


def without_gains_of(curve: Curve, jumps: pd.DataFrame) -> Curve:
    """Returns the curve as it would be if each of these jumps that is a gain was a deposit."""
    returns = curve.live.set_index("date")["period_return"]
    gains = jumps["date"][jumps["period_return"] > 0]
    return curve.with_live_returns(returns.mask(returns.index.isin(gains), 0.0))


def with_unexited(curve: Curve, calls: pd.DataFrame, cost_bps: float) -> Curve:
    """Returns the gated curve with these rows of `unexited_calls` in their sessions' means."""
    marks = curve.live.set_index("date")
    n_priced = marks["n_priced"].astype(float)
    charged = ((calls["charged_bps"] - cost_bps) / 1e4).groupby(calls["session"])
    total = (marks["period_return"] * n_priced).add(charged.sum(), fill_value=0)
    n_calls = n_priced.add(charged.size(), fill_value=0)
    return curve.with_live_returns(total / n_calls.clip(lower=1))


def _clears_its_bars(curve: Curve) -> bool:
    monitor = curve.monitor
    lows = [gate_low(monitor, curve.current.sharpe_low, curve.bound.low)]
    if monitor.benchmark_name:
        found = curve.comparison
        lows.append(gate_low(monitor, found.excess_low, found.excess_bound.low))
    return curve.is_within_drawdown and all(low is not None and low > 0 for low in lows)
