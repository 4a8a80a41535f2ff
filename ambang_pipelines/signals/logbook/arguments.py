"""A call's arguments, checked and as plain values."""

import json
import math
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from enum import Enum
from numbers import Integral, Real
from typing import Any

from ambang_pipelines.errors import InputError
from ambang_pipelines.names import name_key
from ambang_pipelines.signals.vocabulary import FIELDS

Cell = str | int | float | bool | None

LEVELS = ("stop", "take_profit", "limit")
MOST_BYTES = 2**20
_LONGEST_NAME = 200


@dataclass(frozen=True)
class Call:
    """`fields` has the further ones, the levels and the size among them. None of them is None."""

    symbol: str
    side: str
    confidence: float | None
    source: str | None
    fields: Mapping[str, Cell]


CLOCKS = {"time", "timeofday", "tod"}
_DATING_NAMES = ["posted_at", "updated_at", *" ".join(FIELDS["posted_at"][:2]).split()]
_DATING = CLOCKS | set(map(name_key, _DATING_NAMES))


def checked_call(
    symbol: object, side: object, confidence: object, source: object, fields: Mapping[str, object]
) -> Call:
    """Returns the call, or raises an `InputError` about its first bad argument."""
    cells = {name: _field(name, value) for name, value in fields.items() if value is not None}
    if len(json.dumps(cells)) > MOST_BYTES:
        raise InputError(
            f"The call's fields take over {MOST_BYTES >> 20} MB.",
            "Keep long texts elsewhere, and log their names.",
        )
    return Call(
        symbol=_name("symbol", symbol, "AAPL"),
        side=_name("side", side, "buy"),
        confidence=None if confidence is None else _confidence(confidence),
        source=None if source is None else _name("source", source, "gpt"),
        fields=cells,
    )


def _name(argument: str, value: object, example: str) -> str:
    value = value.value if isinstance(value, Enum) else value
    text = value.strip() if isinstance(value, str) else ""
    if not (any(map(str.isalnum, text)) and text.isprintable() and len(text) <= _LONGEST_NAME):
        raise _refusal(argument, value, f'Give a word or a name, such as "{example}".')
    return text


def _confidence(value: object) -> float:
    number = _as_float(value)
    if not 0 <= number <= 1:
        raise _refusal("confidence", value, "Give a number from 0 to 1. For 70%, that is 0.7.")
    return number


def _field(name: str, value: object) -> Cell:
    if _name("A field's name", name, "prompt_version") != name:
        raise _refusal("A field's name", name, "Remove the space around it.")
    if name_key(name) in _DATING:
        raise InputError(
            f'The field "{name}" would date the call, and a call is dated when it is logged.',
            'Leave it out. For another time, use another name, such as "news_at".',
        )
    if name_key(name) == "closedat":
        raise InputError(
            f'The field "{name}" would date a close, and a close is dated when it is logged.',
            'Log the side "close" when you make it.',
        )
    if name in (*LEVELS, "size"):
        number = _as_float(value)
        if not 0 < number < math.inf:
            what = "a number of units" if name == "size" else "a price"
            raise _refusal(name, value, f"Give {what}, above zero, or leave it out.")
        return number
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False, default=_plain)
        # Half of a surrogate pair is no text.
        text.encode()
        cell: Cell | list[Any] | dict[str, Any] = json.loads(text)
    except (TypeError, ValueError, RecursionError):
        raise _refusal(
            f'The field "{name}"',
            value,
            "Give text, a finite number, a flag, a date, or a list or a dict of those. "
            "For a missing value, give None.",
        ) from None
    # A reader would take a list of objects for the rows of a table.
    return text if isinstance(cell, list | dict) else cell


def _plain(value: Any) -> Any:
    """Returns what JSON can hold of a date, a decimal, an enum, or a value of NumPy's."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Real | Decimal):
        return int(value) if isinstance(value, Integral) else float(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError


def _as_float(value: object) -> float:
    """Returns a number as a float, and NaN for anything else."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return math.nan
    try:
        return float(value)
    except (OverflowError, ValueError):
        return math.nan


def _refusal(argument: str, value: object, mend: str) -> InputError:
    # Python refuses to print a number of thousands of digits.
    is_huge = isinstance(value, int) and value.bit_length() > 1000
    shown = "so large" if is_huge else reprlib.repr(value)
    return InputError(f"{argument} can't be {shown}.", mend)
