import pytest

from ambang_pipelines_tests.audit.assumptions.doubted import Doubted


@pytest.fixture
def study(tmp_path):
    return Doubted(tmp_path)
