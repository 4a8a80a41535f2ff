"""The `ambang` command. Its modules import the heavy libraries only once a command runs."""

import importlib
import pkgutil

from ambang_pipelines.cli.app import app

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")


def main() -> None:
    app(prog_name="ambang")
