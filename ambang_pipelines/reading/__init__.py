"""The one reader behind every input: files to text cells, and cells to values.

    cells = read_cells(study.folder, settings.path, settings, "actions")
    found = cells.match({"symbol": ["ticker"], "ex_date": ["date"]}, required=["ex_date"])
    days = found["ex_date"].dates().required()

1. `read_cells` (a `path` setting), `read_files` (files already found) and `cells_of` (a frame in
   memory) give `Cells`: every row as text, with its file and line, after `records`, `constants`
   and `where`. `Cells.objects` keeps the types and nesting of JSON and Parquet. A `path` of
   signals, curves or positions may also lead to a database: see `reading.databases`.
2. `Cells.match` finds the wanted fields by `columns` or by common names, and `Cells.column` finds
   any other. Both give a `Column`.
3. `Column.numbers`, `.times`, `.dates` and `.flags` give `Parsed`: the values, and a reason for
   each cell that is unreadable. A blank is null with no reason. `Parsed.required` and
   `.optional` stop at the first fault. A column that is ambiguous as a whole (zone, day and month,
   decimal mark) raises `Ambiguity`, an `InputError` that names the setting.
4. `read_head` looks at the start of one file, so that a large clean one can go to a faster parser.

A row that is broken as a whole (too many cells, not JSON) stops the read, unless `keep_faults`
asks for it to be listed in `Cells.faults`. A log or a curve is read as `growing`, and through
`read_finished`, so that a half-written last line waits for the next run.
"""

from ambang_pipelines.names import name_key, plain, quote_name, says
from ambang_pipelines.reading.ambiguity import Ambiguity, ambiguity, as_toml, under
from ambang_pipelines.reading.cells import Cells, Fields
from ambang_pipelines.reading.column import Column, Parsed, Times, map_distinct
from ambang_pipelines.reading.head import FileHead, read_head
from ambang_pipelines.reading.numbers import is_blank
from ambang_pipelines.reading.read import cells_of, read_cells, read_files

__all__ = [
    "Ambiguity",
    "Cells",
    "Column",
    "Fields",
    "FileHead",
    "Parsed",
    "Times",
    "ambiguity",
    "as_toml",
    "cells_of",
    "is_blank",
    "map_distinct",
    "name_key",
    "plain",
    "quote_name",
    "read_cells",
    "read_files",
    "read_head",
    "says",
    "under",
]
