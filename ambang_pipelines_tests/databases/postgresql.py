"""A PostgreSQL cluster of the tests' own, on 127.0.0.1 and a free port."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from ambang_pipelines_tests.studies import free_port

PASSWORD = "s3cret-Zq7"


def url(port, password=PASSWORD, scheme="postgresql"):
    return f"{scheme}://bot:{password}@127.0.0.1:{port}/postgres"


@contextmanager
def cluster():
    """Yields the port. The user `bot` may do anything, so only the reader's own guards hold."""
    installed = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), shutil.which("initdb")]
    if not installed[0]:
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root, and no other user may enter pytest's own folders.
    user, port = "nobody" if os.geteuid() == 0 else None, free_port()
    with tempfile.TemporaryDirectory(prefix="postgresql-") as scratch:

        def run(program, *words):
            command = [Path(installed[0]).with_name(program), "-D", "data", *words]
            subprocess.run(command, cwd=scratch, user=user, check=True, capture_output=True)

        Path(scratch, "password").write_text(PASSWORD)
        if user:
            for path in (scratch, Path(scratch, "password")):
                shutil.chown(path, user)
        login = ["-U", "bot", "--pwfile=password", "--auth=scram-sha-256"]
        run("initdb", *login, "--no-sync", "--no-locale", "--encoding=UTF8")
        options = f"-h 127.0.0.1 -p {port} -k '' -F -c TimeZone=Asia/Jakarta"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
