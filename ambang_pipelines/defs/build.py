"""A study's Definitions."""

import dagster as dg

from ambang_pipelines.defs.automation import build_schedule, build_sensor
from ambang_pipelines.defs.checks import golden
from ambang_pipelines.defs.graph import build_assets
from ambang_pipelines.defs.resources import StudyResource
from ambang_pipelines.study import Study

MAIN_JOB = "main"


def build_definitions(study: Study) -> dg.Definitions:
    job = dg.define_asset_job(
        MAIN_JOB, description="Everything, from the input files to the published report."
    )
    return dg.Definitions(
        assets=build_assets(study),
        asset_checks=[golden] if study.signals else [],
        jobs=[job],
        schedules=[build_schedule(study, job)],
        sensors=[build_sensor(study, job)],
        resources={"study": StudyResource.of(study)},
        # A process per step costs seconds each. Steps use threads or Dask inside instead.
        executor=dg.in_process_executor,
    )
