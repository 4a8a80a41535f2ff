"""The `[audit]` and `[[monitor]]` sections of a new study. No outcome is looked at."""

import math
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ambang_pipelines.audit.edge.main_horizon import USUAL_HORIZON
from ambang_pipelines.proposing.columns import is_named_as_outcome
from ambang_pipelines.proposing.markets import DEFAULT_CALENDAR
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.proposing.sample import BarsSample
from ambang_pipelines.proposing.signals import Log
from ambang_pipelines.proposing.sources import source_columns
from ambang_pipelines.proposing.trades import fees_bps, has_closes
from ambang_pipelines.reading import says
from ambang_pipelines.signals.own_horizons import as_marked, in_order
from ambang_pipelines.signals.ratings import is_graded
from ambang_pipelines.signals.read import collapse
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sources import sources_of
from ambang_pipelines.signals.tables import CLOSED_AT, OWN_HORIZON, STOP, TAKE_PROFIT
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import CONTINUOUS, NO_BENCHMARK, AuditSettings
from ambang_pipelines.study.bars import BarSettings, bar_minutes
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count

_DEFAULTS = AuditSettings()
_AROUND_THE_CLOCK = tuple(map(Horizon, ["1h", "4h", "1d", "5d"]))
_TRACK_SPY = {"SPY", "VOO", "IVV", "SPX", "^SPX", "^GSPC", "GSPC", "SP500", "US500", "ES=F"}
_HORIZON = re.compile(r"(?<![0-9a-z])[1-9][0-9]{0,2}[hd](?![0-9a-z])")
_MOST_CELLS = 12
_FEWEST_RENEWALS = 10
_GATED_SHARE = 0.2


def audit_lines(audit: Proposal, log: Log, bars: BarsSample | None) -> list[Setting]:
    """`audit` has its calendar already."""
    calendar = audit.settings.get("calendar", DEFAULT_CALENDAR)
    calls = _calls(log, calendar)
    spacing = _spacing(bars)
    audit.add(_benchmark(calendar, bars.symbols if bars else frozenset(), log.raw, calls))
    audit.add(_horizons(calendar, log, bars, spacing), *_tolerances(spacing))
    audit.add(_cost(calendar, log))
    few = [name for name, n in log.others.nunique().items() if 1 < n <= _MOST_CELLS]
    audit.add(_gate(calls["confidence"].dropna(), log), _cuts(log, few), _compared(log, few))
    return audit.lines


def monitor_lines(log: Log, audit: list[Setting]) -> list[Setting]:
    """Returns a monitor of the calls, if the lines of `audit` mark the close at which it sells.

    It is only offered, since a monitor keeps a record from the day that it is set up.
    """
    marked = [name for line in audit for name in line.values.get("horizons", ())]
    if log.raw.empty or "close" not in marked:
        return []
    comment = "To follow the calls at or above the threshold from here on."
    since = log.raw["posted_at"].max().date()
    return [Setting("option", comment, {"name": "gated", "since": since})]


def _calls(log: Log, calendar: str) -> pd.DataFrame:
    """Returns the calls as a run will have them. A price target has no side or confidence yet."""
    if log.raw.empty or log.settings.means == "price_target":
        return log.raw
    if log.raw["direction"].isna().all():
        return log.raw[:0]
    audit = AuditSettings(calendar=calendar)
    study = Study(signals=log.settings, bars=BarSettings(path=""), audit=audit)
    with collecting_warnings(silent=True):
        signals = collapse(log.raw, study)
    return signals[signals["direction"].isin(DIRECTIONS)]


def _benchmark(
    calendar: str, held: frozenset[str], rows: pd.DataFrame, calls: pd.DataFrame
) -> Setting:
    """`held` is empty where the bars' symbols are not known."""
    usual = _DEFAULTS.benchmark if calendar == DEFAULT_CALENDAR else None
    spare = sorted(held - set(rows["symbol"].unique()))
    if usual and calls["symbol"].isin(_TRACK_SPY).mean() > 0.5:
        reason = "Most calls are on the market itself"
    elif usual and (usual in held or not held):
        return Setting("found", "", {"benchmark": usual})
    elif len(held) == 1:
        reason = "The bars are of one symbol"
    elif calendar == CONTINUOUS:
        reason = "This market has no usual benchmark"
    elif not held or len(spare) == 1:
        lack = f"The bars have no {usual}. " if usual else ""
        comment = f'{lack}Name the symbol to take returns net of, such as an index fund, or "none".'
        return Setting("question", comment, {"benchmark": next(iter(spare), "TICKER")})
    else:
        reason = f"The bars have no {usual or 'symbol that is plainly the market'}"
    comment = f"{reason}, so calls are judged by their plain returns."
    return Setting("found", comment, {"benchmark": NO_BENCHMARK})


def _spacing(bars: BarsSample | None) -> tuple[float, float] | None:
    """Returns the minutes within which half of the quotes follow the last, and nine in ten."""
    if bars is None or bars.section.resolution != "quotes":
        return None
    gaps = bars.gaps()
    return (float(np.median(gaps)), float(np.quantile(gaps, 0.9))) if len(gaps) else None


