"""An asset for each analysis."""

from functools import cache
from typing import Any

import dagster as dg

from ambang_pipelines.audit.analyses.analysis import Analysis
from ambang_pipelines.audit.analyses.catalog import ANALYSES
from ambang_pipelines.store.assets import AFTER_THE_ANSWER, declare, incremental, user_files
from ambang_pipelines.study.settings import Study

GROUP = "analyses"

position_files = user_files("position_files", "The positions or fills of [positions].")


@cache
def _asset(analysis: Analysis) -> dg.AssetsDefinition:
    decorator: Any = dg.asset if len(analysis.tables) == 1 else dg.multi_asset
    declared = declare(
        *analysis.tables, group=GROUP, priority=AFTER_THE_ANSWER, scopes=analysis.scopes
    )
    return decorator(**declared)(incremental(analysis.compute))


def assets(study: Study) -> list[dg.AssetsDefinition | dg.AssetSpec]:
    applying = [analysis for analysis in ANALYSES if study.signals and analysis.applies(study)]
    return [position_files, *map(_asset, applying)]
