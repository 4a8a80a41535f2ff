"""What an earlier release stored opens whole."""

import tarfile
from pathlib import Path

import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines_tests.releases.surface import surface
from ambang_pipelines_tests.studies import record_bytes

pytestmark = pytest.mark.filterwarnings("ignore:These tables")

RECORDED = ("verdicts", "amendments", "receipts", "outcomes", "hypotheses", "settings_tried")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda file: file.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_its_evidence_verifies(ambang, stored):
    result = ambang("verify", stored / "evidence", "--inputs", stored / "study")
    assert result.exit_code == 0, result.output


def test_its_tables_open_and_a_run_carries_its_records_on_unchanged(ambang, stored):
    study = stored / "study"
    records, old = record_bytes(study), {name: read_table(study, name) for name in RECORDED}
    assert all(len(table) for table in old.values())
    assert ambang("run", study).exit_code == 0
    assert record_bytes(study) == records
    for name, table in old.items():
        pd.testing.assert_frame_equal(read_table(study, name)[table.columns], table)
    assert "RETIRE" in ambang("gate", study, "falling").stdout


def test_every_released_command_flag_setting_column_and_function_is_still_there():
    released = Path(__file__).with_name("surface.txt").read_text().splitlines()
    assert "column markouts.adjusted_bps DOUBLE" in released
    assert sorted(set(released) - set(surface())) == []
