"""In CI, a test that is skipped fails."""

import os
import subprocess
import sys

import pytest

from ambang_pipelines_tests.studies import ROOT


@pytest.mark.parametrize(("ci", "code"), [("true", 1), ("", 0)])
def test_a_skip_fails_only_in_ci(tmp_path, ci, code):
    (tmp_path / "test_x.py").write_text("import pytest\ndef test_x(): pytest.skip('no browser')\n")
    command = [sys.executable, "-m", "pytest", "-p", "ambang_pipelines_tests.conftest", tmp_path]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"CI": ci}, capture_output=True, check=False
    )
    assert done.returncode == code, done.stdout
