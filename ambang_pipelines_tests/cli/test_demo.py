import io
import re
import shutil
import subprocess
import sys
from datetime import date, datetime

import pandas as pd
import pyarrow.parquet as pq
import pytest

from ambang_pipelines import compute_markouts, compute_statistics, read_table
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
    bars = {file.stem: pd.read_parquet(file) for file in (demo / "bars").iterdir()}
    log, actions = pd.read_csv(demo / "signals.csv"), pd.read_csv(demo / "actions.csv")
    others = compute_markouts(log, bars, actions, benchmark="ZMKT", horizons=["close", "5d"])
    markouts = pd.concat([read_table(demo, "markouts"), others])
    both = markouts.merge(plain.drop_duplicates(key), on=key, how="outer")
    assert (both["status_x"] == both["status_y"]).all()
    assert set(both["status_x"]) == {"ok", "pending", "missing_t0_bar", "terminal_print"}
    for name in ("signed_bps", "adjusted_bps"):
        assert (both[f"{name}_x"] - both[f"{name}_y"]).abs().max() < 0.001
    trades = read_table(demo, "trades")[["signal_id", "exit_reason"]].dropna()
    ended = both.query("horizon == 'own'").merge(trades, on="signal_id")
    assert len(ended) == len(trades) and (ended["exit_reason_x"] == ended["exit_reason_y"]).all()


def screen_of(demo):
    return " ".join(demo.with_suffix(".out").read_text().split())


def report_of(demo):
    return (demo / "build/report.html").read_text("utf-8")


def test_one_source_is_to_be_followed_and_one_avoided(demo):
    advice = read_table(demo, "advice").fillna({"source": "all"}).set_index("source")
    assert advice["action"].to_dict() == {
        "sage": "follow", "mule": "avoid",
        "scout": "unproven", "parrot": "unproven", "all": "unproven",
    }  # fmt: skip
    assert advice.loc["sage", "horizon"] == "own"
    assert re.search(r"Follow [^:]{0,60}sage", screen_of(demo))


def test_only_scouts_confidence_helps(demo):
    helps = read_table(demo, "edge").query("question == 'confidence' and verdict == 'positive'")
    assert set(helps["source"].dropna()) == {"scout"} and "own" in set(helps["horizon"])


def test_parrot_chases_and_mule_does_the_opposite(demo):
    habits = read_table(demo, "habits").query("verdict in ['positive', 'negative']")
    assert set(habits[["source", "subject", "lookback", "verdict"]].itertuples(index=False)) == {
        ("parrot", "side", "run_up", "positive"),
        ("mule", "side", "run_up", "negative"),
    }
    assert re.search(r"parrot[^.]* chase", screen_of(demo))


def test_its_skill_is_not_so_great_as_to_look_like_a_leak(demo):
    assert not read_table(demo, "early_gains")["suspect"].any()


def test_its_trades_end_at_stops_at_take_profits_and_in_time(demo):
    endings = read_table(demo, "trades")["exit_reason"].value_counts()
    assert endings[["stop", "take_profit", "time"]].min() > 300
    assert re.search(r"\bits stop\b", screen_of(demo)) and "Stopped out" in report_of(demo)


def test_the_second_prompt_beats_the_first(demo):
    pairs = read_table(demo, "pairs").query("grouping == 'prompt_version'").set_index("horizon")
    assert pairs.loc["own", ["first", "second", "verdict"]].tolist() == ["v1", "v2", "negative"]
    assert "v2 beat v1" in report_of(demo)


def test_every_call_has_its_reasoning_and_its_prompt(demo):
    signals = read_table(demo, "signals")
    assert set(signals["prompt_version"]) == {"v1", "v2"}
    assert signals["reasoning"].str.fullmatch(r"(Up|Down|Flat) .*on the day\. .{20,80}").all()


@pytest.mark.parametrize(
    ("source", "label"), [("scout", "significantly_positive"), ("parrot", "inconclusive")]
)
def test_the_planted_skill_is_found_and_no_other(demo, source, label):
    signals = read_table(demo, "signals").query("model == @source")
    markouts = read_table(demo, "markouts").query("horizon != 'own'")
    statistics = compute_statistics(markouts[markouts.signal_id.isin(signals.signal_id)], gate=0.85)
    # An hour's gain is too small to show in the few calls above the threshold.
    told = statistics.query("estimand == 'spearman' or horizon == '1d'")
    assert told["label"].tolist() == [label] * 3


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
