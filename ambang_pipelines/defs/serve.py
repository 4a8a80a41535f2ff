"""The Dagster UI and daemon for one study."""

import json
import os
import socket
import sys
from pathlib import Path
from typing import NoReturn

from ambang_pipelines.defs.build import build_definitions
from ambang_pipelines.defs.instance import dagster_home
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
    module = {
        "module_name": "ambang_pipelines.definitions",
        "location_name": "ambang",
        "working_directory": str(home),
    }
    # JSON is YAML, and needs no care with quotes.
    workspace = json.dumps({"load_from": [{"python_module": module}]}, indent=2)
    write_atomically(home / "workspace.yaml", workspace.encode())
    return home / "workspace.yaml"


def serve_ui(study: Study, workspace: Path, port: int) -> NoReturn:
    """Become `dg dev`, so that Ctrl-C and a service manager's signals reach it directly."""
    environment = os.environ | {
        "AMBANG_STUDY": str(study.folder),
        "DAGSTER_HOME": str(workspace.parent),
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": "0",
    }
    dg = [sys.executable, "-c", "from dagster_dg_cli.cli import main; main()"]
    options = ["-w", str(workspace), "--host", HOST, "--port", str(port), "--log-level", "warning"]
    os.chdir(workspace.parent)
    os.execve(sys.executable, [*dg, "dev", *options], environment)
