"""What a run makes of logged calls, on a moved clock. All of it is synthetic."""

import json
import shutil

import pytest
import time_machine

from ambang_pipelines import CheckFailed
from ambang_pipelines.cli.amend.forward import amend_forward_record
from ambang_pipelines.signals.sightings import logged
from ambang_pipelines.store.fingerprint import files_version
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.audit.forward.bot import at
from ambang_pipelines_tests.signals.logbook.logged import Logger
from ambang_pipelines_tests.studies import edit


@pytest.fixture
def three(bot):
    bot.times = [
        bot.log(n, symbol, "buy", n / 10) for n, symbol in enumerate(["ZA", "ZB", "ZA"], 1)
    ]
    return bot


def fates(former):
    return former[["fate", "number", "accepted"]].to_numpy().tolist()


def test_a_call_is_forward_though_the_first_run_is_weeks_later(three):
    closes = three.add_bars()
    by_hand = three.lines()[0] | {"posted_at": at(5, 12).isoformat()}
    three.file.write_text(f"{three.file.read_text()}{json.dumps(by_hand)}\n")
    made = three.run(30, "first_seen")
    seen = made.first_seen.merge(made.signals).sort_values("posted_at")
    assert list(seen["seen"]) == ["ahead"] * 3 + ["before_record"]
    assert list(seen["forward"]) == [True, True, True, False]
    first = made.forward_markouts.query("horizon == '1d'").sort_values("t0").iloc[0]
    assert first["signed_bps"] == pytest.approx(1e4 * (closes.ZA.iloc[2] / closes.ZA.iloc[0] - 1))
    assert made.revisions.empty


def test_each_is_taken_in_once(three):
    three.note(20)
    fourth = three.log(21, "ZB", "sell", 0.4)
    three.note(22)
    record = (three.folder / "records/sightings.jsonl").read_bytes()
    _, sightings, former, timely = three.note(40)
    assert list(sightings["first_seen_at"]) == [*three.times, fourth]
    assert (len(former), len(timely), sightings["backdated"].any()) == (0, 4, False)
    assert (three.folder / "records/sightings.jsonl").read_bytes() == record


@pytest.mark.parametrize("place", [0, 2])
def test_a_call_that_is_deleted_before_any_run_is_a_revision(three, place):
    three.delete(place)
    _, _, former, timely = three.note(20)
    assert (fates(former), len(timely)) == ([["removed", (place + 1) / 10, False]], 3)


def test_an_edit_before_any_run_is_a_revision_until_it_is_amended(three):
    three.add_bars()
    edit(three.file, '"confidence": 0.2', '"confidence": 0.9')
    with time_machine.travel(at(20)):
        told = amend_forward_record(load_study(three.folder), "A typo.", log=True, prices=False)
    assert told[0] == "Accepted on record: 1 changed call."
    _, _, former, timely = three.note(21)
    assert (fates(former), list(timely["number"])) == ([["removed", 0.2, True]], [0.1, 0.2, 0.3])


def test_a_stop_that_is_moved_before_any_run_is_a_revision(bot):
    bot.log(1, "ZA", "buy", stop=90)
    edit(bot.file, "90.0", "80")
    assert bot.note(20)[2][["fate", "own_stop"]].to_numpy().tolist() == [["changed", 90]]


def test_a_call_may_be_taken_back_if_a_run_sees_that_before_its_entry(three):
    three.delete(2)
    three.note(3, hour=13)
    assert three.note(20)[2].empty


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("where = \"symbol = 'ZA'\"", [["removed", 0.2, False]]),
        ('directions = { buy = "BEARISH" }', [["changed", n / 10, False] for n in (1, 2, 3)]),
    ],
)
def test_new_settings_can_not_choose_among_the_calls_with_hindsight(three, setting, expected):
    three.set("[signals]", f"[signals]\n{setting}")
    assert fates(three.note(20)[2]) == expected


def test_each_call_keeps_the_threshold_the_dates_and_the_filter_of_its_day(three):
    three.set("[audit]", "[audit]\ngate = 0.15\nstart = 2021-01-07")
    three.set("[signals]", "[signals]\nwhere = \"source != 'test'\"")
    three.log(4, "ZA", "buy", 0.4)
    three.log(4, "ZA", "buy", 0.5, "test")
    _, _, former, timely = three.note(20)
    assert list(timely["gate"]) == [0.95, 0.95, 0.95, 0.15]
    assert (timely["audited"].all(), len(former)) == (True, 0)


def test_a_later_call_with_the_same_key_does_not_erase_the_first(bot):
    for session, side in ((1, "buy"), (9, "hold")):
        bot.log(session, "ZA", side, post_external_id=7)
    assert list(bot.note(20)[2]["direction"]) == ["BULLISH"]


@pytest.mark.whole_run
def test_a_close_counts_from_when_it_was_logged(bot):
    bot.log(1, "ZA", "buy", stop=50, size=10)
    bot.log(1, "ZB", "buy")
    bot.note(2)
    part, rest = (bot.log(session, "ZA", "close", size=n) for session, n in ((4, 4), (6, 6)))
    bot.log(7, "ZB", "buy")
    both = bot.log(8, "ZB", "close")
    closes = bot.add_bars()
    made = bot.run(30, "first_seen")
    timely = made.timely_calls.query("direction == 'BULLISH'").sort_values("first_seen_at")
    assert list(timely["own_closed_at"]) == [rest, both, both]
    assert json.loads(timely["own_partial_closes"].iloc[0]) == [[f"{part:%FT%T.%f}Z", 0.4]]
    own = made.forward_markouts.query("horizon == 'own' and symbol == 'ZA'")
    left_at = 0.4 * closes.ZA.iloc[3] + 0.6 * closes.ZA.iloc[5]
    assert own["signed_bps"].item() == pytest.approx(1e4 * (left_at / closes.ZA.iloc[0] - 1))
    assert made.revisions.empty


