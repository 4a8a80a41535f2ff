"""False alarms and power, on simulated studies judged by the product's own code.

    python -m ambang_pipelines_tests.benchmarks.validity --studies 400 --keep validity.csv

Each study is seeded by its scenario, its length and its number, so the figures do not depend on the
processes, and a run that was stopped goes on from the file that it kept.
"""

import argparse
import multiprocessing
import sys
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from ambang_pipelines.audit.headline import find_headline, judge_horizons
from ambang_pipelines.audit.placebo import find_placebo
from ambang_pipelines.audit.statistics import sample_of
from ambang_pipelines.schemas.labels import MIXED, NEGATIVE, POSITIVE, REVERSE_SKILL, RHO, SKILL
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.benchmarks.validity_studies import NO_SKILL, PLANTED, simulate

HORIZONS = ("close", "1d", "5d", "20d")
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
    tests = judge_horizons(samples, placebo)
    whole = {
        "headline": _sign(find_headline(tests)["verdict"].item()),
        "gate": int(tests.loc[tests["estimand"] != RHO, "verdict"].isin(CLAIMS).any()),
    }
    rows = []
    for sample in samples:
        rho, textbook_p = spearmanr(sample.priced["confidence"], sample.priced["adjusted_bps"])
        alone = find_headline(judge_horizons([sample], placebo)).iloc[0]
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
    with multiprocessing.get_context("spawn").Pool(processes if to_do else 1) as pool:
        for n, rows in enumerate(pool.imap(_judge, to_do), start=1):
            results.append(rows)
            if keep:
                rows.to_csv(keep, mode="a", header=not keep.exists(), index=False)
            if n % len(cells) == 0:
                print(f"{n:,} of {len(to_do):,} studies", file=sys.stderr)
    return pd.concat(results).query("number < @studies")


def _judge(study: tuple[str, int, int]) -> pd.DataFrame:
    return judge_study(*study)


def report(results: pd.DataFrame) -> str:
    """The tables of docs/validity.md, in Markdown. ± is one standard error of the simulation."""
    null = results[results["scenario"].isin(NO_SKILL)].copy()
    tests = ["textbook", "intervals", "alone", "headline", "gate"]
    null[tests] = null[tests] != 0
    studies = null.drop_duplicates(STUDY)

    by_length = [
        [name, *(_rate(each["headline"]) for _, each in rows.groupby("sessions"))]
        for name, rows in [*studies.groupby("scenario", sort=False), ("all scenarios", studies)]
    ]
    by_length.append(["the gate's finding", *studies.groupby("sessions")["gate"].agg(_rate)])
    by_horizon = [
        [sessions, horizon, *(_rate(rows[test]) for test in tests[:3]), _worst(rows)]
        for (sessions, horizon), rows in null.groupby(["sessions", "horizon"], sort=False)
    ]
    by_scenario = [
        [name, *(_rate(rows[rows["horizon"] == h][t]) for h in ("5d", "20d") for t in tests[:3])]
        for name, rows in null[null["sessions"] == LENGTHS[-1]].groupby("scenario", sort=False)
    ]
    power = []
    for name, scenario in PLANTED.items():
        rows = results[(results["scenario"] == name) & (results["horizon"] == scenario.skill_at)]
        found = (_rate(rows[test] > 0) for test in tests[:4])
        power.append(
            [name, f"{rows['rho'].mean():.3f}", *found, f"{rows['detectable'].mean():.3f}"]
        )

    three = ["Textbook", "Intervals", "Headline alone"]
    return "\n\n".join(
        [
            "No skill: the headline of four horizons makes a claim",
            _table(["Scenario", *(f"{n} sessions" for n in LENGTHS)], by_length),
            "No skill, all scenarios: one horizon makes a claim",
            _table(["Sessions", "Horizon", *three, "Its worst scenario"], by_horizon),
            f"No skill, {LENGTHS[-1]} sessions: one horizon makes a claim",
            _table(["Scenario", *(f"{t}, {h}" for h in ("5d", "20d") for t in three)], by_scenario),
            f"Planted skill, {LENGTHS[-1]} sessions: it is found",
            _table(["Scenario", "Mean ρ", *three, "Headline of four", "Detectable alone"], power),
        ]
    )


def _rate(claimed: pd.Series) -> str:
    rate = claimed.mean()
    return f"{rate:.1%} ± {100 * np.sqrt(rate * (1 - rate) / len(claimed)):.1f}"


def _worst(rows: pd.DataFrame) -> str:
    return _rate(max((each["alone"] for _, each in rows.groupby("scenario")), key=np.mean))


def _table(header: list[str], rows: list[list[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=400, help="for each scenario and length")
    parser.add_argument("--processes", type=int, help="one for each core by default")
    parser.add_argument("--keep", type=Path, help="a CSV file of results, to add to and go on from")
    options = parser.parse_args()
    print(report(simulate_studies(options.studies, options.processes, options.keep)))


if __name__ == "__main__":
    main()
