import subprocess
import sys

from ambang_pipelines.store.lock import study_lock

SECOND = """
import pathlib, sys
from ambang_pipelines.store.lock import study_lock
with study_lock(pathlib.Path(sys.argv[1])):
    print("its turn")
"""


def test_a_second_writer_says_that_it_waits_and_then_gets_its_turn(tmp_path):
    command, pipe = [sys.executable, "-c", SECOND, tmp_path], subprocess.PIPE
    with study_lock(tmp_path):
        second = subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)
        assert "Waiting for it" in second.stderr.readline()
        assert second.poll() is None
    assert second.communicate(timeout=60)[0] == "its turn\n"
