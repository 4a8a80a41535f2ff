"""How long a new study holds each call: as the log says, or else for the usual times.

A column of horizons is used if it plainly says what was meant when the call was made. Any other is
only offered: a `timeframe` may be the chart's, and how long a trade was held may be its result.
"""

import re
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.edge.main_horizon import USUAL_HORIZON
from ambang_pipelines.names import name_key
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.proposing.sample import BarsSample
from ambang_pipelines.proposing.signals import Log
from ambang_pipelines.reading import Column, as_toml, says
from ambang_pipelines.signals.closing import has_closes
from ambang_pipelines.signals.own_horizons import as_marked, in_order, read_horizons, unit_warnings
from ambang_pipelines.signals.ratings import is_graded
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import CLOSED_AT, EXIT_LEVELS, OWN_HORIZON, TAKE_PROFIT
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon

_DEFAULTS = AuditSettings()
_AROUND_THE_CLOCK = tuple(map(Horizon, ["1h", "4h", "1d", "5d"]))
_IN_A_NAME = re.compile(r"(?<![0-9a-z])[1-9][0-9]{0,2}[hd](?![0-9a-z])")
_UNIT = "(in)?(min|mins|minutes|h|hrs|hours|d|days|sessions|weeks|months)?"
_MEANT = re.compile(
    f"(time|forecast|pred|prediction|target|signal|trade|investment)?horizon{_UNIT}"
)
_HELD = re.compile(f"hold(ing)?(period|time)?{_UNIT}")
# 3m and 12m are as often months as minutes.
_MONTHS_OR_MINUTES = r"(?i)(1|2|3|6|9|12|18|24) ?m"
# More than so many would each have few calls, and make a verdict harder for all.
_MOST_HORIZONS = 3
_NEARLY_ALL = 0.99
_FEWEST_RENEWALS = 10


def with_own_horizons(log: Log, bars: BarsSample | None, calendar: str, audit: Proposal) -> Log:
    """Returns the log with its column of horizons in use, or offered.

    It is only offered if the user has listed the study's horizons, or declined such a column.
    """
    column = _column_of_horizons(log)
    if column is None or log.read is None:
        return log
    setting = {"columns": {"horizon": column.name}}
    user_has_chosen = audit.is_given("horizons") or log.proposal.is_given("columns", "horizon")
    own = None if user_has_chosen else _meant(column, log)
    if own is None or not _can_be_used(_as_marked(own, calendar), log, bars):
        offer = f"To judge each call at its own horizon, set {as_toml(setting)}."
        log.proposal.add(Setting("note", offer))
        return log
    log.proposal.add(Setting("found", "Each call is held as long as it says.", setting))
    return replace(log, read=replace(log.read, raw=log.raw.assign(**{OWN_HORIZON: own})))


def _column_of_horizons(log: Log) -> Column | None:
    """Returns the first unused column that is named for a horizon, and mostly holds one."""
    if log.cells is None or "horizon" in log.found:
        return None
    names = (name for name in log.cells.frame if says(name, "horizon|hold|holding|timeframe"))
    named = map(log.cells.column, names)
    readable = (column for column in named if read_horizons(column).values.notna().mean() > 0.8)
    return next(readable, None)


def _meant(column: Column, log: Log) -> pd.Series | None:
    """Returns the column's horizons, if nearly every call has one that is beyond doubt."""
    if column.name not in log.others:
        return None
    # The rows that were read, which may be those of one market.
    column = replace(column, text=log.others[column.name])
    own, key = read_horizons(column).values, name_key(column.name)
    is_intended = _MEANT.fullmatch(key) or (_HELD.fullmatch(key) and own.nunique() == 1)
    has_units = (
        not unit_warnings(column) and not column.text.str.fullmatch(_MONTHS_OR_MINUTES).any()
    )
    is_whole = own[log.raw["direction"] != "NEUTRAL"].notna().mean() >= _NEARLY_ALL
    return own if is_intended and has_units and is_whole else None


def _can_be_used(own: list[Horizon], log: Log, bars: BarsSample | None) -> bool:
    """Returns whether the bars are sure to mark these horizons as they were meant."""
    if own == ["1d"] and _is_next_day(log, bars):
        # That day is the next session, which is `close`.
        return False
    return all(bars.can_mark(horizon) if bars else horizon.sessions for horizon in own)


