"""A file of equity or of returns, as marks in time order."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.monitor.reading.accounts import (
    require_net,
    require_no_likelier,
    whole_account,
    with_open_positions,
)
from ambang_pipelines.monitor.reading.checks import as_fractions, require_live, require_positive
from ambang_pipelines.monitor.reading.flows import FLOW_FIELDS, net_flows, period_flows
from ambang_pipelines.monitor.reading.moments import closed_days, moments
from ambang_pipelines.monitor.reading.repeats import repeat_warnings, require_one_curve
from ambang_pipelines.reading import Cells, Column, read_cells
from ambang_pipelines.reading.growing import read_finished, torn_warnings
from ambang_pipelines.reading.open_lines import is_cut_number
from ambang_pipelines.reading.sheet import OpenLine
from ambang_pipelines.study.monitor import BacktestSettings, CurveSettings, MonitorSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.wording import count

_DATE = ("trade_date session_date as_of day", "timestamp datetime", "time dt ts", "index column1")
_EQUITY = (
    "total_equity account_equity portfolio_value account_value total_value net_liquidation "
    "net_liquidation_value net_asset_value nav net_worth",
    "equity_curve balance value",
)
_CLOSE = ("adj_close", "adjusted_close", "close", "price")
_RETURN = ("returns daily_return daily_returns net_return strategy_return ret return_pct",)
_NO_EQUITY = re.compile(r"0[.,]?0*|-\d.*")


@dataclass(frozen=True, eq=False)
class Marks:
    """`rows` has `day`, and either `period_return` or `equity` and `flow`."""

    rows: pd.DataFrame
    warnings: list[str]


def read_curve(
    inputs: Path | Inputs, settings: CurveSettings, calendar: Calendar, since: date | None = None
) -> Marks:
    """Returns the marks of the files that `settings.path` names. Those after `since` are live."""
    cells = read_cells(inputs, str(settings.path), settings, "monitor", growing=True)
    marks = marks_of(cells, settings, calendar)
    if since:
        require_live(cells, marks.rows["day"][marks.rows["day"] > pd.Timestamp(since)])
    return marks


def read_backtest(inputs: Path | Inputs, monitor: MonitorSettings, calendar: Calendar) -> Marks:
    """Returns the backtest's marks. Given by its path alone, it borrows the settings that fit."""
    settings = monitor.backtest or BacktestSettings(path="")
    cells = read_cells(inputs, settings.path, settings, "monitor.backtest", growing=True)
    if settings.model_fields_set <= {"path", "database_env", "table", "query"}:
        columns = {field: name for field, name in monitor.columns.items() if cells.find(name)}
        settings = settings.model_copy(update={"columns": columns, "timezone": monitor.timezone})
    return marks_of(replace(cells, reading=settings), settings, calendar)


def read_benchmark(inputs: Path | Inputs, settings: CurveSettings, calendar: Calendar) -> Marks:
    """Returns the marks of a curve, or of daily bars, of which the adjusted close is the best."""
    cells = read_cells(inputs, str(settings.path), settings, "monitor.benchmark", growing=True)
    close = next(filter(cells.find, _CLOSE), None)
    if close and not settings.columns.keys() & {"equity", "return"}:
        settings = settings.model_copy(update={"columns": {**settings.columns, "equity": close}})
    return marks_of(replace(cells, reading=settings), settings, calendar)


def marks_of(cells: Cells, settings: CurveSettings, calendar: Calendar) -> Marks:
    """Returns the marks in `cells`. A half-written last line is left for a later run."""
    read = partial(_read_marks, settings=settings, calendar=calendar)
    doubtful = tuple(line for line in cells.open_lines if line.is_torn or _may_be_cut(line, cells))
    cells = replace(cells, open_lines=doubtful)
    return read_finished(cells, read, lambda line, marks: _ends_in_cut_equity(line, cells, marks))


def _may_be_cut(line: OpenLine, cells: Cells) -> bool:
    """Returns whether the line's last cell is shorter than others, and no sign of a ruined account.

    A mark that is left unread could hide a loss, so any other line is read, or stops the run.
    """
    is_last = cells.on_lines([line])
    if not is_last.any():
        return False
    own = [name for name in cells.files[line.file] if name not in cells.reading.constants]
    column = cells.frame[own[-1]].fillna("")
    cell, others = column[is_last].iloc[-1], column[~is_last]
    is_ruin = _NO_EQUITY.fullmatch(cell) and not others.str.contains("%").any()
    return len(cell) < others.str.len().max() and not is_ruin


def _ends_in_cut_equity(line: OpenLine, cells: Cells, marks: Marks) -> bool:
    """Returns whether the line ends in an equity that has lost digits, such as 14 of 145947.09."""
    row = cells.on_lines([line]).idxmax()
    if "equity" not in marks.rows or row not in marks.rows.index[1:]:
        return False
    cell = _columns(cells)["equity"].text[row]
    expected = marks.rows["equity"].shift() + marks.rows["flow"]
    is_cut = is_cut_number(cell, marks.rows.at[row, "equity"], expected[row])
    return is_cut and line.text.endswith(cell)


