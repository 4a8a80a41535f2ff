"""The forward record's tables."""

from collections.abc import Sequence

import dagster as dg
import pandas as pd

from ambang_pipelines.audit.assumptions.assuming import find_assumptions
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.edge.calls import find_calls
from ambang_pipelines.audit.edge.cut_calls import CutCalls, find_edge_sessions
from ambang_pipelines.audit.edge.tables import REMEMBERED
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines.audit.forward import calls, hindsight, tables
from ambang_pipelines.audit.forward.findings import revision_answers
from ambang_pipelines.audit.forward.judging import judge_witnessed
from ambang_pipelines.audit.forward.outcomes import OUTCOME_RECORDS
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.market.market import Market
from ambang_pipelines.store.assets import declare, incremental, records
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.store.records import Records
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.scopes import THRESHOLD
from ambang_pipelines.study.settings import Study
from ambang_pipelines.warnings import warn

GROUP = "forward"

forward_records = records(
    "forward_records", [OUTCOME_RECORDS], "What each call that was seen in time has earned."
)


@dg.multi_asset(
    **declare(
        tables.FIRST_SEEN,
        tables.HINDSIGHT,
        tables.REVISIONS,
        tables.EDGE_AHEAD,
        tables.FORWARD_CALLS,
        tables.FORWARD_MARKOUTS,
        tables.FORWARD_PIECES,
        tables.FORWARD_RETURNS,
        tables.REPRICINGS,
        tables.FORWARD_ASSUMPTIONS,
        group=GROUP,
        scopes=[THRESHOLD],
    )
)
@incremental
def keep_forward_record(
    sightings: pd.DataFrame,
    former_calls: pd.DataFrame,
    timely_calls: pd.DataFrame,
    signals: pd.DataFrame,
    sources: pd.DataFrame,
    markouts: pd.DataFrame,
    assumptions: pd.DataFrame,
    price_doubts: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
    forward_records: Records,
    settings: Study,
    audit: AuditSettings,
) -> Sequence[pd.DataFrame]:
    assert settings.signals

    def doubts_of(priced: pd.DataFrame) -> pd.DataFrame:
        """Returns what withholds a yes. A late or removed call has prices that no other has."""
        assert settings.bars
        whose = priced[["signal_id", "source"]].drop_duplicates("signal_id")
        own = MARKOUTS.stack([priced])
        found = find_assumptions(own, whose, price_doubts, market.conventions, settings.bars)
        both = pd.concat([assumptions, ASSUMPTIONS.of_rows(row._asdict() for row in found)])
        return both[both["withholds"]].drop_duplicates("kind")

    standing = calls.standing_calls(timely_calls, market.conventions)
    witnessed = judge_witnessed(standing, doubts_of, market, daily_returns, audit, forward_records)
    former = calls.altered_calls(former_calls, standing)
    as_seen = calls.price_former(former, market, audit).merge(former[["signal_id", "fate"]])

    forward, forward_ids = witnessed.markouts, witnessed.calls["successor"]
    if settings.signals.logged_live:
        vouched = calls.vouched_calls(sightings.merge(sources), former, witnessed.calls)
        every = pd.concat([markouts, as_seen.drop(columns="fate")])
        priced = calls.vouched_markouts(every, vouched, settings.trained_until)
        forward = pd.concat([forward.astype({"call_id": "Int64"}), priced], ignore_index=True)
        counted = vouched["signal_id"].isin(priced["signal_id"])
        forward_ids = pd.concat([forward_ids, vouched.loc[counted, "successor"]])

    first_seen = hindsight.find_first_seen(markouts, sightings, forward_ids)
    groups = hindsight.find_groups(markouts, first_seen, as_seen, audit)
    revisions = tables.REVISIONS.stack(
        [
            hindsight.revisions_of_the_log(former, as_seen, signals, sources),
            hindsight.revisions_of_prices(witnessed.repricings, witnessed.calls),
        ]
    )
    revisions = tables.REVISIONS.typed(revisions)
    warn(*(answer.row()["text"] for answer in revision_answers(revisions, groups)))
    return (
        first_seen,
        groups,
        revisions,
        witnessed.edge,
        calls.weigh_forward(forward, witnessed.pieces, audit),
        tables.FORWARD_MARKOUTS.stack([forward]),
        witnessed.pieces,
        witnessed.returns,
        witnessed.repricings,
        witnessed.doubts,
    )


@dg.asset(**declare(tables.EDGE_REMEMBERED, group=GROUP, scopes=[THRESHOLD]))
@incremental
def edge_remembered(
    edge_calls: pd.DataFrame,
    entries: StoredTable,
    markouts: pd.DataFrame,
    assumptions: pd.DataFrame,
    daily_returns: pd.DataFrame,
    market: Market,
    audit: AuditSettings,
) -> pd.DataFrame:
    earlier = edge_calls.loc[edge_calls["role"] == REMEMBERED, ["signal_id", "source"]]
    if earlier.empty:
        return tables.EDGE_REMEMBERED.empty()
    remembered = find_calls(
        markouts[markouts["signal_id"].isin(earlier["signal_id"])], earlier, audit
    )
    cut = CutCalls.of(remembered, entries, audit.horizons, market, daily_returns)
    return judge_edge(remembered, find_edge_sessions(cut), audit.horizons, assumptions)


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    if study.signals is None:
        return []
    steps = [keep_forward_record, edge_remembered] if study.trained_until else [keep_forward_record]
    return [forward_records, *steps]
