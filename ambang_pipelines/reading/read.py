"""Files of any format, and databases, to `Cells`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import name_key
from ambang_pipelines.reading.ambiguity import under
from ambang_pipelines.reading.cells import Cells
from ambang_pipelines.reading.databases import database_rows
from ambang_pipelines.reading.decision_log import decision_sheet, is_decision_log
from ambang_pipelines.reading.delimited import read_delimited
from ambang_pipelines.reading.json_tables import read_json
from ambang_pipelines.reading.nested import object_sheet
from ambang_pipelines.reading.open_lines import open_object, without_half_character
from ambang_pipelines.reading.path_sources import PATH_SOURCE, PLACE, source_in_path
from ambang_pipelines.reading.sheet import Sheet, as_text, text_column
from ambang_pipelines.reading.typed import frame_sheet, read_arrow
from ambang_pipelines.reading.unpack import Content, is_json, unpack
from ambang_pipelines.reading.web_pages import is_page, read_page
from ambang_pipelines.reading.where import rows_where
from ambang_pipelines.reading.workbooks import read_workbook
from ambang_pipelines.study.inputs import DatabaseSettings, Reading, SignalSettings
from ambang_pipelines.study.paths import Inputs, match_files, require_files, shown
from ambang_pipelines.warnings import warn
from ambang_pipelines.wording import listing


def read_cells(
    inputs: Path | Inputs,
    path: str,
    reading: Reading,
    section: str,
    *,
    keep_faults: bool = False,
    comments: bool = False,
    growing: bool = False,
) -> Cells:
    """Returns every row of the files, databases or frame at `path`. `section` has their settings.

    With `comments`, every line that starts with # is one, even if it looks like a row. With
    `growing`, a half-written last line is no row and no fault: `Cells.open_lines` has it.
    """
    inputs = Inputs(inputs) if isinstance(inputs, Path) else inputs
    databases = _databases_at(inputs, path, reading, section)
    if path in inputs.frames:
        return cells_of(inputs.frames[path], path.strip("<>"), reading, section)
    if databases:
        files = match_files(inputs.folder, path)
        files = [file for file in files if shown(inputs.folder, file) not in databases]
    else:
        files = require_files(inputs.folder, path, section)
    return read_files(
        inputs,
        files,
        reading,
        section,
        keep_faults=keep_faults,
        comments=comments,
        growing=growing,
        databases=databases,
    )


def _databases_at(inputs: Inputs, path: str, reading: Reading, section: str) -> dict[str, Sheet]:
    if not (isinstance(reading, DatabaseSettings) and reading.path == path):
        return {}
    databases = database_rows(inputs, reading, section)
    if (reading.table or reading.query) and not databases and inputs.has(path):
        setting = "table" if reading.table else "query"
        raise InputError(
            f"{path} is no SQLite or DuckDB file, and only a database takes {setting}.",
            f"Remove {setting}{under(section)}. To keep some rows of any file, set where.",
        )
    return databases


def read_files(
    inputs: Path | Inputs,
    files: Iterable[Path],
    reading: Reading,
    section: str,
    *,
    keep_faults: bool = False,
    comments: bool = False,
    growing: bool = False,
    databases: Mapping[str, Sheet] | None = None,
) -> Cells:
    """Like `read_cells`, for files that are already found, and `databases` that are already read.

    Their names are relative.
    """
    inputs = Inputs(inputs) if isinstance(inputs, Path) else inputs
    names = {file: shown(inputs.folder, file) for file in files}
    parsed = {} if inputs.sheets is None else inputs.sheets
    sheets = []
    for file, name in names.items():
        key = (file, reading.sheet, reading.records, reading.encoding, comments, growing)
        if key not in parsed:
            parsed[key] = [
                read_sheet(content, reading, comments=comments, growing=growing)
                for content in unpack(file, name)
            ]
        sheets += parsed[key]
    if databases:
        sheets += [_with_records(sheet, reading) for sheet in databases.values()]
        sheets.sort(key=lambda sheet: sheet.name.split("/"))
    empty = [name for file, name in names.items() if not file.stat().st_size]
    if empty:
        warn(f"{listing(empty)}: the file is empty, as a failed export is. No row is read from it.")
    for sheet in sheets:
        if sheet.notes:
            warn(sheet.notes_left_out())
    cells = _combine(sheets, reading, section)
    if len(cells.faults) and not keep_faults:
        file, line, value, reason = cells.faults.iloc[0]
        raise InputError(
            f"{file}, line {line}: the row {reason} ({value[:80]}).",
            "Mend the row, or remove it. A cell that holds the separator goes in double quotes.",
        )
    return cells


def cells_of(
    frame: pd.DataFrame, name: str, reading: Reading | None = None, section: str = ""
) -> Cells:
    """Returns a frame in memory, read as a file called `name` would be. Its lines count from 1."""
    reading = reading or Reading()
    return _combine([_with_records(frame_sheet(name, frame), reading)], reading, section)


def read_sheet(
    content: Content, reading: Reading, *, comments: bool = False, growing: bool = False
) -> Sheet:
    if content.binary_format == "xlsx":
        return _with_records(read_workbook(content, reading.sheet, comments=comments), reading)
    if content.binary_format:
        return read_arrow(content, reading.records)
    # A packed file that breaks off can't be unpacked at all.
    growing = growing and not content.compression
    if growing and not reading.encoding:
        content = replace(content, data=without_half_character(content.data))
    text, _ = content.decode(reading.encoding)
    if is_decision_log(text):
        return decision_sheet(content.name, text)
    if is_page(text):
        return _with_records(read_page(content.name, text, reading.sheet), reading)
    if is_json(text):
        sheet = read_json(content.name, text, reading.records)
        torn = open_object(content.name, text, sheet.faults) if growing else None
        faults = [fault for fault in sheet.faults if not torn or fault[0] != torn.line]
        return replace(sheet, faults=faults, open_line=torn)
    sheet = read_delimited(content.name, text, reading.sheet, comments=comments, growing=growing)
    return replace(_with_records(sheet, reading), open_line=sheet.open_line)


def _with_records(sheet: Sheet, reading: Reading) -> Sheet:
    """In a flat table, `records` names a column whose cells hold JSON."""
    if not reading.records:
        return sheet
    rows = zip(sheet.lines, pa.table(dict(sheet.columns)).to_pylist(), strict=True)
    nested = object_sheet(sheet.name, list(rows), list(sheet.faults), reading.records)
    return replace(nested, notes=sheet.notes)


def _combine(sheets: list[Sheet], reading: Reading, section: str) -> Cells:
    filled = [sheet for sheet in sheets if len(sheet.lines)] or sheets[:1]
    frame, files = _stack(filled, reading)
    sizes = [len(sheet.lines) for sheet in filled]

    def per_row(values: list[str | None]) -> ExtensionArray:
        return pd.array(values, dtype="str").take(np.repeat(np.arange(len(sizes)), sizes))

    lines = [np.asarray(sheet.lines, dtype=np.int64) for sheet in filled]
    places = {
        "source_file": per_row([sheet.name for sheet in filled]),
        "source_line": np.concatenate([np.empty(0, np.int64), *lines]),
        "decimal": per_row([sheet.decimal for sheet in filled]),
    }
    if isinstance(reading, SignalSettings) and reading.source and PLACE in reading.source:
        frame[PATH_SOURCE] = per_row([source_in_path(reading.source, s.name) for s in filled])
    objects = [row for sheet in filled for row in sheet.objects or (None,) * len(sheet.lines)]
    faults = [(sheet.name, *fault) for sheet in sheets for fault in sheet.faults]
    cells = Cells(
        frame=frame,
        places=pd.DataFrame(places),
        files=files,
        header=filled[0].header if filled else (),
        objects=pd.Series(objects, dtype=object),
        filtered=0,
        faults=pd.DataFrame(faults, columns=["file", "line", "value", "reason"]),
        reading=reading,
        section=section,
        open_lines=tuple(sheet.open_line for sheet in sheets if sheet.open_line),
    )
    # A log with a column for each symbol is filtered once each call has its row.
    is_wide = isinstance(reading, SignalSettings) and reading.per_symbol
    return cells if is_wide else filtered(cells)


def filtered(cells: Cells) -> Cells:
    """Returns the rows that the `where` of their settings keeps, and counts the others."""
    if not cells.reading.where or not len(cells):
        return cells
    kept = cells.only(rows_where(cells, cells.reading.where))
    rows = {n: getattr(kept, n).reset_index(drop=True) for n in ("frame", "places", "objects")}
    return replace(cells, filtered=len(cells) - len(kept), **rows)


def _stack(sheets: list[Sheet], reading: Reading) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """All the rows, and each file's columns.

    A name keeps the spelling of the first file that has it. A constant fills what is blank.
    """
    spellings: dict[str, str] = {}
    named = [_respelt(sheet, spellings) for sheet in sheets]
    sizes = [len(sheet.lines) for sheet in sheets]
    columns = {}
    for name in dict.fromkeys(name for own in named for name in own):
        parts = [
            own[name] if name in own else pa.nulls(size, pa.large_string())
            for own, size in zip(named, sizes, strict=True)
        ]
        columns[name] = text_column(pa.concat_arrays(parts))
    frame = pd.DataFrame(columns, index=pd.RangeIndex(sum(sizes)))
    constants = {spellings.get(name_key(name), name): v for name, v in reading.constants.items()}
    for name, value in constants.items():
        frame[name] = frame[name].fillna(as_text(value)) if name in frame else as_text(value)
    files = {sheet.name: list(own | constants) for sheet, own in zip(sheets, named, strict=True)}
    return frame, files


def _respelt(sheet: Sheet, spellings: dict[str, str]) -> dict[str, pa.Array]:
    columns: dict[str, pa.Array] = {}
    for name, text in sheet.columns.items():
        known = spellings.setdefault(name_key(name), name)
        columns[name if known in columns or known in sheet.columns else known] = text
    return columns
