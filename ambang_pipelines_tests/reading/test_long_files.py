"""A long file is split by Arrow if it is even, and must give what the line-by-line reader does."""

import pandas as pd
import pytest

from ambang_pipelines.reading import delimited
from ambang_pipelines.reading.sheet import text_column

HEADER = "date,symbol,note,value\n"
ROW = "2024-03-15,NA,plain,1.5\n"
ODD_LINES = {
    "nothing": ROW,
    "quoted cells": '2024-03-18,"V","said ""hi"", twice",""\n',
    "padded cells": "2024-03-18 , V , é ,2\n",
    "a padded quote": '2024-03-18,V, "a",2\n',
    "a break in a cell": '2024-03-18,V,"two\nlines",2\n',
    "a stray quote": '2024-03-18,V,"open,2\n',
    "text after a quote": '2024-03-18,V,"a"b,2\n',
    "a short row": "2024-03-18,V\n",
    "a long row": "2024-03-18,V,a,2,3\n",
    "an empty line": "\n",
    "an empty row": ",,,\n",
    "a comment": "# a,b,c,d\n",
    "the header again": HEADER,
}


def as_read(text):
    sheet = delimited.read_delimited("a.csv", text, growing=True)
    frame = pd.DataFrame({name: text_column(cells) for name, cells in sheet.columns.items()})
    return frame.to_csv(), list(sheet.lines), sheet.faults, sheet.open_line, sheet.decimal


@pytest.mark.parametrize("end", ["", ROW.strip(), "2024-03-18,V"])
@pytest.mark.parametrize("odd", ODD_LINES)
def test_both_ways_of_splitting_agree(monkeypatch, odd, end):
    text = "Title\n" + HEADER + ROW * 500 + ODD_LINES[odd] + ROW * 300 + end
    line_by_line = as_read(text)
    monkeypatch.setattr(delimited, "_LONG_FROM", 500)
    assert as_read(text) == line_by_line


def test_an_even_file_is_not_split_line_by_line():
    sheet = delimited.read_delimited("a.csv", HEADER + ROW * 3000 + ODD_LINES["quoted cells"])
    assert sheet.lines == range(2, 3003)
    assert sheet.columns["note"][-1].as_py() == 'said "hi", twice'
