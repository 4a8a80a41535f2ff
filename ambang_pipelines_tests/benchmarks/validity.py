"""False alarms and power, on simulated studies judged by the product's own code.

    python -m ambang_pipelines_tests.benchmarks.validity --studies 400 --keep validity.csv

Each study is seeded by its scenario, its length and its number, so the figures do not depend on the
processes, and a run that was stopped goes on from the file that it kept.
"""

import argparse
import gc
import multiprocessing
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ambang_pipelines.audit.ranks import headline
from ambang_pipelines.audit.ranks.labels import MIXED, NEGATIVE, POSITIVE, REVERSE_SKILL, RHO, SKILL
from ambang_pipelines.audit.ranks.placebo import find_placebo
from ambang_pipelines.audit.ranks.statistics import resamples_table, sample_of, statistics_table
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity_studies import NO_SKILL, PLANTED, simulate
from ambang_pipelines_tests.benchmarks.validity_tables import report

HORIZONS = tuple(map(Horizon, ["close", "1d", "5d", "20d"]))
LENGTHS = (100, 250, 580)
AUDIT = AuditSettings(horizons=HORIZONS, gate=0.9, resamples=1024)
CLAIMS = (SKILL, REVERSE_SKILL, MIXED)
STUDY = ["scenario", "sessions", "number"]


def judge_study(scenario: str, sessions: int, number: int) -> pd.DataFrame:
    """What each test says of one study, a row for each horizon: 1 for skill, −1 for its reverse.

    `alone` is the headline of a study with that one horizon; `headline` and `gate` are those of
    the study with all four.
    """
    rng = np.random.default_rng([zlib.crc32(scenario.encode()), sessions, number])
    markouts, market = simulate((NO_SKILL | PLANTED)[scenario], sessions, AUDIT, rng)
    samples = [sample_of(markouts, horizon, AUDIT) for horizon in HORIZONS]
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


def simulate_studies(studies: int, processes: int | None, keep: Path | None) -> pd.DataFrame:
    """So many studies of every scenario and length, less those that `keep` already holds."""
    cells = [(name, sessions) for name in NO_SKILL for sessions in LENGTHS]
    cells += [(name, LENGTHS[-1]) for name in PLANTED]
    results = [pd.read_csv(keep)] if keep and keep.exists() else []
    done = {study for kept in results for study in kept[STUDY].itertuples(index=False, name=None)}
    wanted = [(*cell, number) for number in range(studies) for cell in cells]
    to_do = [study for study in wanted if study not in done]
    with multiprocessing.get_context("spawn").Pool(processes if to_do else 1, _warm_up) as pool:
        for n, rows in enumerate(pool.imap(_judge, to_do), start=1):
            results.append(rows)
            if keep:
                rows.to_csv(keep, mode="a", header=not keep.exists(), index=False)
            if n % len(cells) == 0:
                print(f"{n:,} of {len(to_do):,} studies", file=sys.stderr)
    return pd.concat(results).query("number < @studies")


def _warm_up() -> None:
    """Keep the libraries' own objects out of every later garbage collection."""
    judge_study("reposts", LENGTHS[0], 0)
    gc.freeze()


def _judge(study: tuple[str, int, int]) -> pd.DataFrame:
    return judge_study(*study)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=400, help="for each scenario and length")
    parser.add_argument("--processes", type=int, help="one for each core by default")
    parser.add_argument("--keep", type=Path, help="a CSV file of results, to add to and go on from")
    options = parser.parse_args()
    print(report(simulate_studies(**vars(options))))


if __name__ == "__main__":
    main()
