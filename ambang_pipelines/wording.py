"""Counts, lists, names and returns as they read in a sentence."""

import math
from collections import defaultdict
from collections.abc import Iterable

_LONGEST_LINE = 2_000
_MOST_LINES = 200


def count(n: int, noun: str, plural: str | None = None) -> str:
    """`count(1200, "row")` is "1,200 rows"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """Returns "A, B and C", or the first `most` items and how many more there are."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def clipped(name: str, longest: int = 28) -> str:
    """Returns a user's text, short enough for a list or a table.

    Like names often differ at the end.
    """
    return name if len(name) <= longest else f"{name[: longest - 9]}…{name[-8:]}"


def short_names(names: Iterable[str], longest: int = 28) -> dict[str, str]:
    """Returns a label for each name that is `clipped`, but never the same for two names.

    Names that clipping would confuse keep the part in which they differ.
    """
    alike = defaultdict(list)
    for name in sorted(set(names)):
        alike[clipped(name, longest)].append(name)
    labels: dict[str, str] = {}
    for label, group in alike.items():
        labels |= _differing_parts(group, longest) if len(group) > 1 else {group[0]: label}
    if len(set(labels.values())) == len(labels):
        return labels
    return {
        name: name if label == name else f"{clipped(name, longest - len(str(n)) - 2)} #{n}"
        for n, (name, label) in enumerate(labels.items(), 1)
    }


def _differing_parts(names: list[str], longest: int) -> dict[str, str]:
    n_first, n_last = _shared_start(names), _shared_start([name[::-1] for name in names])
    head, room = names[0][:8], longest - 10
    labels = {}
    for name in names:
        end = max(len(name) - n_last, n_first + 1)
        part = clipped(name[max(min(n_first, end - room), 0) : end], room)
        labels[name] = name if len(name) <= longest else f"{head}…{part}…"
    return labels


def _shared_start(names: list[str]) -> int:
    """Returns how many characters all the names start with."""
    differ = (n for n, chars in enumerate(zip(*names, strict=False)) if len(set(chars)) > 1)
    return next(differ, min(map(len, names)))


def percent(bps: float, *, exact: bool = False) -> str:
    """Returns a return in basis points as people say it: 83 is "0.83%", and −0.4 is "−0.004%".

    An `exact` one, such as a cost, keeps a part of a basis point.
    """
    digits = 1 if abs(bps) >= 999.5 else 2
    if 0.05 <= abs(bps) < 0.5 or (exact and round(bps, 1) != round(bps)):
        digits = 3
    elif 0.005 <= abs(bps) < 0.05:
        digits = 4
    elif exact and 0 < abs(bps) < 0.005:
        # A cost that was typed as a fraction must not pass for none.
        digits = 2 - math.floor(math.log10(abs(bps)))
    return f"{figure(bps / 100, f',.{digits}f')}%"


def signed_percent(bps: float) -> str:
    """Returns the same with its sign: "+0.83%"."""
    said = percent(bps)
    return said if said.startswith("−") else f"+{said}"


def made(bps: float) -> str:
    """Returns "made 0.02%", or "lost 0.07%"."""
    return f"{'lost' if bps < 0 else 'made'} {percent(abs(bps))}"


def share(fraction: float) -> str:
    """A percentage that never rounds some to none, or most to all."""
    text = f"{fraction:.0%}"
    return text if fraction in (0, 1) else {"0%": "under 1%", "100%": "over 99%"}.get(text, text)


def signed(value: float, digits: int = 0) -> str:
    """With its sign, and a true minus. What rounds to zero is +0."""
    return figure(value, f"+,.{digits}f")


def figure(value: float, spec: str) -> str:
    """Returns the number by a format such as "+.1%", with a true minus, and never as −0."""
    sign = "+" if spec.startswith("+") else ""
    return f"{value:{sign}z{spec.removeprefix('+')}}".replace("-", "−")


def sentences(*texts: object) -> str:
    """Returns the texts in one. What is empty, missing or false is no text, and is left out."""
    return " ".join(text for text in texts if isinstance(text, str) and text)


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def printable(text: str) -> str:
    """Returns the text on one line.

    It can't move the cursor, or start a line that reads as a finding.

    A huge one loses its middle, since a sentence says what is wrong at its ends.
    """
    if len(text) > _LONGEST_LINE:
        end = _LONGEST_LINE // 4
        text = f"{text[:end]}[{len(text) - 2 * end:,} characters left out]{text[-end:]}"
    return "".join(char if char.isprintable() else " " for char in text)


def printable_message(text: str) -> str:
    """Returns an error or a warning, which may quote any cell, with each line `printable`."""
    lines = text.split("\n")
    if len(lines) > _MOST_LINES:
        end = _MOST_LINES // 4
        lines[end:-end] = [f"[{len(lines) - 2 * end:,} lines left out]"]
    return "\n".join(map(printable, lines))
