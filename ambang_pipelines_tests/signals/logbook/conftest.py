import pytest

from ambang_pipelines_tests.signals.logbook.logged import Logger


@pytest.fixture
def bot(tmp_path):
    return Logger(tmp_path / "study")
