from datetime import date

import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.monitor.reading.old_ledger import read_old_ledger
from ambang_pipelines_tests.monitor.desk import Desk


def read(folder, *rows):
    Desk(folder).old_ledger(*rows)
    return read_old_ledger(folder, "old.jsonl", date(2026, 10, 1))


def test_rows_come_in_date_order_and_once(tmp_path):
    late = ("2026-09-08T21:00:00Z", "ok", 61, -1.33)
    rows = read(tmp_path, late, ("2026-07-29", "Insufficient data", 0, None), late)
    assert rows["verdict"].tolist() == ["INSUFFICIENT_DATA", "OK"]
    assert rows["date"].dt.day.tolist() == [29, 8]
    assert rows["live_sharpe"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("2026-10-02", "OK", 61, 1.0), "line 2.*in the future"),
        (("2026-09-08", "FINE", 61, 1.0), "line 2.*is none of"),
        (("2026-09-08", "OK", 61.5, 1.0), "line 2.*not a count"),
        (("2026-09-08", "OK", -1, 1.0), "line 2.*not a count"),
        (("2026-09-08", "OK", 61, "high"), "line 2.*not a number"),
    ],
)
def test_a_faulty_row_is_named(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ("2026-08-31", "OK", 60, 1.0), row)


def test_a_missing_file_names_its_setting(tmp_path):
    with pytest.raises(InputError, match="import_ledger"):
        read_old_ledger(tmp_path, "old.jsonl", date(2026, 10, 1))
