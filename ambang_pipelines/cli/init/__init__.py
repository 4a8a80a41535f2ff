"""`ambang init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import app
from ambang_pipelines.cli.console import out
from ambang_pipelines.wording import count


@app.command()
def init(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The study's folder. It is made if need be.")
    ],
    signals: Annotated[
        str, typer.Option(metavar="FILE", help="The signals: a file, a folder or a quoted glob.")
    ],
    bars: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The bars. Leave it out for `ambang fetch` to get them."),
    ] = None,
) -> None:
    """Look at your files, and write a commented ambang.toml.

    What the files leave open, such as a time zone, is never guessed: it is listed, and marked TO DO
    in ambang.toml. Your files stay where they are, and an ambang.toml is never overwritten.
    """
    from ambang_pipelines.cli.init.new_study import init_study
    from ambang_pipelines.cli.init.text import TO_DO, settings_listing
    from ambang_pipelines.study import SETTINGS_FILE

    sections = init_study(folder, signals, bars)
    settings = [(section, each) for section, lines in sections.items() for each in lines]
    questions = [(section, each) for section, each in settings if each.kind == "question"]
    out.print(f"Wrote {folder.expanduser() / SETTINGS_FILE}.")
    out.print(settings_listing(each for each in settings if each[1].kind in ("found", "note")))
    if questions:
        to_settle = count(len(questions), "thing")
        out.print(f"\nThe files leave {to_settle} open. Settle what is marked {TO_DO} there:")
        out.print(settings_listing(questions))

    name = shlex.quote(str(folder))
    out.print("\nThen:" if questions else "\nNext:")
    if bars is None:
        out.print(f"  ambang fetch {name} --from VENDOR   # alpaca, massive or yfinance")
    out.print(f"  ambang run {name} --draft\n  ambang golden {name}")
