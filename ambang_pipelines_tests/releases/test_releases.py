"""What an earlier release stored opens whole."""

import json
import re
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.cli.evidence import package
from ambang_pipelines.store import records
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.releases.surface import surface
from ambang_pipelines_tests.studies import edit, record_bytes

pytestmark = pytest.mark.filterwarnings("ignore:These tables")

RECORDED = ("verdicts", "amendments", "receipts", "outcomes", "hypotheses", "settings_tried")


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda file: file.name)
def stored(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.mark.whole_run
def test_its_evidence_verifies(ambang, stored):
    result = ambang("verify", stored / "evidence", "--inputs", stored / "study")
    assert result.exit_code == 0, result.output


@pytest.mark.whole_run
def test_its_tables_open_and_a_run_carries_its_records_on_unchanged(ambang, stored):
    study = stored / "study"
    before, old = record_bytes(study), {name: read_table(study, name) for name in RECORDED}
    assert all(len(table) for table in old.values())
    assert ambang("run", study).exit_code == 0
    after = record_bytes(study)
    if "sightings.jsonl" not in before:
        # The record of first sightings starts here, and claims nothing about earlier calls.
        assert set(read_table(study, "first_seen")["seen"]) == {"before_record"}
        assert read_table(study, "edge_ahead").empty and read_table(study, "revisions").empty
        del after["sightings.jsonl"], after["heads.json"], before["heads.json"]
        before.setdefault(".gitattributes", b"* -text\n")
    assert after == before
    for name, table in old.items():
        pd.testing.assert_frame_equal(read_table(study, name)[table.columns], table)
    assert "RETIRE" in ambang("gate", study, "falling").stdout

    gate = read_table(study, "gate").query("criterion in ['rules_unchanged', 'history_unchanged']")
    assert gate["passed"].tolist() == [True] * 2 * len(load_study(study).monitor)
    edit(study / "ambang.toml", "reference_sharpe = 1.1", "reference_sharpe = 1.2")
    assert "Changed: reference_sharpe from 1.1 to 1.2. Put" in ambang("gate", study).stdout


def test_its_advice_opens_no_gate_before_a_new_run(ambang, stored):
    result = ambang("gate", stored / "study", "--source", "all")
    assert result.exit_code != 0
    assert "Run first: `ambang run" in " ".join(result.output.split())


def test_each_format_has_an_archive_that_is_stamped_with_it():
    assert package.FORMAT == records.FORMAT
    for number in range(1, records.FORMAT + 1):
        with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
            names = [name for name in archive.getnames() if re.search(r"/records/.*jsonl$", name)]
            rows = [json.loads(line) for name in names for line in archive.extractfile(name)]
            rows.append(json.load(archive.extractfile("./evidence/manifest.json")))
        assert {row["format"] for row in rows} == {number}


def test_every_released_command_flag_setting_column_and_function_is_still_there():
    released = Path(__file__).with_name("surface.txt").read_text().splitlines()
    assert "column markouts.adjusted_bps DOUBLE" in released
    assert sorted(set(released) - set(surface())) == []
