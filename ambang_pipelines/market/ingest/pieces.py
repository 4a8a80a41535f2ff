"""Pieces: what one source file holds of one symbol, kept so that no source is read twice.

A source's pieces lie end to end in one file. Merging a symbol takes a few hundred rows from each
of hundreds of such files, and a Parquet footer would cost more to read than the rows.
"""

import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from ambang_pipelines.market.bar_store import damaged
from ambang_pipelines.market.bars import FIELDS, Bars


class Piece(NamedTuple):
    """`fields` has a bit for each of `FIELDS` that the piece holds."""

    offset: int
    size: int
    n_bars: int
    fields: int
    checksum: int


def append_piece(file: BinaryIO, bars: Bars) -> Piece:
    held = {n: x for n, name in enumerate(FIELDS) if (x := getattr(bars, name)) is not None}
    columns = np.concatenate([bars.at.view(np.float64), *held.values()])
    data = pa.compress(columns, "lz4_raw", asbytes=True)
    piece = Piece(file.tell(), len(data), len(bars), sum(1 << n for n in held), zlib.crc32(data))
    file.write(data)
    return piece


def read_piece(path: Path, symbol: str, piece: Piece) -> Bars:
    try:
        with path.open("rb", buffering=0) as file:
            file.seek(piece.offset)
            data = file.read(piece.size)
    except FileNotFoundError:
        data = b""
    if zlib.crc32(data) != piece.checksum:
        raise damaged(path, symbol)
    names = [name for n, name in enumerate(FIELDS) if piece.fields >> n & 1]
    plain = pa.decompress(data, 8 * piece.n_bars * (1 + len(names)), "lz4_raw")
    at, *columns = np.frombuffer(plain, np.float64).reshape(-1, piece.n_bars)
    return Bars(symbol, at.view(np.int64), **dict(zip(names, columns, strict=True)))
