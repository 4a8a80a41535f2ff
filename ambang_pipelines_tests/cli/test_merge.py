import subprocess

import pytest

from ambang_pipelines.audit.preregistration.register import Register
from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.records import Records, fact_of
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.preregistration.claims import LUCKY, REAL, lock
from ambang_pipelines_tests.monitor.desk import RECOVERY, Desk, returns_with
from ambang_pipelines_tests.planted import Planted
from ambang_pipelines_tests.studies import evaluated

KEY = ["strategy", "date"]


def git(folder, *args):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *who, *args], cwd=folder, capture_output=True, check=False)


def commit(folder):
    git(folder, "add", "records")
    assert git(folder, "commit", "-m", "Records").returncode == 0


def month(n, verdict):
    return {"strategy": "a", "date": f"2026-0{n}-28", "verdict": verdict}


@pytest.fixture(params=["merge", "diff3"])
def conflicted(request, tmp_path, ambang):
    study, records = Planted(tmp_path).set(), Records(tmp_path / "records")
    git(tmp_path, "init", "-b", "ours")
    records.append("verdicts", [month(1, "OK")], KEY)
    commit(tmp_path)

    git(tmp_path, "checkout", "-b", "theirs")
    records.append("verdicts", [month(2, "DEGRADED"), month(3, "OK"), month(4, "DEGRADED")], KEY)
    lock(ambang, study.set(more=LUCKY))
    records.append("outcomes_shown", [{"horizon": "1d", "through": "2022-03-01"}], ["through"])
    commit(tmp_path)

    git(tmp_path, "checkout", "ours")
    records.append("verdicts", [month(2, "OK"), month(3, "OK")], KEY)
    lock(ambang, study.set(more=REAL))
    commit(tmp_path)
    style = f"merge.conflictStyle={request.param}"
    assert git(tmp_path, "-c", style, "merge", "theirs").returncode == 1
    return records


def test_the_advice_settles_a_merge_and_loses_no_verdict_or_lock(conflicted, ambang):
    folder = conflicted.folder.parent
    assert "`ambang merge STUDY` joins them" in ambang("preregister", folder).stderr
    assert "4 rows. The branches differed on 1." in ambang("merge", folder).stdout

    verdicts = [row["verdict"] for row in conflicted.read("verdicts")]
    assert verdicts == ["OK", "DEGRADED", "OK", "DEGRADED"]
    assert [*map(fact_of, conflicted.read("verdicts_superseded"))] == [month(2, "OK")]
    locks = Register(load_study(folder), conflicted).locks()
    shown = {each.hypothesis.name: str(each.shown_through) for each in locks}
    assert shown == {"real": "2022-03-01", "lucky": "None"}

    commit(folder)
    assert ambang("merge", folder).exit_code == 0
    assert git(folder, "status", "--porcelain", "records").stdout == b""


def test_keeping_both_sides_by_hand_gets_the_same_advice(conflicted, ambang):
    folder, file = conflicted.folder.parent, conflicted.folder / "verdicts.jsonl"
    file.write_text("".join(line for line in file.read_text().splitlines(True) if line[0] == "{"))
    git(folder, "checkout", "--ours", "records/heads.json")
    with pytest.raises(CheckFailed, match="line 4: two git branches"):
        conflicted.read("verdicts")
    assert ambang("merge", folder).exit_code == 0
    assert len(conflicted.read("verdicts")) == 4


@pytest.mark.parametrize(("lost", "words"), [("02-28", "not there"), ("04-28", "no file holds")])
def test_a_merge_launders_no_lost_row(conflicted, ambang, lost, words):
    file = conflicted.folder / "verdicts.jsonl"
    text = "".join(line for line in file.read_text().splitlines(True) if lost not in line)
    file.write_text(text)
    done = ambang("merge", conflicted.folder.parent)
    assert (done.exit_code, words in done.stderr, file.read_text()) == (1, True, text)


@pytest.mark.parametrize(
    "our_marks", [RECOVERY[:50], returns_with(12, 305)], ids=["fewer", "other"]
)
def test_a_strategy_that_the_other_branch_retired_is_retired_after_it(tmp_path, ambang, our_marks):
    desk = Desk(tmp_path).settle()
    git(tmp_path, "init", "-b", "ours")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    for switch, marks in ((["-b", "theirs"], RECOVERY), (["ours"], our_marks)):
        git(tmp_path, "checkout", *switch)
        assert desk.mark(marks).reading().retired == (marks is RECOVERY)
        commit(tmp_path)
    # So build/ remembers our verdicts, some of which will give way.
    evaluated(tmp_path, "gate", draft=False, now=desk.now)
    assert git(tmp_path, "merge", "theirs").returncode == 1

    assert "`ambang merge STUDY`" in ambang("gate", tmp_path).stderr
    assert ambang("merge", tmp_path).exit_code == 0
    assert desk.mark(RECOVERY).reading().retired
    assert not desk.check().passed
