"""Bytes to text."""

import codecs
import json

from bs4 import UnicodeDammit

_WESTERN = ("cp1252", "iso8859-1")


def decode(data: bytes, stated: str | None = None) -> tuple[str, str]:
    """Returns the text and its encoding: that of its byte-order mark, or the first that fits.

    Raises `UnicodeError` if the bytes have no mark, and do not fit the `stated` encoding.
    """
    first = codecs.lookup(stated or json.detect_encoding(data)).name
    read = UnicodeDammit(data, user_encodings=[first, *_WESTERN])
    found = codecs.lookup(read.original_encoding or first).name
    if stated and found != first and found in _WESTERN:
        raise UnicodeError
    return read.unicode_markup or "", found
