"""`ambang init`."""

import shlex
import textwrap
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
    from ambang_pipelines.cli.init.text import TO_DO
    from ambang_pipelines.reading import as_toml

    study = init_study(folder, signals, bars)
    out.print(f"Wrote {study.file}.")
    for section, lines in study.sections.items():
        for line in lines:
            if line.kind == "found":
                out.print(_item(section, as_toml(line.setting), line.comment))
            elif line.kind == "note":
                out.print(_item(section, "", line.comment))
    if study.questions:
        to_settle = count(len(study.questions), "thing")
        out.print(f"\nThe files leave {to_settle} open. Settle what is marked {TO_DO} there:")
    for section, line in study.questions:
        out.print(_item(section, as_toml(line.setting), line.comment))

    name = shlex.quote(str(folder))
    out.print("\nThen:" if study.questions else "\nNext:")
    if bars is None:
        out.print(f"  ambang fetch {name} --from VENDOR   # alpaca, massive or yfinance")
    out.print(f"  ambang run {name} --draft\n  ambang golden {name}")


def _item(section: str, setting: str, comment: str) -> str:
    """A setting on one line, ready to be copied, with its comment under it."""
    label = f"  [{section}]"
    remarks = textwrap.wrap(comment, 86, break_on_hyphens=False, break_long_words=False)
    lines = [setting, *(f"  {remark}" for remark in remarks)] if setting else remarks
    return "\n".join(f"{'' if n else label:<12}{line}" for n, line in enumerate(lines))
