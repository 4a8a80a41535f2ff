"""`ambang amend`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import StudyArgument, app
from ambang_pipelines.cli.console import err, out
from ambang_pipelines.cli.gate import print_amendment
from ambang_pipelines.errors import InputError


@app.command()
def amend(
    study: StudyArgument,
    why: Annotated[str, typer.Option(metavar="TEXT", help="The reason. It shows for good.")],
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]", help="One strategy. By default, each whose rules or marks changed."
        ),
    ] = None,
    log: Annotated[
        bool, typer.Option("--log", help="Accept a rename, a rotation or a correction of the log.")
    ] = False,
    prices: Annotated[
        bool, typer.Option("--prices", help="Price the calls in `repricings` anew, from the bars.")
    ] = False,
) -> None:
    """Record why the log, or a strategy's rules or marks, changed, or why it goes on after RETIRE.

    Edit ambang.toml first. The amendment accepts things as they then stand, and rewrites no
    verdict. It shows in the gate and the report for good, with the verdicts seen before it.

    One that accepts a change leaves a RETIRE standing. To lift that, amend again with its own
    reason, once nothing else has changed.

    With --log, each forward call goes on counting as it was first seen.
    """
    if log or prices:
        _amend_forward_record(study, name, why, log=log, prices=prices)
    else:
        _amend_strategies(study, name, why)


def _amend_forward_record(
    study: Path, name: str | None, why: str, *, log: bool, prices: bool
) -> None:
    from ambang_pipelines.cli.amend.forward import amend_forward_record
    from ambang_pipelines.study import load_study

    if name:
        raise InputError(f'--log and --prices take no strategy, and "{name}" is one.', "Remove it.")
    for line in amend_forward_record(load_study(study), why, log=log, prices=prices):
        out.print(line)


def _amend_strategies(study: Path, name: str | None, why: str) -> None:
    from ambang_pipelines.cli.amend import amending as workflow
    from ambang_pipelines.monitor.rows import amendments_table
    from ambang_pipelines.study import load_study

    added = workflow.amend(load_study(study), name, why, datetime.now(UTC))
    for amendment in amendments_table(added).itertuples():
        print_amendment(amendment)
    for name in (row["strategy"] for row in added if row.get("kept_retire")):
        out.print(f"{name} is still retired. Lifting that takes an amendment of its own.")
    if added:
        err.print("`ambang gate` counts it now. The tables and the report show it after a run.")
    else:
        out.print(
            "That amendment is already on record, and nothing has changed since. "
            "To lift a RETIRE, give a reason of its own."
        )
