"""The gate's figure never stands without the calls that it rejected, and what beta leaves of it."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.analyses.beta import BETA
from ambang_pipelines.audit.analyses.worth import WORTH
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.ranks.labels import GATE_MEAN
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results


def in_context(gate: Finding, results: Results) -> Finding:
    """The rank test's finding on the gate, with a line under each horizon's figure."""

    def lines() -> Iterator[str]:
        for line in gate.numbers:
            yield line
            horizon = line.partition(":")[0]
            if horizon in results.horizons:
                yield f"  {'; '.join(_context(results, horizon))}"

    return replace(gate, numbers=tuple(lines()))


def _context(results: Results, horizon: str) -> Iterator[str]:
    worth = results.read(WORTH).set_index(["horizon", "estimand"])
    rejected = worth.loc[(horizon, "rejected_mean_bps")]
    if pd.isna(rejected["estimate"]):
        yield "it rejected no call"
    else:
        yield f"the {rejected['n']:,} that it rejected {figure(rejected['estimate'], GATE_MEAN)}"
    if not benchmark_name(results):
        return
    hedges = results.read(BETA).set_index(["horizon", "hedge", "estimand"])
    hedged = hedges.loc[(horizon, "fitted", GATE_MEAN)]
    if pd.isna(hedged["estimate"]):
        yield "after beta unknown: the bars are too short"
    else:
        is_all = hedged["n"] == worth.loc[(horizon, GATE_MEAN), "n"]
        whose = "" if is_all else f", for the {hedged['n']:,} that have one"
        yield f"after beta {figure(hedged['estimate'], GATE_MEAN)}{whose}"
