"""The `ambang` command. Its modules import the heavy libraries only once a command runs."""

import atexit
import gc
import importlib
import io
import os
import sys
import traceback

from ambang_pipelines.cli.app import COMMANDS, app
from ambang_pipelines.cli.console import err
from ambang_pipelines.collector import RARELY

for _module in dict.fromkeys(COMMANDS.values()):
    importlib.import_module(f"{__name__}.{_module}")


def main() -> None:
    gc.set_threshold(*RARELY)
    # OpenBLAS's threads would spin for a tenth of a second on every core, waiting for work.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Taking every object apart at the end would cost seconds.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A character that the encoding lacks must not fail a command that has done its work.
        sys.stdout.reconfigure(errors="backslashreplace")
    # A library's error may quote a user's text.
    sys.excepthook = lambda *error: err.print("".join(traceback.format_exception(*error)), end="")
    app(prog_name="ambang")
