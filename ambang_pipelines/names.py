"""Column names: how they are compared, and how each is made its own."""

import re
import unicodedata
from collections.abc import Container, Iterable
from functools import lru_cache

_REPEAT = re.compile(r" \(\d+\)$")
_PROFIT = re.compile(r"PnL|(?<![A-Za-z])[Pp] ?[&/_] ?[Ll](?![A-Za-z])")
_UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")


def plain(text: str) -> str:
    """Returns full-width letters and digits, and other typographic forms, as the ordinary ones."""
    return unicodedata.normalize("NFKC", text)


def as_written(name: str) -> str:
    """Returns `AAPL` for `AAPL (2)`, the name that `distinct` gives to a repeat."""
    return _REPEAT.sub("", name)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """`Posted At`, `posted_at`, `postedAt` and `<POSTED-AT>` are all `postedat`. A % counts."""
    return re.sub(r"[\W_]+", "", as_written(plain(name)).replace("%", "pct")).casefold() or name


def says(name: str, words: str) -> bool:
    """Returns whether a word of `predRet_5d`, which are pred, ret and 5d, is among `words`."""
    spaced = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", _PROFIT.sub(" pnl ", name)).lower()
    return re.search(rf"\b({words})(\d+[a-z]?)?\b", spaced) is not None


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_name(name: str) -> str:
    """Returns the name of a column or a table as SQLite and DuckDB spell it."""
    return '"' + name.replace('"', '""') + '"'


def distinct(names: Iterable[str]) -> list[str]:
    """Returns unique names: a blank becomes `column3`, and a repeat, in any case, `name (2)`."""
    taken: dict[str, str] = {}
    for position, written in enumerate(names, start=1):
        base = " ".join(written.replace("\ufeff", "").split())
        base = f"column{position}" if not base or _UNNAMED.fullmatch(base) else base
        name, copy = base, 1
        while name.lower() in taken:
            copy += 1
            name = f"{base} ({copy})"
        taken[name.lower()] = name
    return list(taken.values())


def unused(name: str, taken: Container[str]) -> str:
    """Returns `name` for a new column, with underscores before it until it is not `taken`."""
    while name in taken:
        name = f"_{name}"
    return name


def other_than(name: str, text: str) -> str:
    """Returns the SQL condition that a column does not hold this text. A blank does not."""
    return f"{quote_name(name)} IS DISTINCT FROM {quote_text(text)}"
