"""The date in a cell, however it is spelt. Which of day and month comes first is never guessed."""

import re

import pandas as pd

# English, German, French, Spanish, Portuguese, Italian, Dutch and Indonesian.
_MONTH_NAMES = (
    "january januari jänner janvier enero janeiro gennaio",
    "february februari février fevrier febrero fevereiro febbraio",
    "march märz mrz mars marzo março marco maart mrt maret",
    "april avril abril aprile",
    "may mayo maio maggio mei",
    "june juni juin junio junho giugno",
    "july juli juillet julio julho luglio",
    "august août aout agosto augustus agustus agt",
    "september septembre septiembre setiembre setembro settembre",
    "october oktober octobre octubre outubro ottobre",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dezembro dicembre desember",
)
# A name may be cut short after its third letter, but "jui" starts two.
_MONTHS = {
    name[:end]: f"M{number}"
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for end in range(3 + name.startswith("jui"), len(name) + 1)
}
_FILLER = re.compile(
    r"\b(mon(tag)?|tues?|wed(ne)?s?|thu(rs?)?|fri|sat(ur)?|sun)(day)?(?![a-z])"
    r"|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de|at)\b|[年月日년월일]"
)
# Explicit formats, because a lenient parser swaps day and month and fills gaps from today.
_ANY_ORDER = (
    *("%Y %m %d", "%Y M%m %d", "%Y %d M%m"),
    *("%d M%m %Y", "M%m %d %Y", "%d M%m %y", "M%m %d %y"),
)
_BY_ORDER = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}


def dates_by_order(texts: pd.Index) -> pd.DataFrame:
    """Returns the date of each text under dmy, mdy and ymd, or NaT.

    A plain spelling fits all three.
    """
    parts = pd.Series(map(_three_parts, texts), index=texts, dtype="str")
    plain = _parse(parts, _ANY_ORDER)
    others = parts[plain.isna()].dropna()
    if others.empty:
        return pd.DataFrame(dict.fromkeys(_BY_ORDER, plain))
    return pd.DataFrame(
        {n: plain.fillna(_parse(others, formats)) for n, formats in _BY_ORDER.items()}
    )


def possible_orders(dates: pd.DataFrame) -> list[str]:
    """Returns the orders that a column allows, given its `dates_by_order`.

    A day past the 12th settles day and month. 24-03-05 may also start with its year: that is a
    rival where it fits every date, and doesn't spread them wider than the other order does.
    """
    if all(days.equals(dates["dmy"]) for _, days in dates.items()):
        return ["dmy"]
    dates = dates.dropna(how="all")
    fits = dates.notna()
    settled = fits[fits["dmy"] != fits["mdy"]]
    orders = [order for order in ("dmy", "mdy") if settled.empty or settled[order].any()]
    spans = {order: days.max() - days.min() for order, days in dates.items() if fits[order].all()}
    rival = "ymd" in spans and all(spans["ymd"] <= spans[order] for order in spans.keys() & orders)
    return [*orders, "ymd"] if rival else orders


def opens_like_a_date(text: str) -> bool:
    """Returns whether the text opens with a digit, a weekday or a month, as `Page 1` does not."""
    word = re.match(r"[^\W\d_]+", text.lower())
    return word is None or word[0] in _MONTHS or _FILLER.fullmatch(word[0]) is not None


def _three_parts(text: str) -> str | None:
    """`Fri, March 15th, 2024` is `M3 15 2024`, and `20240315` is `2024 03 15`."""
    words = re.findall(r"[0-9]+|[^\W\d_]+", _FILLER.sub(" ", text.lower()))
    parts = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", " ".join(words)).split()
    is_date = len(parts) == 3 and re.fullmatch(r"[\w\s./,'-]{5,60}", text)
    return " ".join(_MONTHS.get(part, part) for part in parts) if is_date else None


def _parse(parts: pd.Series, formats: tuple[str, ...]) -> pd.Series:
    days = pd.Series(pd.NaT, index=parts.index, dtype="datetime64[us]")
    for spelling in formats:
        unread = parts[days.isna() & parts.notna()]
        if unread.empty:
            break
        days = days.fillna(pd.to_datetime(unread, format=spelling, errors="coerce"))
    return days.where(days.dt.year.between(1900, 2199))
