"""Objects to rows: a nested list gives more rows, and a nested object gives dotted names."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.names import distinct
from ambang_pipelines.reading.sheet import Fault, Sheet, as_text, check_shape, text_array
from ambang_pipelines.reading.unpack import MAX_DEPTH, too_deep

Object = dict[str, Any]

# An object with more keys than this is a look-up table, and stays one column of JSON.
_MOST_KEYS = 50
_OPENS_OBJECTS = re.compile(r'(?:\[\s*+)?\{\s*+"')
_OPENS = re.compile(r'\{|\[\s*[-\d"\[\]]')


def _decimal(text: str) -> float | int:
    """Returns a JSON number. A long id that was written with ".0" keeps its digits."""
    return int(text[:-2]) if len(text) > 17 and text.endswith(".0") else float(text)


DECODER = json.JSONDecoder(strict=False, parse_float=_decimal)


def object_sheet(
    name: str, rows: list[tuple[int, Object]], faults: list[Fault], records: str | None
) -> Sheet:
    if any(_deeper_than(row, MAX_DEPTH) for _, row in rows):
        raise too_deep(name)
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


def value_at(value: Any, path: str) -> Any:
    """Returns what a dotted path leads to, or None.

    A number steps into a list; text is read as JSON.
    """
    for step in re.sub(r"\[(\d+)\]", r".\1", path).split("."):
        value = _decoded(value)
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = value.get(step) if is_object(value) else None
    return value


def _explode(
    name: str, rows: list[tuple[int, Object]], records: str, faults: list[Fault]
) -> list[tuple[int, Object]]:
    """Returns one row for each item under `records`, with the fields of the objects around it."""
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
                if is_object(child):
                    children.append((line, inherit(parent, child)))
                else:
                    faults.append((line, as_text(child) or "null", f'"{step}" holds no object'))
        rows = children
    return rows


def _children(value: Any, *, last: bool) -> list[Any]:
    """Returns a list's items.

    An object of objects, such as one for each ticker, gives each its `key`.
    """
    is_keyed = last and is_object(value)
    if is_keyed and all(is_object(item) for v in value.values() for item in as_list(v)):
        return [{"key": key} | item for key, v in value.items() for item in as_list(v)]
    return [] if value is None else as_list(value)


def inherit(parent: Object, child: Object) -> Object:
    return {f"parent.{key}" if key in child else key: v for key, v in parent.items()} | child


def _flatten(name: str, objects: list[Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    keys = dict.fromkeys(key for row in objects if row for key in row)
    check_shape(name, len(objects), len(keys))
    for key in keys:
        values = [row.get(key) if row else None for row in objects]
        inner = {inner for value in values if isinstance(value, dict) for inner in value}
        if 0 < len(inner) <= _MOST_KEYS and all(v is None or is_object(v) for v in values):
            yield from _flatten(name, values, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", values


def _decoded(value: Any) -> Any:
    """Returns the JSON in a text, which a model may have put in fences or among sentences.

    Anything else is returned as it is: so is a text whose JSON is broken, or that has two answers.
    """
    if not isinstance(value, str):
        return value
    reply = value.lstrip()
    if not reply.startswith(("[", "{")):
        reply = reply.rpartition("</think>")[2].replace("\xa0", " ")
    found: list[Any] = []
    opening = _OPENS.match(reply) or _OPENS_OBJECTS.search(reply)
    try:
        while opening:
            decoded, end = DECODER.raw_decode(reply, opening.start())
            found.append(decoded)
            opening = _OPENS_OBJECTS.search(reply, end)
    except (ValueError, RecursionError):
        return value
    if not found or _deeper_than(found[0], MAX_DEPTH):
        return value
    return found[0] if all(other == found[0] for other in found) else value


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        inside = (node.values() if is_object(node) else node for node in level)
        level = [v for items in inside for v in items if isinstance(v, dict | list)]
        if not level:
            return False
    return True


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_object(value: Any) -> bool:
    return isinstance(value, dict)
