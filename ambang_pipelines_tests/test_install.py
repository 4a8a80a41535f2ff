"""Ambang away from its checkout. These install from the package index, and take minutes."""

import subprocess
import sys

import pytest

from ambang_pipelines_tests.studies import ROOT

pytestmark = pytest.mark.stress


def call(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_once_installed(tmp_path, source):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, requirement = tmp_path / "venv/bin/pip", f"git+{ROOT.as_uri()}"
    if source == "wheel":
        call(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
        (requirement,) = tmp_path.glob("ambang-*.whl")
    call(pip, "install", requirement, cwd=tmp_path)
    assert "Verified: 48 golden cases pass" in call("venv/bin/ambang", "demo", cwd=tmp_path)
    assert (tmp_path / "ambang-demo/build/report.html").exists()
