"""The results of the validity benchmark as tables in Markdown."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.stats import norm

from ambang_pipelines_tests.benchmarks.validity_studies import NO_SKILL, PLANTED

TESTS = {"textbook": "Textbook", "intervals": "Two intervals", "alone": "Headline alone"}


def report(results: pd.DataFrame) -> str:
    """`results` has the rows of `judge_study`. ± is one standard error of the simulation."""
    null = results[results["scenario"].isin(NO_SKILL)]
    longest = null[null["sessions"] == null["sessions"].max()]
    tables = {
        "No skill: the headline of four horizons makes a claim": _by_length(null),
        "No skill, all scenarios: one horizon makes a claim": _by_horizon(null),
        "No skill, the longest studies, at 20d": _by_scenario(longest.query("horizon == '20d'")),
        "Planted skill: it is found": _power(results, longest),
    }
    return "\n\n".join(f"{title}\n\n{_markdown(rows)}" for title, rows in tables.items())


def _by_length(null: pd.DataFrame) -> Iterable[list[object]]:
    studies = null.drop_duplicates(["scenario", "sessions", "number"])
    yield ["Scenario", *(f"{n} sessions" for n in sorted(set(studies["sessions"])))]
    for name, rows in [*studies.groupby("scenario", sort=False), ("**all scenarios**", studies)]:
        yield [name, *rows.groupby("sessions")["headline"].agg(_rate)]
    yield ["the gate's finding, all scenarios", *studies.groupby("sessions")["gate"].agg(_rate)]


def _by_horizon(null: pd.DataFrame) -> Iterable[list[object]]:
    yield ["Sessions", "Horizon", *TESTS.values()]
    for (sessions, horizon), rows in null.groupby(["sessions", "horizon"], sort=False):
        yield [sessions, f"`{horizon}`", *(_rate(rows[test]) for test in TESTS)]


def _by_scenario(null: pd.DataFrame) -> Iterable[list[object]]:
    yield ["Scenario", *TESTS.values()]
    for name, rows in null.groupby("scenario", sort=False):
        yield [name, *(_rate(rows[test]) for test in TESTS)]


def _power(results: pd.DataFrame, null: pd.DataFrame) -> Iterable[list[object]]:
    yield ["Scenario", *TESTS.values(), "Headline of four", "Ceiling", "Mean ρ"]
    for name, scenario in PLANTED.items():
        at = f"horizon == '{scenario.skill_at}'"
        rows = results[results["scenario"] == name].query(at)
        # A test of four horizons that is told how ρ spreads with no skill, as no real one can be.
        chance = null[null["scenario"] == name.partition(", at ")[0]].query(at)["rho"]
        ceiling = rows["rho"] > chance.mean() + norm.isf(0.05 / 8) * chance.std()
        found = [_rate(rows[test] > 0) for test in (*TESTS, "headline")]
        yield [name, *found, _rate(ceiling), f"{rows['rho'].mean():.3f}"]


def _rate(claims: pd.Series) -> str:
    n, claimed = len(claims), np.count_nonzero(claims)
    # One more study on each side keeps a rate of 0% or 100% from showing no error.
    share = (claimed + 1) / (n + 2)
    return f"{claimed / n:.1%} ± {100 * np.sqrt(share * (1 - share) / n):.1f}"


def _markdown(rows: Iterable[list[object]]) -> str:
    header, *body = rows
    lines = [header, ["---"] * len(header), *body]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
