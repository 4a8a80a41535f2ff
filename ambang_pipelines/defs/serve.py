"""The Dagster UI and daemon for one study."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.defs.instance import LOCATION, close_dead_ui_runs, dagster_home
from ambang_pipelines.errors import InputError
from ambang_pipelines.store.containment import refuse_links
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.lock import WRITTEN
from ambang_pipelines.study import Study

HOST = "127.0.0.1"


def prepare_ui(study: Study, port: int) -> Path:
    """Check what `dg dev` would only show as a traceback, and write its workspace."""
    refuse_links(study.folder, *WRITTEN)
    build_definitions(study)
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port} can't be used: {os.strerror(error.errno or 0)}.",
            f"Choose another, such as --port {port + 1}.",
        ) from None
    home = dagster_home(study.folder)
    close_dead_ui_runs(home)
    # Dagster loads the .env and the modules of the folder that it runs in, so that one is new.
    folder = home / "ui"
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    module = {
        "module_name": "ambang_pipelines.definitions",
        "location_name": LOCATION,
        "working_directory": str(folder),
    }
    # JSON is YAML, and needs no care with quotes.
    workspace = json.dumps({"load_from": [{"python_module": module}]}, indent=2)
    write_atomically(folder / "workspace.yaml", workspace.encode())
    return folder / "workspace.yaml"


def serve_ui(study: Study, workspace: Path, port: int) -> NoReturn:
    """Become `dg dev`, so that Ctrl-C and a service manager's signals reach it directly."""
    environment = os.environ | {
        "AMBANG_STUDY": str(study.folder),
        "DAGSTER_HOME": str(workspace.parents[1]),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": "0",
    }
    dg = [sys.executable, "-c", "from dagster_dg_cli.cli import main; main()"]
    options = ["-w", str(workspace), "--host", HOST, "--port", str(port), "--log-level", "warning"]
    os.chdir(workspace.parent)
    command = [*dg, "dev", *options]
    if sys.platform == "win32":
        # Its execve quotes no argument, and gives the prompt back. Ctrl-C reaches both processes.
        with subprocess.Popen(command, env=environment) as server:
            while True:
                with suppress(KeyboardInterrupt):
                    sys.exit(server.wait())
    # A script's background job ignores SIGINT, and Dagster would then ignore SIGTERM as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.execve(sys.executable, command, environment)
