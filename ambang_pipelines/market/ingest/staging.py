"""Bars between their source files and their symbols' files, kept so that no source is read twice.

A staging file is Parquet, with the bars of several sources in order of symbol. So DuckDB takes a
few symbols from hundreds of them without reading the rest.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.market.bars import FIELDS, Bars
from ambang_pipelines.market.ingest.series import joined
from ambang_pipelines.store.database import connect, quote_path

SORTED_AT_ONCE = 2**20
_SCHEMA = pa.schema(
    {"symbol": pa.dictionary(pa.int32(), pa.string()), "source": pa.int64(), "at": pa.int64()}
    | dict.fromkeys(FIELDS, pa.float64())
)


def write_staged(path: Path, parts: Iterable[tuple[int, Bars]]) -> None:
    """Each part comes with the key of its source."""
    options = {"use_dictionary": ["symbol", "source"], "write_statistics": ["symbol"]}
    with pq.ParquetWriter(path, _SCHEMA, compression="lz4", **options) as writer:
        waiting, n_bars = [], 0
        for key, part in parts:
            waiting.append((key, part))
            n_bars += len(part)
            if n_bars >= SORTED_AT_ONCE:
                writer.write_table(_by_symbol(waiting), row_group_size=2**14)
                waiting, n_bars = [], 0
        if waiting:
            writer.write_table(_by_symbol(waiting), row_group_size=2**14)


def read_staged(paths: Sequence[Path], wanted: Sequence[str]) -> Iterator[tuple[Path, int, Bars]]:
    """Yields the parts of the `wanted` symbols, each with its file and its source's key."""
    if not paths:
        return
    listed, marks = ", ".join(map(quote_path, paths)), ", ".join("?" * len(wanted))
    with connect() as connection:
        # The pool runs several of these at once.
        connection.execute("SET threads = 1")
        table = connection.sql(
            f"SELECT file_index, * FROM read_parquet([{listed}], hive_partitioning = false) "
            f"WHERE symbol BETWEEN ? AND ? AND symbol IN ({marks})",
            params=[min(wanted), max(wanted), *wanted],
        ).to_arrow_table()
    for batch in filter(len, table.to_batches()):
        symbols = batch["symbol"].dictionary_encode()
        files, keys = batch["file_index"].to_numpy(), batch["source"].to_numpy()
        changes = np.diff(symbols.indices) != 0
        changes |= (np.diff(files) != 0) | (np.diff(keys) != 0)
        columns = {name: batch[name].to_numpy(zero_copy_only=False) for name in ("at", *FIELDS)}
        for start, end in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(batch)]):
            fields = {name: values[start:end] for name, values in columns.items()}
            yield paths[files[start]], int(keys[start]), Bars(symbols[start].as_py(), **fields)


def _by_symbol(parts: list[tuple[int, Bars]]) -> pa.Table:
    keys, bars = zip(*sorted(parts, key=lambda keyed: keyed[1].symbol), strict=True)
    rows = np.repeat(np.arange(len(bars)), [len(part) for part in bars])
    symbols = pa.array([part.symbol for part in bars]).dictionary_encode().take(rows)
    columns = [joined(bars, name) for name in ("at", *FIELDS)]
    return pa.table([symbols, np.array(keys)[rows], *columns], schema=_SCHEMA)
