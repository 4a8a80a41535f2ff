"""On the stored study of format 1, which has signals, monitors, a lock and a reviewed strategy."""

import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from ambang_pipelines.defs.steps import Graph
from ambang_pipelines.market.bar_store import BarStore
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.files import sha256_of
from ambang_pipelines.store.input_files import InputFiles
from ambang_pipelines.strategy import reviewer
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.cli.evidence.forging import (
    forge,
    only_hashed,
    recomputed,
    reseal,
    rewrite,
)
from ambang_pipelines_tests.studies import edit

ARCHIVE = Path(__file__).parents[2] / "releases" / "format-1.tar.xz"


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def changed(table, name):
    """With the last of its numbers or flags moved. An empty table gains a row."""
    if table.empty:
        fillers = {
            "VARCHAR": "x",
            "DATE": pd.Timestamp(0),
            "TIMESTAMPTZ": pd.Timestamp(0, tz="UTC"),
        }
        columns = all_tables()[name].columns
        return all_tables()[name].of_rows([{c: fillers.get(s.kind, 1) for c, s in columns.items()}])
    figures = table.select_dtypes(["number", "bool"]).dropna(axis=1, how="all")
    if figures.columns.empty:
        return table[:-1]
    column = figures.columns[-1]
    value = table.loc[row := table[column].last_valid_index(), column]
    table.loc[row, column] = not value if table[column].dtype.kind == "b" else value + 1
    return table


@pytest.mark.whole_run
def test_any_file_changed_and_resealed_fails_or_is_listed_as_only_hashed(
    ambang, stored, remembered
):
    study, package = stored / "study", stored / "new"
    assert ambang("run", study).exit_code == 0
    assert ambang("freeze", study, "--out", package).exit_code == 0
    assert ambang("verify", package).exit_code == 0
    manifest = json.loads((package / "manifest.json").read_text())
    tables, failed = {each["file"]: each["table"] for each in manifest["tables"]}, set()
    for name in [*manifest["files"], "manifest.json"]:
        kept = {e: (package / e).read_bytes() for e in (name, "manifest.json", "manifest.sha256")}
        if name in tables:
            rewrite(package, Path(name).name, lambda rows, of=tables[name]: changed(rows, of))
        elif name == "manifest.json":
            reseal(package, lambda listed: listed.update(seeds={}, libraries={}, run_id="other"))
        else:
            (package / name).write_bytes(kept[name] + b"\n")
            reseal(package)
        result = ambang("verify", package)
        if result.exit_code == 1:
            failed.add(tables.get(name))
        else:
            assert (result.exit_code, name in only_hashed(result.stdout)) == (0, True), name
        for each, data in kept.items():
            (package / each).write_bytes(data)
    assert failed >= {"statistics", "headline", "verdicts", "gate", "cuts", "receipts", "outcomes"}
    from_tables = {
        table.name
        for step in Graph.of(load_study(package)).steps
        if {BarStore, InputFiles}.isdisjoint(p.annotation for p in step.parameters.values())
        for table in step.tables
    }
    assert sorted(from_tables - failed) == []


def test_an_older_package_verifies_without_its_inputs_and_no_model_is_asked(
    ambang, stored, monkeypatch
):
    monkeypatch.delattr(reviewer.Reviewer, "review")
    result = ambang("verify", stored / "evidence")
    assert result.exit_code == 0, result.output
    assert {"statistics", "headline", "verdicts", "receipts"} <= recomputed(result.stdout)


def test_what_was_corrected_or_reworded_since_is_never_passed_as_recomputed(ambang, stored):
    package = stored / "evidence"
    forge(package, "signal_calibration.1d.parquet", "hit_low", 0.01)
    rewrite(package, "amendments.parquet", lambda table: table.assign(changes="In other words."))
    result = ambang("verify", package)
    assert result.exit_code == 0, result.output
    assert recomputed(result.stdout).isdisjoint({"signal_calibration", "amendments"})
    listed = {"tables/signal_calibration.1d.parquet", "tables/amendments.parquet"}
    assert listed <= only_hashed(result.stdout)
    last = result.stdout.splitlines()[-1]
    assert (last.startswith("Verified, but for"), "signal_calibration" in last) == (True, True)


@pytest.mark.parametrize(
    ("name", "column"),
    [("statistics.1d", "n"), ("book_mix.1d", "mean_beta"), ("markouts.1d", "signed_bps")],
)
def test_the_rest_of_an_older_package_must_recompute(ambang, stored, name, column):
    forge(stored / "evidence", f"{name}.parquet", column, 1)
    result = ambang("verify", stored / "evidence", "--inputs", stored / "study")
    assert (result.exit_code, f"{column} differs in 1 row" in result.stderr) == (1, True)


def test_prices_are_excused_only_where_an_older_packages_bars_are_now_read_differently(
    ambang, stored
):
    bars, package = stored / "study/bars.csv", stored / "evidence"
    edit(bars, "2021-02-01,ZA,98.2368,97.5881", "2021-02-01,ZA,,")
    reseal(package, lambda manifest: manifest["inputs"].update({"bars.csv": sha256_of(bars)}))
    result = ambang("verify", package, "--inputs", stored / "study")
    assert "tables/markouts.1d.parquet" in only_hashed(result.stdout), result.output
    assert "markouts" in result.stdout.splitlines()[-1]
    reseal(package, lambda manifest: manifest.update(format=4))
    assert ambang("verify", package, "--inputs", stored / "study").exit_code == 1


def test_without_inputs_no_path_of_the_settings_is_followed(ambang, stored):
    package = stored / "evidence"
    edit(package / "ambang.toml", '"signals.csv"', json.dumps(str(stored / "study/signals.csv")))
    reseal(package)
    result = ambang("verify", package)
    assert "tables/raw_signals.parquet" in only_hashed(result.stdout), result.output
