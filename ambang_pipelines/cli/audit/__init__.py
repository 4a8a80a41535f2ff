"""`ambang audit`."""

from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import LOG_HELP, FullOption, JsonOption, QuickOption, app
from ambang_pipelines.cli.json_output import failing_as_json


@app.command()
def audit(
    file: Annotated[str, typer.Argument(metavar="FILE", help=f"The calls: {LOG_HELP}")],
    bars: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="The prices, which may be FILE itself. Without it, they come from Yahoo.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The study's folder. [default: FILE's name, with -study]"),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="A setting, such as signals.timezone=UTC. With no VALUE, it is left out.",
        ),
    ] = None,
    quick: QuickOption = False,
    full: FullOption = False,
    as_json: JsonOption = False,
) -> None:
    """From a log of calls to a draft answer: `init`, a fetch that needs no key, and a run.

    On a terminal it asks what the files can't show. Otherwise it exits with 2, and prints the --set
    for each. It leaves an ordinary study. Running it again keeps every edit that you made there.
    """
    from ambang_pipelines.cli.audit.steps import Manner, audit_log

    with failing_as_json(as_json):
        audit_log(file, bars, out, settings or [], Manner(bars is None, quick, full, as_json))
