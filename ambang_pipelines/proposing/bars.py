"""The `[bars]` and `[actions]` sections of a new study."""

from pathlib import Path
from typing import Literal

from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.downloads import RECORD_FILE
from ambang_pipelines.proposing.columns import price_columns
from ambang_pipelines.proposing.markets import LogMarket
from ambang_pipelines.proposing.proposal import (
    PLACEHOLDERS,
    UNKNOWN,
    Proposal,
    Sections,
    Setting,
    Values,
)
from ambang_pipelines.proposing.sample import BarsSample, sample_bars
from ambang_pipelines.proposing.signals import Log
from ambang_pipelines.study.paths import Inputs, match_files, shown

_FETCHED = "bars"
_READING = ("timezone", "date_order", "decimal", "encoding", "sheet", "records")


def market_sections(
    home: Inputs, given: Values, log: Log, market: LogMarket, calendar: Calendar
) -> tuple[Sections, BarsSample | None]:
    """Returns the sections, and what the bars show if there are any.

    With no path given, it is the study's own `bars` folder, which may be for a fetch to fill.
    """
    bars, actions = Proposal("bars", given), Proposal("actions", given)
    sections = {"bars": bars.lines, "actions": actions.lines}
    path = bars.settings.get("path", _FETCHED)
    if is_fetched(home.folder, path):
        bars.add(Setting("found", "`ambang fetch` fills this folder.", {"path": path}))
        return sections, None
    bars.add(Setting("found", "", {"path": path}), *market.prices)
    if not market.prices and home.are_the_same(path, str(log.settings.path)):
        bars.add(*_from_the_log(log))
        # Whatever holds up the log would hold up its prices too.
        if log.read is None or UNKNOWN in bars.settings["columns"].values():
            return sections, None
    sample = sample_bars(home, bars, calendar, _symbol_of_the_log(log))
    has_actions = sample and sample.has_actions
    is_adjusted = any(line.values.get("prices") == "adjusted" for line in bars.lines)
    if not (has_actions or calendar.is_continuous or is_adjusted):
        actions.add(None if path in home.frames else _actions(home.folder, path))
    return sections, sample


def is_fetched(home: Path, path: str) -> bool:
    """Returns whether these bars are for `ambang fetch` to fill, and not the user's own."""
    is_begun = (home / path / RECORD_FILE).exists()
    return path == _FETCHED and (is_begun or not match_files(home, path))


def _symbol_of_the_log(log: Log) -> Setting | None:
    """Returns the line that gives unnamed bars the log's symbol, if it has only one."""
    symbols = log.raw["symbol"].dropna().unique()
    if len(symbols) != 1:
        return None
    comment = "The bars name no symbol, and the calls are on this one alone."
    kind: Literal["repeat", "found"] = "repeat" if symbols[0] in PLACEHOLDERS else "found"
    return Setting(kind, comment, {"constants": {"symbol": symbols[0]}})


def _from_the_log(log: Log) -> list[Setting]:
    """A log that is its own bars is read in the same way, and one of its columns is the price."""
    if log.cells is None:
        return []
    asked = {key for line in log.proposal.lines if line.kind == "question" for key in line.values}
    settings = log.proposal.settings
    values = {key: {key: settings[key]} for key in _READING if key in settings}
    if log.market:
        values["where"] = {"where": log.market}
    symbol = settings.get("constants", {}).get("symbol")
    if symbol:
        values["constants"] = {"constants": {"symbol": symbol}}
    lines = [
        Setting("repeat" if key in asked else "found", "As under [signals].", value)
        for key, value in values.items()
    ]
    fields = {"timestamp": log.found.get("posted_at"), "symbol": log.found.get("symbol")}
    named = {
        field: column.name for field, column in fields.items() if column and column.name != field
    }
    prices = price_columns(log.cells)
    comment = "The log's own prices."
    if len(prices) != 1:
        comment = "Name the column with the price at the time of each row, and not a later one."
    columns = {"close": next(iter(prices), UNKNOWN)}
    lines.append(
        Setting("found" if len(prices) == 1 else "question", comment, {"columns": columns})
    )
    return [*lines, Setting("found", "", {"columns": named})] if named else lines


def _actions(home: Path, bars: str) -> Setting:
    """Returns a file called actions, in the study or beside the bars."""
    for folder in (home, (home / bars).parent):
        files = match_files(folder, "actions.*")
        if files:
            return Setting("found", "Splits and dividends.", {"path": shown(home, files[0])})
    comment = (
        "No splits or dividends were found, so returns across an ex-date would be off. List them "
        "with the columns symbol, ex_date, type (split or dividend) and value."
    )
    return Setting("note", comment, {"path": "actions.csv"})
