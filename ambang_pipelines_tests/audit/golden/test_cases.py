"""Reading the golden file."""

import pandas as pd
import pytest

from ambang_pipelines.audit.golden.cases import read_golden
from ambang_pipelines.errors import InputError
from ambang_pipelines.study import load_study

HEADER = (
    "symbol,posted_at,direction,horizon,status,t0,t0_price_raw,t0_price,signed_bps,adjusted_bps"
)
CASE = "AAPL,2025-01-14T16:07:31Z,BULLISH,1h"


@pytest.fixture
def read(tmp_path):
    def read(text):
        toml = "[bars]\npath = 'b'\n[signals]\npath = 's'\ntimezone = 'Asia/Tokyo'"
        (tmp_path / "ambang.toml").write_text(toml)
        (tmp_path / "golden.csv").write_text(text)
        return read_golden(load_study(tmp_path))

    return read


def test_a_half_filled_worksheet_gives_only_its_filled_cases(read):
    cases = read(
        f"# Fill in, by yourself\n{HEADER},unrecoverable,note,bars\n"
        f"{CASE},,,,,,,,to do,09:30 1.5\n"
        f"#{CASE},ok,,,,1,1\n"
        "brk-b,2025-01-15 01:07,sell,24H,OK,,234.53,,'-43.065,2.5,,'=why,\n"
        "V,2025-01-14,long,5d,missing_t0_bar,2025-01-15T14:30Z,,,,,TRUE\n"
    )
    first, second = (row.dropna().to_dict() for _, row in cases.iterrows())
    assert first == {
        "line": 5, "symbol": "BRK.B", "posted_at": pd.Timestamp("2025-01-14T16:07Z"),
        "direction": "BEARISH", "horizon": "1d", "status": "ok", "t0_price_raw": 234.53,
        "signed_bps": -43.065, "adjusted_bps": 2.5, "note": "=why",
    }  # fmt: skip
    assert second["posted_at"] == pd.Timestamp("2025-01-15T04:59:59.999999Z")
    assert (second["t0"], second["unrecoverable"]) == (pd.Timestamp("2025-01-15T14:30Z"), True)


@pytest.mark.parametrize("text", ["", HEADER, f"{HEADER}\n{CASE},,,,,,\n"])
def test_a_file_with_nothing_filled_in_has_no_cases(read, text):
    cases = read(text)
    assert cases.empty
    assert {"line", "posted_at", "adjusted_bps", "unrecoverable", "note"} <= set(cases)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (f"{CASE},ok,,,,1.5,", "needs both signed_bps and adjusted_bps"),
        (f"{CASE},pending,,,,,1.5", "its returns must be blank"),
        (f"{CASE},,,,,1.5,1.5", '"status" is blank'),
        (f"{CASE},fine,,,,1.5,1.5", "is none of ok, terminal_print"),
        (f"{CASE},ok,,,,1.5,#REF!", "is not a number"),
        (f"{CASE}r,ok,,,,1.5,1.5", "is not a horizon"),
    ],
)
def test_a_faulty_case_is_named_by_its_line(read, row, message):
    with pytest.raises(InputError, match=rf"golden\.csv, line 2: .*{message}"):
        read(f"{HEADER}\n{row}\n")


def test_a_missing_column_shows_the_header(read):
    with pytest.raises(InputError, match=r"(?s)no column for horizon.*header should be"):
        read(f"{HEADER.replace('horizon', 'length')}\n{CASE},pending,,,,,\n")
