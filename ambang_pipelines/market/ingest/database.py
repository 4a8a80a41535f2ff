"""One DuckDB database for all the threads of a process: opening one takes as long as ten files."""

import weakref
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import duckdb
import pyarrow as pa

from ambang_pipelines.store.database import Connect


class SharedDatabase:
    """Opened at its first query. A copy that is sent to a Dask worker opens its own."""

    def __init__(self, connect: Connect, threads: int = 1) -> None:
        self.connect, self.threads = connect, threads

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.connect, self.threads)

    def query(self, sql: str) -> pa.Table:
        with self._connection.cursor() as cursor:
            return cursor.sql(sql).to_arrow_table()

    @cached_property
    def _connection(self) -> duckdb.DuckDBPyConnection:
        stack = ExitStack()
        weakref.finalize(self, stack.close)
        return stack.enter_context(self.connect()).execute(f"""SET threads = {self.threads}""")
