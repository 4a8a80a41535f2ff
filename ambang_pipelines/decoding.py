"""Bytes to text."""

import codecs
import json

from bs4 import UnicodeDammit


def decode(data: bytes, stated: str | None = None) -> tuple[str, str]:
    """Returns the text and its encoding: that of its byte-order mark, or the first that fits."""
    encodings = [stated or json.detect_encoding(data), "cp1252", "latin-1"]
    read = UnicodeDammit(data, user_encodings=encodings)
    return read.unicode_markup or "", codecs.lookup(read.original_encoding or "utf-8").name