@pytest.mark.whole_run
def test_a_logged_reversal_ends_the_call_before_it_at_once(bot):
    bot.log(1, "ZA", "buy", stop=50)
    bot.set('# sells = "close"', 'sells = "reverse"')
    flips = [bot.log(4, "ZA", "sell"), bot.log(6, "ZA", "buy")]
    prices = bot.add_bars().ZA
    made = bot.run(30, "first_seen")
    assert list(made.timely_calls.sort_values("first_seen_at")["own_closed_at"].dropna()) == flips
    own = made.forward_markouts.query("horizon == 'own'").sort_values("t0")["signed_bps"] / 1e4
    long, short = prices.iloc[3] / prices.iloc[0] - 1, 1 - prices.iloc[5] / prices.iloc[3]
    assert list(own[:2]) == pytest.approx([long, short])
    assert made.revisions.empty


def test_a_close_that_is_deleted_before_any_run_still_closes(bot):
    bot.log(1, "ZA", "buy", stop=1)
    closed = bot.log(4, "ZA", "close")
    bot.delete(1)
    _, _, former, timely = bot.note(20)
    assert list(former["fate"]) == ["changed", "removed"]
    assert timely["own_closed_at"].iloc[0] == closed


def test_a_close_that_is_written_by_hand_counts_from_the_run(bot):
    bot.log(1, "ZA", "buy", stop=1)
    bot.log(1, "ZB", "buy")
    closed = bot.log(4, "ZB", "close")
    bot.file.write_text(f"{bot.file.read_text()}{json.dumps(bot.lines()[2] | {'symbol': 'ZA'})}\n")
    timely = bot.note(20)[3].query("direction == 'BULLISH'")
    assert list(timely["own_closed_at"]) == [at(20), closed]


def test_stops_that_no_horizon_uses_are_pointed_out(three, caplog):
    three.note(4)
    assert "no horizon uses them" not in caplog.text
    three.log(5, "ZA", "buy", 0.5, stop=90)
    three.note(6)
    assert "no horizon uses them" in caplog.text


def test_calls_that_come_just_before_and_after_the_reading_are_neither_lost_nor_late(
    three, monkeypatch
):
    def read_while_the_bot_logs(study):
        three.times.append(three.log(4, "ZA", "buy", 0.4))
        read = read_signals(study)
        three.times.append(three.log(4, "ZB", "buy", 0.5))
        return read

    read_signals = logged.read_signals
    with monkeypatch.context() as patch:
        patch.setattr(logged, "read_signals", read_while_the_bot_logs)
        _, sightings, former, _ = three.note(4, hour=12.5)
    assert (list(sightings["first_seen_at"]), len(former)) == (three.times[:4], 0)
    _, sightings, former, timely = three.note(20)
    assert (list(sightings["first_seen_at"]), len(former), len(timely)) == (three.times, 0, 5)


def test_a_call_that_was_logged_and_deleted_changes_the_version_of_the_inputs(three):
    before = files_version(load_study(three.folder), "signal_files"), three.file.read_bytes()
    three.log(4, "ZA", "buy", 0.4)
    three.delete(3)
    assert three.file.read_bytes() == before[1]
    assert files_version(load_study(three.folder), "signal_files") != before[0]


def test_a_record_that_is_edited_or_cut_stops_the_run_and_the_writer(three):
    record = three.folder / "records/logged_calls.jsonl"
    whole = record.read_text()
    damages = {"edited": whole.replace("0.3", "0.9"), "lost its tail": whole.split("\n")[0] + "\n"}
    for message, damaged in damages.items():
        record.write_text(damaged)
        for stopped in (lambda: three.note(20), lambda: three.log(4, "ZA", "buy", 0.4)):
            with pytest.raises(CheckFailed, match=message):
                stopped()
    record.write_text(whole)
    three.note(20)
    for file in record.parent.glob("logged_calls*"):
        file.unlink()
    with pytest.raises(CheckFailed, match=r"has lost .* 3 logged calls"):
        three.note(21)


def test_two_branches_that_logged_calls_merge(ambang, three, tmp_path):
    theirs = Logger(shutil.copytree(three.folder, tmp_path / "theirs"))
    times = [theirs.log(5, "ZB", "sell", 0.5), three.log(6, "ZA", "sell", 0.6)]
    three.note(7)
    for name in ("records/logged_calls.jsonl", "records/logged_calls.head.json"):
        ours, other = ((each.folder / name).read_text() for each in (three, theirs))
        (three.folder / name).write_text(f"<<<<<<< a\n{ours}=======\n{other}>>>>>>> b\n")
    three.file.write_text(three.file.read_text() + theirs.file.read_text().splitlines(True)[-1])
    with pytest.raises(CheckFailed, match="two git branches"):
        three.log(8, "ZA", "buy", 0.8)

    assert "logged_calls.jsonl: 5 rows" in ambang("merge", three.folder).stdout
    times.append(three.log(8, "ZA", "buy", 0.8))
    _, sightings, former, _ = three.note(30)
    assert (list(sightings["first_seen_at"]), len(former)) == (three.times + times, 0)
    assert Records(three.folder / "records").kinds() == ["logged_calls", "sightings"]
