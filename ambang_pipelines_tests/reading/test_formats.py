"""One small table, saved in every way: each must give the same cells."""

import bz2
import gzip
import io
import json
import lzma
import tracemalloc
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import read_cells, read_head
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.warnings import collecting_warnings

ROWS = [
    {"date": "2024-03-15", "symbol": "NA", "id": 1879000000000000001, "value": 1234.5, "note": "é"},
    {"date": "2024-03-18", "symbol": "V", "id": 1879000000000000002, "value": -0.25, "note": None},
]
CSV = (
    "date,symbol,id,value,note\n"
    "2024-03-15,NA,1879000000000000001,1234.5,é\n"
    "2024-03-18,V,1879000000000000002,-0.25,\n"
)
HEADER, FIRST, SECOND = CSV.splitlines()
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS)
FRAME = pd.DataFrame(ROWS)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


def feather(frame):
    buffer = io.BytesIO()
    frame.to_feather(buffer)
    return buffer.getvalue()


GRID = [
    ["date", "symbol", "id", "value", "note"],
    [datetime(2024, 3, 15), "NA", "1879000000000000001", 1234.5, "é"],
    [datetime(2024, 3, 18), "V", "1879000000000000002", -0.25],
]
SAVED = {
    "plain": CSV,
    "tabs": CSV.replace(",", "\t"),
    "spaces": CSV.replace(",", "  ").replace("-0.25  ", '-0.25  ""'),
    "pipes": CSV.replace(",", "|"),
    "semicolons and decimal commas": CSV.replace(",", ";").replace(".", ","),
    "grouped digits": CSV.replace("1234.5", '"1,234.5"'),
    "windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CSV.replace("\n", "\r"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-le"),
    "accent apart": CSV.replace("é", "e\u0301"),
    "padded": CSV.replace(",", " , "),
    "capitals": CSV.replace(HEADER, HEADER.upper()),
    "title rows": f"Export, March\nMade:,2024-04-01\n\n{CSV}",
    "padded title": f"Export,,,,\n,,,,\n{CSV},,,,\n",
    "declared separator": "sep=;\n" + CSV.replace(",", ";"),
    "comments": f'# a "note, with commas\n{HEADER}\n{FIRST}\n# and, another\n{SECOND}',
    "header as a comment": f"# {CSV}",
    "repeated header": f"{HEADER}\n{FIRST}\n\n{HEADER}\n{SECOND}\n",
    "trailing separator": CSV.replace("\n", ",\n"),
    "short row": CSV.replace("-0.25,", "-0.25"),
    "code fence": f"```csv\n{CSV}```\n",
    "gzip": gzip.compress(CSV.encode()),
    "bzip2": bz2.compress(CSV.encode()),
    "xz": lzma.compress(CSV.encode()),
    "zstd": pa.compress(CSV.encode(), "zstd", asbytes=True),
    "zip": zipped(**{"a.csv": CSV, "__MACOSX/._a.csv": "\0\5"}),
    "zip of two": zipped(b=f"{HEADER}\n{SECOND}", a=f"{HEADER}\n{FIRST}"),
    "json lines": JSONL,
    "json lines with a comment": f"// saved today\n{JSONL}",
    "gzipped json lines": gzip.compress(JSONL.encode()),
    "json array": json.dumps(ROWS, indent=1),
    "json in an envelope": json.dumps({"count": 2, "results": ROWS}),
    "json of columns": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    **{
        f"pandas {way}": FRAME.to_json(orient=way) for way in ("columns", "split", "index", "table")
    },
    "parquet": parquet(pa.Table.from_pylist(ROWS)),
    "arrow": feather(FRAME),
    "xlsx": workbook(calls=GRID),
    "xlsx with a title and notes": workbook(notes=[["Read me"]], calls=[["March"], [], *GRID]),
}


@pytest.fixture
def read(tmp_path):
    def read(content, keep_faults=False, **settings):
        (tmp_path / "a.dat").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cells(
            tmp_path, "a.dat", Reading(**settings), "actions", keep_faults=keep_faults
        )

    return read


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_values(read, way):
    cells = read(SAVED[way])
    assert cells.column("date").dates().required().dt.day.tolist() == [15, 18]
    assert cells.column("symbol").text.tolist() == ["NA", "V"]
    assert cells.column("id").text.tolist() == ["1879000000000000001", "1879000000000000002"]
    assert cells.column("value").numbers().required().tolist() == [1234.5, -0.25]
    assert cells.column("note").text.fillna("blank").tolist() == ["é", "blank"]


def test_lines_count_titles_empty_lines_and_breaks_inside_a_cell(read):
    cells = read('Title\n\ndate,note,n\n2024-03-15,"two\nlines",1\n\n2024-03-18,x,2\n')
    assert cells.places["source_line"].tolist() == [4, 7]
    assert cells.frame["note"][0] == "two\nlines"


def test_a_file_with_no_header_keeps_its_first_row(read):
    cells = read("2004-01-02 00:00:00+00:00,NaN\n2004-01-05 00:00:00+00:00,0.01\n")
    assert (cells.header, list(cells.frame), len(cells)) == ((), ["column1", "column2"], 2)