def horizons_line(calendar: str, log: Log, bars: BarsSample | None) -> Setting:
    """Returns the line for the horizons that the bars can mark.

    They are the calls' own, or else the usual ones and that in a name such as pred_ret_10d.
    """
    own = _as_marked(log.raw[OWN_HORIZON], calendar) if OWN_HORIZON in log.raw else None
    if _states_exits(log):
        comment = "The log says when its trades end, so each is held as its author said."
        return Setting("found", comment, {"horizons": [Horizon(OWN)]})
    if own and len(own) > _MOST_HORIZONS and not log.settings.per_horizon:
        comment = "The calls have many horizons, so they are judged together, each at its own."
        longest = max(_DEFAULTS.max_hold, own[-1], key=lambda horizon: horizon.order)
        return Setting("found", comment, {"horizons": [Horizon(OWN)], "max_hold": longest})
    if own is None and _is_next_day(log, bars):
        comment = (
            "These are forecasts for the next session, so each is held from its open to its close. "
            '"1d" would hold it a session longer.'
        )
        return Setting("found", comment, {"horizons": [Horizon("close")]})

    name = log.found["confidence"].name.lower() if "confidence" in log.found else ""
    usual = {*_usual(calendar), *map(Horizon, _IN_A_NAME.findall(name))}
    wanted = sorted(usual, key=lambda horizon: horizon.order) if own is None else own
    default = _DEFAULTS.horizons_on(bars.section.settings.resolution if bars else "minute")
    fit = [horizon for horizon in wanted if bars is None or bars.can_mark(horizon)] or list(default)
    named = _named_horizons([name], fit)
    if tuple(fit) == default and named <= {USUAL_HORIZON}:
        comment = "How long each call is held. In a list of your own, the first leads the answers."
        return Setting("option", comment, {"horizons": fit})
    if own is None:
        named = named or _named_horizons(log.raw.columns, fit)
        leading = named if len(named) == 1 else {USUAL_HORIZON}
        fit = sorted(fit, key=lambda horizon: horizon not in leading)
    comment = "How long each call is held. The first leads the answers."
    return Setting("found", comment, {"horizons": fit})


def _usual(calendar: str) -> tuple[Horizon, ...]:
    return _AROUND_THE_CLOCK if calendar == CONTINUOUS else _DEFAULTS.horizons


def _as_marked(own: pd.Series, calendar: str) -> list[Horizon]:
    return in_order(as_marked(own, _usual(calendar), continuous=calendar == CONTINUOUS))


def _named_horizons(columns: Iterable[str], among: list[Horizon]) -> set[str]:
    """Returns those of these horizons that are in a column's name, as in change_4h."""
    return {
        found for name in columns for found in _IN_A_NAME.findall(name.lower()) if found in among
    }


def _states_exits(log: Log) -> bool:
    if log.settings.sells == "close" or log.settings.means == "weight" or has_closes(log.raw):
        return True
    if OWN_HORIZON in log.raw and TAKE_PROFIT in log.raw:
        return True
    return bool(log.raw.filter([*EXIT_LEVELS, CLOSED_AT]).notna().any(axis=None))


def _is_next_day(log: Log, bars: BarsSample | None) -> bool:
    """Returns whether the calls have dates alone, and each is renewed at the next session.

    A factor, a target and a rating look further, as does a number whose name gives a length. Bars
    with no opens can't price the next session.
    """
    if bars and not bars.has_opens:
        return False
    if log.raw.empty or log.settings.means in ("factor", "price_target"):
        return False
    stated = [log.found[field] for field in ("direction", "confidence") if field in log.found]
    if any(is_graded(column.text) for column in stated[:1]):
        return False
    names = " ".join(column.name for column in stated)
    times = log.found["posted_at"].times(day_ends_in="UTC", midnight=log.settings.midnight)
    if re.search(r"[2-9]|1\d", names) or says(names, "week|month") or times.date_only.mean() < 0.9:
        return False
    if says(names, "tomorrow|next ?day|next ?session"):
        return True
    rows = log.raw.sort_values("posted_at")
    series = [sources_of(rows, log.settings.source)["source"].fillna(""), rows["symbol"]]
    days = rows["posted_at"].groupby(series).diff().dropna().dt.round("D").dt.days
    return len(days) >= _FEWEST_RENEWALS and bool((days == 1).mean() > 0.6)
