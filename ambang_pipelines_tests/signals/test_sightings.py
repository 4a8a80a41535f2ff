"""The record of what each run saw, on a moved clock. All of it is synthetic."""

import shutil

import numpy as np
import pandas as pd
import pytest

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.signals.sightings import history
from ambang_pipelines.store.merging import merge_records
from ambang_pipelines.store.records import Records
from ambang_pipelines_tests.audit.forward.bot import at, note_calls
from ambang_pipelines_tests.planted import calls


class Log:
    def __init__(self, folder):
        self.folder, self.records = folder, Records(folder / "records")

    def seen(self, frame, session, hour=23, settings=""):
        """Each signal's sighting by its line, and the former calls, after a run at that time."""
        frame.drop(columns="post_external_id").to_csv(self.folder / "signals.csv", index=False)
        (self.folder / "ambang.toml").write_text(
            f'[signals]\npath = "signals.csv"\n{settings}\n[bars]\npath = "b"\nresolution = "daily"'
        )
        signals, sightings, former, *_ = note_calls(self.folder, at(session, hour))
        return sightings.set_axis(signals["source_line"]).sort_index(), former

    def sizes(self):
        return [row["n"] for row in self.records.read("sightings")]


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


FOUR = calls([1, 2, 3, 4], "ZA", [0.5, 0.6, 0.7, 0.8], model="gpt")


def test_the_record_grows_with_new_signals_only(log):
    log.seen(FOUR[:3], 3)
    log.seen(FOUR[:3], 4, hour=1)
    sightings, former = log.seen(FOUR[::-1], 4)
    assert log.sizes() == [3, 1]
    assert list(sightings["first_seen_at"]) == [at(4), at(3), at(3), at(3)]
    assert list(sightings["at_start"]) == [False, True, True, True]
    assert former.empty


def test_filling_in_outcomes_or_saving_it_from_a_spreadsheet_changes_nothing(log):
    log.seen(FOUR.assign(confidence=[0.1 + 0.2, 1 / 3, 0.7, 0.8]), 5)
    saved = FOUR.assign(confidence=[0.3, 0.333333333, 0.7, 0.8], outcome=["won", "lost", "", ""])
    sightings, former = log.seen(saved, 6)
    assert (log.sizes(), len(former), sightings["changed"].any()) == ([4], 0, False)


@pytest.mark.parametrize(
    "edit", [{"confidence": 0.9}, {"direction": "BEARISH"}, {"direction": "HOLD"}]
)
def test_a_change_after_the_entry_is_kept_until_it_is_put_back(log, edit):
    log.seen(FOUR, 5)
    edited = pd.concat([FOUR[:1].assign(**edit), FOUR[1:]])
    sightings, former = log.seen(edited, 6)
    assert list(sightings["changed"]) == [True, False, False, False]
    assert former[["fate", "direction", "number"]].to_numpy().tolist() == [
        ["changed", "BULLISH", 0.5]
    ]
    assert log.seen(FOUR, 7)[1].empty
    assert log.sizes() == [4]


def test_a_backdated_call_is_one_removed_and_one_new(log):
    log.seen(FOUR, 5)
    sightings, former = log.seen(FOUR.replace(FOUR["posted_at"][3], "2021-01-07T23:00:00Z"), 6)
    assert (list(former["fate"]), sightings["first_seen_at"].iloc[3]) == (["removed"], at(6))


def test_a_call_may_be_changed_or_taken_back_until_its_entry(log):
    both = calls([4, 4], ["ZA", "ZB"], 0.5)
    log.seen(both, 4, hour=12.5)
    log.seen(both[:1].assign(confidence=0.9), 4, hour=14)
    sightings, former = log.seen(both[:1].assign(confidence=0.9), 6)
    assert (list(sightings["first_seen_at"]), len(former)) == ([at(4, 14)], 0)
    # Once it has won, the one that was taken back is a new call.
    sightings, _ = log.seen(both.assign(confidence=[0.9, 0.5]), 7)
    assert list(sightings["first_seen_at"]) == [at(4, 14), at(7)]


def test_one_of_two_calls_that_say_the_same_is_missed(log):
    twins = calls([1, 1], "ZA", 0.5, note=["a", "b"])
    log.seen(twins, 5)
    assert list(log.seen(twins[1:], 6)[1]["fate"]) == ["removed"]


def test_mending_a_setting_accuses_nobody_but_hides_no_call_that_was_seen_ahead(log):
    log.seen(FOUR, 4, hour=13)
    _, former = log.seen(FOUR, 6, settings='where = "confidence::DOUBLE < 0.65"')
    assert former[["number", "fate", "settings_changed"]].to_numpy().tolist() == [
        [0.7, "set_aside", True],
        [0.8, "removed", True],
    ]


