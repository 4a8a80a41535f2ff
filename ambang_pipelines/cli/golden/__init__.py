"""`ambang golden`."""

from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import log, out
from ambang_pipelines.wording import count, listing


@app.command()
def golden(
    study: StudyArgument,
    folder: Annotated[
        Path | None,
        typer.Option("--out", metavar="DIR", help="Where to write it. [default: STUDY/worksheet]"),
    ] = None,
) -> None:
    """Write a worksheet of golden cases for you to compute.

    It holds a few telling signals, the bars and actions around each, and the instructions. Ambang
    fills in no expected value, and overwrites neither the golden file nor a worksheet in use.
    """
    from ambang_pipelines.cli.golden.cases import CASES, INSTRUCTIONS, write_worksheet
    from ambang_pipelines.market.stamps import iso
    from ambang_pipelines.study import load_study

    loaded = load_study(study)
    sheet = write_worksheet(loaded, folder)
    if sheet.unpriced:
        log.warning(f"No signal is priced at {listing(sheet.unpriced)} yet, so no case covers it.")
    out.print(f"Wrote {count(len(sheet.cases), 'case')} to {sheet.folder}:\n")
    for n, case in enumerate(sheet.cases.itertuples(), 1):
        posted = iso(case.posted_at.floor("s"))
        out.print(f"{n:4}  {case.symbol:6} {case.direction}  {posted}  {case.note}")
    target = loaded.folder / loaded.audit.golden
    keep = "add its rows to" if target.exists() else "save it as"
    out.print(f"\nFollow {INSTRUCTIONS} to fill in {CASES}, and {keep} {target}.")