def _horizons(
    calendar: str, log: Log, bars: BarsSample | None, spacing: tuple[float, float] | None
) -> Setting:
    """Of the calls' own, or the usual and that in a name like pred_ret_10d: those the bars mark."""
    resolution = bars.section.settings.resolution if bars else "minute"
    name = log.found["confidence"].name.lower() if "confidence" in log.found else ""
    usual = _AROUND_THE_CLOCK if calendar == CONTINUOUS else _DEFAULTS.horizons
    wanted = sorted(
        {*usual, *map(Horizon, _HORIZON.findall(name))}, key=lambda horizon: horizon.order
    )
    if _states_exits(log):
        comment = "The log says when its trades end, so each is held as its author said."
        return Setting("found", comment, {"horizons": [Horizon("own")]})
    if OWN_HORIZON not in log.raw and (bars is None or bars.has_opens) and _is_next_day(log):
        comment = (
            "These are forecasts for the next session, so each is held from its open to its close. "
            '"1d" would hold it a session longer.'
        )
        return Setting("found", comment, {"horizons": [Horizon("close")]})
    if OWN_HORIZON in log.raw:
        wanted = in_order(as_marked(log.raw[OWN_HORIZON], usual, continuous=calendar == CONTINUOUS))
    # Polling is never quite on time.
    shortest = 0.9 * spacing[0] if spacing else bar_minutes(resolution)
    if resolution == "daily":
        fit = [horizon for horizon in wanted if horizon.sessions]
    else:
        fit = [horizon for horizon in wanted if (horizon.minutes or math.inf) >= shortest]
    fit = fit or [*_DEFAULTS.horizons_on(resolution)]
    named = _named_horizons([name], fit)
    if tuple(fit) == _DEFAULTS.horizons_on(resolution) and named <= {USUAL_HORIZON}:
        comment = "How long each call is held. In a list of your own, the first leads the answers."
        return Setting("option", comment, {"horizons": fit})
    if OWN_HORIZON not in log.raw:
        named = named or _named_horizons(log.raw.columns, fit)
        leading = named if len(named) == 1 else {USUAL_HORIZON}
        fit = sorted(fit, key=lambda horizon: horizon not in leading)
    comment = "How long each call is held. The first leads the answers."
    return Setting("found", comment, {"horizons": fit})


def _named_horizons(columns: Iterable[str], among: list[Horizon]) -> set[str]:
    """Returns those of these horizons that are in a column's name, as in change_4h."""
    return {found for name in columns for found in _HORIZON.findall(name.lower()) if found in among}


def _states_exits(log: Log) -> bool:
    if log.settings.sells == "close" or log.settings.means == "weight" or has_closes(log.raw):
        return True
    if OWN_HORIZON in log.raw and TAKE_PROFIT in log.raw:
        return True
    return bool(log.raw.filter([STOP, TAKE_PROFIT, CLOSED_AT]).notna().any(axis=None))


def _is_next_day(log: Log) -> bool:
    """Returns whether the calls have dates alone, and each is renewed at the next session.

    A factor, a target and a rating look further, as does a number whose name gives a length.
    """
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


def _cost(calendar: str, log: Log) -> Setting | None:
    """Returns the line for the log's own fees, where they are above the market's usual cost."""
    fees = fees_bps(log.cells) if log.cells else None
    if fees is None or fees <= AuditSettings(calendar=calendar).cost_bps:
        return None
    return Setting("found", "The log's own fees for a round trip.", {"cost_bps": fees})


def _tolerances(spacing: tuple[float, float] | None) -> list[Setting]:
    """Long enough for nine quotes in ten, but an outage is not waited out."""
    if spacing is None:
        return []
    usual, long = spacing
    comment = (
        f"How long to wait for a quote. Half come within {count(math.ceil(usual), 'minute')} of "
        f"the last, and nine in ten within {math.ceil(long):,}."
    )
    minutes = 5 * math.ceil(np.clip(long, 1.5 * usual, 3 * usual) / 5)
    return [
        Setting("found", comment, {"entry_minutes": minutes}),
        Setting("found", "", {"exit_minutes": minutes}),
    ]


def _gate(stated: pd.Series, log: Log) -> Setting:
    """Returns the usual gate, unless it admits few calls.

    One fitted to outcomes would prove nothing.
    """
    comment = "The least confidence that you would act on, from 0 to 1. Settle it before a run."
    is_rank = log.settings.means not in ("confidence", "chance_up")
    gate = 1 - _GATED_SHARE if is_rank else _DEFAULTS.gate
    comment += " Here a confidence is a rank among the calls." if is_rank else ""
    if stated.empty:
        return Setting("found" if is_rank else "option", comment, {"gate": gate})
    if (stated >= gate).mean() < _GATED_SHARE / 2:
        gate = stated.quantile(1 - _GATED_SHARE, interpolation="higher")
        gate = stated[stated > gate].min() if gate == stated.min() < stated.max() else gate
        gate = math.floor(round(100 * gate, 9)) / 100
    comment += f" This admits {(stated >= gate).sum():,} of {count(len(stated), 'call')}."
    return Setting("found", comment, {"gate": gate})


def _cuts(log: Log, few: list[str]) -> Setting:
    """Who made the call is cut by. Other columns with few values are offered, but for outcomes."""
    comment = "Results for each value of these columns."
    sources = [name for name in source_columns(log.others) if name in few]
    if sources:
        return Setting("found", comment, {"cuts": sources})
    used = {name for column in log.found.values() for name in column.sources}
    few = [name for name in few if name not in used and not is_named_as_outcome(name)]
    return Setting("option", comment, {"cuts": few[:3] or ["model"]})


def _compared(log: Log, few: list[str]) -> Setting | None:
    """A column that names a prompt or a version is worth comparing in pairs."""
    named = [name for name in few if says(name, "prompt|version|variant")]
    named = [name for name in named if name != log.settings.source]
    comment = "The values of these columns are compared in pairs, as sources are."
    return Setting("found", comment, {"compare": named[:2]}) if named else None
