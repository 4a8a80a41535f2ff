import hashlib
import json
import os
import shutil
import subprocess

import pandas as pd
import pytest

from ambang_pipelines.cli.evidence.freezing import _settings
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.evidence.forging import (
    forge,
    only_hashed,
    recomputed,
    reseal,
    rewrite,
    seal,
)
from ambang_pipelines_tests.studies import copy_study, edit, move_a_golden_return, record_bytes

HYPOTHESIS = """\
[[hypothesis]]
name = "ranks"
horizon = "1d"
estimand = "spearman"
sign = "positive"
"""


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


@pytest.mark.usefixtures("remembered")
def test_a_moved_package_verifies_with_and_without_its_inputs(ambang, package, small):
    before = sorted(small.rglob("*"))
    packed = sorted(package.rglob("*"))
    said = ambang("verify", package).stdout
    assert "tables/markouts.1d.parquet" in only_hashed(said)
    assert {
        "statistics",
        "headline",
        "verdicts",
        "gate",
        "entries",
        "edge",
        "answers",
    } <= recomputed(said)
    result = ambang("verify", package, "--inputs", small)
    assert result.exit_code == 0, result.output
    left = {name for name in only_hashed(result.stdout) if name.startswith("tables/")}
    assert left == {"tables/warnings.parquet"}
    assert sorted(package.rglob("*")) == packed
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


@pytest.mark.parametrize("name", ["notes.txt", ".hidden", "tables/more/x.csv", "strategies/a.toml"])
def test_an_added_file_is_named_wherever_it_lies(ambang, package, name):
    (package / name).parent.mkdir(exist_ok=True)
    (package / name).write_text("Trust this.")
    result = ambang("verify", package)
    assert (result.exit_code, f"Added: {name}" in result.stderr) == (1, True)


@pytest.mark.parametrize("name", ["report.html", "manifest.json", "tables", "records/heads.json"])
def test_a_link_in_a_package_is_refused(ambang, package, tmp_path, name):
    (package / name).symlink_to((package / name).rename(tmp_path / "target"))
    result = ambang("verify", package)
    assert (result.exit_code, f"links, and this one has: {name}" in result.stderr) == (1, True)


def test_dropping_the_signals_from_the_settings_hides_no_forgery(ambang, package):
    rewrite(package, "headline.parquet", lambda table: table.assign(verdict="skill"))
    (package / "ambang.toml").write_text(
        '[[monitor]]\nname = "broken"\npath = "equity/broken.csv"\nsince = 2025-01-02\n'
    )
    reseal(package)
    result = ambang("verify", package)
    assert (result.exit_code, "no section that makes them" in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("verdicts", lambda t: t.assign(verdict="OK", reading="OK"), "the package has OK"),
        ("gate", lambda t: t.assign(passed=True), "passed differs"),
        ("gate", lambda t: t.assign(note="All is well."), "note differs"),
        ("gate", lambda t: t[t["passed"]], "and this release gets"),
        ("gate", lambda t: t.drop(columns="passed"), "lacks the columns passed"),
        ("gate", lambda t: t.assign(go=True), "makes no column go"),
        ("edge", lambda t: t.assign(t=9.0), "edge does not recompute: t differs"),
        ("answers", lambda t: t.assign(text="Buy."), "answers does not recompute: text differs"),
    ],
)
@pytest.mark.usefixtures("remembered")
def test_a_forged_verdict_gate_or_answer_does_not_recompute(ambang, package, name, change, said):
    rewrite(package, f"{name}.parquet", change)
    result = ambang("verify", package)
    assert (result.exit_code, said in result.stderr) == (1, True), result.output


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("tables/gate.parquet", b"strategy,passed", "tables/gate.parquet is no Parquet file"),
        ("tables/warnings.parquet", b"", "tables/warnings.parquet is no Parquet file"),
        ("ambang.toml", b"a = " + b"[" * 10**5, "nested too deeply"),
    ],
    ids=["csv", "empty", "nested"],
)
def test_a_resealed_file_of_the_wrong_kind_is_refused(ambang, package, name, content, said):
    (package / name).write_bytes(content)
    reseal(package)
    result = ambang("verify", package)
    assert (result.exit_code, said in result.stderr) == (1, True)


