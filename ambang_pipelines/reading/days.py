"""The date in a cell, however it is spelt. Which of day and month comes first is never guessed."""

import re
from collections.abc import Mapping
from datetime import date

ORDERS = ("dmy", "mdy", "ymd")

# English, German, French, Spanish, Portuguese, Italian, Dutch and Indonesian, by their beginnings.
_MONTHS = (
    "jan ene gen jän",
    "feb fév fev",
    "mar mär mrz mrt maa",
    "apr avr abr",
    "may mai mei mag",
    "jun juin giu",
    "jul juil lug",
    "aug aoû aou ago agu agt",
    "sep set",
    "oct okt out ott",
    "nov",
    "dec dez déc dic des",
)
_FILLER = re.compile(
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de|at)\b|[年月日년월일]"
)
_PARTS = re.compile(r"[0-9]+|[^\W\d_]+")
_SHAPE = re.compile(r"[\w\s./,'-]{5,60}")


def readings(text: str) -> dict[str, date]:
    """The date that `text` is under each order that fits it. A plain spelling fits them all."""
    if not _SHAPE.fullmatch(text):
        return {}
    parts = _PARTS.findall(_FILLER.sub(" ", text.lower()))
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    numbers = [part for part in parts if part.isascii() and part.isdigit()]
    if len(parts) != 3 or len(numbers) < 2:
        return {}
    if len(numbers) == 2:
        month = _month(next(part for part in parts if part not in numbers))
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return _fitting(dict.fromkeys(ORDERS, (year, month, day)))
    first, second, third = numbers
    if len(first) == 4:
        return _fitting(dict.fromkeys(ORDERS, (first, second, third)))
    orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
    return _fitting(orders | {"ymd": (first, second, third)})


def possible_orders(options: Mapping[str, dict[str, date]]) -> list[str]:
    """The orders that a column of dates allows, given the readings of each.

    A day past the 12th settles day and month. 24-03-05 may also start with its year: that is a
    rival where it fits every date, and doesn't spread them wider than the other order does.
    """
    dated = [dates for dates in options.values() if dates]
    fits = [dates.keys() & {"dmy", "mdy"} for dates in dated]
    orders = sorted({order for fit in fits if len(fit) == 1 for order in fit}) or ["dmy", "mdy"]
    if not dated or not all("ymd" in dates for dates in dated):
        return orders
    rival = _span(dated, "ymd") <= min(_span(dated, order) for order in orders)
    return [*orders, "ymd"] if rival else orders


def _span(dated: list[dict[str, date]], order: str) -> float:
    days = [dates[order] for dates in dated if order in dates]
    return (max(days) - min(days)).days if len(days) == len(dated) else float("inf")


def _month(word: str) -> str:
    months = (n for n, starts in enumerate(_MONTHS, 1) if word.startswith(tuple(starts.split())))
    return str(next(months, 0))


def _fitting(orders: dict[str, tuple[str, str, str]]) -> dict[str, date]:
    dates = {order: _date(*parts) for order, parts in orders.items()}
    return {order: day for order, day in dates.items() if day}


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        found = date(century + int(year), int(month), int(day))
    except ValueError:
        return None
    return found if 1900 <= found.year < 2200 else None
