"""`ambang compare`."""

from enum import StrEnum
from typing import Annotated

import typer

from ambang_pipelines.cli.app import JsonOption, StudyArgument, app
from ambang_pipelines.cli.console import out, print_data
from ambang_pipelines.cli.json_output import failing_as_json, print_json, rows_of


class Requirement(StrEnum):
    NO_WORSE = "no-worse"
    BETTER = "better"


@app.command()
def compare(
    study: StudyArgument,
    new: Annotated[str, typer.Argument(metavar="NEW", help="The source or value on trial.")],
    old: Annotated[str, typer.Argument(metavar="OLD", help="The one to hold it against.")],
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="A column of the log, in place of sources.")
    ] = None,
    require: Annotated[
        Requirement, typer.Option(help="What NEW must be shown to be.")
    ] = Requirement.NO_WORSE,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print Markdown, for a pull request.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Test one source, prompt or model against another, on the sessions that they share.

    Exit 1 if NEW is shown to be worse at some horizon. With --require better, exit 1 unless it is
    shown to be better at one, and worse at none. The study's last run must be up to date.
    """
    with failing_as_json(as_json):
        from ambang_pipelines.cli.compare.comparing import compare_two

        found = compare_two(study, new, old, by)
        passed = found.is_better if require is Requirement.BETTER else not found.is_worse
        if as_json:
            told = {"passed": passed, "verified": found.verified, "answer": found.answer}
            print_json(told | {"pairs": rows_of(found.pairs)})
        elif markdown:
            print_data(found.as_markdown())
        else:
            out.print(found.as_text())
    if not passed:
        raise typer.Exit(1)
