"""`ambang freeze` and `ambang verify`."""

from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.wording import count


@app.command()
def freeze(
    study: StudyArgument,
    folder: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new folder.")],
) -> None:
    """Write the last run as an evidence package that anyone can verify.

    It holds the tables, the report, the settings, the golden cases and the records, with a hash of
    each and of every input. Your files stay with you. Of a database, it holds the rows that were
    read.
    """
    from ambang_pipelines.cli.evidence.freezing import freeze
    from ambang_pipelines.cli.evidence.package import SEAL
    from ambang_pipelines.study import load_study

    package = freeze(load_study(study), folder)
    out.print(f"Froze run {package.run_id} in {folder}: {count(len(package.files), 'file')}.")
    out.print(f"Its manifest's SHA-256 is {(folder / SEAL).read_text().split()[0]}.")
    out.print(f"Publish that hash to date the package. Check it with `ambang verify {folder}`.")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An evidence package.")],
    inputs: Annotated[
        Path | None,
        typer.Option(metavar="STUDY", help="The study's folder, to recompute from its files too."),
    ] = None,
) -> None:
    """Check an evidence package's hashes, and recompute its tables.

    It lists the files that it could only hash. Exit 0 when everything agrees, and 1 when something
    does not.
    """
    from ambang_pipelines.cli.evidence.verifying import verify

    for line in verify(folder, inputs):
        out.print(line)
