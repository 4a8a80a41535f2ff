"""The two ways Ambang says no. Each message names the cause and the mend."""

import errno
import os
import re
from collections.abc import Iterable
from difflib import get_close_matches

from ambang_pipelines.wording import printable_message

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# A message may quote a URL that was typed where a path or a variable's name belongs.
_PASSWORD = re.compile(r"(://[^\s:/]*:)\S+(?=@)|(?<=[?&])(password=)[^\s&'\"]+")


class AmbangError(Exception):
    """A stop that the user can mend. It is shown without a traceback."""

    exit_code = 2

    def __init__(self, problem: str, mend: str = "") -> None:
        # Dagster and Python print errors too, and not through the command's console.
        problem, mend = (_PASSWORD.sub(r"\1\2***", text) for text in (problem, mend))
        self.problem, self.mend = printable_message(problem), printable_message(mend)
        super().__init__(self.problem, self.mend)

    def __str__(self) -> str:
        return f"{self.problem}\n{self.mend}".rstrip()


class InputError(AmbangError):
    """Bad input or usage. `problem` names the file and the place."""


class CheckFailed(AmbangError):
    """A check, the gate or a verification said no."""

    exit_code = 1


def mendable(error: BaseException) -> AmbangError | None:
    """Returns `error` as a stop that the user can mend, such as a full disk.

    None means a fault of ours.
    """
    if isinstance(error, AmbangError):
        return error
    code = error.errno if isinstance(error, OSError) else None
    # DuckDB and Arrow report a full disk in words alone.
    in_words = any(os.strerror(code) in str(error) for code in _NO_ROOM)
    if code in _NO_ROOM or in_words:
        return InputError(
            "There is no room left on the disk.",
            "Free some space and run again. The records and the last good tables are whole.",
        )
    if isinstance(error, OSError) and error.filename:
        return InputError(f"{error.filename}: {error.strerror}.")
    return None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Returns a mend for a name that is not among `choices`: the nearest, or else them all."""
    known = {choice.lower(): choice for choice in choices}
    # "cost" is closer to "posts" in its letters, and to "cost_bps" in its meaning.
    longer = [name for name in known if name.startswith(f"{word.lower()}_")]
    nearest = longer if len(longer) == 1 else get_close_matches(word.lower(), known, n=1)
    if nearest:
        return f'Did you mean "{known[nearest[0]]}"?'
    return f"Choose from: {', '.join(known.values())}." if known else ""
