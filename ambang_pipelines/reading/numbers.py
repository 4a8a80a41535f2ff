"""Numbers as people write them: either decimal mark, grouped digits, currency and per cent."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from ambang_pipelines.reading.sheet import is_unusual

_NULLS = "nan null none nil na n/a #n/a <na> nat \\n - – — --"
BLANKS = frozenset(_NULLS.split())

_DIGITS = {
    ".": r"(\d+|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?|\.\d+",
    ",": r"(\d+|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?|,\d+",
}
_SPELLINGS = {mark: rf"[-+]?({digits})([eE][-+]?\d+)?" for mark, digits in _DIGITS.items()}
_COMPILED = {mark: re.compile(spelling) for mark, spelling in _SPELLINGS.items()}
_CURRENCY = "(US\\$|R\\$|[$€£¥₹₩]|USD|EUR|GBP|JPY|CHF|CAD|AUD|IDR|Rp\\.?)"
_PER_CENT, _BPS = "[%％]|(?i:per ?cent|pct)$", "(?i:bps?)$"
# What makes a number so many parts of a whole.
IN_PARTS = f"{_PER_CENT}|{_BPS}"
_COUNTED = "(?i:shares?|shs?|units?|lots?|contracts?|coins?|pcs|pts|points?|dollars?|euros?)"
# A code in capitals is a currency or a coin. These change a number's size, or make it a time.
_NO_CODE = (
    r"(?i:m[il][lno]|b[il][ln]|mrd|tsd|thousand|gb[px]|zac|ila|min|hour|hrs|day|week|month|year)"
)
_TIDYING = (
    ("[−–]", "-"),
    (f"^([-+(]?) *{_CURRENCY} *| *({_CURRENCY}|%)$|^'", r"\1"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([^-]+)-$", r"-\1"),
    ("^([-+]) ", r"\1"),
    # Twice, because one match uses up the digit that the next would start from.
    *[(r"(\d)[ '’_](\d\d\d)", r"\1\2")] * 2,
)


def decimal_shown(cells: Iterable[str]) -> str | None:
    """Returns the decimal mark, if these cells show one and never the other."""
    shown: set[str] = set()
    for cell in cells:
        if len(cell) < 40 and ("," in cell or "." in cell):
            digits = cell.strip("$€£% \u00a0")
            fits = [mark for mark, spelling in _COMPILED.items() if spelling.fullmatch(digits)]
            shown.update(fits if len(fits) == 1 else ())
    return shown.pop() if len(shown) == 1 else None


def is_blank(text: pd.Series) -> pd.Series:
    """Nothing, or a word for nothing. Only a column of values has such words: NA is a ticker."""
    return text.isna() | text.str.lower().isin(BLANKS)


def plain_text(text: pd.Series) -> pd.Series:
    """Returns full-width digits and special spaces as the ordinary ones."""
    unusual = is_unusual(text)
    return text.mask(unusual, text[unusual].str.normalize("NFKC")) if unusual.any() else text


def plain_numbers(text: pd.Series) -> pd.Series | None:
    """Returns the values, if every cell is spelt as a program spells it."""
    try:
        values = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return pd.Series(np.where(np.isfinite(values), values, np.nan), index=text.index)


def tidy(text: pd.Series) -> pd.Series:
    """Returns only the sign, the digits and the marks between them.

    A unit that follows them is dropped.
    """
    text = plain_text(text)
    if text.str.contains(r"[A-Za-z]\.?$").any():
        units = rf"([\d)]) ?({_COUNTED}\.?|{IN_PARTS}|[A-Z]{{3,10}})$"
        is_kept = text.str.contains(rf"\d ?{_NO_CODE}[A-Z]*$")
        text = text.where(is_kept, text.str.replace(units, r"\1", regex=True))
    return replace_all(text, _TIDYING)


def as_fractions(values: pd.Series, text: pd.Series) -> pd.Series:
    """Returns the values, with those whose text says per cent or basis points as fractions."""
    parts = [values[text.str.contains(unit)] / n for unit, n in ((_PER_CENT, 100), (_BPS, 10_000))]
    # Rounded so that 95.1% is the very number that 0.951 is.
    fractions = pd.concat(parts).dropna().map("{:.15g}".format).astype(float)
    return fractions.reindex(values.index).fillna(values)


def replace_all(text: pd.Series, replacements: Iterable[tuple[str, str]]) -> pd.Series:
    for pattern, replacement in replacements:
        text = text.str.replace(pattern, replacement, regex=True)
    return text


def read_with(tidied: pd.Series, mark: str) -> pd.Series:
    """Returns the values if `mark` is the decimal mark; null where the cell doesn't fit it."""
    digits = tidied.where(tidied.str.isascii() & tidied.str.fullmatch(f"(?:{_SPELLINGS[mark]})"))
    digits = digits.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    values = plain_numbers(digits.str.removeprefix("+"))
    return pd.Series(np.nan, index=tidied.index) if values is None else values
