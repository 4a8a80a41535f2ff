"""The `ambang` command. Its modules import the heavy libraries only once a command runs."""

import gc
import importlib
import pkgutil

from ambang_pipelines.cli.app import app

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def main() -> None:
    # Imports make millions of objects that live for good, and need not be swept every 700.
    gc.set_threshold(100_000)
    app(prog_name="ambang")
