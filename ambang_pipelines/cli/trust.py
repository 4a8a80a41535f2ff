"""`ambang trust`."""

from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.wording import printable


@app.command()
def trust(
    study: StudyArgument,
    revoke: Annotated[
        bool, typer.Option("--revoke", help="Take back this study's approval.")
    ] = False,
) -> None:
    """Show which secret the study would send to which address, and approve that.

    Until then, nothing goes to an address that ambang.toml names, and no database server is read.
    A vendor's own address needs no approval for its own key. The approval is kept outside the
    study, and a changed address, variable, table, query or folder needs a new one. AMBANG_TRUST=1
    approves for one command.
    """
    from ambang_pipelines.study.settings import load_study, study_folder
    from ambang_pipelines.study.trust import approval_file, approve, destinations

    folder = study_folder(study)
    if revoke:
        approve(folder, [])
        out.print("Nothing is approved for this study now.")
        return
    named = destinations(load_study(folder))
    approve(folder, named)
    if not named:
        out.print("This study names no address that needs approval.")
        return
    for destination in named:
        out.print(printable(str(destination)))
    out.print(f"Approved, in {approval_file(folder)}. --revoke takes it back.")
