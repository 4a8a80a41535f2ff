"""Headlines from made-up estimates, for the tests of the verdicts and of their words."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from ambang_pipelines.audit.ranks.headline import judge_study
from ambang_pipelines.audit.ranks.resampling import Estimate
from ambang_pipelines.audit.ranks.statistics import HorizonSample, resamples_table, statistics_table
from ambang_pipelines.audit.ranks.tables import HEADLINE, HEADLINE_TESTS
from ambang_pipelines.study.horizons import Horizon

BELL = norm.ppf((np.arange(4000) + 0.5) / 4000)


def horizon(name, value, *, gate=0.0, error=0.02, sessions=300, enough=True, **placebo):
    """A sample whose resamples are normal about `value`, and its rows of `placebo`.

    The gate's mean is 100 × `gate` bps, with 100 times the error. The placebo agrees by default.
    """
    estimates, rows = {}, []
    for estimand, scale, size in (("spearman", 1, value), ("gate_mean_bps", 100, gate)):
        narrow, wide = (scale * (size + each * BELL) for each in (error / 2, error))
        labelled = enough and sessions >= 100
        estimates[estimand] = Estimate(scale * size, 900, 800, sessions, labelled, narrow, wide)
        defaults = {
            "placebo_mean": 0.0,
            "placebo_sd": scale * 0.01,
            "placebo_low": scale * -0.02,
            "placebo_high": scale * 0.02,
            "p_value": 0.002,
            "overlap_p_value": 0.0001,
            "n_shifts": 499,
            "independent_shifts": 250,
            "span_sessions": 520,
            "shift_step": 1,
        }
        rows.append({"horizon": name, "estimand": estimand} | defaults | placebo)
    priced = pd.DataFrame({"status": "ok", "confidence": 1.0, "adjusted_bps": [1.0, -1.0] * 450})
    return HorizonSample(Horizon(name), priced, 1000, 10, estimates), pd.DataFrame(rows)


def judge(*horizons):
    """The `headline` and `headline_tests` tables."""
    samples, placebo = zip(*horizons, strict=True)
    tables = statistics_table(samples, 0.8), resamples_table(samples), pd.concat(placebo)
    headline, tests = judge_study(*tables, [each.horizon for each in samples])
    return HEADLINE.conform(headline), HEADLINE_TESTS.conform(tests)
