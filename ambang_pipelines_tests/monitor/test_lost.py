import shutil

import pytest

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines_tests.monitor.desk import RECOVERY, Desk
from ambang_pipelines_tests.studies import materialize


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path).settle().mark(RECOVERY)
    materialize(tmp_path, "gate", draft=False)
    return desk


def test_deleted_records_stop_the_gate_a_run_and_an_amendment(ambang, desk):
    shutil.rmtree(desk.folder / "records")
    desk.settle(since="2025-07-01")
    for command in (["gate"], ["run"], ["amend", "--why", "anew"], ["gate"]):
        result = ambang(*command, desk.folder)
        said = " ".join(result.stderr.split())
        assert result.exit_code == 1
        assert "14 verdicts of alpha" in said
        assert "3 × DEGRADED" in said
        assert "with its RETIRE" in said
    assert desk.records() == []


def test_records_that_went_back_to_before_an_amendment_stop_the_gate_until_restored(desk):
    records = desk.folder / "records"
    shutil.copytree(records, desk.folder / "before")
    desk.amend()
    materialize(desk.folder, "gate", draft=False)
    records.rename(desk.folder / "after")
    (desk.folder / "before").rename(records)
    with pytest.raises(CheckFailed, match=r"read from it: 1 amendment of alpha\."):
        desk.check()
    shutil.copytree(desk.folder / "after", records, dirs_exist_ok=True)
    assert desk.check().passed
