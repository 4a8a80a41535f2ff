"""`ambang preregister`."""

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out


@app.command()
def preregister(study: StudyArgument) -> None:
    """Lock the hypotheses of ambang.toml, by hash and time.

    Each is then judged in every run, on signals whose outcomes no run had shown. It is post hoc
    if they had been, or if the settings or the data are changed under it. A lock is for good. An
    edited or dropped hypothesis keeps its verdict, and each one makes the bar higher for all.
    """
    from ambang_pipelines.cli.preregister import locking
    from ambang_pipelines.study import load_study

    out.print(locking.summary(locking.preregister(load_study(study))))
