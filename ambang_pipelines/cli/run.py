"""`ambang run`."""

from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import FullOption, StudyArgument, app
from ambang_pipelines.cli.console import holding_warnings, out
from ambang_pipelines.cli.progress_bar import showing_progress


@app.command()
def run(
    study: StudyArgument,
    horizon: Annotated[
        str | None,
        typer.Option(metavar="H", help="Backfill one horizon of ambang.toml, such as 10d."),
    ] = None,
    draft: Annotated[
        bool,
        typer.Option(
            "--draft", help="Go on without golden cases. Everything is stamped UNVERIFIED."
        ),
    ] = False,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Spread the work over a Dask cluster.")
    ] = None,
    full: FullOption = False,
) -> None:
    """Run the study, and print what it found and what to do.

    The tables and report.html go to STUDY/build, and verdicts and receipts to STUDY/records. A run
    that stops leaves the last good tables as they were.
    """
    run_and_report(study, horizon=horizon, draft=draft, dask=dask, full=full)


def run_and_report(
    path: Path,
    *,
    horizon: str | None = None,
    draft: bool = False,
    dask: str | None = None,
    full: bool = False,
) -> None:
    with holding_warnings(joined=not full), showing_progress("Reading the study"):
        from ambang_pipelines.defs.launch import launch
        from ambang_pipelines.report.terminal import closing_text
        from ambang_pipelines.store.published import REPORT

        results = launch(path, horizon=horizon, draft=draft, dask=dask)
    out.print(closing_text(results, full=full))
    hint = "" if full else "--full prints the grounds. "
    out.print(f"\n{hint}Report: {results.study.build / REPORT}")
