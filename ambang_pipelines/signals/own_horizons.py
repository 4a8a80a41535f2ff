"""A horizon for each call, from the column that `columns` names. It is marked at that one alone."""

import re
from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.reading import Column, Parsed, map_distinct
from ambang_pipelines.signals.tables import OWN_HORIZON
from ambang_pipelines.study.horizons import OWN, Horizon, fixed
from ambang_pipelines.wording import count, listing

_UNITS = {
    "m": "m|min(ute)?s?",
    "h": "h|hrs?|hours?",
    "d": "d|(trading ?|business ?)?days?|sessions?",
    "w": "w|wks?|weeks?",
    "mo": "mos?|months?",
    "y": "y|yrs?|years?",
}
# On an exchange, and on 24/7.
_SESSIONS_IN = {"w": (5, 7), "mo": (21, 30), "y": (252, 365)}
# A call for 3 to 6 months is due after the sixth.
_LENGTH = re.compile(
    r"(?:[1-9][0-9]{0,3} ?(?:[-–]|to) ?)?([1-9][0-9]{0,3})(?:\.0*)?[ _-]?([a-zA-Z ]*)"
)


def read_horizons(column: Column) -> Parsed:
    """Returns `5 days` as `5d`. A bare number has the unit in the column's name, or is of days."""
    bare = _unit_in_name(column) or "d"
    spelt = map_distinct(column.text, lambda text: _spelling(text.strip(), bare))
    return column.parsed(spelt, "is not a horizon, such as 4h or 5d")


def unit_warnings(column: Column) -> list[str]:
    if _unit_in_name(column) or not column.text.str.fullmatch(r"[\d.]+").any():
        return []
    return [
        f'"{column.name}" has horizons with no unit, which are taken as sessions. To say '
        'otherwise, write them like 4h, or put the unit in the name, as in "horizon_hours".'
    ]


def _unit_in_name(column: Column) -> str | None:
    return next(filter(None, map(_unit, re.findall("[A-Z]?[a-z]+|[A-Z]{2,}", column.name))), None)


def _unit(word: str) -> str | None:
    # 3M is as often months as minutes.
    units = (unit for unit, names in _UNITS.items() if re.fullmatch(names, word.lower()))
    return None if word == "M" else next(units, None)


def _spelling(text: str, bare: str) -> str | None:
    if text.lower() in ("close", "eod"):
        return "close"
    length = _LENGTH.fullmatch(text)
    if length and re.fullmatch("(?i)quarters?", length[2]):
        return f"{3 * int(length[1])}mo"
    unit = length and (_unit(length[2]) if length[2] else bare)
    return f"{length[1]}{unit}" if length and unit else None


def as_marked(own: pd.Series, horizons: Sequence[Horizon], *, continuous: bool) -> pd.Series:
    """Returns each horizon by the name that the study has for it, such as `1h` for `60m`."""
    names = {(horizon.minutes, horizon.sessions): horizon for horizon in reversed(fixed(horizons))}

    def name(text: str) -> str:
        long = re.fullmatch(r"(\d+)(w|mo|y)", text)
        if long:
            text = f"{min(int(long[1]) * _SESSIONS_IN[long[2]][continuous], 9999)}d"
        horizon = Horizon(text)
        unmarked = horizon if continuous and "1d" not in horizons else horizon.in_sessions()
        return str(names.setdefault((horizon.minutes, horizon.sessions), unmarked))

    return map_distinct(own, name)


def horizon_warnings(signals: pd.DataFrame, horizons: Sequence[Horizon]) -> list[str]:
    """Returns a warning where the study's horizons are not those of its calls."""
    calls = signals[signals["funnel_stage"].isin(["equities", "other_horizon"])]
    own = in_order(calls[OWN_HORIZON])
    unmarked = [horizon for horizon in own if horizon not in horizons and OWN not in horizons]
    unused = [horizon for horizon in fixed(horizons) if horizon not in own]
    if calls.empty or not (unmarked or unused):
        return []
    n = count(int(calls[OWN_HORIZON].isin(unmarked).sum()), "call has", "calls have")
    problem = (
        f"{n} a horizon that the study does not mark, and so no markout: {listing(unmarked)}."
        if unmarked
        else f"No call has the horizon {listing(unused)}, which only makes a verdict harder to get."
    )
    wanted = ", ".join(f'"{horizon}"' for horizon in ([OWN, *own] if OWN in horizons else own))
    other = " Or take horizon out of columns, to mark every call alike." if unmarked else ""
    return [f"{problem} Set horizons = [{wanted}] under [audit].{other}"]


def in_order(own: pd.Series) -> list[Horizon]:
    """Returns the distinct horizons, from the shortest."""
    return sorted(map(Horizon, own.dropna().unique()), key=lambda h: (h.order, h))
