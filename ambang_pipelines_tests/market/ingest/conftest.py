import pytest

from ambang_pipelines_tests.market.ingest.made import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
