"""A cell's time, taken apart: the date's text, the time of day and the zone as written."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ambang_pipelines.reading.numbers import plain_text, replace_all
from ambang_pipelines.reading.sheet import no_text

_SECOND = 10**6

_RESPELLINGS = (
    ("−", "-"),
    (r"^'|^(\d{8})\.0+$", r"\1"),
    (r"^((?:19|20)\d{6})(\d\d)(\d\d)(\d\d)?$", r"\1 \2:\3:\4"),
    (r"^(\d{8}|\d{4}-\d\d-\d\d)[T _;-](\d\d)[-.]?(\d\d)[-.]?(\d\d)?($|[Z+. ])", r"\1 \2:\3:\4\5"),
    (r"^(\S{6,10},? \d{1,2})\.(\d\d)(?:\.(\d\d))?($| )", r"\1:\2:\3\4"),
    (r"^(\d{1,2}:[\d:]+(?: ?[AaPp][Mm])?),? (.+)$", r"\2 \1"),
    (r"( \d{1,2}) ?([AaPp][Mm])\b", r"\1:00 \2"),
)
_PARTS = (
    r"(?is)^(?P<day>.*?)(?:(?:T|[\s_,@]+(?:- )?)(?P<minute>\d{1,2}:\d\d)"
    r"(?::(?P<second>\d\d)?(?:[.,](?P<fraction>\d+))?)?\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    r"\s*(?P<zone>.*?)(?P<year>(?:\s|\b)(?:19|20)\d\d)?)?$"
)
# The date is given, so that the parser takes nothing from today. It knows no 14:30 PM or 24:00.
_CLOCK_RESPELLINGS = (
    (r"(?i)^((?:1[3-9]|2\d):.*)p$", r"\1"),
    (r"(?i)([ap])$", r" \1m"),
    (r"^(.)", r"1970-01-01 \1"),
    (r"01 24:00:00$", "02"),
)
_PLAIN_ZONE = r"(Z|[-+]\d\d:?\d\d)"
_PLAIN = rf"(19|20|21)\d\d-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?{_PLAIN_ZONE}?)?"
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d{1,2})(?::?([0-5]\d))?(?::00)?(?: ?[\[(A-Z].*)?")
_REGIONS = {
    "America/New_York": "ET EST EDT EASTERN",
    "America/Chicago": "CT CDT",
    "America/Denver": "MT MDT",
    "America/Los_Angeles": "PT PST PDT",
    "Europe/London": "BST",
    "Europe/Berlin": "CET CEST",
    "Asia/Tokyo": "JST",
    "Asia/Seoul": "KST",
    "Asia/Hong_Kong": "HKT",
    "Asia/Jakarta": "WIB",
    "Australia/Sydney": "AEST AEDT",
}
_ABBREVIATIONS = {word: zone for zone, words in _REGIONS.items() for word in words.split()}


def iso_times(text: pd.Series) -> pd.DataFrame | None:
    """Returns `wall`, `zone` and `date_only` if all are blank or in ISO 8601, and else None."""
    cells = pa.array(text.array)
    if not pc.all(pc.match_substring_regex(cells, f"^{_PLAIN}$"), min_count=0).as_py():
        return None
    try:
        wall = pc.replace_substring_regex(cells, f"{_PLAIN_ZONE}$", "").cast("timestamp[us]")
    except pa.ArrowInvalid:
        return None
    zone = pc.utf8_ltrim(pc.utf8_slice_codeunits(cells, 19), ".0123456789").fill_null("")
    parts = {
        "wall": wall.to_numpy(zero_copy_only=False),
        "zone": pd.array(zone, dtype="str"),
        "date_only": np.asarray(pc.utf8_length(cells).fill_null(0)) == 10,
    }
    return pd.DataFrame(parts, text.index)


def split_times(text: pd.Series) -> pd.DataFrame:
    """Returns `day` as text, its `clock` or NaT if impossible, `zone` and `date_only`."""
    if not (text.isna() | text.str.fullmatch(_PLAIN)).all():
        text = replace_all(plain_text(text), _RESPELLINGS)
    found = pc.extract_regex(pa.array(text.fillna("")), _PARTS)
    day, minute, second, fraction, half, zone, year = (
        part.to_pandas().set_axis(text.index).astype("str") for part in found.flatten()
    )
    clock = minute.mask(minute == "", "00:00") + ":" + second.mask(second == "", "00") + half
    micros = (fraction + "000000").str[:6].astype("int64[pyarrow]").to_numpy().astype("m8[us]")
    return pd.DataFrame(
        {
            "day": day + (" " + year).str.rstrip(),
            "clock": _since_midnight(clock) + micros,
            "zone": zone.str.strip(),
            "date_only": minute == "",
        }
    )


def _since_midnight(clock: pd.Series) -> pd.Series:
    codes, distinct = clock.factorize()
    dated = replace_all(pd.Series(distinct), _CLOCK_RESPELLINGS)
    moments = pd.to_datetime(dated, format="mixed", errors="coerce").dt.as_unit("us")
    return (moments - pd.Timestamp(1970, 1, 1)).iloc[codes].set_axis(clock.index)


def numeric_times(text: pd.Series) -> pd.DataFrame:
    """Returns the cells that count time: `wall`, and whether that is since 1970 in UTC (`epoch`).

    The number of digits gives an epoch's unit. Five digits are a spreadsheet's count of days.
    """
    numeric = text[text.str.fullmatch(r"\d{5,19}([.,]\d+)?|\d\.\d{9,}[eE]\+?\d\d?")]
    numeric = numeric[
        numeric.str.isascii() & ~numeric.str.fullmatch(r"(19|20)\d{6}(\.0+|\d{4}|\d{6})?")
    ]
    numeric = numeric.str.replace(",", ".")
    size = pa.array(numeric).cast(pa.float64()).to_numpy(zero_copy_only=False)
    micros = np.full(len(size), np.iinfo(np.int64).min)
    for per_second in (1, 10**3, 10**6, 10**9):
        fits = (size >= 3e8 * per_second) & (size < 4.2e9 * per_second)
        micros[fits] = np.round(size[fits] * (_SECOND / per_second))
    # A float can't hold every nanosecond, and rounding could cross into the next minute.
    exact = numeric.str.fullmatch(r"\d{18,19}").to_numpy() & (micros > 0)
    micros[exact] = numeric[exact].str[:-3].astype("int64[pyarrow]")
    serial = (size >= 25_569) & (size < 73_000)
    micros[serial] = np.round((size[serial] - 25_569) * 86_400) * _SECOND
    found = {
        "wall": micros.view("datetime64[us]"),
        "epoch": ~serial,
        "date_only": serial & (size % 1 == 0) & (size[serial] % 1 == 0).all(),
    }
    return pd.DataFrame(found, index=numeric.index).dropna()


def zone_of(written: str, stated: str | None) -> tuple[tzinfo | None, str | None]:
    """Returns the zone that a cell names, and any abbreviation that it must have then.

    CST and IST mean several zones, so they are known only as names of the `stated` one.
    """
    word = written.strip("[]()")
    if word.upper() in ("Z", "UTC", "GMT", "UT"):
        return timezone(timedelta(0)), None
    offset = _OFFSET.fullmatch(written)
    if offset:
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        span = -span if offset[1] == "-" else span
        return timezone(span) if int(offset[2]) < 15 else None, None
    if re.fullmatch(r"[A-Za-z]{2,7}", word):
        zone = _ABBREVIATIONS.get(word.upper(), stated)
        seasonal = word.upper() not in ("ET", "CT", "MT", "PT", "EASTERN")
        return ZoneInfo(zone) if zone else None, word.upper() if seasonal else None
    try:
        return ZoneInfo(word), None
    except (KeyError, ValueError, OSError):
        return None, None


def localize(
    wall: pd.Series, zone: tzinfo, abbreviation: str | None
) -> tuple[pd.Series, pd.Series]:
    """Returns the instants, and why a time on the wall clock is no one instant."""
    reasons = no_text(wall.index)
    if zone.utcoffset(None) is not None and not abbreviation:
        # Its clocks never change.
        return wall.dt.tz_localize(zone).dt.tz_convert("UTC"), reasons
    summer, winter = (
        wall.dt.tz_localize(zone, ambiguous=np.full(len(wall), dst), nonexistent="NaT")
        for dst in (True, False)
    )
    if abbreviation:
        summer = summer.where(summer.dt.strftime("%Z") == abbreviation, winter)
        wrong = summer.dt.strftime("%Z") != abbreviation
        reasons[wrong] = f"says {abbreviation}, which is not the time of {zone} on that date"
    else:
        reasons[summer != winter] = f"occurs twice in {zone}, as the clocks go back"
    reasons[winter.isna()] = f"does not exist in {zone}, as the clocks go forward"
    return summer.dt.tz_convert("UTC").where(reasons.isna()), reasons


def day_ends(days: pd.Series, zone: str) -> pd.Series:
    midnights = (days + np.timedelta64(1, "D")).dt.tz_localize(
        zone, ambiguous=np.full(len(days), True), nonexistent="shift_forward"
    )
    return midnights.dt.tz_convert("UTC") - np.timedelta64(1, "us")
