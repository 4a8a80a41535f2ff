"""`ambang log`."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ambang_pipelines.cli.app import app
from ambang_pipelines.cli.console import out
from ambang_pipelines.errors import InputError


@app.command()
def log(
    study: Annotated[
        Path, typer.Argument(metavar="STUDY", help="The study's folder. It is started if need be.")
    ],
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL", help="The ticker, or the pair.")],
    side: Annotated[
        str, typer.Argument(metavar="SIDE", help="A word such as buy, sell, hold or close.")
    ],
    confidence: Annotated[float | None, typer.Option(metavar="C", help="From 0 to 1.")] = None,
    source: Annotated[str | None, typer.Option(metavar="S", help="Who made the call.")] = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="stop, take_profit, limit, size, or a field of your own. Repeat it for more.",
        ),
    ] = None,
) -> None:
    """Append a call to the study's log, stamped now, and put it on record as seen.

    It is a forward call from then on, whenever the next run comes. This never waits for a run.
    """
    from ambang_pipelines.signals.logbook.arguments import checked_call
    from ambang_pipelines.signals.logbook.call import folder_of, log_checked
    from ambang_pipelines.study import SETTINGS_FILE

    call = checked_call(symbol, side, confidence, source, _fields_of(fields or []))
    is_new = not (folder_of(study) / SETTINGS_FILE).exists()
    logged_at = log_checked(study, call)
    out.print(f"On record: {call.side} {call.symbol}, at {logged_at:%Y-%m-%d %H:%M:%S} UTC.")
    if is_new:
        name = shlex.quote(str(study))
        out.print(
            f"Started a study in {study}. Once its calls have had time to play out:\n"
            f"  ambang fetch {name}\n  ambang run {name} --draft"
        )


def _fields_of(pairs: list[str]) -> dict[str, object]:
    """Returns each field's text, or its number if it is a level or a size. A blank is None."""
    from ambang_pipelines.signals.logbook.arguments import LEVELS

    fields: dict[str, object] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f'--set "{pair}" has no value.', "Write it as in --set stop=180.")
        if name in fields:
            raise InputError(f'--set names "{name}" twice.', "Keep one.")
        fields[name] = text or None
        if name in (*LEVELS, "size"):
            with suppress(ValueError):
                fields[name] = float(text)
    return fields
