"""Bytes to text."""

import codecs
import math
import re

from charset_normalizer import from_bytes

# Of those that fit, the earliest is taken. By its own scores alone, the library reads a short
# UTF-8 file with one € in it as Windows-1252. It offers the first two only after their mark.
_PREFERENCE = {"utf_32": 0, "utf_16": 0, "utf_8": 1, "cp1252": 2, "latin_1": 3}
_UNMARKED_UTF16 = ("utf_16_le", "utf_16_be")
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")


def decode(data: bytes, stated: str | None = None) -> tuple[str, str]:
    """The text and its encoding, or a `UnicodeError` if the bytes are no text.

    The `stated` encoding holds unless the file declares its own, as one in a mixed folder may.
    """
    # Nearly any bytes pass for UTF-16, and the library then looks no further. Real ones have zeros.
    candidates = [*_PREFERENCE, *(_UNMARKED_UTF16 if 0 in data[:64] else ())]
    matches = from_bytes(
        data,
        cp_isolation=candidates,
        # A table is not prose: a low score for its language must not rule an encoding out.
        threshold=math.inf,
        preemptive_behaviour=False,
    )
    best = min(
        (match for match in matches if _is_text(str(match)[:4096], match.encoding)),
        key=lambda match: min(_PREFERENCE.get(name, 4) for name in match.could_be_from_charset),
        default=None,
    )
    if best is None:
        raise UnicodeError
    if stated and not best.bom and best.encoding not in _UNMARKED_UTF16:
        return data.decode(stated), stated
    return str(best), codecs.lookup(best.encoding).name


def _is_text(start: str, encoding: str) -> bool:
    """Any bytes fit Latin-1. In the wrong byte order, UTF-16 loses its header's ASCII."""
    if encoding in _UNMARKED_UTF16:
        return 2 * len(start[:32].encode("ascii", "ignore")) > len(start[:32])
    return len(_CONTROL.findall(start)) <= max(2, len(start) // 20)
