"""`ambang explain`."""

from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import log, out


@app.command()
def explain(
    study: StudyArgument,
    name: Annotated[
        str,
        typer.Argument(
            metavar="ID",
            help="A signal_id or a receipt_id, or its start. golden:LINE is the signal of the "
            "case on that line of the golden file.",
        ),
    ],
) -> None:
    """Work one signal or receipt step by step, down to the bars and factors used.

    With no results that are up to date, as after a failed golden check, a signal is worked from
    the study's files and stamped UNVERIFIED.
    """
    from ambang_pipelines.cli.explain.lookup import explain as work
    from ambang_pipelines.study import load_study

    explanation = work(load_study(study), name)
    for caveat in explanation.caveats:
        log.warning(caveat)
    out.print(explanation.text)
