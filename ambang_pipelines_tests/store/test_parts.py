import duckdb
import pandas as pd
import pytest

from ambang_pipelines.errors import InputError
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.report.views import write_database
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.parts import Tables, write_part
from ambang_pipelines.store.table import (
    SchemaError,
    Table,
    day,
    flag,
    instant,
    integer,
    number,
    text,
)

KINDS = Table(
    "kinds",
    "One row per test.",
    {
        "name": text("A.", among=["NA", "b"]),
        "share": number("B.", low=0, high=None, null=True),
        "n": integer("C.", null=True),
        "yes": flag("D."),
        "at": instant("E.", null=True),
        "on": day("F.", null=True),
    },
    key=("name",),
)
ROWS = pd.DataFrame(
    {
        "name": ["NA", "b"],
        "share": [0.1, None],
        "n": pd.array([1879000000000000001, None]),
        "yes": [True, False],
        "at": pd.to_datetime(["2026-06-08T13:30:00.000001Z", None]),
        "on": pd.to_datetime(["2026-06-08", None]),
    }
)


def stored(folder):
    part = write_part(folder, KINDS, KINDS.conform(ROWS), None, draft=False)
    return Tables(folder, Manifest(parts={"kinds": part}))


def test_every_kind_of_column_comes_back_as_it_went(tmp_path):
    pd.testing.assert_frame_equal(stored(tmp_path).read(KINDS), ROWS, check_dtype=False)


@pytest.mark.parametrize("name", ["plain", "it's [odd]*", "name=value"])
def test_sql_sees_the_declared_types_in_a_folder_of_any_name(tmp_path, name):
    tables = stored(tmp_path / name)
    write_database(tables)
    with duckdb.connect(tables.folder / "ambang.duckdb", read_only=True) as db:
        types = [row[1] for row in db.sql("describe kinds").fetchall()]
    assert types == ["VARCHAR", "DOUBLE", "BIGINT", "BOOLEAN", "TIMESTAMP WITH TIME ZONE", "DATE"]


def test_a_truncated_file_is_named_and_the_next_write_mends_it(tmp_path):
    tables = stored(tmp_path)
    (file,) = tmp_path.rglob("*.parquet")
    written = file.stat().st_ino
    assert stored(tmp_path) == tables
    assert file.stat().st_ino == written

    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{file.name} is missing or damaged"):
        tables.read(KINDS)
    assert len(stored(tmp_path).read(KINDS)) == 2


@pytest.mark.parametrize(
    "fault",
    [
        {"name": ["b", "b"]},
        {"name": ["b", "c"]},
        {"name": ["b", None]},
        {"share": [-1, 0]},
        {"share": [float("inf"), 0]},
        {"n": [1.5, 1]},
        {"yes": [True, None]},
        {"at": pd.to_datetime(["2026-06-08", "2026-06-09"])},
        {"undeclared": [1, 2]},
    ],
    ids=str,
)
def test_a_frame_that_breaks_its_schema_is_refused(fault):
    with pytest.raises(SchemaError):
        KINDS.conform(ROWS.assign(**fault))


def test_a_frame_that_lacks_a_column_is_refused():
    with pytest.raises(SchemaError, match="share is missing"):
        KINDS.conform(ROWS.drop(columns="share"))


def test_a_funnel_that_does_not_add_up_is_refused():
    with pytest.raises(SchemaError, match="adds up"):
        FUNNEL.conform(pd.DataFrame({"stage": ["rows", "equities"], "n": [3, 2]}))


@pytest.mark.parametrize("table", all_tables().values(), ids=lambda table: table.name)
def test_every_table_describes_itself(table):
    assert table.description.startswith("One row")
    assert all(column.description for column in table.columns.values())
    assert set(table.key) <= set(table.columns)
