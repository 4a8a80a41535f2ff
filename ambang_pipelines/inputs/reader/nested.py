"""JSON and JSON Lines: objects to rows, nested lists to more rows, nested objects to dotted names."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.inputs.reader.delimited import split_lines
from ambang_pipelines.inputs.reader.grid import is_date
from ambang_pipelines.inputs.reader.names import distinct
from ambang_pipelines.inputs.reader.sheet import Fault, Sheet, as_text, check_shape, text_array
from ambang_pipelines.inputs.reader.unpack import MAX_DEPTH

Object = dict[str, Any]

# An object with more keys than this is a look-up table, and stays one column of JSON.
_MOST_KEYS = 50
_ENVELOPES = frozenset({"data", "results", "records", "rows", "items", "signals", "decisions"})
_EPOCH = re.compile(r"1\d{9}(\d{3}|\.\d+)?")
_GAP = re.compile(r"(?:[\s,\ufeff\0]+|(?://|#)[^\r\n]*)*+")


def _decimal(text: str) -> float | int:
    """A long id that was written with ".0" keeps its digits."""
    return int(text[:-2]) if len(text) > 17 and text.endswith(".0") else float(text)


_DECODER = json.JSONDecoder(strict=False, parse_float=_decimal)


def read_json(name: str, text: str, records: str | None) -> Sheet:
    """One document, several in a row, or one on each line."""
    try:
        numbered, faults = _documents(name, text if "\n" in text else text.replace("\r", "\n"))
        if len(numbered) == 1 and not faults:
            numbered = list(enumerate(_rows_of(numbered[0][1], records), start=1))
    except RecursionError:
        raise _too_deep(name) from None
    rows = [(n, row) for n, value in numbered for row in _listed(value)]
    faults += [(n, as_text(v) or "null", "is not a JSON object") for n, v in rows if not _is(v)]
    return object_sheet(name, [(n, row) for n, row in rows if _is(row)], faults, records)


def object_sheet(
    name: str, rows: list[tuple[int, Object]], faults: list[Fault], records: str | None
) -> Sheet:
    if any(_deeper_than(row, MAX_DEPTH) for _, row in rows):
        raise _too_deep(name)
    if records and rows:
        rows = _explode(name, rows, records, faults)
    objects = [row for _, row in rows]
    paths, cells = [], []
    for path, values in _flatten(name, objects, ""):
        paths.append(as_text(path) or "")
        cells.append(text_array([as_text(value) for value in values]))
        check_shape(name, len(objects), len(paths))
    names = distinct(paths)
    columns = dict(zip(names, cells, strict=True))
    lines = [line for line, _ in rows]
    return Sheet(name, columns, lines, ".", (tuple(names),), objects, sorted(faults))


def dig(value: Any, path: str) -> Any:
    """What a dotted path leads to, or None. A number steps into a list, and text is read as JSON."""
    for step in re.sub(r"\[(\d+)\]", r".\1", path).split("."):
        value = _decoded(value)
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = value.get(step) if _is(value) else None
    return value


def _documents(name: str, text: str) -> tuple[list[tuple[int, Any]], list[Fault]]:
    documents, line, at = [], 1, 0
    try:
        while (start := _GAP.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line += text.count("\n", at, start)
            value, at = _DECODER.raw_decode(text, start)
            documents.append((line, value))
            line += text.count("\n", start, at)
    except ValueError as error:
        return _line_by_line(name, text, error)
    return documents, []


def _line_by_line(
    name: str, text: str, error: ValueError
) -> tuple[list[tuple[int, Any]], list[Fault]]:
    """In JSON Lines a broken line costs only itself. A broken document can't be read at all."""
    documents, faults = [], []
    lines = split_lines(name, text)
    for number, line in enumerate(lines, start=1):
        if (content := line.strip("\ufeff\0 \t\n")) and not content.startswith(("#", "//")):
            try:
                documents.append((number, _DECODER.decode(content)))
            except ValueError:
                faults.append((number, content, "is not valid JSON"))
    if not text.lstrip().startswith("[") and any(
        _is(v) and lines[n - 1][0] == "{" for n, v in documents
    ):
        return documents, faults
    place = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
    raise InputError(
        f"{name}{place}: this is not valid JSON ({getattr(error, 'msg', 'a number is too long')}).",
        "Mend it there, or save the file again.",
    )


