"""`ambang run`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ambang_pipelines.cli.app import FullOption, JsonOption, QuickOption, StudyArgument, app
from ambang_pipelines.cli.console import holding_warnings, listening, out
from ambang_pipelines.cli.json_output import failing_as_json, print_json, run_object
from ambang_pipelines.cli.progress_bar import showing_progress
from ambang_pipelines.progress import Answered, Published

if TYPE_CHECKING:
    from ambang_pipelines.store.results import Results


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
    quick: QuickOption = False,
    full: FullOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the study, and print what it found and what to do.

    The answer is printed as soon as it is known and on record. The tables and report.html then go
    to STUDY/build. A run that stops leaves the last good tables as they were.
    """
    options: dict[str, Any] = {"horizon": horizon, "draft": draft, "dask": dask, "quick": quick}
    with failing_as_json(as_json):
        if as_json:
            print_json(run_object(run_quietly(study, **options)))
        else:
            run_and_report(study, full=full, **options)


def run_quietly(path: Path, **options: Any) -> "Results":
    """Runs the study with the `options` of `launch`. Only its warnings and progress are printed."""
    with holding_warnings(joined=True), showing_progress("Reading the study"):
        from ambang_pipelines.defs.launch import launch

        return launch(path, **options)


def run_and_report(path: Path, *, full: bool = False, **options: Any) -> None:
    """Runs the study, and prints the answer once it is known, or with `full` all at the end."""
    is_answered, published = False, None

    def answer(record: logging.LogRecord) -> None:
        nonlocal is_answered, published
        event = getattr(record, "progress", None)
        if isinstance(event, Published):
            published = event.results
        if isinstance(event, Answered) and not full:
            release_warnings()
            with bar.paused():
                out.print(terminal.first_screen(event.results))
            is_answered = True

    with (
        holding_warnings(joined=not full) as release_warnings,
        showing_progress("Reading the study") as bar,
        listening(answer),
    ):
        from ambang_pipelines.defs.launch import launch
        from ambang_pipelines.report import terminal
        from ambang_pipelines.store.published import REPORT

        results = launch(path, **options)
    results = published or results
    if full:
        out.print(terminal.every_finding(results))
    elif not is_answered:
        out.print(terminal.first_screen(results))
    further = "" if full else terminal.further_cautions(results)
    hint = "" if full else "--full prints the grounds. "
    out.print(
        "\n".join(["", *filter(None, [further]), f"{hint}Report: {results.study.build / REPORT}"])
    )