def test_a_header_of_several_rows_is_joined(read):
    cells = read("Price,Close,Open\nTicker,SPY,SPY\nDate,,\n2024-03-15,2.5,1.5\n")
    assert cells.frame.to_dict("records") == [
        {"Date": "2024-03-15", "Close.SPY": "2.5", "Open.SPY": "1.5"}
    ]


def test_bad_first_rows_are_not_taken_for_the_header(read):
    cells = read("at,symbol,n\nsoon,A,many\nlater,B,few\n" + "2024-03-15,C,1\n" * 3)
    assert (list(cells.frame), len(cells)) == (["at", "symbol", "n"], 5)


def test_a_row_with_too_many_cells_stops_the_read_or_is_listed(read):
    text = "date,value\n2024-03-15,1\n2024-03-18,1,5\n2024-03-19,2\n"
    with pytest.raises(InputError, match=r"a\.dat, line 3: the row has 3 cells"):
        read(text)
    cells = read(text, keep_faults=True)
    assert (len(cells), cells.faults["line"].tolist()) == (2, [3])


@pytest.mark.parametrize("last", ['said "hi"', '27"'])
def test_a_stray_quote_swallows_no_other_row(read, last):
    text = f'date,note\n2024-03-15,"open\n2024-03-18,fine\n2024-03-19,{last}\n'
    cells = read(text, keep_faults=True)
    assert (cells.places["source_line"].tolist(), cells.faults["line"].tolist()) == ([3, 4], [2])
    assert len(read(text.replace(",", "\t"))) == 3


def test_a_torn_line_of_json_costs_only_itself(read):
    cells = read(JSONL + '{"date": "2024-', keep_faults=True)
    assert (len(cells), cells.faults["line"].tolist()) == (2, [3])


def test_json_keeps_its_types_and_nesting(read):
    row = {"at": "2024-03-15", "fields": {"n": 1, "word": "1", "on": True, "none": None}}
    cells = read(json.dumps(row))
    assert cells.objects.tolist() == [row]
    assert cells.column("fields.on").text.tolist() == ["true"]


def test_one_call_with_a_list_of_sources_is_one_row(read):
    assert len(read(json.dumps({"at": "2024-03-15", "sources": [{"n": 1}, {"n": 2}]}))) == 1


NESTED = [
    {"at": "x", "n": 0, "reply": {"calls": [{"t": "A", "n": 1}, {"t": "B", "n": 2}]}},
    {"at": "y", "n": 0, "reply": {"calls": []}},
    {"at": "z", "n": 0, "reply": {"calls": [{"t": "C", "n": 3}]}},
]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, NESTED)),
        parquet(pa.Table.from_pylist(NESTED)),
        pd.DataFrame(NESTED).assign(reply=lambda f: f.reply.map(json.dumps)).to_csv(index=False),
    ],
    ids=["json", "parquet", "json in a cell"],
)
def test_nested_records_inherit_the_fields_around_them(read, content):
    cells = read(content, records="reply.calls")
    assert cells.frame[["at", "t", "n", "parent.n"]].sum(axis=1).tolist() == [
        "xA10",
        "xB20",
        "zC30",
    ]
    assert cells.column("reply.calls.t").name == "t"


def test_an_object_for_each_ticker_gives_rows_with_a_key(read):
    cells = read(json.dumps({"calls": {"A": {"n": 1}, "B": {"n": 2}}}), records="calls")
    assert cells.frame.to_dict("list") == {"key": ["A", "B"], "n": ["1", "2"]}


def test_a_dotted_path_steps_into_lists(read):
    cells = read("\n".join(map(json.dumps, NESTED)))
    assert cells.column("reply.calls[0].t").text.fillna("").tolist() == ["A", "", "C"]


def test_ids_that_pandas_made_floats_are_written_in_full(read):
    cells = read(parquet(pa.table({"id": [123456789012.0, float("nan")]})))
    assert cells.frame["id"].fillna("").tolist() == ["123456789012", ""]


def test_another_code_page_is_read_once_it_is_named(read):
    assert read("n,name\n1,Пётр\n".encode("cp1251"), encoding="cp1251").frame["name"][0] == "Пётр"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("word", ["€", "£5", "é", "ÅÄÖ", "L’Oréal™"])
def test_a_short_western_file_is_read_right(read, word, encoding):
    assert read(f"n,name\n1,{word}\n".encode(encoding)).frame["name"][0] == word


def test_bytes_that_do_not_fit_the_named_encoding_are_refused(read):
    with pytest.raises(InputError, match=r"a\.dat is not utf-8 text"):
        read("n,name\n1,Müller\n".encode("cp1252"), encoding="utf-8")


def test_a_file_with_a_mark_keeps_its_own_encoding(read):
    assert (
        read("n,name\n1,Пётр\n".encode("utf-8-sig"), encoding="cp1251").frame["name"][0] == "Пётр"
    )


@pytest.mark.parametrize("shift", range(4))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_head_that_ends_inside_a_character_keeps_its_encoding(tmp_path, encoding, shift):
    text = "n" * shift + "n,name\n" + "1,🚀🚀🚀🚀🚀🚀🚀\n" * 5000
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_head(tmp_path / "a").encoding.startswith(encoding)


