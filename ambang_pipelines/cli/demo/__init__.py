"""`ambang demo`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from ambang_pipelines.cli.app import FullOption, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.cli.run import run_and_report


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or one that holds the example.")
    ] = Path("ambang-demo"),
    full: FullOption = False,
) -> None:
    """Write the example study, run it, and print its findings.

    Its data is synthetic, with known truths planted in it: see the README.md that comes with it.
    """
    from ambang_pipelines.cli.demo.example import continue_curves, write_example

    write_example(folder)
    continue_curves(folder, datetime.now(ZoneInfo("America/New_York")).date())
    out.print(f"The example study in {folder} is synthetic: no symbol, source or price is real.")
    run_and_report(folder, full=full)
