"""Bars between their source files and their symbols' files, kept so that no source is read twice.

A staging file is Parquet, with the bars of several sources in order of symbol. So a few symbols
are taken from hundreds of them without reading the rest.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.market.bars import FIELDS, Bars
from ambang_pipelines.market.ingest.series import joined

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


def read_staged(paths: Sequence[Path], wanted: Collection[str]) -> Iterator[tuple[Path, int, Bars]]:
    """Yields the parts of the `wanted` symbols, each with its file and its source's key."""
    for path in paths:
        for batch in _batches_with(path, wanted):
            symbols, keys = batch["symbol"], batch["source"].to_numpy()
            names, codes = symbols.dictionary.to_pylist(), symbols.indices.to_numpy()
            changes = np.flatnonzero((np.diff(codes) != 0) | (np.diff(keys) != 0)) + 1
            columns = {name: batch[name].to_numpy() for name in ("at", *FIELDS)}
            for start, end in pairwise([0, *changes.tolist(), len(batch)]):
                if names[codes[start]] in wanted:
                    # A view would keep the batch's other symbols in memory.
                    fields = {name: values[start:end].copy() for name, values in columns.items()}
                    yield path, int(keys[start]), Bars(names[codes[start]], **fields)


def _batches_with(path: Path, wanted: Collection[str]) -> list[pa.RecordBatch]:
    """Returns the file's row groups whose range of symbols meets that of the `wanted`."""
    first, last = min(wanted), max(wanted)
    with pq.ParquetFile(path) as file:
        ranges = (
            file.metadata.row_group(n).column(0).statistics for n in range(file.num_row_groups)
        )
        groups = [
            n
            for n, symbols in enumerate(ranges)
            if not symbols.has_min_max or (symbols.min <= last and symbols.max >= first)
        ]
        return list(filter(len, file.read_row_groups(groups, use_threads=False).to_batches()))


def _by_symbol(parts: list[tuple[int, Bars]]) -> pa.Table:
    keys, bars = zip(*sorted(parts, key=lambda keyed: keyed[1].symbol), strict=True)
    rows = np.repeat(np.arange(len(bars)), [len(part) for part in bars])
    symbols = pa.array([part.symbol for part in bars]).dictionary_encode().take(rows)
    columns = [joined(bars, name) for name in ("at", *FIELDS)]
    return pa.table([symbols, np.array(keys)[rows], *columns], schema=_SCHEMA)
