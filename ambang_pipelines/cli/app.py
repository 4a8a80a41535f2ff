"""The Typer application, and what every command shares."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ambang_pipelines.cli.console import err, showing_warnings
from ambang_pipelines.errors import mendable

# Each command's module, in the order in which a new user meets them.
COMMANDS = {name: name for name in ("demo", "audit", "init", "fetch", "golden", "run", "query")}
COMMANDS |= {"compare": "compare", "log": "log"}
COMMANDS |= {name: name for name in ("explain", "ui", "gate", "amend", "preregister", "merge")}
COMMANDS |= {"trust": "trust", "freeze": "evidence", "verify": "evidence"}

LOG_HELP = (
    "a file, a folder, a quoted glob, - for standard input, or env:NAME for the database whose "
    "URL is in that variable."
)
StudyArgument = Annotated[
    Path, typer.Argument(metavar="STUDY", help="The study's folder, which holds ambang.toml.")
]
FullOption = Annotated[
    bool, typer.Option("--full", help="Print every finding and warning, and not only the summary.")
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object, and nothing else, even on a failure.")
]
QuickOption = Annotated[
    bool, typer.Option("--quick", help="Stop at the answer, and skip the further checks' tables.")
]


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(self.commands, key=[*COMMANDS].index)

    def invoke(self, ctx: Any) -> Any:
        try:
            with showing_warnings():
                return super().invoke(ctx)
        except Exception as error:
            stop = mendable(error)
            if stop is None:
                raise
            err.print(str(stop), style="red")
            raise typer.Exit(stop.exit_code) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"ambang {version('ambang')}")
        raise typer.Exit


@app.callback()
def ambang(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Is a trading signal's confidence earned? Start with `ambang audit FILE`, or `ambang demo`.

    Exit 0: done. Exit 1: a check, the gate or a verification said no. Exit 2: bad input or usage.
    """
