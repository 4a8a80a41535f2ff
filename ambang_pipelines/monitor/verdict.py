"""From a live Sharpe ratio and a reference to one of four verdicts, with its power."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from ambang_pipelines.stats.sharpe import Sharpe
from ambang_pipelines.study.monitor import MonitorSettings

INSUFFICIENT_DATA = "INSUFFICIENT_DATA"
DEGRADED = "DEGRADED"
OK = "OK"
UNDERPOWERED = "UNDERPOWERED"

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(0.975)
# More returns than this are no wait at all, but a reference that is as good as zero.
_NEVER = 10**9


@dataclass(frozen=True)
class SharpeReading:
    """A verdict and its figures, named as the tables name them."""

    verdict: str
    n_live: int
    live_sharpe: float | None
    sharpe_low: float | None
    sharpe_high: float | None
    reference_sharpe: float | None
    power: float | None
    returns_needed: int | None


def judge(live: Sharpe, reference: float | None, monitor: MonitorSettings) -> SharpeReading:
    """Returns the first verdict that applies. Power never softens DEGRADED."""
    power = power_of(live, reference)
    applies = {
        INSUFFICIENT_DATA: live.n < monitor.min_days or math.isnan(live.low),
        DEGRADED: reference is not None and live.high < reference,
        OK: (power is not None and power >= monitor.min_power) or live.low > 0,
        UNDERPOWERED: True,
    }
    return SharpeReading(
        verdict=next(verdict for verdict, holds in applies.items() if holds),
        n_live=live.n,
        live_sharpe=known(live.estimate),
        sharpe_low=known(live.low),
        sharpe_high=known(live.high),
        reference_sharpe=reference,
        power=power,
        returns_needed=_returns_needed(live, reference, monitor),
    )


def power_of(live: Sharpe, reference: float | None) -> float | None:
    """Returns the chance of DEGRADED if the edge is gone: Φ(reference / SE − 1.96)."""
    if reference is None or live.n == 0:
        return None
    return _NORMAL.cdf(reference / standard_error(live) - _Z)


def standard_error(live: Sharpe) -> float:
    """Returns the largest of √(periods / n), the bootstrap's, and what the interval's upper arm
    implies.

    DEGRADED turns on the upper end, which a few large losses push far out. Counting that arm also
    makes a power above 50% without DEGRADED imply a live Sharpe above zero.
    """
    others = (live.bootstrap_error, (live.high - live.estimate) / _Z)
    return max([math.sqrt(live.periods / live.n), *(e for e in others if not math.isnan(e))])


def from_summary(n: int, estimate: float | None, periods: float) -> Sharpe:
    """Returns a ratio of which only the count and the value were kept, with the normal interval."""
    if estimate is None or n < 2:
        return Sharpe(n, periods)
    arm = _Z * math.sqrt(periods / n)
    return Sharpe(n, periods, estimate, estimate - arm, estimate + arm)


def gate_low(
    monitor: MonitorSettings, interval_low: float | None, sequential_low: float | None
) -> float | None:
    """Returns the lower end that the gate holds above zero, or None while there is none.

    That is the lower of the two, or the 95% interval's alone if `sequential` is off.
    """
    if not monitor.sequential:
        return interval_low
    if interval_low is None or sequential_low is None:
        return None
    return min(interval_low, sequential_low)


def known(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _returns_needed(live: Sharpe, reference: float | None, monitor: MonitorSettings) -> int | None:
    """Returns how many more returns reach the power, if the error shrinks as 1 / √n."""
    if reference is None:
        return None
    to_first_verdict = max(monitor.min_days - live.n, 0)
    if monitor.min_power == 0:
        return to_first_verdict
    if reference <= 0:
        return None
    # The bootstrap's error of a few weeks is too noisy to carry years ahead.
    variance = live.periods if to_first_verdict else live.n * standard_error(live) ** 2
    errors = max(_Z + _NORMAL.inv_cdf(monitor.min_power), 0)
    if errors * math.sqrt(variance / _NEVER) > reference:
        return None
    return max(math.ceil(variance * (errors / reference) ** 2) - live.n, to_first_verdict)


def spoken(verdict: str) -> str:
    """Returns a verdict as it reads in a sentence. Any other text stays as it is."""
    return {INSUFFICIENT_DATA: "too early to tell", UNDERPOWERED: "can't tell"}.get(
        verdict, verdict
    )
