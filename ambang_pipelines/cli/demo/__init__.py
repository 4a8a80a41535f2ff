"""`ambang demo`."""

from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import app
from ambang_pipelines.cli.console import out
from ambang_pipelines.cli.run import run_and_report


@app.command()
def demo(
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="A new folder, or one that holds the example.")
    ] = Path("ambang-demo"),
) -> None:
    """Write the example study, run it, and print its findings.

    Its data is synthetic, with known truths planted in it: see the README.md that comes with it.
    """
    from ambang_pipelines.cli.demo.example import write_example

    write_example(folder)
    out.print(f"The example study in {folder} is synthetic: no symbol, source or price is real.\n")
    run_and_report(folder)
