"""Counts and lists as they read in a sentence."""

from collections.abc import Iterable

_LONGEST_LINE = 2_000
_MOST_LINES = 200


def count(n: int, noun: str, plural: str | None = None) -> str:
    """`count(1200, "row")` is "1,200 rows"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 5) -> str:
    """ "A, B and C", or the first `most` items and how many more there are."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} and {words[-1]}"


def clipped(name: str, longest: int = 28) -> str:
    """A user's text, short enough for a list or a table. Like names often differ at the end."""
    return name if len(name) <= longest else f"{name[: longest - 9]}…{name[-8:]}"


def share(fraction: float) -> str:
    """A percentage that never rounds some to none, or most to all."""
    text = f"{fraction:.0%}"
    return text if fraction in (0, 1) else {"0%": "under 1%", "100%": "over 99%"}.get(text, text)


def signed(value: float, digits: int = 0) -> str:
    """With its sign, and a true minus. What rounds to zero is +0."""
    return f"{value:+z,.{digits}f}".replace("-", "−")


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def printable(text: str) -> str:
    """The text on one line. It can't move the cursor, or start a line that reads as a finding.

    A huge one loses its middle, since a sentence says what is wrong at its ends.
    """
    if len(text) > _LONGEST_LINE:
        end = _LONGEST_LINE // 4
        text = f"{text[:end]}[{len(text) - 2 * end:,} characters left out]{text[-end:]}"
    return "".join(char if char.isprintable() else " " for char in text)


def printable_message(text: str) -> str:
    """An error or a warning, which may quote any cell, with each of its lines `printable`."""
    lines = text.split("\n")
    if len(lines) > _MOST_LINES:
        end = _MOST_LINES // 4
        lines[end:-end] = [f"[{len(lines) - 2 * end:,} lines left out]"]
    return "\n".join(map(printable, lines))
