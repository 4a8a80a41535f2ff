"""The forward record's tables."""

import dagster as dg

from ambang_pipelines.audit.forward.hindsight import hindsight
from ambang_pipelines.audit.forward.tables import (
    EDGE_AHEAD,
    FIRST_SEEN,
    FORWARD_MARKOUTS,
    HINDSIGHT,
    REVISIONS,
)
from ambang_pipelines.store.assets import declare, incremental
from ambang_pipelines.study.settings import Study

GROUP = "forward"
TABLES = (FIRST_SEEN, HINDSIGHT, REVISIONS, EDGE_AHEAD, FORWARD_MARKOUTS)


def assets(study: Study) -> list[dg.AssetsDefinition]:
    step = dg.multi_asset(**declare(*TABLES, group=GROUP))(incremental(hindsight))
    return [step] if study.signals else []
