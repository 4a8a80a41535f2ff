"""An alert's words, made harmless and cut to the length that a service takes."""

import re
import textwrap

from ambang_pipelines.wording import printable, printable_message

# Apprise escapes HTML and Markdown. Chat services also act on @everyone, <!channel> and [a](link).
_ACTIVE = re.compile(r"@(?=\w)|<(?=[!@#])|\](?=\()")
_NO_WIDTH = "\N{ZERO WIDTH SPACE}"
# On a line of its own, so that the halves of two lines are not read as one.
_CUT = "\n[...]\n"
_LONGEST_TITLE = 200
# A service with no titles puts a line break or a heading's mark between the two.
_BETWEEN = 4


def fitted(title: str, body: str, room: int) -> tuple[str, str]:
    """Return the title and the body, together no longer than `room` characters.

    A long body loses its middle, since it starts with the finding and ends with the next step.
    It is cut between words, so that no number is cut into another number.
    """
    title, body = _inert(printable(title)), _inert(printable_message(body))
    longest_title = min(_LONGEST_TITLE, room * 2 // 3)
    if len(title) > longest_title:
        title = textwrap.shorten(title, longest_title, placeholder=" ...", break_on_hyphens=False)
    left = room - len(title) - _BETWEEN
    if len(body) <= left:
        return title, body
    half = max(left - len(_CUT), 0) // 2
    head = re.sub(r"\s*\S*\Z", "", body[: half + 1])
    tail = re.sub(r"\A\S*\s*", "", body[-half - 1 :])
    return title, head + _CUT + tail


def _inert(text: str) -> str:
    return _ACTIVE.sub(rf"\g<0>{_NO_WIDTH}", text)
