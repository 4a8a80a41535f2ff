"""Totals, units and footers are counted and left out. A record with a fault is never one."""

import pytest

from ambang_pipelines.reading import read_cells
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.warnings import collecting_warnings

HEADER = "date,symbol,side,shares,price\n"
ROWS = "2025-03-03,AAA,buy,2,101.5\n2025-03-04,SUM,sell,2,106\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text)
        with collecting_warnings(silent=True) as read.warnings:
            return read_cells(tmp_path, "a.csv", Reading(), "a", keep_faults=True, growing=True)

    return read


@pytest.mark.parametrize(
    "below",
    [
        "Total,,,4,207.5\n",
        ",Grand total,,4,207.5\n",
        "Average,,,2,103.75\n",
        ",,,4,\n",
        "(2 rows)\n",
        "Page 1 of 1\n",
        "Exported 2025-03-05 10:00\n",
        "Generated on,2025-03-05\n",
        "For information only",
        "Prices may be delayed, and past results, good or bad, are no guide, at all, to the next\n",
        ',,,,,"For information only. Ask an adviser about tax."\n',
    ],
)
def test_a_total_or_a_footer_is_counted_and_left_out(read, below):
    cells = read(HEADER + ROWS + below)
    assert (len(cells), len(cells.faults)) == (2, 0)
    assert not any(line.is_torn for line in cells.open_lines)
    assert read.warnings == [
        "a.csv, line 4 is a total, units or a footer. Such rows are left out (1 row)."
    ]


@pytest.mark.parametrize("units", ["UTC,,,shares,USD", "YYYY-MM-DD,text,text,(n),$", ",,,-,-"])
def test_a_row_of_units_is_no_row_and_no_part_of_the_header(read, units):
    cells = read(f"{HEADER}{units}\n{ROWS}")
    assert (list(cells.frame), len(cells)) == (HEADER.strip().split(","), 2)
    assert "line 2 is a total" in read.warnings[0]


def test_units_are_not_the_header_of_two_columns(read):
    cells = read("date,equity\nyyyy-mm-dd,USD\n2025-03-03,100\n2025-03-04,101\n")
    assert cells.frame["equity"].tolist() == ["100", "101"]


def test_subtotals_of_a_long_file_are_left_out(read):
    assert len(read(HEADER + (ROWS * 700 + "Subtotal,,,4,9\n") * 2)) == 2800
    assert "line 1402 is" in read.warnings[0]
    assert "(2 rows). The other lines: 2803." in read.warnings[0]


@pytest.mark.parametrize(
    "record",
    ["soon,ZZZ,short,3,99", ",ZZZ,short,3,99", ",AAA,,,", "next week,AAA", "March 5 2025,ZZZ,up,,"],
)
def test_a_record_with_a_fault_stays_a_row(read, record):
    assert (len(read(f"{HEADER}{ROWS}{record}\n")), read.warnings) == (3, [])


def test_a_call_with_no_time_on_a_ticker_that_reads_like_a_total_stays_a_row(read):
    assert (len(read(f"{HEADER}{ROWS},SUM,buy,3,99\n{ROWS}")), read.warnings) == (5, [])


def test_a_mark_with_no_date_stays_a_row(read):
    assert len(read("date,equity\n2025-03-03,100\n,40\n")) == 2


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((f"2{unit}", 2) for unit in [" shares", " Shs.", " lots", "BTC", " USDT", " SEK"]),
        ('"1,200.50 USDC"', 1200.5),
        ("(3) units", -3),
        ("85 percent", 0.85),
        ("12 bps", 0.0012),
        ("12 BPS", 0.0012),
        *((f"2{unit}", None) for unit in ["k", " M", " MILLION", " GBX", "p", " DAYS", " days"]),
    ],
)
def test_a_unit_is_dropped_unless_it_changes_the_numbers_size(read, cell, value):
    numbers = read(f"date,n\n2025-03-03,1.5\n2025-03-04,{cell}\n").column("n").numbers()
    assert numbers.values.fillna(0).tolist() == [1.5, value or 0]
    assert numbers.reasons.notna().sum() == (value is None)
