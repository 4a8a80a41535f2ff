"""A curve that is read from a text."""

import pytest

from ambang_pipelines_tests.monitor.reading.files import read_in


@pytest.fixture
def read(tmp_path):
    def read(text, **settings):
        """`text` has | for a line break."""
        (tmp_path / "c.csv").write_text(text.replace("|", "\n"))
        return read_in(tmp_path, "c.csv", **settings)

    return read
