"""`ambang ui`."""

from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import err


@app.command()
def ui(
    study: StudyArgument,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port on 127.0.0.1.")] = 3000,
) -> None:
    """Start the Dagster UI and daemon: lineage, runs, backfills, the schedule and the sensor.

    It shows the runs of `ambang run` too. Stop it with Ctrl-C.
    """
    from ambang_pipelines.defs.serve import HOST, prepare_ui, serve_ui
    from ambang_pipelines.study import load_study

    loaded = load_study(study)
    workspace = prepare_ui(loaded, port)
    err.print(f"The UI will be at http://{HOST}:{port} in a few seconds. Ctrl-C stops it.")
    serve_ui(loaded, workspace, port)