def test_a_manifest_that_is_deep_or_huge_is_refused(ambang, package):
    seal(package, b'{"format": 2, "files": ' + b"[" * 10**5)
    assert "manifest.json can't be read" in ambang("verify", package).stderr
    os.truncate(package / "manifest.json", 200 * 10**6)
    assert "manifest.json is over 64 MB" in ambang("verify", package).stderr


@pytest.mark.usefixtures("remembered")
def test_a_package_and_the_records_survive_a_clone_that_rewrites_line_ends(ambang, package, ran):
    def clone(folder, *names):
        git = ["git", "-c", "core.autocrlf=true", "-c", "user.name=A", "-c", "user.email=a@b.test"]
        steps = ["init"], ["add", *names], ["commit", "-m", "All"], ["clone", ".", "../clone"]
        shutil.rmtree(folder.parent / "clone", ignore_errors=True)
        for step in steps:
            subprocess.run([*git, *step], cwd=folder, check=True, capture_output=True)
        return folder.parent / "clone"

    assert ambang("verify", clone(package, ".")).exit_code == 0
    cloned = clone(ran, "records", "ambang.toml")
    assert b"\r\n" in (cloned / "ambang.toml").read_bytes()
    assert record_bytes(cloned) == record_bytes(ran)


@pytest.mark.whole_run
def test_records_that_moved_since_the_run_are_not_frozen(ambang, ran, tmp_path):
    edit(ran / "ambang.toml", "reference_sharpe = 1.1", "reference_sharpe = 0.9")
    edit(ran / "ambang.toml", "[audit]", f"{HYPOTHESIS}[audit]")
    assert ambang("run", ran).exit_code == 0
    for command, *options in (["amend", "--why", "A lower bar."], ["preregister"]):
        assert ambang(command, ran, *options).exit_code == 0
        result = ambang("freeze", ran, "--out", tmp_path / command)
        assert (result.exit_code, "out of date: the records have" in result.stderr) == (1, True)
        assert "out of date" in ambang("query", ran, "select 1").stderr
        assert ambang("run", ran).exit_code == 0
        assert ambang("freeze", ran, "--out", tmp_path / command).exit_code == 0
    # The last package has both the amendment and the lock.
    assert ambang("verify", tmp_path / "preregister").exit_code == 0


@pytest.mark.usefixtures("remembered")
def test_a_forged_estimate_does_not_recompute(ambang, package):
    forge(package, "statistics.5d.parquet", "cluster_low", 0.001)
    result = ambang("verify", package)
    assert (result.exit_code, "cluster_low differs in 1 row" in result.stderr) == (1, True)


@pytest.mark.usefixtures("remembered")
def test_a_forged_markout_shows_against_the_inputs(ambang, package, small):
    forge(package, "markouts.1d.parquet", "signed_bps", 0.001)
    result = ambang("verify", package, "--inputs", small)
    assert (result.exit_code, "signed_bps differs in 1 row" in result.stderr) == (1, True)


@pytest.mark.usefixtures("remembered")
def test_a_forged_headline_does_not_recompute(ambang, package):
    file = package / "tables" / "headline.parquet"
    pd.read_parquet(file).assign(verdict="skill").to_parquet(file)
    reseal(package)
    result = ambang("verify", package)
    assert (result.exit_code, "the package has skill" in result.stderr) == (1, True)


@pytest.mark.usefixtures("remembered")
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
        (lambda manifest: manifest.update(format=1), "its records have format 4"),
        (lambda manifest: manifest["tables"][0].update(file="report.html"), "the wrong file"),
        (lambda manifest: manifest["tables"][0].update(rows=10**6), "does not hold the rows"),
        (lambda manifest: manifest["tables"].pop(0), "lacks tables"),
        (lambda manifest: manifest["files"].update({"../x": "0"}), "outside its folder"),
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
