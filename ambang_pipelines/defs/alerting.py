"""Every route into a run ends by telling of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from ambang_pipelines.alerts.telling import tell_of_failure, tell_of_run
from ambang_pipelines.store.resources import StudyResource
from ambang_pipelines.store.working import WorkingTables


class AlertingStudy(StudyResource):
    """A study folder, and how this run treats it. After the last step, its alerts are sent."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[WorkingTables]:
        try:
            with super().yield_for_execution(context) as working:
                try:
                    yield working
                finally:
                    tell_of_run(working.study, context.run.run_id if context.run else "")
        except dg.Failure:
            tell_of_failure(Path(self.folder))
            raise
