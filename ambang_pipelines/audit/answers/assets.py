"""The answers of the first screen, from the tables that bear on them."""

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.advice.answers import with_advice, with_larger_edge
from ambang_pipelines.audit.advice.tables import FOLLOW, PROMISING
from ambang_pipelines.audit.answer import ANSWERS, WHY
from ambang_pipelines.audit.calibration.findings import calibration_answers
from ambang_pipelines.audit.edge.answers import edge_answers, without_confidence
from ambang_pipelines.audit.edge.calls import has_thresholds
from ambang_pipelines.audit.edge.caveats import coverage_answer
from ambang_pipelines.audit.edge.main_horizon import choose_horizon
from ambang_pipelines.audit.edge.tables import MIXED, POSITIVE
from ambang_pipelines.audit.edge.verdicts import has_no_moves
from ambang_pipelines.audit.forward.findings import (
    forward_answer,
    in_doubt_if_revised,
    record_notes,
    revision_answers,
)
from ambang_pipelines.audit.forward.memory import memory_answer
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.why.answers import compare_in_pairs, leak_answer, why_answer
from ambang_pipelines.signals.calls import claims_probability, states_confidence
from ambang_pipelines.signals.words import EQUAL_WEIGHTS, NO_CONFIDENCE
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.scopes import COST, THRESHOLD
from ambang_pipelines.study.settings import Study
from ambang_pipelines.wording import short_names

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
    phrases, horizon = Phrases.of(settings), choose_horizon(settings.horizons, edge_calls, edge)
    # The sentences name a source by its label, and `subject` by its whole name.
    labels = short_names(edge["source"].dropna())
    edge, advice, habits, early_gains = (
        _labelled(table, labels) for table in (edge, advice, habits, early_gains)
    )
    found = list(edge_answers(edge, phrases, horizon))
    if not has_thresholds(edge_calls):
        why = EQUAL_WEIGHTS if states_confidence(edge_calls) else NO_CONFIDENCE
        found = [without_confidence(answer, why) for answer in found]
    found += why_answer(habits, phrases)
    compared = compare_in_pairs(_labelled_pairs(pairs, labels), phrases, horizon)
    found = with_advice(found, advice, compared, phrases)
    found = [with_larger_edge(answer, advice, plan, phrases) for answer in found]
    for revised in revision_answers(revisions, hindsight):
        found = [*(in_doubt_if_revised(answer, revised) for answer in found), revised]
    # A habit is positive if the calls follow a move, which is no good news.
    verdicts = {v for answer in found if answer.question != WHY for v in answer.verdicts}
    claims = not verdicts.isdisjoint([POSITIVE, MIXED, FOLLOW, PROMISING])
    notes = record_notes(log_amendments, repricings)
    found += forward_answer(first_seen, edge_ahead, notes, phrases, horizon, claims=claims)
    found += leak_answer(early_gains)
    seen_calls = joined(edge_calls, first_seen, "first_seen_at")
    found += coverage_answer(seen_calls, edge, bar_files, phrases, horizon)
    if edge_remembered is not None:
        found += memory_answer(edge_calls, edge_remembered, phrases, horizon)
    if claims_probability(settings.signals, edge_calls) and not has_no_moves(edge):
        assert signal_calibration is not None and source_calibration is not None
        totals = signal_calibration[signal_calibration["band"].isna()]
        by_source = _labelled(source_calibration, labels)
        found += calibration_answers(totals, by_source, phrases, horizon)
    names = {label: name for name, label in labels.items()}
    return ANSWERS.of_rows(
        answer.row() | {"subject": names.get(answer.subject or "")} for answer in found
    )


def _labelled(table: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    return table.assign(source=table["source"].map(labels).astype("str"))


def _labelled_pairs(pairs: pd.DataFrame, labels: dict[str, str]) -> pd.DataFrame:
    labels = short_names([*pairs["first"], *pairs["second"]]) | labels
    return pairs.assign(first=pairs["first"].map(labels), second=pairs["second"].map(labels))


def assets(study: Study) -> list[dg.AssetsDefinition]:
    return [answers] if study.signals else []
