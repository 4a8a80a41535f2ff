"""Messages for a caller in Python, who has keywords where a study has ambang.toml."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager

from ambang_pipelines.errors import AmbangError
from ambang_pipelines.warnings import log

_WHERE_TO_SET = re.compile(r" under \[(\w+)\](?: in ambang\.toml)?|ambang\.toml: | in ambang\.toml")
_IN_PYTHON = {
    "Get the missing bars with `ambang fetch`.": "Add the missing bars to the prices.",
    " to [actions]": " to the actions",
    " under [actions]": " in the actions",
    "logged_live = true": "logged_live=True",
}


def reworded(text: str, *, are_flat: bool = False) -> str:
    """Returns a message with no pointer to a study. Keywords that `are_flat` name no section."""
    if not are_flat:
        text = text.replace(" under [bars]", " in the keyword bars={...}")
    for in_a_study, in_python in _IN_PYTHON.items():
        text = text.replace(in_a_study, in_python)
    return _WHERE_TO_SET.sub("", text)


@contextmanager
def speaking_of_keywords(*, are_flat: bool = False) -> Iterator[None]:
    """Has the block's errors and logged warnings `reworded`."""

    def reword_warning(record: logging.LogRecord) -> bool:
        record.msg = reworded(record.msg, are_flat=are_flat)
        return True

    log.addFilter(reword_warning)
    try:
        yield
    except AmbangError as error:
        texts = (reworded(text, are_flat=are_flat) for text in (error.problem, error.mend))
        raise type(error)(*texts) from None
    finally:
        log.removeFilter(reword_warning)
