"""The stored bars: Parquet files of one symbol each, named by content and so never overwritten.

A long series has two files: its earlier bars, in whole stretches, and the few after them. One more
day then changes only the second. A `place` names a symbol's files, with a space between them.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, compress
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
    PRICE_FIELDS,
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
# About two months of a stock's minutes. A series of under four is written whole in little time.
STRETCH = 2**14
_FEWEST_STRETCHES = 4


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
        wanted = tuple(fields_to_load(self.resolution, fields))
        # In a large study, a symbol would be pushed out before the next step came to it.
        # The product overstates a study whose series differ in length, hence the margin.
        is_small = self.most_bars * len(self.files) <= 2 * _BARS_KEPT
        read = _read_lately if is_small else read_bars
        bars = read(self.build, self.files[symbol], symbol, wanted)
        return as_loaded(bars, self.resolution, fields)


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


def files_at(place: str) -> list[str]:
    """Returns the names under `build` of a symbol's files, in order of time."""
    return [inner_name(name) for name in place.split()]


def first_file_length(n_bars: int) -> int:
    """Returns how many of a series' bars are in its first file."""
    n_earlier = (n_bars - 1) // STRETCH * STRETCH
    return n_earlier if n_earlier >= _FEWEST_STRETCHES * STRETCH else n_bars


def keeps_first_file(n_before: int, n_after: int) -> bool:
    """Returns whether a series that grows from so many bars to so many keeps its first file."""
    return first_file_length(n_before) == first_file_length(n_after)


def write_bars(
    build: Path, bars: Bars, intact: Collection[str], first_file: str | None
) -> list[str]:
    """Store one symbol's bars, and return their files. No `intact` file is written again.

    `first_file` is the first of them, if that is stored already. Its bars need no hashing then.
    """
    n_first = first_file_length(len(bars))
    first, rest = bars.only(slice(n_first)), bars.only(slice(n_first, None))
    files = [first_file or _write_file(build, first, intact, "lz4")]
    return [*files, write_second_file(build, rest, intact)] if len(rest) else files


def write_second_file(build: Path, bars: Bars, intact: Collection[str]) -> str:
    """Store a long series' last bars. They are few, and written every night, so not compressed."""
    return _write_file(build, bars, intact, "none")


def _write_file(build: Path, bars: Bars, intact: Collection[str], compression: str) -> str:
    columns = _held_columns(bars)
    file = _file_name(bars.symbol, columns)
    if file not in intact:
        data = _as_parquet(bars.symbol, columns, compression)
        # The same content has the same name, so a file is only replaced when it is damaged.
        if not (build / file).is_file() or (build / file).read_bytes() != data:
            write_atomically(build / file, data)
    return file


def read_bars(build: Path, place: str, symbol: str, fields: Sequence[str] = FIELDS) -> Bars:
    """Returns the bars at a place, once their pages have matched their checksums."""
    names = [name for name in FIELDS if name in fields or name == "close"]
    parts = [_read_file(build / file, symbol, ["time", *names]) for file in files_at(place)]
    table = pa.concat_tables(parts, promote_options="default").combine_chunks()
    at = table["time"].to_numpy().view(np.int64)
    held = [name for name in names if table[name].null_count < len(table)]
    return Bars(symbol, at, **{name: table[name].to_numpy() for name in held})


def _read_file(path: Path, symbol: str, columns: list[str]) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True, pre_buffer=False) as file:
            return file.read(columns, use_threads=False).select(columns)
    except (OSError, KeyError, pa.ArrowInvalid) as error:
        # An error number means that the system failed, not the file.
        if getattr(error, "errno", None) and not isinstance(error, FileNotFoundError):
            raise
        raise damaged(path, symbol) from None


@cached(LRUCache(_BARS_KEPT, getsizeof=len), lock=Lock())
def _read_lately(build: Path, place: str, symbol: str, fields: tuple[str, ...]) -> Bars:
    """Returns a place's bars, which a small study's steps then share. Its name is its content's."""
    return read_bars(build, place, symbol, fields)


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
    places = chain(*cached, *(table["file"] for table in kept))
    listed = {build / file for place in places for file in place.split()}
    for path in set((build / FOLDER).glob("*.parquet")) - listed:
        path.unlink(missing_ok=True)


def _held_columns(bars: Bars) -> dict[str, np.ndarray]:
    """Returns the stamps and each field that has a value, with the same bits for every NaN."""
    columns: dict[str, np.ndarray] = {"time": np.ascontiguousarray(bars.at)}
    for name in FIELDS:
        values = getattr(bars, name)
        is_missing = np.True_ if values is None else np.isnan(values)
        if not is_missing.any():
            columns[name] = np.ascontiguousarray(values)
        elif not is_missing.all():
            columns[name] = np.where(is_missing, np.nan, values)
    return columns


def _file_name(symbol: str, columns: Mapping[str, np.ndarray]) -> str:
    content = hashlib.sha256(repr([symbol, *columns]).encode())
    for values in columns.values():
        content.update(values.data)
    return f"{FOLDER}/{content.hexdigest()[:24]}.parquet"


def _as_parquet(symbol: str, columns: Mapping[str, np.ndarray], compression: str) -> bytes:
    n_bars = len(columns["time"])
    arrays = {
        "symbol": pa.DictionaryArray.from_arrays(np.zeros(n_bars, np.int32), [symbol]),
        "time": pa.array(columns["time"], pa.timestamp("ns", "UTC")),
    }
    arrays |= {name: _with_nulls(columns.get(name), n_bars) for name in FIELDS}
    # A column that can't be null is written and read without a flag for each value.
    fields = [pa.field(name, x.type, nullable=x.null_count > 0) for name, x in arrays.items()]
    buffer = pa.BufferOutputStream()
    pq.write_table(
        pa.table(arrays, pa.schema(fields)),
        buffer,
        row_group_size=n_bars,
        write_batch_size=2**16,
        compression=compression,
        # Prices move in ticks, so a long series repeats them. If not, it outgrows the dictionary.
        use_dictionary=["symbol", *PRICE_FIELDS] if n_bars > STRETCH else ["symbol"],
        dictionary_pagesize_limit=2**18,
        column_encoding={"time": "DELTA_BINARY_PACKED"},
        write_statistics=["symbol", "time"],
        write_page_checksum=True,
    )
    data: bytes = buffer.getvalue().to_pybytes()
    return data


def _with_nulls(values: Floats | None, n: int) -> pa.Array:
    if values is None:
        return pa.nulls(n, pa.float64())
    return pa.array(values, from_pandas=bool(np.isnan(values).any()))
