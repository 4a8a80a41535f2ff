"""Dagster's SQLite event log, with its connections kept open.

The stock one makes a new engine for each event, compiles its SQL again, and checkpoints the file
on closing: over half the time of a small run. This one writes the same files. It leaves out the
events that only say that a table was handed to a step or stored, which are half of them all.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any

import dagster as dg
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import SqlEventLogStorageMetadata
from sqlalchemy import Connection, Engine, create_engine, event, inspect

_INDEX = "index"
_BUSY_SECONDS = 30
_LEFT_OUT = {dg.DagsterEventType[name] for name in ("LOADED_INPUT", "STEP_INPUT", "HANDLED_OUTPUT")}


class OpenEventLog(SqliteEventLogStorage):
    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OpenEventLog":
        return cls(inst_data=inst_data, **config_value)

    def store_event(self, event: dg.EventLogEntry) -> None:
        if event.dagster_event_type not in _LEFT_OUT:
            super().store_event(event)
        if event.dagster_event and event.dagster_event.asset_key:
            self._records.pop(event.dagster_event.asset_key, None)

    def get_asset_records(self, asset_keys: Sequence[dg.AssetKey] | None = None) -> Sequence[Any]:
        """Each step asks for those of its inputs. Under the study's lock, only we change them."""
        if not asset_keys:
            return super().get_asset_records(asset_keys)
        unknown = [key for key in asset_keys if key not in self._records]
        if unknown:
            found = super().get_asset_records(unknown)
            self._records |= {record.asset_entry.asset_key: record for record in found}
        return [self._records[key] for key in asset_keys if key in self._records]

    def has_table(self, table_name: str) -> bool:
        return table_name in self._index_tables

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

    @cached_property
    def _records(self) -> dict[dg.AssetKey, Any]:
        return {}

    @cached_property
    def _index_tables(self) -> list[str]:
        with self.index_connection() as connection:
            return inspect(connection).get_table_names()

    @contextmanager
    def _kept(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            self._engines[shard] = self._opened(shard)
        with self._engines[shard].begin() as connection:
            yield connection

    def _opened(self, shard: str) -> Engine:
        url = self.conn_string_for_shard(shard)
        engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS})
        # With a write-ahead log, a power cut can then cost the last events, but never the file.
        event.listen(engine, "connect", lambda db, _: db.execute("PRAGMA synchronous = 1"))
        if shard != _INDEX:
            # The stock class also notes the latest migration, which it does when it opens the file.
            with engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                SqlEventLogStorageMetadata.create_all(connection)
        return engine
