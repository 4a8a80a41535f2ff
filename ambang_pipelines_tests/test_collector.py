"""Importing Ambang leaves the caller's garbage collector as it found it."""

import subprocess
import sys

import pytest

SCRIPT = """
import gc
from ambang_pipelines.collector import importing
{before}
found = gc.get_threshold(), gc.get_freeze_count() > 0
with importing():
    import json
assert (gc.get_threshold(), gc.get_freeze_count() > 0) == found
"""


@pytest.mark.parametrize("before", ["", "gc.freeze(); gc.set_threshold(5)"])
def test_the_threshold_and_what_is_frozen_stay(before):
    subprocess.run([sys.executable, "-c", SCRIPT.format(before=before)], check=True)
