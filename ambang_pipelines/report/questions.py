"""The sections that help a decision, in the order of the first screen. They follow the choices."""

from ambang_pipelines.audit.advice import charts
from ambang_pipelines.audit.advice import sections as advice
from ambang_pipelines.audit.advice.sources import ranked_sources
from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE
from ambang_pipelines.audit.edge import sections as edge
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.audit.edge.tables import EDGE
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.sections import pairs_and_plan
from ambang_pipelines.display.blocks import Block, Figure, Heading, Section
from ambang_pipelines.display.choices import Choices
from ambang_pipelines.store.results import Results

# The page holds an answer for each source at each horizon.
MOST_CHOICES = 1_000


def choices_of(results: Results) -> Choices:
    """Returns the choices on offer. Of too many sources, they are the first in the advice."""
    sources = ranked_sources(results)["source"].dropna()
    offered = sources.head(MOST_CHOICES // len(results.horizons)) if len(sources) > 1 else []
    return Choices(sorted(offered, key=str.casefold), results.horizons, main_horizon(results))


def has_returns(results: Results) -> bool:
    """Returns whether any call can be judged. If none can, the first screen has said why."""
    return bool(results.read(EDGE)["n_sessions"].any())


def paid_section(results: Results, choices: Choices) -> Section:
    benchmark = benchmark_name(results)
    hedged = f", less what its beta gives it from {benchmark}" if benchmark else ""
    lead = f"What following a call made{hedged}."
    caption = "The account has no hedge and no interval. Much of it is luck: go by the evidence."
    blocks: list[Block] = [
        *edge.verdicts(results, choices, CALLS),
        Figure([charts.replay_chart(results, choices), edge.evidence(results, choices)], caption),
        *charts.by_horizon(results, choices),
        *edge.tests_fold(results, choices, CALLS, "The test's figures"),
        *advice.replay_fold(results, choices),
    ]
    return Section(f"edge-{CALLS}", "Did the calls pay?", lead, blocks)


def confidence_section(results: Results, choices: Choices) -> Section:
    lead = (
        "Each call is set beside what is usual for its source and side, so this tests timing, and "
        "not a lasting taste for a symbol."
    )
    caption = "These look back: the best of many thresholds looks good even with no skill."
    above = Phrases.of(results.study).above(results.study.audit.gate)
    blocks: list[Block] = [
        *edge.verdicts(results, choices, CONFIDENCE),
        *advice.recalibrations(results, choices),
        Figure(
            [charts.hit_rate_chart(results, choices), charts.threshold_chart(results, choices)],
            caption,
        ),
        Heading(f"Did the {above} pay?", f"edge-{GATE}"),
        *edge.verdicts(results, choices, GATE),
        *edge.tests_fold(results, choices, CONFIDENCE, "The figures of a surer call's extra gain"),
        *edge.tests_fold(results, choices, GATE, f"The figures of the {above}"),
        *advice.thresholds_fold(results, choices),
    ]
    return Section(f"edge-{CONFIDENCE}", "Does confidence help?", lead, blocks)


def source_section(results: Results, choices: Choices) -> Section:
    title = "Which source is worth following?" if choices.sources else "Is it worth following?"
    blocks: list[Block] = [
        *advice.advice_blocks(results, choices),
        *charts.by_source(results, choices),
        *pairs_and_plan(results, choices),
        *advice.reasons_fold(results),
    ]
    return Section("edge-advice", title, "What the record supports. It is no promise.", blocks)
