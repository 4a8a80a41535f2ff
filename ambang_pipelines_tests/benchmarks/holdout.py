"""How often a holdout confirms one hypothesis, on simulated studies of 580 sessions.

python -m ambang_pipelines_tests.benchmarks.holdout --studies 200
"""

import argparse
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.audit.preregistration.locks import Lock
from ambang_pipelines.audit.preregistration.verdicts import judge
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines_tests.benchmarks.validity.rank_studies import NO_SKILL, PLANTED, simulate

SESSIONS = 580
AUDIT = AuditSettings(horizons=("5d",), gate=0.9, resamples=1024)
SCENARIOS = (
    "independent calls",
    "those five together",
    "long high beta, rising market",
    "independent calls, at 5d",
    "those five together, at 5d",
)


def confirmed(scenario: str, number: int) -> dict[str, bool]:
    """Whether one study confirms that ρ is positive, and that the gate mean is."""
    rng = np.random.default_rng([SCENARIOS.index(scenario), number])
    markouts, _ = simulate((NO_SKILL | PLANTED)[scenario], SESSIONS, AUDIT, rng)
    sample, every_row = Sample(markouts, Horizon("5d"), AUDIT), np.ones(len(markouts), bool)
    verdicts = {}
    for estimand in ("spearman", "gate_mean_bps"):
        claim = Hypothesis(name="claim", horizon="5d", estimand=estimand, sign="positive")
        lock = Lock(claim, {"gate": AUDIT.gate}, "", datetime.now(UTC), None)
        verdicts[estimand] = judge(lock, sample, every_row, 1, None)["verdict"] == "confirmed"
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=200)
    numbers = range(parser.parse_args().studies)
    shares = {name: pd.DataFrame(confirmed(name, n) for n in numbers).mean() for name in SCENARIOS}
    print(pd.DataFrame(shares).T.map("{:.1%}".format).to_string())


if __name__ == "__main__":
    main()
