"""False alarms and power of the rank test, which is read once, at the end of a study."""

import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ambang_pipelines.audit.ranks import headline
from ambang_pipelines.audit.ranks.labels import MIXED, NEGATIVE, POSITIVE, REVERSE_SKILL, RHO, SKILL
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.audit.ranks.statistics import (
    estimate_horizons,
    resamples_table,
    statistics_table,
)
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity.rank_studies import NO_SKILL, PLANTED, simulate

HORIZONS = tuple(map(Horizon, ["close", "1d", "5d", "20d"]))
LENGTHS = (100, 250, 580)
AUDIT = AuditSettings(horizons=HORIZONS, gate=0.9, resamples=1024)
CLAIMS = (SKILL, REVERSE_SKILL, MIXED)
STUDY = ["scenario", "sessions", "number"]


def judge(_: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    """One study of every scenario and length."""
    yield from (judge_study(name, sessions, number) for name in NO_SKILL for sessions in LENGTHS)
    yield from (judge_study(name, LENGTHS[-1], number) for name in PLANTED)


def judge_study(scenario: str, sessions: int, number: int) -> pd.DataFrame:
    """What each test says of one study, a row for each horizon: 1 for skill, −1 for its reverse.

    `alone` is the headline of a study with that one horizon; `headline` and `gate` are those of
    the study with all four.
    """
    rng = np.random.default_rng([zlib.crc32(scenario.encode()), sessions, number])
    markouts, market = simulate((NO_SKILL | PLANTED)[scenario], sessions, AUDIT, rng)
    samples = estimate_horizons(markouts, HORIZONS, AUDIT)
    placebo, _ = find_placebo(
        markouts, HORIZONS, AUDIT.gate, market.conventions, market.map_symbols
    )
    tables = statistics_table(samples, AUDIT.gate), resamples_table(samples), placebo
    verdict, tests = headline.judge_study(*tables, HORIZONS)
    whole = {
        "headline": _sign(verdict["verdict"].item()),
        "gate": int(tests.loc[tests["estimand"] != RHO, "verdict"].isin(CLAIMS).any()),
    }
    rows = []
    for sample in samples:
        rho, textbook_p = spearmanr(sample.priced["confidence"], sample.priced["adjusted_bps"])
        alone = headline.judge_study(*tables, [sample.horizon])[0].iloc[0]
        rows.append(
            dict(zip(STUDY, (scenario, sessions, number), strict=True))
            | {
                "horizon": sample.horizon,
                "rho": rho,
                "textbook": int(np.sign(rho)) * (textbook_p <= 0.05),
                "intervals": _sign(sample.estimates[RHO].label()),
                "alone": _sign(alone["verdict"]),
                "detectable": alone["detectable"],
            }
            | whole
        )
    return pd.DataFrame(rows)


def _sign(word: str) -> int:
    return {POSITIVE: 1, SKILL: 1, NEGATIVE: -1, REVERSE_SKILL: -1, MIXED: -1}.get(word, 0)
