"""Worth: what the threshold adds over the signals that it rejects, and what is left after costs.

Its figure never stands without the calls that it rejected, and what beta leaves of it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, when_held
from ambang_pipelines.audit.analyses.beta import BETA
from ambang_pipelines.audit.edge.renewals import traded_shares, with_renewals
from ambang_pipelines.audit.edge.trade_calls import one_row_each
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.markouts.tables import TRADE_WEIGHT
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, POSITIVE
from ambang_pipelines.audit.ranks.resampling import Average
from ambang_pipelines.audit.ranks.sample import Sample, StudySamples
from ambang_pipelines.audit.ranks.tables import estimate_columns
from ambang_pipelines.audit.ranks.words import figure, with_intervals
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Section
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.stats.bootstrap import exact_mean
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, number
from ambang_pipelines.study.scopes import COST, RESAMPLING, THRESHOLD
from ambang_pipelines.wording import percent

WORTH = Table(
    "worth",
    "One row per horizon and measure of what the threshold is worth.",
    {
        **estimate_columns(
            [
                "gate_mean_bps",
                "rejected_mean_bps",
                "gate_minus_rejected_bps",
                "gate_net_bps",
                "break_even_cost_bps",
            ]
        ),
        "cost_bps": number("A round trip's cost. A holding pays it on what it adds.", low=0),
    },
    key=("horizon", "estimand"),
    by_horizon=True,
    method=4,
)


def worth(samples: StudySamples, sources: pd.DataFrame) -> pd.DataFrame:
    return WORTH.stack(gate_worth(sample, _traded_share(sample, sources)) for sample in samples)


def _traded_share(sample: Sample, sources: pd.DataFrame) -> float:
    """Returns the mean share of a position that the priced calls at the threshold traded."""
    if not (sample.horizon.is_own and TRADE_WEIGHT in sample.priced and sample.gated.any()):
        return 1.0
    gated = one_row_each(sample.priced[sample.gated])
    calls = with_renewals(joined(gated, sources, "source"))
    return exact_mean(traded_shares(calls, np.ones(len(calls), dtype=bool)))


def gate_worth(sample: Sample, traded_share: float = 1.0) -> pd.DataFrame:
    """Returns the horizon's rows of `worth`.

    Each signal pays the cost on its `traded_share`, so the gate breaks even at its mean over that.
    """
    gate, cost = sample.own[GATE_MEAN], sample.audit.cost_bps
    # A difference takes both sides from the same draws, which the stored ones may not be.
    sides = [Average(where=sample.gated), Average(where=~sample.gated)]
    admitted, rejected = sample.resampler.estimate(sides)
    estimates = {
        GATE_MEAN: gate,
        "rejected_mean_bps": rejected,
        "gate_minus_rejected_bps": admitted - rejected,
        "gate_net_bps": gate - cost * traded_share,
        "break_even_cost_bps": gate / traded_share,
    }
    return sample.table({"gate": estimates}).assign(cost_bps=cost)


def _costs(results: Results) -> Iterator[Finding]:
    """Yields whether the calls at the threshold earned their cost.

    Costs matter only where the gate earned something before them.
    """
    table = results.read(WORTH)
    gross = table[(table["estimand"] == "break_even_cost_bps") & (table["label"] == POSITIVE)]
    if gross.empty:
        return
    net = table[(table["estimand"] == "gate_net_bps") & table["horizon"].isin(gross["horizon"])]
    cost, eaten = gross["cost_bps"].iloc[0], net["horizon"][net["label"] != POSITIVE]
    its_cost = f"their cost of {percent(cost, exact=True)}"
    answer = f"Calls at the threshold earned more than {its_cost}."
    detail = "Whether that is skill is for the headline to say."
    if not cost:
        answer, detail = "None is counted.", "Set cost_bps under [audit] to a round trip's cost."
    elif len(eaten):
        held = when_held(results, eaten)
        answer = f"{held}, calls at the threshold did not clearly earn {its_cost}."
        detail = "They clearly paid only before costs."
    numbers = [f"{row.horizon}: breaks even at {with_intervals(row)}" for row in gross.itertuples()]
    yield Finding("Costs", answer, detail, tuple(numbers), "bad" if len(eaten) else "neutral")


def _sections(results: Results) -> list[Section]:
    cost = f"A round trip is taken to cost {results.study.audit.cost_bps:g} bps."
    fold = g.folded(
        "What the threshold is worth",
        WORTH,
        results.read(WORTH),
        (g.HORIZON, e.ESTIMAND, *e.ESTIMATE),
        cost,
    )
    return [Section("gate", blocks=[*_costs(results), *fold])]


def in_context(gate: Finding, results: Results) -> Finding:
    """Returns the rank test's finding on the gate, with a line under each horizon's figure."""
    lines = []
    for line in gate.numbers:
        lines.append(line)
        horizon = line.partition(":")[0]
        if horizon in results.horizons:
            lines.append(f"  {'; '.join(_context(results, horizon))}")
    return replace(gate, numbers=tuple(lines))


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


ANALYSIS = Analysis(worth, [WORTH], _sections, _costs, scopes=[THRESHOLD, RESAMPLING, COST])