def test_an_empty_file_is_warned_of(read):
    with collecting_warnings() as warnings:
        read("")
    assert "a.dat: the file is empty" in warnings[0]


def test_two_sheets_with_tables_need_a_choice(read):
    content = workbook(march=GRID, april=GRID[:2])
    with pytest.raises(InputError, match='sheet = "march"'):
        read(content)
    assert len(read(content, sheet="april")) == 1


def stray_cell():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "date", 1
    book.save(buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: gzip.compress(CSV.encode())[:-12], "can't be read"),
        (lambda: SAVED["parquet"][:-12], "can't be read"),
        (lambda: SAVED["xlsx"][:-40], "can't be read"),
        (lambda: bytes(range(256)) * 9, "is not a table"),
        (lambda: SAVED["json array"][:-5], "line 14: this is not valid JSON"),
        (lambda: "a,b\n1," + "x" * 2**24, "line 2: the line is longer than"),
        (lambda: '{"a":' * 70 + "1" + "}" * 70, "nested more than 64"),
        (lambda: "\n" * 10_000_001, "10,000,000 lines"),
        (lambda: "[" * 100_000, "nested more than 64"),
        (lambda: json.dumps({f"k{n}": 1 for n in range(20_001)}), "20,000 columns"),
        (lambda: gzip.compress(b"0" * 2**23) * 12, "more than 500 times its size"),
        (stray_cell, "1,048,576 rows of 16,384 columns"),
    ],
)
def test_a_damaged_or_outsize_file_is_refused_by_name(read, content, message):
    with pytest.raises(InputError, match=rf"a\.dat.*{message}"):
        read(content())


def test_a_file_past_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(InputError, match="more than 1 GiB"):
        read_cells(tmp_path, "a.csv", Reading(), "actions")


@given(st.sampled_from(sorted(SAVED)), st.integers(0), st.binary(max_size=3), st.integers(0, 30))
def test_any_damage_gives_cells_or_a_plain_refusal(tmp_path_factory, way, at, noise, lost):
    content = SAVED[way].encode() if isinstance(SAVED[way], str) else SAVED[way]
    at, folder = at % len(content), tmp_path_factory.mktemp("damage")
    (folder / "a").write_bytes(content[:at] + noise + content[at + lost :])
    try:
        cells = read_cells(folder, "a", Reading(), "actions", keep_faults=True)
    except InputError as error:
        assert error.problem.startswith("a")
    else:
        assert len(cells.frame) == len(cells.places) == len(cells.objects)


def test_a_sniff_tells_a_faster_parser_what_it_needs(tmp_path):
    text = "Kurse\n\nZeit;Kurs;Währung\n" + "15.03.2024;1,5;EUR\n" * 10_000
    (tmp_path / "a").write_bytes(gzip.compress(text.encode("cp1252")))
    found = read_head(tmp_path / "a")
    assert (found.format, found.compression, found.encoding) == ("csv", "gz", "cp1252")
    assert (found.separator, found.decimal, found.skip_lines) == (";", ",", 3)
    assert found.frame().iloc[0].to_dict() == {
        "Zeit": "15.03.2024",
        "Kurs": "1,5",
        "Währung": "EUR",
    }


@pytest.mark.parametrize(
    ("start", "message", "most_mb"),
    [
        (b"a,b\n1,", "line 2: the line is longer than 16,777,216", 100),
        (b'[{"a": "', "line 1: the line is longer than 134,217,728", 170),
        (b'{"a": [' * 100, "nested more than 64", 40),
    ],
)
def test_a_huge_line_is_refused_before_it_is_held_whole(tmp_path, start, message, most_mb):
    with (tmp_path / "a").open("wb") as file:
        file.write(start + b"x" * 5000)
        file.truncate(200_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read_cells(tmp_path, "a", Reading(), "actions")
        assert tracemalloc.get_traced_memory()[1] < most_mb * 1e6
    finally:
        tracemalloc.stop()


def test_an_object_with_its_own_time_stays_one_row_beside_its_lists(read):
    call = {"timestamp": "2024-03-15", "dates": ["2024-03-13", "2024-03-14"], "closes": [1, 2]}
    assert len(read(json.dumps(call))) == 1


def test_sheet_names_a_section_of_a_statement(read):
    text = "Trades,Header,a\nTrades,Data,1\nCash,Header,b\nCash,Data,2\nCash,Total,2\n"
    assert read(text, sheet="Cash").column("b").text.tolist() == ["2"]


def test_a_head_does_not_pass_over_a_huge_line(tmp_path):
    (tmp_path / "a").write_text("a,b\n1," + "1" * 2**24)
    with pytest.raises(InputError, match="line 2: the line is longer than"):
        read_head(tmp_path / "a")


def test_a_deeply_nested_where_is_refused(read):
    with pytest.raises(InputError, match="nested more than 64"):
        read(CSV, where="(" * 1500)
    assert len(read(CSV, where=f"symbol <> '{'(' * 1500}'")) == 2
