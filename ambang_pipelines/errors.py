"""The two ways Ambang says no. Each message names the cause and the mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class AmbangError(Exception):
    """A stop that the user can mend. It is shown without a traceback."""

    exit_code = 2

    def __init__(self, problem: str, mend: str = "") -> None:
        super().__init__(problem, mend)
        self.problem = problem
        self.mend = mend

    def __str__(self) -> str:
        return f"{self.problem}\n{self.mend}".rstrip()


class InputError(AmbangError):
    """Bad input or usage. `problem` names the file and the place."""


class CheckFailed(AmbangError):
    """A check, the gate or a verification said no."""

    exit_code = 1


def suggest(word: str, choices: Iterable[str]) -> str:
    """A mend for a name that is not among `choices`: the nearest one, or else all of them."""
    known = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f'Did you mean "{known[nearest[0]]}"?'
    return f"Choose from: {', '.join(known.values())}." if known else ""
