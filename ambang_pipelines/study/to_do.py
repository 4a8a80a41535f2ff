"""The questions that `ambang init` left in an `ambang.toml`, and that are still open."""

import re
import tomllib

from ambang_pipelines.errors import InputError

TO_DO = "TO DO"
# A file without this line was not written to be held up by its comments.
NOTICE = "# A run waits for each setting that is marked as still to do."

_SECTION = re.compile(r"\[(\w+)\]")
_COMMENTED = re.compile(r"# (\w+) = ")
_QUESTION = re.compile(rf"^# {TO_DO}.*\n(#.*\n)*\n?", re.MULTILINE)


def open_questions(text: str) -> dict[tuple[str, str], int]:
    """Returns the line of each setting that is commented out under a TO DO, and still unset."""
    settings, section, asked, found = tomllib.loads(text), "", False, {}
    for number, line in enumerate(text.splitlines(), start=1):
        header = _SECTION.match(line)
        if header:
            section = header[1]
        asked = line.startswith(f"# {TO_DO}") or (asked and line.startswith("#"))
        key = _COMMENTED.match(line)
        if asked and key and key[1] not in settings.get(section, {}):
            found[section, key[1]] = number
    return found


def without_questions(text: str) -> str:
    return _QUESTION.sub("", text)


def require_answers(name: str, text: str) -> None:
    """Raises `InputError` at the first question that is still open. A default is no answer."""
    if NOTICE not in text:
        return
    # `init` comments this section out where it found no action, and then `prices` moves no number.
    has_no_actions = "# [actions]" in text and "actions" not in tomllib.loads(text)
    for (section, key), line in open_questions(text).items():
        if key != "prices" or not has_no_actions:
            raise InputError(
                f"{name}, line {line}: {key} under [{section}] is still marked {TO_DO}.",
                "Check its value, and remove the # before it. To do without it, delete the line.",
            )
