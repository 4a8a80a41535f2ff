"""A file's header and first row.

`read_head` costs more than parsing a day's bars, and a folder can hold 50,000 days. So what
a program plainly wrote is known by its first two lines.
"""

import re

from ambang_pipelines.reading import FileHead, read_head
from ambang_pipelines.reading.archives import Member
from ambang_pipelines.reading.names import distinct
from ambang_pipelines.reading.unpack import Content, content_of
from ambang_pipelines.study.inputs import Reading

_HEADED = re.compile(
    rb"([A-Za-z][\w ]*(?:,[A-Za-z][\w ]*){4,})\r?\n([\w.,:+ -]*,\d+\.\d[\w.,:+ -]*)\r?\n"
)
_WHOLE_NUMBERS = re.compile(rb"()(\d+(?:,\d+){5})\r?\n")


def head_of(member: Member, reading: Reading) -> FileHead:
    plain = None if reading.records else _of_lines(content_of(member, 2**12))
    return plain or read_head(member, reading)


def _of_lines(start: Content) -> FileHead | None:
    lines = _HEADED.match(start.data) or _WHOLE_NUMBERS.match(start.data)
    if not lines:
        return None
    header, row = (
        tuple(cell.strip() for cell in line.decode().split(",")) for line in lines.groups()
    )
    headers = (header,) if lines[1] else ()
    if headers and len(header) != len(row):
        return None
    columns = tuple(distinct(header if headers else [""] * len(row)))
    return FileHead(
        "csv", start.compression, columns, headers, (row,), "utf-8", ",", ".", len(headers)
    )