def _rows_of(document: Any, records: str | None) -> list[Any]:
    """The rows of a whole document: a list, a list in an envelope, or a frame as pandas saves it."""
    if isinstance(document, list):
        if _is_grid(document):
            return [dict(zip(map(str, document[0]), row, strict=False)) for row in document[1:]]
        return document
    if records or not _is(document) or not document:
        return [document]
    if isinstance(document.get("columns"), list) and _is_grid(document.get("data")):
        rows = [dict(zip(map(str, document["columns"]), r, strict=False)) for r in document["data"]]
        return _indexed(_listed(document.get("index", 0)), rows)
    values = list(document.values())
    if all(map(_is, values)):
        if all(key[:1].isdigit() for key in document):
            return _indexed(document, values)
        if all(key[:1].isdigit() for key in values[0]) and values[0]:
            index = list(dict.fromkeys(key for column in values for key in column))
            return _indexed(index, [{c: v.get(i) for c, v in document.items()} for i in index])
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    tables = [key for key, value in lists.items() if value and all(map(_is, value))]
    envelope = {k: v for k, v in document.items() if not isinstance(v, dict | list)}
    # An object with a time of its own is a row that holds a list, such as a call and its sources.
    timed = any(is_date(str(v)) or _EPOCH.fullmatch(str(v)) for v in envelope.values())
    if len(tables) == 1 and (tables[0].lower() in _ENVELOPES or not timed):
        return [_inherit(envelope, row) for row in document[tables[0]]]
    if len(lists) == len(document) and len({len(v) for v in values}) == 1 and not tables:
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return [document]


def _indexed(index: Any, rows: list[Object]) -> list[Object]:
    """An index that only counts the rows is no column."""
    if all(len(str(label)) < 8 and str(label).isdigit() for label in index):
        return rows
    return [{"index": label} | row for label, row in zip(index, rows, strict=False)]


def _explode(
    name: str, rows: list[tuple[int, Object]], records: str, faults: list[Fault]
) -> list[tuple[int, Object]]:
    """One row for each item under `records`, with the fields of the objects around it."""
    for step in [records] if any(records in row for _, row in rows) else records.split("."):
        keys = dict.fromkeys(key for _, row in rows for key in row)
        if rows and step not in keys:
            raise InputError(
                f'{name}: no row has "{step}", which records names.', suggest(step, keys)
            )
        children = []
        for line, row in rows:
            parent = {key: value for key, value in row.items() if key != step}
            for child in _children(_decoded(row.get(step)), last=records.endswith(step)):
                if _is(child):
                    children.append((line, _inherit(parent, child)))
                else:
                    faults.append((line, as_text(child) or "null", f'"{step}" holds no object'))
        rows = children
    return rows


def _children(value: Any, *, last: bool) -> list[Any]:
    """A list's items. An object of objects, such as one for each ticker, gives each its `key`."""
    if last and _is(value) and all(_is(item) for v in value.values() for item in _listed(v)):
        return [{"key": key} | item for key, v in value.items() for item in _listed(v)]
    return [] if value is None else _listed(value)


def _inherit(parent: Object, child: Object) -> Object:
    return {f"parent.{key}" if key in child else key: v for key, v in parent.items()} | child


def _flatten(name: str, objects: list[Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    keys = dict.fromkeys(key for each in objects if each for key in each)
    check_shape(name, len(objects), len(keys))
    for key in keys:
        values = [each.get(key) if each else None for each in objects]
        inner = {inner for value in values if _is(value) for inner in value}
        if 0 < len(inner) <= _MOST_KEYS and all(v is None or _is(v) for v in values):
            yield from _flatten(name, values, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", values


def _decoded(value: Any) -> Any:
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        try:
            decoded = _DECODER.decode(value)
        except (ValueError, RecursionError):
            return value
        return value if _deeper_than(decoded, MAX_DEPTH) else decoded
    return value


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        inside = (each.values() if _is(each) else each for each in level)
        if not (level := [v for each in inside for v in each if isinstance(v, dict | list)]):
            return False
    return True


def _too_deep(name: str) -> InputError:
    return InputError(f"{name} is nested more than {MAX_DEPTH} levels deep.", "Save it flatter.")


def _is_grid(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is(value: Any) -> bool:
    return isinstance(value, dict)