def _read_marks(cells: Cells, settings: CurveSettings, calendar: Calendar) -> Marks:
    if cells.filtered and not len(cells):
        raise InputError(
            f"{cells.name}: where leaves none of its {count(cells.filtered, 'row')}.",
            "Mend where under [[monitor]] in ambang.toml. Text is compared as it is spelt.",
        )
    found = _columns(cells)
    value = found.get("equity") or found["return"]
    flows, warnings = net_flows(found)
    rows = pd.DataFrame({"value": value.numbers().optional(), "flow": flows})
    # A row with a flow alone is kept until that flow has joined the next mark.
    rows = rows[rows["value"].notna() | (rows["flow"].abs() > 0)]
    warnings += torn_warnings(cells)
    warnings += _blank_warnings(value, value.text.index.difference(rows.index))

    days = found["date"].only(value.text.index.to_series().isin(rows.index))
    rows = _in_time_order(rows.join(moments(days, calendar)))
    moves = rows["value"].ffill().diff() if "equity" in found else rows["value"]
    rows["day"], doubts = closed_days(days, rows, moves.abs() > 0, calendar)
    rows, warnings = _in_time_order(rows), warnings + doubts
    require_one_curve(cells, value, rows)
    warnings += repeat_warnings(value, rows, of_equity="equity" in found)
    if "equity" in found:
        require_positive(value, rows["value"])
        rows = _without_copies(rows)
        rows["flow"], doubts = period_flows(found.get("flow", found.get("withdrawal", value)), rows)
        return Marks(_equity_marks(rows), warnings + doubts)
    rows = rows.drop_duplicates("at", keep="last")
    fractions = as_fractions(value, rows["value"], settings.return_unit)
    if cost := found.get("cost"):
        costs = cost.numbers().optional()[rows.index].abs().fillna(0)
        fractions -= as_fractions(cost, costs, settings.return_unit)
    return Marks(pd.DataFrame({"day": rows["day"], "period_return": fractions}), warnings)


def _columns(cells: Cells) -> dict[str, Column]:
    """Returns the date, and the equity with its flow or else the return with its cost."""
    named = cells.reading.columns
    if "cost" in named and "return" not in named:
        raise InputError(
            f"{cells.name}: columns names a cost, and no return to take it from.",
            "Name the return too. An account's equity has already paid its costs.",
        )
    if "return" in named and named.keys() & {"equity", *FLOW_FIELDS}:
        raise InputError(
            f"{cells.name}: columns names a return beside an equity or a flow.",
            "A curve is either equity, with its flows, or returns. Name one.",
        )
    if "return" not in named:
        fields = {"date": _DATE, "equity": _EQUITY, **FLOW_FIELDS, "return": ()}
        fields |= {"open_positions": ()} if "open_positions" in named else {}
        found = cells.match(fields, required=["date"])
        if "equity" in found:
            found.pop("return", None)
            equity = whole_account(cells, found["equity"])
            require_no_likelier(cells, "equity", equity)
            found["equity"] = with_open_positions(cells, equity, found.pop("open_positions", None))
            return found
    fields = {"date": _DATE, "return": _RETURN, "equity": (), "flow": ()}
    found = cells.match(fields | ({"cost": ()} if "cost" in named else {}), ["date"])
    if "return" in found:
        require_no_likelier(cells, "return", found["return"])
        require_net(cells, found["return"])
        return {field: found[field] for field in ("date", "return", "cost") if field in found}
    return {"date": found["date"]} | _unnamed_values(cells)


def _unnamed_values(cells: Cells) -> dict[str, Column]:
    """Returns the column beside the date: as returns if any is a loss, as equity if large."""
    if list(cells.frame.columns) in (["column1", "column2"], ["column1", "0"]):
        column = cells.column(cells.frame.columns[1])
        values = column.numbers().optional().dropna()
        if (values < 0).any() or (values.abs() < 0.1).all():
            return {"return": column}
        if (values > 0.5).all():
            return {"equity": column}
    error = cells.missing("equity")
    raise InputError(error.problem, f'{error.mend} For a curve of returns, name return = "...".')


def _in_time_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows by time. Ties keep the file's order, reversed if it runs newest first."""
    newest_first = rows["at"].is_monotonic_decreasing and rows["at"].nunique() > 1
    rows = rows[::-1] if newest_first else rows
    # A bare date is the day's final word, so it follows that day's snapshots.
    return rows.sort_values(["day", "timed", "at"], ascending=[True, False, True], kind="stable")


def _without_copies(rows: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows, in which one that is written twice pays its flow in once."""
    repeated = rows.duplicated(["at", "value", "flow"]) & rows["value"].notna()
    return rows.assign(flow=rows["flow"].mask(repeated))


def _equity_marks(rows: pd.DataFrame) -> pd.DataFrame:
    is_mark = rows["value"].notna()
    # A flow counts on its day's last mark, or else on the next one.
    mark_days = rows["day"].where(is_mark).groupby(rows["day"]).transform("last").bfill()
    flows = rows["flow"].groupby(mark_days).sum()
    marks = rows[is_mark].drop_duplicates("day", keep="last")
    return pd.DataFrame(
        {"day": marks["day"], "equity": marks["value"], "flow": flows[marks["day"]].to_numpy()}
    )


def _blank_warnings(value: Column, blank: pd.Index) -> list[str]:
    if blank.empty:
        return []
    return [
        f'{value.place(blank[0])}: "{value.name}" is blank on {count(len(blank), "row")}, '
        "starting here. A blank is no mark."
    ]
