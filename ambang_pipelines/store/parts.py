"""Tables as Parquet files that are named by their content, and so never overwritten."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ambang_pipelines.errors import InputError
from ambang_pipelines.store.files import sha256_of, write_atomically
from ambang_pipelines.store.manifest import Manifest, Part

if TYPE_CHECKING:
    from ambang_pipelines.store.table import Table

# Every table of a draft run carries this column, so that the stamp survives any export.
DRAFT_COLUMN = "draft_stamp"
UNVERIFIED = "UNVERIFIED"

_ARROW_TYPES = {
    "VARCHAR": pa.large_string(),
    "DOUBLE": pa.float64(),
    "BIGINT": pa.int64(),
    "BOOLEAN": pa.bool_(),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
    "DATE": pa.date32(),
}
_LASTING_TYPES = {"str", "float64", "int64", "bool", "datetime64[us, UTC]"}
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class Tables:
    """The tables of one manifest. They stay as they are, whatever is published later."""

    folder: Path
    manifest: Manifest

    def read(self, table: "Table") -> pd.DataFrame:
        """A table that the study does not make is empty. One that was skipped is an error."""
        if table.name in self.manifest.skipped:
            raise was_skipped(table.name)
        return read_parts(self.folder, table, self.manifest.parts_of(table.name))


def read_parts(
    folder: Path, table: "Table", parts: Iterable[Part], columns: list[str] | None = None
) -> pd.DataFrame:
    frames = [load_part(folder, part, columns) for part in parts]
    if not frames:
        return table.empty()
    rows = pa.concat_tables(frames)
    rows = rows.select([name for name in rows.column_names if name != DRAFT_COLUMN])
    frame = rows.to_pandas(date_as_object=False, use_threads=False)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        # pandas would hold these as floats or objects, and round a long integer.
        if column.null_count and column.type in _NULLABLE:
            frame[name] = column.to_pandas(types_mapper=_NULLABLE.get)
    return table.typed(frame)


def reads_back_as_it_is(table: "Table", frame: pd.DataFrame) -> bool:
    """Returns whether `read_parts` would give this frame. Only an extra column can change type."""
    extra = frame.dtypes.tolist()[len(table.columns) :]
    return all(str(dtype) in _LASTING_TYPES for dtype in extra)


def load_part(folder: Path, part: Part, columns: list[str] | None = None) -> pa.Table:
    """Returns the part's rows, once its bytes have matched their hash."""
    try:
        data = (folder / part.file).read_bytes()
    except FileNotFoundError:
        data = b""
    if hashlib.sha256(data).hexdigest() != part.sha256:
        raise damaged(folder, part)
    return pq.ParquetFile(pa.BufferReader(data)).read(columns, use_threads=False)


def was_skipped(name: str) -> InputError:
    return InputError(
        f"The last run was a quick one, and skipped the table {name}.",
        "`ambang run STUDY`, without --quick, computes it.",
    )


def damaged(folder: Path, part: Part) -> InputError:
    return InputError(
        f"{folder / part.file} is missing or damaged.",
        "`ambang run` makes it again; the records are not affected.",
    )


def is_whole(folder: Path, part: Part) -> bool:
    path = folder / part.file
    return path.is_file() and sha256_of(path) == part.sha256


def write_part(
    folder: Path, table: "Table", frame: pd.DataFrame, horizon: str | None, *, draft: bool
) -> Part:
    """Store a frame that conforms to `table`. It counts only once a manifest lists it."""
    rows = _as_arrow(table, frame)
    if draft:
        rows = rows.append_column(DRAFT_COLUMN, pa.repeat(UNVERIFIED, len(rows)))

    buffer = pa.BufferOutputStream()
    pq.write_table(
        rows.combine_chunks(),
        buffer,
        compression="zstd",
        use_dictionary=[field.name for field in rows.schema if _repeats_its_values(field)],
        # They would let a reader skip row groups, and a part has only one for each million rows.
        write_statistics=False,
    )
    data = buffer.getvalue().to_pybytes()
    sha256 = hashlib.sha256(data).hexdigest()
    file = f"tables/{table.name}/{f'{horizon}-' if horizon else ''}{sha256[:20]}.parquet"
    # The same content has the same name, so a file is only ever replaced when it is damaged.
    if not (folder / file).is_file() or sha256_of(folder / file) != sha256:
        write_atomically(folder / file, data)
    return Part(table=table.name, horizon=horizon, file=file, sha256=sha256, rows=len(frame))


def _repeats_its_values(field: pa.Field) -> bool:
    is_text = pa.types.is_large_string(field.type) or pa.types.is_dictionary(field.type)
    return is_text and not field.name.endswith("_id")


def _as_arrow(table: "Table", frame: pd.DataFrame) -> pa.Table:
    """Returns the frame as it is stored. Most studies leave most tables empty, so that is quick."""
    kinds = {name: _ARROW_TYPES[column.kind] for name, column in table.columns.items()}
    if frame.empty and list(frame) == list(kinds):
        return pa.table({name: pa.nulls(0, kind) for name, kind in kinds.items()})
    columns = {name: pa.array(values, from_pandas=True) for name, values in frame.items()}
    days = [name for name, kind in kinds.items() if kind == pa.date32()]
    return pa.table(columns | {name: columns[name].cast(pa.date32()) for name in days})


@dataclass(frozen=True, eq=False)
class StoredTable:
    """A table that is read only when asked for. The files that it names are under `folder`.

    `read()` gives it whole. `read(columns)` gives at least those, and may spare the rest.
    """

    folder: Path
    read: Callable[..., pd.DataFrame]


class DeferredFrame(StoredTable):
    """Stands in for a step's frame, which is read only if the step turns out to be needed."""
