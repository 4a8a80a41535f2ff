"""Dagster's SQLite event log, with its connections kept open.

The stock one makes a new engine for each event, compiles its SQL again, and checkpoints the file
on closing: over half the time of a small run. This one writes the same files.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

_INDEX = "index"
_BUSY_SECONDS = 30


class OpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def run_connection(self, run_id: str | None = None) -> AbstractContextManager[Connection]:
        return self._kept(str(run_id))

    def index_connection(self) -> AbstractContextManager[Connection]:
        return self._kept(_INDEX)

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()

    @cached_property
    def _engines(self) -> dict[str, Engine]:
        return {}

    @contextmanager
    def _kept(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            # The first connection is the stock one, which creates the tables.
            with super().index_connection() if shard == _INDEX else super().run_connection(shard):
                pass
            url = self.conn_string_for_shard(shard)
            self._engines[shard] = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
            # With a write-ahead log, a power cut can then cost the last events, but never the file.
            event.listen(
                self._engines[shard], "connect", lambda db, _: db.execute("PRAGMA synchronous = 1")
            )
        with self._engines[shard].begin() as connection:
            yield connection
