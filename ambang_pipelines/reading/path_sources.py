"""A source that is named by a part of its file's path, as `{source}/trades.csv` says."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from ambang_pipelines.errors import InputError

PLACE = "{source}"
# The column that such a log gains. It is part of each row, so two sources may make the same call.
PATH_SOURCE = "path_source"

_DATE = re.compile(r"(?<!\d)(19|20)\d\d([-_]?(\d\d|[qQ][1-4]))*(?!\d)")
_WORD = re.compile(r"[_ ]+|[^_ ]+")
_ONLY_COUNTS = re.compile(r"(?i)[\W\d_]*(part|chunk|page|export|copy|backup|old)?[\W\d_]*")


def source_in_path(pattern: str, file: str) -> str:
    """Returns what stands for `{source}` where the path ends like `pattern`.

    A `*` stands for any text within one name. Raises `InputError` if the path does not fit.
    """
    before, _, after = (
        re.escape(part).replace(r"\*", "[^/]*") for part in pattern.partition(PLACE)
    )
    found = re.search(f"(?:^|/){before}([^/]+){after}$", file)
    if not found:
        raise InputError(
            f'{file} does not end like "{pattern}", which names the source of each file.',
            "Leave the file out of path, or change source under [signals] in ambang.toml.",
        )
    return found[1]


def pattern_of(files: Sequence[str]) -> str | None:
    """Returns a pattern whose `{source}` is the first part of these paths that differs.

    Dates and running numbers name no source. It is None if nothing else differs.
    """
    paths = [PurePosixPath(_DATE.sub("*", file)).parts for file in files]
    if len({len(path) for path in paths}) > 1:
        return None
    levels = [sorted(set(names)) for names in zip(*paths, strict=True)]
    for depth, names in enumerate(levels):
        is_file = depth == len(levels) - 1
        start, end = _shared_ends(names) if is_file else ("", "")
        own = [name.removeprefix(start).removesuffix(end) for name in names]
        if len(names) == 1 or all(map(_ONLY_COUNTS.fullmatch, own)):
            continue
        if not all(own) or any("*" in name for name in own):
            return None
        below = [level[0] if len(level) == 1 else "*" for level in levels[depth + 1 :]]
        return "/".join([f"{start}{PLACE}{end}", *below])
    return None


def _shared_ends(names: Sequence[str]) -> tuple[str, str]:
    """Returns the whole words that these file names all start with, and those they all end with."""
    suffixes = {PurePosixPath(name).suffix for name in names}
    suffix = suffixes.pop() if len(suffixes) == 1 else ""
    words = [_WORD.findall(name.removesuffix(suffix)) for name in names]
    start = _shared_start(words)
    end = _shared_start([name[len(start) :][::-1] for name in words])[::-1]
    return "".join(start), "".join(end) + suffix


def _shared_start(names: Sequence[Sequence[str]]) -> list[str]:
    alike = takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))
    return [words[0] for words in alike]
