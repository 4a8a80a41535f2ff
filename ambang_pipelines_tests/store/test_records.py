import json

import pytest

from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store import records as module
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import Records, fact_of

FACTS = [{"day": day, "verdict": "OK", "sharpe": day / 7} for day in (1, 2, 3)]


@pytest.fixture
def records(tmp_path):
    records = Records(tmp_path)
    records.append("ledger", FACTS, key=["day"])
    return records


def rewrite(records, change):
    path = records.folder / "ledger.jsonl"
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def test_a_known_key_adds_nothing_and_other_content_is_a_revision(records):
    before = (records.folder / "ledger.jsonl").read_bytes()
    revision = FACTS[1] | {"verdict": "DEGRADED"}
    appended = records.append("ledger", [FACTS[0], revision], key=["day"])
    assert appended.added == []
    assert [(fact_of(old), new) for old, new in appended.revised] == [(FACTS[1], revision)]
    assert (records.folder / "ledger.jsonl").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [rows[0], rows[1].replace(b"OK", b"KO"), rows[2]], "line 2 was edited"),
        (lambda rows: [rows[0], rows[2]], "line 2 does not follow"),
        (lambda rows: rows[::-1], "line 1 does not follow"),
        (lambda rows: rows[:2], "lost its tail: it holds 2 whole rows, and heads.json counts 3"),
        (lambda rows: [*rows[:2], rows[2][:30]], "lost its tail"),
        (lambda rows: [], "lost its tail"),
        (lambda rows: [rows[0], b"oops\n", *rows[1:]], "line 2 is not a JSON object"),
        (lambda rows: [b'{"a":' * 10**5 + b"1" + b"}" * 10**5 + b"\n"], "line 1 is not a JSON"),
        (lambda rows: [*rows, b"x" * (17 << 20)], "line 4 is longer than any row"),
        (lambda rows: [json.dumps({"hash": digest({})}).encode()], "line 1 was edited: it needs"),
    ],
)
def test_damage_is_named_and_nothing_is_appended_to_it(records, change, cause):
    rewrite(records, change)
    damaged = (records.folder / "ledger.jsonl").read_bytes()
    with pytest.raises(CheckFailed, match=cause):
        records.append("ledger", [{"day": 4}], key=["day"])
    assert (records.folder / "ledger.jsonl").read_bytes() == damaged


def test_another_whole_chain_does_not_pass_for_this_one(records, tmp_path):
    other = Records(tmp_path / "other")
    other.append("ledger", [{"day": day} for day in (1, 2, 3)], key=["day"])
    (other.folder / "ledger.jsonl").replace(records.folder / "ledger.jsonl")
    with pytest.raises(CheckFailed, match="row 3 is not the one"):
        records.read("ledger")


def test_a_torn_last_line_is_set_aside_and_reported(records, caplog):
    rewrite(records, lambda rows: [*rows, b'{"format": 1, "da'])
    assert len(records.read("ledger")) == 3
    records.append("ledger", [{"day": 4}], key=["day"])
    assert [row["day"] for row in records.read("ledger")] == [1, 2, 3, 4]
    (aside,) = records.folder.glob("ledger.torn-*")
    assert aside.read_bytes() == b'{"format": 1, "da'
    assert aside.name in caplog.text


def test_rows_that_a_crash_left_ahead_of_the_head_are_kept_once(records):
    heads = (records.folder / "heads.json").read_bytes()
    records.append("ledger", [{"day": 4}], key=["day"])
    (records.folder / "heads.json").write_bytes(heads)
    assert records.append("ledger", [{"day": 4}], key=["day"]).added == []
    assert json.loads((records.folder / "heads.json").read_text())["heads"]["ledger"]["rows"] == 4


def test_line_endings_changed_by_git_or_an_editor_do_no_harm(records):
    rewrite(records, lambda rows: [b"\r\n".join(row.rstrip() for row in rows)])
    records.append("ledger", [{"day": 4}], key=["day"])
    assert len(records.read("ledger")) == 4


def test_a_lost_heads_file_is_reported_and_a_damaged_one_stops(records, caplog):
    (records.folder / "heads.json").unlink()
    records.settle("ledger")
    assert "a lost tail would not have shown" in caplog.text
    (records.folder / "heads.json").write_text("{")
    with pytest.raises(CheckFailed, match=r"heads\.json is damaged"):
        records.read("ledger")


@pytest.mark.parametrize(
    "text", ["[" * 10**5, '{"heads": {"ledger": {"rows": 1e999, "hash": null}}}'], ids=len
)
def test_odd_heads_are_called_damaged(records, text):
    (records.folder / "heads.json").write_text(text)
    with pytest.raises(CheckFailed, match=r"heads\.json is damaged"):
        records.read("ledger")


def test_a_resealed_row_whose_key_is_an_object_is_refused(records):
    records.rewrite({"ledger": [records.read("ledger")[0] | {"day": {}}]})
    with pytest.raises(CheckFailed, match="a key is no plain value"):
        records.append("ledger", [{"day": 4}], key=["day"])


def test_a_row_too_long_to_read_back_is_never_written(records):
    with pytest.raises(InputError, match="over 16 MB"):
        records.append("ledger", [{"day": 4, "why": "x" * (16 << 20)}], key=["day"])
    assert len(records.read("ledger")) == 3


def test_a_write_that_fails_is_taken_back(records, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    before = (records.folder / "ledger.jsonl").read_bytes()
    monkeypatch.setattr(module.os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        records.append("ledger", [{"day": 4}], key=["day"])
    assert (records.folder / "ledger.jsonl").read_bytes() == before


def test_a_later_format_asks_for_an_upgrade(records, monkeypatch):
    monkeypatch.setattr(module, "FORMAT", 0)
    with pytest.raises(InputError, match="later release"):
        records.read("ledger")
