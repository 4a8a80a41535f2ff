"""A t-test that holds under any number of looks, and the interval that goes with it.

The bar is that of Lai's normal mixture for the t statistic (Annals of Statistics, 1976). It is
exact for independent normal gains. The interval is Fieller's: every ratio r for which the gains,
less r times their exposures, stay under the bar.
"""

from dataclasses import dataclass

import numpy as np

from ambang_pipelines.stats.bootstrap import Floats

# The mixture's prior weighs as much as this many observations. That makes the bar lowest near 60.
PRIOR = 5


def anytime_bar(n: Floats, alpha: float | Floats) -> Floats:
    """Returns the |t| that chance ever exceeds with probability `alpha`.

    Infinite while n is too small.
    """
    k = PRIOR / (n + PRIOR)
    q = (alpha**2 * k) ** (1 / n)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(q > k, np.sqrt((n - 1) * (1 - q) / (q - k)), np.inf)


def first_finite_bar(alpha: float) -> int:
    """Returns the fewest observations with which anything can be claimed."""
    return 1 + int(np.isfinite(anytime_bar(np.arange(1.0, 1000), alpha)).argmax())


@dataclass(frozen=True, eq=False)
class GainSums:
    """Sums over n observations of a gain P and its exposure D: ΣP, ΣD, ΣP², ΣPD and ΣD²."""

    n: Floats
    p: Floats
    d: Floats
    pp: Floats
    pd: Floats
    dd: Floats

    def t(self) -> Floats:
        """Returns the one-sample t of the gains. Where they never vary, it is NaN."""
        spread = self.n * self.pp - self.p**2
        varies = spread > 1e-12 * self.n * self.pp
        return self.p * np.sqrt((self.n - 1) / np.where(varies, spread, np.nan))

    def interval(self, bar: Floats) -> tuple[Floats, Floats]:
        """Returns the ends for ΣP / ΣD, or NaN where it is unbounded."""
        with np.errstate(invalid="ignore"):
            g = self.n * bar**2 / (self.n - 1 + bar**2)
        a, b, c = self.d**2 - g * self.dd, self.p * self.d - g * self.pd, self.p**2 - g * self.pp
        a = np.where(a > 0, a, np.nan)
        reach = np.sqrt(np.maximum(b**2 - a * c, 0))
        return (b - reach) / a, (b + reach) / a
