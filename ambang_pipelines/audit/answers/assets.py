"""The answers of the first screen, from the tables that bear on them."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.advice.answers import with_advice, with_larger_edge
from ambang_pipelines.audit.advice.tables import FOLLOW, PROMISING
from ambang_pipelines.audit.answer import ANSWERS, WHY
from ambang_pipelines.audit.calibration.findings import calibration_answers
from ambang_pipelines.audit.edge.answers import edge_answers, without_confidence
from ambang_pipelines.audit.edge.caveats import coverage_answer
from ambang_pipelines.audit.edge.tables import POSITIVE
from ambang_pipelines.audit.forward.findings import (
    forward_answer,
    in_doubt_if_revised,
    record_notes,
    revision_answers,
)
from ambang_pipelines.audit.forward.memory import memory_answer
from ambang_pipelines.audit.why.answers import compare_in_pairs, leak_answer, why_answer
from ambang_pipelines.market.calendar import sessions_per_year
from ambang_pipelines.market.symbols import spelling_advice
from ambang_pipelines.signals.calls import claims_probability, states_confidence
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.scopes import COST, THRESHOLD
from ambang_pipelines.study.settings import Study

GROUP = "edge_test"


@dg.asset(**declare(ANSWERS, group=GROUP, scopes=[THRESHOLD, COST]))
@incremental
def answers(
    edge: pd.DataFrame,
    edge_calls: pd.DataFrame,
    bar_files: pd.DataFrame,
    advice: pd.DataFrame,
    habits: pd.DataFrame,
    early_gains: pd.DataFrame,
    pairs: pd.DataFrame,
    plan: pd.DataFrame,
    first_seen: pd.DataFrame,
    hindsight: pd.DataFrame,
    log_amendments: pd.DataFrame,
    repricings: pd.DataFrame,
    revisions: pd.DataFrame,
    edge_ahead: pd.DataFrame,
    settings: Study,
    edge_remembered: pd.DataFrame | None = None,
    signal_calibration: pd.DataFrame | None = None,
    source_calibration: pd.DataFrame | None = None,
) -> pd.DataFrame:
    assert settings.signals
    found = list(edge_answers(edge, settings.audit, settings.signals.means))
    if not states_confidence(edge_calls):
        found = [*map(without_confidence, found)]
    audit, means = settings.audit, settings.signals.means
    found += why_answer(habits)
    found = with_advice(found, advice, compare_in_pairs(pairs), audit.cost_bps, means)
    found = [
        with_larger_edge(answer, advice, plan, sessions_per_year(audit.calendar))
        for answer in found
    ]
    for revised in revision_answers(revisions, hindsight):
        found = [*(in_doubt_if_revised(answer, revised) for answer in found), revised]
    # A habit is positive if the calls follow a move, which is no good news.
    verdicts = {answer.verdict for answer in found if answer.question != WHY}
    claims = not verdicts.isdisjoint([POSITIVE, FOLLOW, PROMISING])
    notes = record_notes(log_amendments, repricings)
    found += forward_answer(first_seen, edge_ahead, notes, audit, means, claims=claims)
    found += leak_answer(early_gains)
    called, held = edge_calls["symbol"].unique(), set(bar_files["symbol"])
    spelling = spelling_advice(called, held, audit.calendar)
    found += coverage_answer(edge_calls, audit.benchmark, edge, spelling)
    if edge_remembered is not None:
        found += memory_answer(edge_calls, edge_remembered, audit, means)
    if claims_probability(settings.signals, edge_calls):
        assert signal_calibration is not None and source_calibration is not None
        totals = signal_calibration[signal_calibration["band"].isna()]
        found += calibration_answers(totals, source_calibration)
    return ANSWERS.of_rows(each.row() for each in found)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [answers] if study.signals else []
