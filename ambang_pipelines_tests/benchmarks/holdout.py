"""How often a holdout confirms one hypothesis, on simulated studies of 580 sessions.

    python -m ambang_pipelines_tests.benchmarks.holdout --studies 400 [SCENARIO]...

A claim on ρ or a mean gets one look. A claim on a question of the edge test is locked before the
first call and read daily. It counts once it clears its bar, which the guards can only make rarer.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import QUESTIONS
from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.gains import session_gains, so_far
from ambang_pipelines.audit.edge.pieces import find_pieces
from ambang_pipelines.audit.edge.verdicts import clears_bar
from ambang_pipelines.audit.preregistration.judging import withhold_in_doubt
from ambang_pipelines.audit.preregistration.locks import BoundSettings, Lock
from ambang_pipelines.audit.preregistration.verdicts import judge
from ambang_pipelines.audit.ranks.betas import with_betas
from ambang_pipelines.audit.ranks.sample import Sample
from ambang_pipelines.market.market import Market
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines_tests.benchmarks.validity.rank_studies import NO_SKILL, PLANTED, simulate

SESSIONS, HORIZON = 580, Horizon("5d")
AUDIT = AuditSettings(horizons=(HORIZON,), gate=0.9, resamples=1024)
ONE_LOOK = ("spearman", "gate_mean_bps")
SCENARIOS = (
    "independent calls",
    "those five together",
    "long high beta, rising market",
    "independent calls, at 5d",
    "those five together, at 5d",
)


def confirmed(scenario: str, number: int, only: str | None = None) -> dict[str, bool]:
    """Returns whether one study confirms that each estimand, or `only` one, is positive."""
    rng = np.random.default_rng([SCENARIOS.index(scenario), number])
    markouts, market = simulate((NO_SKILL | PLANTED)[scenario], SESSIONS, AUDIT, rng)
    verdicts = _at_one_look(markouts, market, [only] if only else ONE_LOOK)
    if not only and scenario in NO_SKILL:
        verdicts |= _read_daily(markouts, market)
    return verdicts


def _at_one_look(
    markouts: pd.DataFrame, market: Market, estimands: Sequence[str]
) -> dict[str, bool]:
    sample, every_row = Sample(markouts, HORIZON, AUDIT), np.ones(len(markouts), bool)
    verdicts = {}
    for estimand in estimands:
        claim = Hypothesis(name="claim", horizon=HORIZON, estimand=estimand, sign="positive")
        # As in a study, a lock holds the gate only if its estimand reads it.
        terms = BoundSettings({"gate": AUDIT.gate}, {}).binding(estimand)
        lock = Lock(claim, terms, "", datetime.now(UTC), None)
        row = judge(lock, sample, every_row, 1, None)
        verdicts[f"{estimand}, intervals alone"] = row["verdict"] == "confirmed"
        # Few studies get this far, so only those pay for their betas.
        if row["verdict"] == "confirmed" and "beta" not in sample.markouts:
            sample = replace(sample, markouts=with_betas(markouts, market))
        row = withhold_in_doubt(lock, row, sample, every_row, market)
        verdicts[estimand] = row["verdict"] == "confirmed"
    return verdicts


def _read_daily(markouts: pd.DataFrame, market: Market) -> dict[str, bool]:
    calls = find_calls(markouts, markouts[["signal_id"]].assign(source=None), AUDIT)
    pieces = find_pieces(calls, [HORIZON], market.conventions, market.map_symbols)[HORIZON]
    alpha, verdicts = Hypothesis.model_fields["alpha"].default, {}
    for question in QUESTIONS:
        gains = session_gains(calls, pieces, question, np.zeros(len(calls), int))
        tests = so_far(gains, question, pieces.n_accruing, alpha)
        verdicts[question] = bool((clears_bar(tests) & (tests["estimate_bps"] > 0)).any())
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=" | ".join(SCENARIOS))
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--only", choices=ONE_LOOK, help="judge this estimand alone")
    options = parser.parse_args()
    if unknown := set(options.scenarios).difference(SCENARIOS):
        parser.error(f'"{min(unknown)}" is no scenario: choose from {" | ".join(SCENARIOS)}')
    for name in options.scenarios or SCENARIOS:
        studies = [confirmed(name, n, options.only) for n in range(options.studies)]
        shares = pd.DataFrame(studies).mean()
        print(name, shares.map("{:.1%}".format).to_string(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
