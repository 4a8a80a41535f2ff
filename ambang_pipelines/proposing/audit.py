"""The `[audit]` and `[[monitor]]` sections of a new study. No outcome is looked at."""

import math

import numpy as np
import pandas as pd

from ambang_pipelines.proposing.columns import is_named_as_outcome
from ambang_pipelines.proposing.horizons import horizons_line
from ambang_pipelines.proposing.markets import DEFAULT_CALENDAR
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.proposing.sample import BarsSample
from ambang_pipelines.proposing.signals import Log
from ambang_pipelines.proposing.sources import source_columns
from ambang_pipelines.proposing.trades import fees_bps
from ambang_pipelines.reading import says
from ambang_pipelines.signals.read import collapse
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import CONTINUOUS, NO_BENCHMARK, AuditSettings
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count

_DEFAULTS = AuditSettings()
_TRACK_SPY = {"SPY", "VOO", "IVV", "SPX", "^SPX", "^GSPC", "GSPC", "SP500", "US500", "ES=F"}
_MOST_CELLS = 12
_GATED_SHARE = 0.2


def audit_lines(audit: Proposal, log: Log, bars: BarsSample | None, calendar: str) -> list[Setting]:
    """`audit` has its calendar already, which may be an alias of this `calendar`."""
    calls = _calls(log, calendar)
    audit.add(_benchmark(calendar, bars.symbols if bars else frozenset(), log.raw, calls))
    audit.add(horizons_line(calendar, log, bars), *_tolerances(bars.spacing if bars else None))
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
