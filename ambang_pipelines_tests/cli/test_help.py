import subprocess
import sys

import pytest
from typer.main import get_command

from ambang_pipelines.cli import app

COMMANDS = get_command(app).commands


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


def test_help_imports_nothing_heavy():
    loaded = modules_after("from ambang_pipelines.cli import app; app(['--help'])")
    assert "typer" in loaded
    assert loaded.isdisjoint({"pandas", "dagster", "numpy"})


def test_the_python_functions_load_only_the_libraries_that_they_need():
    loaded = modules_after("from ambang_pipelines import compute_statistics")
    assert ("pandas" in loaded, "dagster" in loaded) == (True, False)
    assert modules_after("from ambang_pipelines import evaluate").isdisjoint({"numba", "duckdb"})


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_explains_itself_and_its_options(ambang, name):
    assert ambang(name, "--help").stdout.startswith("Usage:")
    assert COMMANDS[name].help
    assert [option.name for option in COMMANDS[name].params if not option.help] == []
