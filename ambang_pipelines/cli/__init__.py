"""The `ambang` command. Its modules import the heavy libraries only once a command runs."""

import gc
import importlib

from ambang_pipelines.cli.app import COMMANDS, app

for _module in dict.fromkeys(COMMANDS.values()):
    importlib.import_module(f"{__name__}.{_module}")


def main() -> None:
    # Imports make millions of objects that live for good, and need not be swept every 700.
    gc.set_threshold(100_000)
    app(prog_name="ambang")
