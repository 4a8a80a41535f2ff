"""The edge test's verdict on any gains and exposures."""

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.gains import FEWEST_SESSIONS, clears_bar
from ambang_pipelines.audit.edge.tables import NEGATIVE, NO_EVIDENCE, POSITIVE, TOO_SHORT, UNDEFINED
from ambang_pipelines.market.stamps import Floats
from ambang_pipelines.stats.anytime import GainSums, anytime_bar


def judge_gains(
    gain: Floats, exposure: Floats, alpha: float | Floats, unit: float | Floats = 1e4
) -> pd.DataFrame:
    """Returns a row for each test, from arrays with a row a test and a column a session.

    A session with no exposure takes no part. `unit` turns ΣP / ΣD into the estimate.
    """
    return _judge(
        GainSums(*(t.sum(axis=1, dtype=float) for t in _terms(gain, exposure))), alpha, unit
    )


def judge_so_far(gain: Floats, exposure: Floats, alpha: float) -> pd.DataFrame:
    """Returns one test as it stood after each session, from its gain and exposure on each."""
    return _judge(GainSums(*(t.cumsum(dtype=float) for t in _terms(gain, exposure))), alpha, 1e4)


def _terms(gain: Floats, exposure: Floats) -> tuple[np.ndarray, ...]:
    p, d = np.where(exposure > 0, gain, 0.0), exposure
    return d > 0, p, d, p * p, p * d, d * d


def _judge(sums: GainSums, alpha: float | Floats, unit: float | Floats) -> pd.DataFrame:
    with np.errstate(divide="ignore", invalid="ignore"):
        bar = anytime_bar(sums.n, alpha)
        low, high = sums.interval(bar)
        tests = pd.DataFrame(
            {
                "n_sessions": sums.n.astype(int),
                "t": sums.t(),
                "bar": np.where(np.isfinite(bar), bar, np.nan),
                "estimate_bps": unit * sums.p / sums.d,
                "low_bps": unit * low,
                "high_bps": unit * high,
            }
        )
    cleared = clears_bar(tests)
    cases = {
        UNDEFINED: sums.n == 0,
        TOO_SHORT: sums.n < FEWEST_SESSIONS,
        POSITIVE: cleared & (sums.p > 0),
        NEGATIVE: cleared,
    }
    return tests.assign(verdict=np.select(list(cases.values()), list(cases), NO_EVIDENCE))
