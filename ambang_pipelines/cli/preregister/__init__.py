"""`ambang preregister`."""

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out


@app.command()
def preregister(study: StudyArgument) -> None:
    """Lock the hypotheses of ambang.toml, by hash and time.

    Each is then judged in every run on the last 30% of the signals. Lock first and run after: one
    that is locked after its holdout was shown is post hoc. A lock is for good. An edited or dropped
    hypothesis keeps its verdict, and each one makes the bar higher for all.
    """
    from ambang_pipelines.cli.preregister import locking
    from ambang_pipelines.study import load_study

    out.print(locking.summary(locking.preregister(load_study(study))))
