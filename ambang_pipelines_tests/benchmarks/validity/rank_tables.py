"""The results of the rank test as tables in Markdown."""

import pandas as pd
from scipy.stats import norm

from ambang_pipelines_tests.benchmarks.validity.rank_studies import NO_SKILL, PLANTED
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

TESTS = {"textbook": "Textbook", "intervals": "Two intervals", "alone": "Headline alone"}


def report(results: pd.DataFrame) -> str:
    """`results` has the rows of `judge_study`. ± is one standard error of the simulation."""
    results = results.reset_index(drop=True)
    null = results[results["scenario"].isin(NO_SKILL)]
    longest = null[null["sessions"] == null["sessions"].max()]
    tables = {
        "No skill: the headline of four horizons makes a claim": _by_length(null),
        "No skill, all scenarios: one horizon makes a claim": _by_horizon(null),
        "No skill, the longest studies, at 20d": _by_scenario(longest.query("horizon == '20d'")),
        "Planted skill: it is found": _power(results, longest),
    }
    return markdown(tables)


def _by_length(null: pd.DataFrame) -> Rows:
    studies = null.drop_duplicates(["scenario", "sessions", "number"])
    yield ["Scenario", *(f"{n} sessions" for n in sorted(set(studies["sessions"])))]
    for name, rows in [*studies.groupby("scenario", sort=False), ("**all scenarios**", studies)]:
        yield [name, *rows.groupby("sessions")["headline"].agg(rate)]
    yield ["the gate's finding, all scenarios", *studies.groupby("sessions")["gate"].agg(rate)]


def _by_horizon(null: pd.DataFrame) -> Rows:
    yield ["Sessions", "Horizon", *TESTS.values()]
    for (sessions, horizon), rows in null.groupby(["sessions", "horizon"], sort=False):
        yield [sessions, f"`{horizon}`", *(rate(rows[test]) for test in TESTS)]


def _by_scenario(null: pd.DataFrame) -> Rows:
    yield ["Scenario", *TESTS.values()]
    for name, rows in null.groupby("scenario", sort=False):
        yield [name, *(rate(rows[test]) for test in TESTS)]


def _power(results: pd.DataFrame, null: pd.DataFrame) -> Rows:
    yield ["Scenario", *TESTS.values(), "Headline of four", "Ceiling", "Mean ρ"]
    for name, scenario in PLANTED.items():
        at = f"horizon == '{scenario.skill_at}'"
        rows = results[results["scenario"] == name].query(at)
        # A test of four horizons that is told how ρ spreads with no skill, as no real one can be.
        chance = null[null["scenario"] == name.partition(", at ")[0]].query(at)["rho"]
        ceiling = rows["rho"] > chance.mean() + norm.isf(0.05 / 8) * chance.std()
        found = [rate(rows[test] > 0) for test in (*TESTS, "headline")]
        yield [name, *found, rate(ceiling), f"{rows['rho'].mean():.3f}"]
