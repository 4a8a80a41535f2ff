"""Databases for the tests, and reading them as a study would."""

import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest
import sqlalchemy as sa

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import read_cells
from ambang_pipelines.study.inputs import SignalSettings

CALLS = """
create table calls (id integer, symbol text, confidence double precision);
insert into calls values (1, 'NA', 0.8), (2, 'MSFT', null);
"""
CALLS_AS_TEXT = [["1", "NA", "0.8"], ["2", "MSFT", None]]


def execute(file, script):
    """Runs the script in a SQLite file, or in a DuckDB file if that is its suffix."""
    if file.suffix == ".duckdb":
        with duckdb.connect(file) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(script)


def put(target, table, frame: pd.DataFrame):
    """Saves a frame with its types, in a file or at a URL."""
    if getattr(target, "suffix", "") == ".duckdb":
        with duckdb.connect(target) as connection:
            connection.from_df(frame).create(table)
    elif isinstance(target, str):
        frame.to_sql(table, sa.create_engine(target, poolclass=sa.NullPool), index=False)
    else:
        # SQLite has no type for times.
        times = frame.select_dtypes(["datetime", "datetimetz"])
        as_text = times.map(pd.Timestamp.isoformat, na_action="ignore")
        with closing(sqlite3.connect(target)) as connection:
            frame.assign(**as_text).to_sql(table, connection, index=False)


def cells(folder, **settings):
    reading = SignalSettings(**settings)
    return read_cells(folder, reading.path, reading, "signals")


def rows(folder, **settings):
    frame = cells(folder, **settings).frame
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def refusal(folder, **settings):
    with pytest.raises(InputError) as raised:
        cells(folder, **settings)
    return str(raised.value)
