import io
import shutil
import subprocess
import sys
from datetime import date, datetime

import pandas as pd
import pyarrow.parquet as pq
import pytest

from ambang_pipelines import compute_statistics, read_table
from ambang_pipelines.cli.demo.curves import later_csv
from ambang_pipelines.cli.demo.example import continue_curves
from ambang_pipelines.monitor.gate_check import check_gate
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.studies import ROOT


def plain_script(*args):
    script = [sys.executable, ROOT / "scripts" / "example_golden.py", *args]
    return subprocess.run(script, capture_output=True, text=True, check=True).stdout


def inputs_of(study):
    written = {"build", "records"}
    files = {file.relative_to(study) for file in study.rglob("*.*") if "_later" not in file.name}
    return {f for f in files if f.parts[0] not in written and not f.parts[0].startswith(".")}


def test_this_machine_generates_the_committed_study(demo):
    assert inputs_of(demo) == inputs_of(ROOT / "data")
    for name in inputs_of(demo):
        read = pq.read_table if name.suffix == ".parquet" else lambda file: file.read_text()
        assert read(demo / name) == read(ROOT / "data" / name), name


@pytest.mark.whole_run
def test_every_markout_agrees_with_the_plain_script(demo):
    assert plain_script(demo) == (demo / "golden.csv").read_text()
    plain = pd.read_csv(io.StringIO(plain_script(demo, "--all")), parse_dates=["posted_at"])
    key = ["symbol", "posted_at", "direction", "horizon"]
    both = read_table(demo, "markouts").merge(plain.drop_duplicates(key), on=key, how="outer")
    assert (both["status_x"] == both["status_y"]).all()
    assert set(both["status_x"]) == {"ok", "pending", "missing_t0_bar", "terminal_print"}
    for name in ("signed_bps", "adjusted_bps"):
        assert (both[f"{name}_x"] - both[f"{name}_y"]).abs().max() < 0.001


@pytest.mark.parametrize(
    ("source", "label"), [("scout", "significantly_positive"), ("parrot", "inconclusive")]
)
def test_the_planted_skill_is_found_and_no_other(demo, source, label):
    signals = read_table(demo, "signals").query("source == @source")
    markouts = read_table(demo, "markouts")
    statistics = compute_statistics(markouts[markouts.signal_id.isin(signals.signal_id)], gate=0.85)
    assert statistics["label"].tolist() == [label] * 8


@pytest.mark.parametrize("today", ["2027-01-04", "2028-07-05"])
def test_on_any_date_its_marks_are_fresh_and_one_gate_opens(demo, tmp_path, today):
    shutil.copytree(demo / "equity", tmp_path / "equity")
    settings = (demo / "ambang.toml").read_text()
    (tmp_path / "ambang.toml").write_text(settings[settings.index("[[monitor]]") :].split("# ")[0])
    continue_curves(tmp_path, date.fromisoformat(today))
    now = datetime.fromisoformat(f"{today}T21:00Z")
    gate = check_gate(load_study(tmp_path), "steady", now)
    assert gate.passed and gate.readings["stale_sessions"].tolist() == [1]


def test_a_later_day_only_adds_marks():
    earlier, later = (later_csv("steady", date(2026, 1, day)) for day in (6, 8))
    assert later.startswith(earlier)
    assert [line[:10] for line in later.splitlines()[1:]] == [
        f"2026-01-0{day}" for day in (2, 5, 6, 7)
    ]


def test_the_demo_says_that_it_is_synthetic_and_where_its_report_is(demo):
    printed = demo.with_suffix(".out").read_text()
    assert "synthetic" in printed.splitlines()[0]
    assert printed.splitlines()[-1].endswith(str(demo / "build" / "report.html"))


def test_the_demo_writes_into_no_folder_of_yours(ambang, tmp_path):
    (tmp_path / "signals.csv").write_text("mine")
    assert ambang("demo", tmp_path).exit_code == 2
    assert [file.name for file in tmp_path.iterdir()] == ["signals.csv"]
