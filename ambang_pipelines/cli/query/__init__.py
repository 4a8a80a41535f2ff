"""`ambang query`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import log, print_data


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@app.command()
def query(
    study: StudyArgument,
    sql: Annotated[str, typer.Argument(metavar="SQL", help="One statement, in DuckDB's SQL.")],
    form: Annotated[
        Format | None,
        typer.Option("--format", help="By default a table, or what the ending of --out suggests."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the result to this file.")
    ] = None,
) -> None:
    """Run SQL over the published tables. Times come as ISO 8601 UTC.

    \b
    ambang query STUDY "show tables"
    ambang query STUDY "select horizon, estimate, label from statistics"
    """
    from ambang_pipelines.cli.query.formats import FORMATS
    from ambang_pipelines.cli.query.sql import run_query, save_result, words_of
    from ambang_pipelines.store.published import caveats, open_published

    tables = open_published(study)
    for caveat in caveats(tables, words_of(sql)):
        log.warning(caveat)
    ending = out.suffix.lower().removeprefix(".") if out else ""
    text = FORMATS[form or (ending if ending in FORMATS else "table")](run_query(tables, sql))
    if out:
        save_result(tables, text, out)
    else:
        print_data(text)
