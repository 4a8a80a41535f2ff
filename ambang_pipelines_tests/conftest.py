"""Fixtures that every test may use."""

import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from ambang_pipelines.cli import app

REAL = Path(__file__).parents[2] / "shared" / "real"

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def ambang():
    """Runs the command in this process: `ambang("run", study).exit_code`, `.stdout`, `.stderr`."""
    return lambda *args, **options: CliRunner().invoke(
        app, [str(arg) for arg in args], catch_exceptions=False, **options
    )


@pytest.fixture(scope="session")
def real():
    """The folder of real data, which is not ours to ship. Tests skip without it."""
    if not REAL.is_dir():
        pytest.skip("the real data is not here")
    return REAL


@pytest.fixture(scope="session")
def copy_real(real, tmp_path_factory):
    """A writable copy of one real study."""

    def copy(name):
        target = tmp_path_factory.mktemp("real") / name
        shutil.copytree(real / name, target, copy_function=shutil.copyfile)
        for folder in [target, *target.rglob("*/")]:
            folder.chmod(0o755)
        return target

    return copy


@pytest.fixture(scope="session")
def demo(ambang, tmp_path_factory):
    """The example study, run once for all tests and workers. Never modify it."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(base / "demo.lock"):
        if not (base / "demo.out").exists():
            result = ambang("demo", base / "demo")
            assert result.exit_code == 0, result.output
            (base / "demo.out").write_text(result.stdout)
    return base / "demo"
