"""Bytes to text."""

import codecs
import json


def decode(data: bytes, stated: str | None = None) -> tuple[str, str]:
    """Returns the text and its encoding: that of its mark, the `stated` one, UTF-8 or Windows-1252.

    Raises `UnicodeError` if the bytes do not fit the `stated` encoding.
    """
    encoding: str = json.detect_encoding(data)
    if encoding == "utf-8" and (stated or data.isascii()):
        encoding = codecs.lookup(stated or encoding).name
        return data.decode(encoding), encoding
    # Importing it takes longer than reading most logs.
    from bs4 import UnicodeDammit

    read = UnicodeDammit(data, user_encodings=[encoding, "cp1252", "iso8859-1"])
    return read.unicode_markup or "", codecs.lookup(read.original_encoding or encoding).name
