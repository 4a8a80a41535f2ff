import json
import re

import pandas as pd
import pytest

from ambang_pipelines import read_table
from ambang_pipelines.store.published import open_published
from ambang_pipelines_tests.studies import edit, published_hashes, record_bytes

FAULTS = {
    "a missing file": (lambda s: (s / "signals.csv").unlink(), ["signals.csv", "no such file"]),
    "a missing column": (
        lambda s: edit(s / "signals.csv", "symbol", "x"),
        ["signals.csv", "symbol"],
    ),
    "an unknown setting": (
        lambda s: edit(s / "ambang.toml", "gate =", "gaet ="),
        ["ambang.toml, line", '"gate"?'],
    ),
    "times with no zone": (
        lambda s: (s / "signals.csv").write_text(
            re.sub(r"(\d)Z,", r"\1,", (s / "signals.csv").read_text())
        ),
        ["signals.csv", "line 2", "timezone ="],
    ),
    "no benchmark bars": (lambda s: (s / "bars/ZMKT.parquet").unlink(), ["benchmark, ZMKT"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_bad_input_is_explained_and_the_last_good_tables_stay(ambang, ran, fault):
    spoil, said = FAULTS[fault]
    sql = ("query", ran, "from statistics", "--format", "json")
    before, records = ambang(*sql), record_bytes(ran)
    spoil(ran)
    result = ambang("run", ran)
    assert result.exit_code == 2
    assert [words for words in said if words not in result.stderr] == []
    assert result.stdout == ""

    after = ambang(*sql)
    assert len(json.loads(after.stdout)) == 8
    assert (after.stdout, record_bytes(ran)) == (before.stdout, records)
    assert (before.stderr, "out of date" in after.stderr) == ("", True)
    assert "Out of date" in (ran / "build" / "report.html").read_text()


def test_a_backfill_adds_one_horizon_and_touches_no_other(ambang, ran):
    def stored():
        patterns = ("bars/*.parquet", "tables/markouts/*", "tables/statistics/*")
        files = [file for pattern in patterns for file in (ran / "build").glob(pattern)]
        return {file: file.stat().st_mtime_ns for file in files}

    assert "Add" in ambang("run", ran, "--horizon", "20d").stderr
    files, hashes = stored(), published_hashes(ran)
    edit(ran / "ambang.toml", '"5d"]', '"5d", "20d"]')
    result = ambang("run", ran, "--horizon", "20d")
    assert result.exit_code == 0
    assert "every horizon" not in result.stderr

    assert files.items() <= stored().items()
    assert len(stored()) == len(files) + 2
    by_horizon = {key: sha256 for key, sha256 in hashes.items() if "[" in key}
    assert by_horizon.items() <= published_hashes(ran).items()
    counts = pd.crosstab(*(read_table(ran, "markouts")[name] for name in ("horizon", "status")))
    assert counts.loc["20d", "pending"] > counts.loc["1d", "pending"]


@pytest.mark.whole_run
def test_a_backfill_never_mixes_old_and_new_and_old_files_are_cleared(ambang, ran):
    def statistics_files():
        return set((ran / "build/tables/statistics").iterdir())

    first = statistics_files()
    edit(ran / "ambang.toml", "gate = 0.85", "gate = 0.8")
    assert "every horizon is computed" in ambang("run", ran, "--horizon", "1d").stderr
    parts = open_published(ran).manifest.parts_of("statistics")
    assert len({part.reads["audit"] for part in parts}) == 1
    assert first < statistics_files()

    edit(ran / "ambang.toml", "gate = 0.8", "gate = 0.7")
    assert ambang("run", ran).exit_code == 0
    assert first.isdisjoint(statistics_files())


@pytest.mark.whole_run
def test_the_order_of_rows_and_their_division_into_files_change_no_result(
    ambang, small, small_reference
):
    def deal(rows, folder):
        folder.mkdir(exist_ok=True)
        shuffled = rows.sample(frac=1, random_state=1)
        for n in range(3):
            shuffled[n::3].to_csv(folder / f"part{n}.csv", index=False)

    files = list((small / "bars").iterdir())
    deal(pd.concat(pd.read_parquet(f).assign(symbol=f.stem) for f in files), small / "dealt bars")
    deal(pd.read_csv(small / "signals.csv", dtype=str), small / "dealt signals")
    edit(small / "ambang.toml", '"bars"', '"dealt bars"')
    edit(small / "ambang.toml", '"signals.csv"', '"dealt signals"')
    assert ambang("run", small).exit_code == 0

    dealt, whole = published_hashes(small), published_hashes(small_reference)
    name_their_files = {"raw_signals", "signals", "bar_sources", "settings_tried", "verdicts"}
    assert {table for table in whole if dealt[table] != whole[table]} <= name_their_files
    ledgers = [read_table(each, "verdicts") for each in (small, small_reference)]
    pd.testing.assert_frame_equal(*(ledger.drop(columns="rules_hash") for ledger in ledgers))