def test_a_score_is_held_to_its_number_and_not_to_its_rank(log):
    scores = FOUR.assign(confidence=[3.0, -1.0, 2.0, 5.0]).drop(columns="direction")
    log.seen(scores[1:], 5, settings='means = "score"')
    # An earlier call moves the others' percentiles.
    assert log.seen(scores, 6, settings='means = "score"')[1].empty
    _, former = log.seen(scores.replace(5.0, 6.0), 7, settings='means = "score"')
    assert former[["fate", "number"]].to_numpy().tolist() == [["changed", 5.0]]


def test_two_branches_that_saw_the_same_calls_merge_into_one_record(log, tmp_path):
    log.seen(FOUR[:2], 2)
    file, other = log.folder / "records/sightings.jsonl", tmp_path / "other"
    shutil.copytree(file.parent, other)
    log.seen(FOUR, 6)
    theirs = file.read_text()
    shutil.copytree(other, file.parent, dirs_exist_ok=True)
    log.seen(FOUR[:3], 3, hour=13)
    file.write_text(file.read_text() + theirs)
    merge_records(log.records, {}, lambda _: False)
    sightings, former = log.seen(FOUR, 7)
    assert (list(sightings["first_seen_at"]), len(former)) == ([at(2), at(2), at(3, 13), at(6)], 0)


def test_a_large_log_is_recorded_in_batches_that_are_small_beside_it(log, monkeypatch):
    monkeypatch.setattr(history, "BATCH", 8000)
    rng, symbols = np.random.default_rng(0), [f"Z{n:03}" for n in range(200)]
    many = calls(np.repeat(range(100), 200), symbols * 100, rng.integers(1, 100, 20_000) / 100)
    sightings, _ = log.seen(many, 101)
    assert (log.sizes(), sightings["at_start"].all()) == ([8000, 8000, 4000], True)
    record_size, log_size = (
        (log.folder / name).stat().st_size for name in ("records/sightings.jsonl", "signals.csv")
    )
    assert record_size < log_size / 10


def test_a_row_that_is_no_batch_of_calls_is_refused(log):
    log.records.append("sightings", [{"after": None, "calls": "AAAA"}], key=["calls"])
    with pytest.raises(CheckFailed, match="can't be read"):
        log.seen(FOUR, 5)


def test_a_call_that_was_set_aside_is_missed_once_its_own_settings_are_back(log):
    log.seen(FOUR, 9)
    hiding = 'where = "confidence::DOUBLE < 0.75"'
    assert list(log.seen(FOUR, 10, settings=hiding)[1]["fate"]) == ["set_aside"]
    assert list(log.seen(FOUR[:3], 11)[1]["fate"]) == ["removed"]


@pytest.mark.parametrize(("second", "backdated"), [("00:00.9", False), ("59:59.9", True)])
def test_a_call_made_just_after_a_look_is_not_backdated(log, second, backdated):
    log.seen(FOUR, 9, hour=23 + 0.5 / 3600)
    made = f"{at(9):%F} {22 if backdated else 23}:{second}Z"
    sightings, _ = log.seen(pd.concat([FOUR, FOUR[:1].assign(posted_at=made)]), 10)
    assert list(sightings["backdated"]) == [False] * 4 + [backdated]


def test_mending_a_setting_while_the_bot_appends_backdates_only_what_was_appended(log):
    log.seen(FOUR[:3], 9, settings='directions = { bullish = "BEARISH" }')
    sightings, former = log.seen(FOUR, 10)
    assert list(former["fate"]) == ["set_aside"] * 3
    assert list(sightings["backdated"]) == [False, False, False, True]


@pytest.mark.parametrize(("finished", "accepted"), [("0.85", True), ("0.9", False)])
def test_a_last_cell_that_was_being_written_may_be_finished_and_no_more(log, finished, accepted):
    log.seen(FOUR[:3], 3)
    file = log.folder / "signals.csv"
    text = "posted_at,symbol,direction,model,confidence\n" + FOUR.to_csv(
        columns=["posted_at", "symbol", "direction", "model", "confidence"],
        index=False,
        header=False,
    )
    file.write_text(text.rstrip())
    note_calls(log.folder, at(5))
    file.write_text(text.replace("0.8\n", f"{finished}\n"))
    former = note_calls(log.folder, at(6))[2]
    assert former[["number", "accepted"]].to_numpy().tolist() == [[0.8, accepted]]
