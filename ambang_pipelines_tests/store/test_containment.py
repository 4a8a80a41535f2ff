import gzip
import json
import shutil

import dagster as dg
import pytest

from ambang_pipelines import InputError
from ambang_pipelines.market.bar_store import StoredBars, read_bars
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.ingest.cache_index import SectionIndex, load_index
from ambang_pipelines.store.manifest import load_manifest
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import materialize


@pytest.fixture
def outside(tmp_path):
    """A folder that must be left as it is."""
    (folder := tmp_path / "outside").mkdir()
    files = {"thesis.txt": "Years of work.", "report.html": "<!--notice--><!--/notice-->"}
    files[".a.partial"] = "Someone else's."
    for name, text in files.items():
        (folder / name).write_text(text)
    yield folder
    assert {file.name: file.read_text() for file in folder.iterdir()} == files


def link(path, target):
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    path.symlink_to(target)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("build", "."),
        ("build/bars/cache/bars", "."),
        ("build/tables/markouts", "."),
        ("build/report.html", "report.html"),
        ("records", "."),
        ("records/verdicts.jsonl", "thesis.txt"),
        ("records/more.txt", "thesis.txt"),
        (".dagster/history", "."),
        (".ambang.lock", "thesis.txt"),
        (".ambang.lock", "absent"),
    ],
)
def test_no_command_writes_through_a_link(ambang, ran, outside, tmp_path, name, target):
    link(ran / name, outside / target)
    for command in (
        ["run"],
        ["golden"],
        ["amend", "--why", "None."],
        ["freeze", "--out", tmp_path / "package"],
    ):
        result = ambang(command[0], ran, *command[1:])
        assert (result.exit_code, f"Ambang writes: {name}." in result.stderr) == (2, True), command
    assert not (tmp_path / "package").exists()


def test_a_run_from_dagster_leaves_no_word_of_its_failure_through_a_link(ran, outside):
    link(ran / "build", outside)
    with pytest.raises(dg.DagsterResourceFunctionError) as stop:
        materialize(ran, "signals")
    assert "link where Ambang writes" in str(stop.value.__cause__)


def test_inputs_may_be_links_and_so_may_the_study(ran, tmp_path):
    for name in ("bars", "signals.csv"):
        (ran / name).symlink_to((ran / name).rename(tmp_path / name))
    (tmp_path / "alias").symlink_to(ran)
    assert len(materialize(tmp_path / "alias", "entries").entries)


def test_the_worksheet_is_not_written_through_a_link(ambang, small, outside):
    link(small / "worksheet", outside)
    assert "link where Ambang writes" in ambang("golden", small).stderr


def test_the_example_is_not_completed_through_a_link(ambang, small, outside):
    link(small / "equity", outside)
    assert "Ambang writes: equity." in ambang("demo", small).stderr


def test_a_download_is_not_written_through_a_link(small, outside):
    link(small / "bars", outside)
    folder = BarFolder(load_study(small), "bars", get_calendar("XNYS"))
    with pytest.raises(InputError, match=r"Ambang writes: bars\."):
        folder.add_actions([], {"ZALFA": []}, range(1), None)


def test_damaged_bars_are_not_deleted_outside(tmp_path, outside):
    (tmp_path / "bars").symlink_to(outside)
    with pytest.raises(InputError, match="damaged"):
        read_bars(tmp_path, "bars/thesis.txt", "A")
    for name in ("../outside/thesis.txt", str(outside / "thesis.txt"), "a ../outside/thesis.txt"):
        with pytest.raises(InputError, match="leads outside"):
            StoredBars(outside, {"A": name}, "minute", "raw", {}, {}, 1).load("A")


def test_a_stored_name_that_leads_outside_is_not_followed(ran):
    manifest = ran / "build/manifest.json"
    manifest.write_text(manifest.read_text().replace('"tables/gate/', '"../../'))
    assert load_manifest(manifest) is None

    index = ran / "build/bars/cache/bars/section.json.gz"
    assert load_index(index, SectionIndex)
    index.write_bytes(gzip.compress(gzip.decompress(index.read_bytes()).replace(b'"bars/', b'"/')))
    assert load_index(index, SectionIndex) is None

    heads = {"heads": {"../../other": {"rows": 0, "hash": None}}}
    (ran / "records/heads.json").write_text(json.dumps(heads))
    with pytest.raises(InputError, match="leads outside"):
        Records(ran / "records").settle("../../other")
