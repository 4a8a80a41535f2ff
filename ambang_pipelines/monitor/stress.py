"""Whether a curve's good news would stand if its doubtful returns went against it.

A doubt that can't change the answer shuts no gate. There are two kinds: a jump in equity that may
be a deposit, and a gated call that entered and has no exit.
"""

import pandas as pd

from ambang_pipelines.monitor.curve import Curve
from ambang_pipelines.monitor.verdict import OK, gate_low


def is_overturned(curve: Curve, stressed: Curve) -> bool:
    """Returns whether `curve` reads OK, or clears its bars, and `stressed` does not."""
    return any(passes(curve) and not passes(stressed) for passes in (_is_ok, _clears_its_bars))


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


def _is_ok(curve: Curve) -> bool:
    return curve.current.verdict == OK


def _clears_its_bars(curve: Curve) -> bool:
    monitor = curve.monitor
    lows = [gate_low(monitor, curve.current.sharpe_low, curve.bound.low)]
    if monitor.benchmark_name:
        found = curve.comparison
        lows.append(gate_low(monitor, found.excess_low, found.excess_bound.low))
    return curve.is_within_drawdown and all(low is not None and low > 0 for low in lows)
