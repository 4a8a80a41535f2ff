import hashlib
import json
import shutil

import pandas as pd
import pytest

from ambang_pipelines.cli.evidence.freezing import _settings
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import copy_study, edit, move_a_golden_return


@pytest.fixture(scope="module")
def frozen(ambang, small_reference, tmp_path_factory):
    base = tmp_path_factory.mktemp("frozen")
    result = ambang(
        "freeze", copy_study(small_reference, base / "study"), "--out", base / "package"
    )
    assert result.exit_code == 0, result.output
    shutil.rmtree(base / "study")
    return base / "package"


@pytest.fixture
def package(frozen, tmp_path):
    return copy_study(frozen, tmp_path / "moved elsewhere")


def reseal(package, change=lambda manifest: None):
    """What a careful forger would do after an edit."""
    manifest = json.loads((package / "manifest.json").read_text())
    for name in manifest["files"]:
        manifest["files"][name] = hashlib.sha256((package / name).read_bytes()).hexdigest()
    change(manifest)
    data = json.dumps(manifest).encode()
    (package / "manifest.json").write_bytes(data)
    (package / "manifest.sha256").write_text(f"{hashlib.sha256(data).hexdigest()}  manifest.json\n")


def forge(package, name, column, amount):
    table = pd.read_parquet(package / "tables" / name)
    table.loc[table[column].last_valid_index(), column] += amount
    table.to_parquet(package / "tables" / name)
    reseal(package)


def test_a_moved_package_verifies_with_and_without_its_inputs(ambang, package, small):
    before = sorted(small.rglob("*"))
    assert "markouts were not recomputed" in ambang("verify", package).stdout
    result = ambang("verify", package, "--inputs", small)
    assert result.exit_code == 0
    assert "markouts recompute" in result.stdout
    assert sorted(small.rglob("*")) == before


def test_the_manifest_says_where_the_results_came_from(package, small):
    manifest = json.loads((package / "manifest.json").read_text())
    for name in ("signals.csv", "bars/ZMKT.parquet"):
        assert manifest["inputs"][name] == hashlib.sha256((small / name).read_bytes()).hexdigest()
    assert manifest["seeds"] == {"cluster": 20260822, "block": 20260823}
    assert manifest["libraries"]["pandas"] == pd.__version__
    assert {"report.html", "golden/golden.csv", "records/verdicts.jsonl"} <= set(manifest["files"])


def test_one_changed_byte_in_any_file_fails_and_is_named(ambang, package):
    for file in [file for file in package.rglob("*") if file.is_file()]:
        whole = file.read_bytes()
        middle = len(whole) // 2
        file.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :])
        result = ambang("verify", package)
        assert (result.exit_code, file.name in result.stderr) == (1, True), file
        file.write_bytes(whole)


def test_a_missing_and_an_added_file_are_named(ambang, package):
    (package / "report.html").rename(package / "tables" / "extra.parquet")
    said = ambang("verify", package).stderr
    assert "Missing: report.html" in said
    assert "Added: tables/extra.parquet" in said


def test_a_forged_estimate_does_not_recompute(ambang, package):
    forge(package, "statistics.5d.parquet", "cluster_low", 0.001)
    result = ambang("verify", package)
    assert (result.exit_code, "cluster_low differs in 1 row" in result.stderr) == (1, True)


def test_a_forged_markout_shows_against_the_inputs(ambang, package, small):
    forge(package, "markouts.1d.parquet", "signed_bps", 0.001)
    result = ambang("verify", package, "--inputs", small)
    assert (result.exit_code, "signed_bps differs in 1 row" in result.stderr) == (1, True)


def test_a_forged_headline_does_not_recompute(ambang, package):
    file = package / "tables" / "headline.parquet"
    pd.read_parquet(file).assign(verdict="skill").to_parquet(file)
    reseal(package)
    result = ambang("verify", package)
    assert (result.exit_code, "the package has skill" in result.stderr) == (1, True)


def test_a_forged_placebo_shows_against_the_inputs(ambang, package, small):
    forge(package, "placebo.1h.parquet", "placebo_mean", 0.001)
    result = ambang("verify", package, "--inputs", small)
    assert (result.exit_code, "placebo_mean differs in 1 row" in result.stderr) == (1, True)


def test_the_golden_cases_are_compared_again(ambang, package):
    move_a_golden_return(package / "golden")
    reseal(package)
    assert "golden cases failed" in ambang("verify", package).stderr


def test_other_inputs_are_named(ambang, package, small):
    edit(small / "signals.csv", "BULLISH", "BEARISH")
    result = ambang("verify", package, "--inputs", small)
    assert (result.exit_code, "Changed: signals.csv" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda manifest: manifest.update(format=99), "later release"),
        (lambda manifest: manifest["files"].update({"../x": "0"}), "outside the package"),
    ],
)
def test_a_manifest_that_cannot_be_followed_is_refused(ambang, package, change, said):
    reseal(package, change)
    assert said in ambang("verify", package).stderr


def test_nothing_out_of_date_is_frozen_and_nothing_is_overwritten(ambang, ran, package, tmp_path):
    assert "never overwritten" in ambang("freeze", ran, "--out", package).stderr
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.9")
    result = ambang("freeze", ran, "--out", tmp_path / "new")
    assert (result.exit_code, "out of date" in result.stderr) == (1, True)
    assert ambang("verify", ran).exit_code == 2


def test_the_frozen_settings_hold_no_secret(tmp_path):
    (tmp_path / "ambang.toml").write_text(
        '# The key is hunter2.\n[strategies]\npath = "s"\nsnapshots = "s.jsonl"\n'
        'review = { base_url = "http://127.0.0.1:8080/v1", model = "m" }\n'
    )
    study = load_study(tmp_path)
    url = {"base_url": "http://me:hunter2@127.0.0.1:8080/v1?key=hunter2"}
    review = study.strategies.review.model_copy(update=url)
    study = study.model_copy(
        update={"strategies": study.strategies.model_copy(update={"review": review})}
    )
    frozen = _settings(study)
    assert frozen["strategies"]["review"]["base_url"] == "http://127.0.0.1:8080/v1"
    assert "hunter2" not in str(frozen)
