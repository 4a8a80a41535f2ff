"""Finding columns, and leaving rows out with `where`."""

import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import cells_of, read_cells
from ambang_pipelines.study.inputs import Reading

FIELDS = {"symbol": ["ticker sym"], "at": ["timestamp", "date"], "return": []}


def match(columns, /, **settings):
    found = cells_of(pd.DataFrame(columns), "a.csv", Reading(**settings)).match(FIELDS, ["symbol"])
    return {field: column.text.tolist() for field, column in found.items()}


def test_common_names_match_in_any_case_and_the_better_one_wins():
    columns = {"TICKER": ["A"], "Date": ["d"], "Time Stamp": ["t"]}
    assert match(columns) == {"symbol": ["A"], "at": ["t"]}
    assert match(columns, columns={"at": "date"})["at"] == ["d"]


def test_a_column_of_per_cent_is_not_taken_for_one_of_fractions():
    assert "return" not in match({"symbol": ["A"], "Return (%)": [1.5]})


def test_equally_good_names_are_a_doubt_only_where_they_disagree():
    assert match({"ticker": ["A", None], "sym": [None, "B"]}) == {"symbol": ["A", "B"]}
    with pytest.raises(InputError, match='symbol could be "ticker" or "sym"'):
        match({"ticker": ["A"], "sym": ["B"]})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, r'a\.csv has no column for symbol\. It has "stock"'),
        ({"columns": {"symbol": "stok"}}, 'Did you mean "stock"'),
        ({"columns": {"stock": "symbol"}}, "Write the field first"),
    ],
)
def test_an_absent_column_is_named_with_its_mend(settings, message):
    with pytest.raises(InputError, match=message):
        match({"stock": ["A"]}, **settings)


def test_a_constant_adds_a_column_or_fills_its_blanks():
    assert match({"n": [1]}, constants={"symbol": "A"}) == {"symbol": ["A"]}
    assert match({"Symbol": ["B", None]}, constants={"symbol": "A"}) == {"symbol": ["B", "A"]}


def test_files_may_differ_in_format_and_in_what_they_call_a_field(tmp_path):
    (tmp_path / "1.csv").write_text("ticker,n\nA,1\n")
    (tmp_path / "2.jsonl").write_text('{"N": 2, "Symbol": "B"}\n')
    (tmp_path / "3.csv").write_text("")
    cells = read_cells(tmp_path, ".", Reading(), "actions")
    assert cells.match(FIELDS, ["symbol"])["symbol"].text.tolist() == ["A", "B"]
    assert cells.frame["n"].tolist() == ["1", "2"]

    (tmp_path / "README").write_text("These are my files.\nThey are good.\n")
    with pytest.raises(InputError, match="README has no column for symbol"):
        read_cells(tmp_path, ".", Reading(), "actions").match(FIELDS, ["symbol"])


TABLE = pd.DataFrame(
    {
        "action": ["BUY", "SELL", None],
        "score": ["9", "10", "2,5"],
        "at": ["30/04/2024", "02/05/2024", "13/05/2024"],
        "id": ["1879000000000000001", "1879000000000000002", "3"],
        "live": ["True", "False", "True"],
        "meta.model": ["a", "b", "o'neil"],
        'say "hi"; --': ["x", "y", "y"],
    }
)


@pytest.mark.parametrize(
    ("where", "lines"),
    [
        ("ACTION = 'BUY'", [1]),
        ("action <> 'BUY'", [2]),
        ("direction = 'SELL'", [2]),
        ("score > 9", [2]),
        ("\"at\" >= '2024-05-01'", [2, 3]),
        ("\"at\" LIKE '%/04/%' AND score > 3", [1]),
        ("id = 1879000000000000002", [2]),
        ("live AND meta.model = 'o''neil'", [3]),
        ('"say ""hi""; --" = \'x\'', [1]),
    ],
)
def test_where_compares_values_as_what_they_are(where, lines):
    cells = cells_of(TABLE, "a.csv", Reading(where=where, columns={"direction": "action"}))
    assert (cells.places["source_line"].tolist(), cells.filtered) == (lines, 3 - len(lines))


@pytest.mark.parametrize(
    "where",
    [
        "acton = 'BUY'",
        "action = ",
        "action IN (SELECT * FROM read_csv('{folder}/other.csv'))",
        "action IN (FROM '{folder}/other.csv')",
        "true; COPY (SELECT 1) TO '{folder}/written.csv'",
    ],
)
def test_where_is_one_condition_and_reaches_no_other_file(tmp_path, where):
    (tmp_path / "other.csv").write_text("action\nBUY\n")
    with pytest.raises(InputError, match=r"where can't be applied to a\.csv"):
        cells_of(TABLE, "a.csv", Reading(where=where.format(folder=tmp_path)))
    assert not (tmp_path / "written.csv").exists()
