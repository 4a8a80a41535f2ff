"""A log or a curve that is read while its last line is being written."""

import json

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.reading.curves import read_curve
from ambang_pipelines.signals.read import read_signals
from ambang_pipelines.study import load_study
from ambang_pipelines.study.monitor import CurveSettings

LOG = (
    "timestamp,ticker,action,confidence,note\n"
    "2026-03-02T22:00:00Z,AAA,buy,0.7,café\n"
    "2026-03-03T22:00:00Z,BBB,sell,0.6,\n"
)
TIME_LAST = "ticker,action,timestamp\nAAA,buy,2026-03-12T22:00:00Z\nBBB,buy,2026-03-13T22:00:00Z\n"
SIDE_LAST = "timestamp,ticker,action\n2026-03-02T22:00Z,AAA,buy\n2026-03-03T22:00Z,BBB,buy\n"
CALL = {"timestamp": "2026-03-02T22:00:00Z", "ticker": "AAA", "action": "buy"}
JSON_LINES = f"{json.dumps(CALL)}\n{json.dumps(CALL | {'ticker': 'BBB'})}\n"
CURVE = "date,equity\n2026-03-02,143158.36\n2026-03-03,144576.57\n"


def log_of(folder, text):
    (folder / "log.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    (folder / "ambang.toml").write_text("[bars]\npath = 'bars'\n[signals]\npath = 'log.txt'")
    return read_signals(load_study(folder))


def curve_of(folder, text):
    (folder / "curve.csv").write_text(text)
    return read_curve(folder, CurveSettings(path="curve.csv"), get_calendar("XNYS"))


@pytest.mark.parametrize(
    ("whole", "torn"),
    [
        (LOG, "2026-03-0"),
        (LOG, "2026-03-04T22:00:00Z,CCC,buy,0.8"),
        (LOG, '2026-03-04T22:00:00Z,CCC,buy,0.85,"up, then'),
        (LOG, '2026-03-04T22:00:00Z,CCC,buy,0.85,"up\nand then'),
        (SIDE_LAST, "2026-03-04T22:00Z,CCC,bu"),
        (SIDE_LAST, "2026-03-04T22:00Z,CCC,"),
        (TIME_LAST, "CCC,buy,2026-03-1"),
        (TIME_LAST, "CCC,buy,2026-03-16T22:00:00"),
        (JSON_LINES, '{"timestamp": "2026-03-04T22:00:00Z", "tick'),
    ],
)
def test_a_torn_last_line_is_no_call_and_stops_nothing(tmp_path, whole, torn):
    read = log_of(tmp_path, whole + torn)
    assert list(read.raw["symbol"]) == ["AAA", "BBB"]
    assert list(read.rejected["line"]) == [whole.count("\n") + 1]
    assert "not read yet" in read.rejected["reason"].item()
    assert sum("not read yet" in warning for warning in read.warnings) == 1


def test_a_bad_line_that_has_its_line_end_still_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="1 of 3 rows"):
        log_of(tmp_path, SIDE_LAST + "2026-03-04T22:00Z,CCC,bu\n")


def test_a_whole_last_line_is_read_and_marked_until_it_has_its_line_end(tmp_path):
    last = "2026-03-04T22:00:00Z,CCC,buy,0.85,"
    unended, ended = (log_of(tmp_path, LOG + last + end).raw for end in ("", "\n"))
    assert list(unended["confidence"]) == [0.7, 0.6, 0.85]
    assert list(unended["line_unended"]) == [False, False, True]
    assert ended.equals(unended.drop(columns="line_unended"))


def test_half_a_character_does_not_change_the_encoding_of_the_rows_above(tmp_path):
    cut = (LOG + "2026-03-04T22:00:00Z,CCC,buy,0.85,thé").encode()[:-1]
    assert log_of(tmp_path, cut).raw["note"][0] == "café"


@pytest.mark.parametrize(
    "torn", ["2026-0", "2026-03-04", "2026-03-04,14", "2026-03-04,14594", '2026-03-04,"145,9']
)
def test_a_curve_that_breaks_off_has_no_crash(tmp_path, torn):
    marks = curve_of(tmp_path, CURVE + torn)
    assert list(marks.rows["equity"]) == [143158.36, 144576.57]
    assert "line 4" in marks.warnings[0] and "not read yet" in marks.warnings[0]


@pytest.mark.parametrize("last", ["145947.09", "145947", "14594.71", "14594\n"])
def test_a_whole_last_mark_is_read_even_if_it_is_a_crash(tmp_path, last):
    marks = curve_of(tmp_path, f"{CURVE}2026-03-04,{last}")
    assert marks.rows["equity"].iloc[-1] == float(last)
