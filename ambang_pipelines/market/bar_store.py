"""The stored bars: one Parquet file per symbol, named by its content and so never overwritten."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from cachetools import LRUCache, cached

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bars import (
    FIELDS,
    Bars,
    BarSource,
    Resolution,
    as_loaded,
    fields_to_load,
)
from ambang_pipelines.market.stamps import NO_STAMP, Floats, to_stamps
from ambang_pipelines.store.containment import inner_name, links_in
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.parts import StoredTable
from ambang_pipelines.study.bars import PriceBasis

Kind = Literal["bars", "daily_bars"]

FOLDER = "bars"
CACHE = "bars/cache"
# In each section's cache: the stored files that its next ingest needs, one on each line.
IN_USE = "in-use"
# About 40 MB.
_BARS_KEPT = 1_500_000


@dataclass(frozen=True, eq=False)
class StoredBars:
    """A `BarSource` over the files of the `bar_files` table."""

    build: Path
    files: Mapping[str, str]
    resolution: Resolution
    prices: PriceBasis
    last_at: Mapping[str, int]
    downloaded_to: Mapping[str, int]
    most_bars: int

    def load(self, symbol: str, fields: Sequence[str] = ("open", "close")) -> Bars:
        if symbol not in self.files:
            return Bars.none(symbol)
        file = self.build / inner_name(self.files[symbol])
        wanted = tuple(fields_to_load(self.resolution, fields))
        return as_loaded(_read_lately(file, symbol, wanted), self.resolution, fields)


class BarStore(StoredTable):
    """The stored bars, by way of the `bar_files` table that lists them."""

    @classmethod
    def of(cls, build: Path, bar_files: pd.DataFrame) -> "BarStore":
        return cls(build, lambda: bar_files)

    def open(self, kind: Kind = "bars") -> BarSource:
        """Returns the bars of one section of ambang.toml. None is read until a symbol is loaded."""
        rows = self.read()
        is_its = rows["kind"].to_numpy() == kind

        def column(name: str) -> list[Any]:
            return list(compress(rows[name].tolist(), is_its))

        def stamps(name: str) -> dict[str, int]:
            pairs = zip(symbols, to_stamps(rows[name])[is_its].tolist(), strict=True)
            return {symbol: stamp for symbol, stamp in pairs if stamp != NO_STAMP}

        symbols = column("symbol")
        return StoredBars(
            build=self.folder,
            files=dict(zip(symbols, column("file"), strict=True)),
            resolution=next(iter(column("resolution")), "minute" if kind == "bars" else "daily"),
            prices=next(iter(column("prices")), "raw"),
            last_at=stamps("last_at"),
            downloaded_to=stamps("downloaded_to"),
            most_bars=max(column("n_bars"), default=0),
        )


def write_bars(build: Path, bars: Bars) -> str:
    """Store one symbol's bars. Returns the file's name under `build`."""
    symbol = pa.DictionaryArray.from_arrays(np.zeros(len(bars), np.int32), [bars.symbol])
    columns = {"symbol": symbol, "time": pa.array(bars.at, pa.timestamp("ns", "UTC"))}
    columns |= {name: _with_nulls(getattr(bars, name), len(bars)) for name in FIELDS}
    # A column that can't be null is written and read without a flag for each value.
    fields = [pa.field(name, x.type, nullable=x.null_count > 0) for name, x in columns.items()]
    buffer = pa.BufferOutputStream()
    pq.write_table(
        pa.table(columns, pa.schema(fields)),
        buffer,
        row_group_size=len(bars),
        write_batch_size=2**16,
        compression="lz4",
        use_dictionary=["symbol"],
        column_encoding={"time": "DELTA_BINARY_PACKED"},
        write_statistics=["symbol", "time"],
        write_page_checksum=True,
    )
    data = buffer.getvalue().to_pybytes()
    file = f"{FOLDER}/{hashlib.sha256(data).hexdigest()[:24]}.parquet"
    # The same content has the same name, so a file is only ever replaced when it is damaged.
    if not (build / file).is_file() or (build / file).read_bytes() != data:
        write_atomically(build / file, data)
    return file


def read_bars(path: Path, symbol: str, fields: Sequence[str] = FIELDS) -> Bars:
    """Returns a stored file's bars, once its pages have matched their checksums."""
    names = [name for name in FIELDS if name in fields or name == "close"]
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read(["time", *names], use_threads=False)
        at = table["time"].to_numpy().view(np.int64)
        held = [name for name in names if table[name].null_count < len(table)]
    except (OSError, KeyError, pa.ArrowInvalid) as error:
        # An error number means that the system failed, not the file.
        if getattr(error, "errno", None) and not isinstance(error, FileNotFoundError):
            raise
        raise damaged(path, symbol) from None
    return Bars(symbol, at, **{name: table[name].to_numpy() for name in held})


@cached(LRUCache(_BARS_KEPT, getsizeof=len), lock=Lock())
def _read_lately(path: Path, symbol: str, fields: tuple[str, ...]) -> Bars:
    """Returns a file's bars, which a small study's steps then share. Its name is its content's."""
    return read_bars(path, symbol, fields)


def damaged(path: Path, symbol: str) -> InputError:
    """Removes the file: damage that leaves its size and time alone would outlast every run."""
    with suppress(OSError):
        # `ambang explain` gets here without the study's lock.
        if not any(links_in(Path(path.anchor), str(path))):
            path.unlink()
    return InputError(
        f"{path}, the stored bars of {symbol}, is missing or damaged.",
        "`ambang run` makes it again; the records are not affected.",
    )


def prune(build: Path, kept: Iterable[pd.DataFrame]) -> None:
    """Delete the stored bars that neither these `bar_files` tables nor the next ingest needs."""
    cached = (path.read_text("latin-1").split() for path in (build / CACHE).glob(f"*/{IN_USE}"))
    listed = {build / file for files in (*cached, *(t["file"] for t in kept)) for file in files}
    for path in set((build / FOLDER).glob("*.parquet")) - listed:
        path.unlink(missing_ok=True)


def _with_nulls(values: Floats | None, n: int) -> pa.Array:
    if values is None:
        return pa.nulls(n, pa.float64())
    return pa.array(values, from_pandas=bool(np.isnan(values).any()))
