"""`ambang init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import LOG_HELP, app
from ambang_pipelines.cli.console import out
from ambang_pipelines.wording import count


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The study's folder. It is made if need be.")
    ],
    signals: Annotated[str, typer.Option(metavar="FILE", help=f"The signals: {LOG_HELP}")],
    bars: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The bars. Leave it out for `ambang fetch` to get them."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The signals' table, in a database.")
    ] = None,
) -> None:
    """Look at your files, and write a commented ambang.toml.

    What the files leave open, such as a time zone, is never guessed: it is listed, and marked TO DO
    in ambang.toml. Your files stay where they are, and an ambang.toml is never overwritten. A log
    of several markets gets a study for each, in subfolders.
    """
    from ambang_pipelines.cli.init.piped import as_file
    from ambang_pipelines.cli.init.saving import approve_databases, log_and_bars, require_new, save
    from ambang_pipelines.cli.init.text import found_listing, joined, settings_listing
    from ambang_pipelines.proposing.new_study import plan_studies
    from ambang_pipelines.proposing.proposal import questions
    from ambang_pipelines.study import SETTINGS_FILE
    from ambang_pipelines.study.to_do import TO_DO
    from ambang_pipelines.study.trust import typed_by_the_user

    folder = folder.expanduser()
    require_new(folder)
    with as_file(signals, folder) as log, typed_by_the_user():
        given = log_and_bars(log, log if bars == signals else bars)
        if table:
            given["signals", "table"] = table
        plans = plan_studies(folder, given)
        save(plans)
    for plan in plans:
        out.print(f"Wrote {plan.folder / SETTINGS_FILE}.\n{found_listing(plan.sections)}")
        approve_databases(plan.folder, out)
        asked = questions({name: joined(lines) for name, lines in plan.sections.items()})
        if asked:
            to_settle = count(len(asked), "thing")
            out.print(f"\nThe files leave {to_settle} open. Settle what is marked {TO_DO} there:")
            out.print(settings_listing(asked))

        name = shlex.quote(str(plan.folder))
        out.print("\nThen:" if asked else "\nNext:")
        if bars is None:
            out.print(f"  ambang fetch {name}")
        out.print(f"  ambang run {name} --draft\n  ambang golden {name}")
