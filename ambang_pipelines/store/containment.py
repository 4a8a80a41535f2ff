"""Nothing that a study holds can lead a write or a delete out of it.

A study may come from someone else, so there are two rules:

1. There is no link where Ambang writes. Inputs may be links, as they are only read.
2. A file's name that was read from a manifest, an index or a record stays inside its folder.
"""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from pathlib import Path, PureWindowsPath
from typing import Annotated

from pydantic import AfterValidator

from ambang_pipelines.errors import InputError
from ambang_pipelines.wording import listing


class OutsideError(InputError, ValueError):
    """It is a `ValueError` too, so that a model that holds such a name counts as damaged."""


def links_in(folder: Path, *names: str) -> Iterator[str]:
    """Yields the links among these entries of `folder`, on the way to them, or under them."""
    folder = folder.resolve()
    waiting = [folder / name for name in names]
    while waiting:
        path = waiting.pop()
        # The second test finds Windows' junctions, and a link further up.
        if path.is_symlink() or Path(os.path.realpath(path)) != path:
            first = next((parent for parent in reversed(path.parents) if parent.is_symlink()), path)
            yield first.relative_to(folder).as_posix()
        elif path.is_dir():
            waiting += path.glob("*")


def refuse_links(folder: Path, *names: str) -> None:
    """Call this before writing or deleting in these entries of `folder`."""
    links = sorted({*links_in(folder, *names)})
    if links:
        raise InputError(
            f"{folder} has a link where Ambang writes: {listing(links)}.",
            "Delete the link, or put what it points to in its place. Ambang follows no link "
            "there, as it could overwrite or delete files outside the study.",
        )


def refuse_links_to(folder: Path, *names: str) -> None:
    """The same for single files, named with forward slashes. It is quick where there is no link."""
    steps = {step for name in names for step in accumulate(name.split("/"), "{}/{}".format)}
    # Windows' junctions are no links to this test.
    if os.name != "posix" or any(os.path.islink(f"{folder}/{step}") for step in steps):  # noqa: PTH114
        refuse_links(folder, *names)


@lru_cache(maxsize=2**12)
def inner_name(name: str) -> str:
    """Returns `name`, unless on some system it would lead out of the folder it is joined to."""
    path = PureWindowsPath(name)
    if path.anchor or ".." in path.parts:
        raise OutsideError(f"The name {name[:200]!r} leads outside its folder.")
    return name


InnerName = Annotated[str, AfterValidator(inner_name)]
