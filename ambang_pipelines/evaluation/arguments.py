"""From a caller's frames, paths and keywords to a study in memory."""

import os
from collections.abc import Mapping
from datetime import tzinfo
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.proposing.new_study import plan_in_memory
from ambang_pipelines.proposing.proposal import Key, Sections, Setting, flat, nested, questions
from ambang_pipelines.study import Study
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import ActionSettings, SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.study.toml import SettingsSection, explain

# A bare keyword goes to the first of these that has such a setting.
_SECTIONS: dict[str, type[SettingsSection]] = {
    "audit": AuditSettings,
    "signals": SignalSettings,
    "bars": BarSettings,
    "actions": ActionSettings,
}
_PASSED_WHOLE = ("daily_bars", "posts", "positions", "hypothesis", "monitor")
_NEED_A_FOLDER = ("fetch", "strategies", "strategy", "schedule", "compute", "path")
_SEE_SETTINGS = "See docs/settings.md."


def as_input(name: str, given: Any, frames: dict[str, Any]) -> str:
    """Returns the `path` that stands for an argument. A frame is added to `frames` under it."""
    if isinstance(given, str | os.PathLike):
        if not Inputs(Path.cwd()).has(os.fspath(given)):
            raise InputError(f"{name}: there is no file {given}.", "Give a frame, or a path.")
        return os.fspath(given)
    if isinstance(given, Mapping) and name in ("prices", "bars"):
        frames[f"<{name}>"] = {symbol: _as_frame(name, frame) for symbol, frame in given.items()}
    else:
        frames[f"<{name}>"] = _as_frame(name, given)
    return f"<{name}>"


def _as_frame(name: str, given: Any) -> pd.DataFrame:
    given = given if isinstance(given, pd.DataFrame | pd.Series) else _in_pandas(given)
    if isinstance(given, pd.Series):
        # The name of one symbol's prices is its ticker. That of many says which price they are.
        is_named_price = given.index.nlevels > 1 and given.name
        given = given.to_frame(given.name if is_named_price else "close")
    if not isinstance(given, pd.DataFrame):
        raise InputError(
            f"{name} is a {type(given).__name__}, which is no table.",
            "Give a pandas or Polars frame, a list of dicts, or the path of a file.",
        )
    _require_no_periods(name, given.index)
    return given


def _in_pandas(given: Any) -> Any:
    """Returns a list of dicts, or a table of Polars, Arrow or DuckDB, as a frame.

    Anything else is returned as it is.
    """
    if isinstance(given, list | tuple) and all(isinstance(row, Mapping) for row in given):
        return pd.DataFrame(list(given))
    # A lazy frame of Polars, then any of its frames or of Arrow's, then a relation of DuckDB.
    for method in ("collect", "to_pandas", "to_df"):
        if hasattr(type(given), method):
            given = getattr(given, method)()
    return given


def _require_no_periods(name: str, index: pd.Index) -> None:
    levels = map(index.get_level_values, range(index.nlevels))
    if any(isinstance(level, pd.PeriodIndex) for level in levels):
        raise InputError(
            f"{name} has periods for its times, and a period says no moment.",
            "Convert days with .to_timestamp(). For a week or a month, give its last day.",
        )


def log_of(calls: Any, prices: Any, means: str | None) -> tuple[Any, dict[Key, Any]]:
    """Returns the calls with a row for each, and the settings that their form implies.

    A Series indexed by date and asset is alphalens's form, and one indexed by date alone is of
    one symbol. A missing value in either is no call. A frame may have a column for each symbol.
    """
    tickers = _tickers_of(prices)
    if _has_a_column_for_each_symbol(calls, tickers):
        implied: dict[Key, Any] = {("signals", "per_symbol"): True}
        return calls.rename(columns=lambda name: str(name).upper()), implied
    if not isinstance(calls, pd.Series) or calls.index.nlevels > 2:
        return calls, {}
    _require_no_periods("calls", calls.index)
    implied = {("signals", "midnight"): "date"}
    values, is_of_one_symbol = _by_time_and_symbol(calls), calls.index.nlevels == 1
    if is_of_one_symbol and calls.name in tickers:
        implied["signals", "constants", "symbol"] = calls.name
    if means is None and _holds_sides(values):
        return values.rename("direction").reset_index(), implied
    # One symbol has no others to be ranked among, so its numbers are no factor.
    column = "score" if is_of_one_symbol else "factor"
    implied["signals", "columns", "confidence"] = column
    if not is_of_one_symbol:
        implied["signals", "means"] = "factor"
    return values.rename(column).reset_index(), implied


def _by_time_and_symbol(calls: pd.Series) -> pd.Series:
    """Returns the values that are not missing, indexed by `posted_at` and then any `symbol`."""
    if calls.index.nlevels == 1:
        return calls.dropna().rename_axis("posted_at")
    is_date_last = isinstance(calls.index.get_level_values(1), pd.DatetimeIndex)
    values = calls.swaplevel() if is_date_last else calls
    return values.dropna().rename_axis(["posted_at", "symbol"])


def _tickers_of(prices: Any) -> set[str]:
    """Returns the tickers that name the prices' columns, their frames, or the one Series."""
    names = prices.keys() if isinstance(prices, pd.DataFrame | Mapping) else ()
    names = [prices.name] if isinstance(prices, pd.Series) else names
    return {name for name in map(str, names) if name.isupper()}


def _holds_sides(values: pd.Series) -> bool:
    """Words, flags and ±1 say a side. Ranked as a factor, the commonest would be no call."""
    numbers = pd.Series(pd.to_numeric(values.to_numpy(), "coerce"), dtype=float)
    return bool(numbers.isna().all() or numbers.isin([-1, 0, 1]).all())


def _has_a_column_for_each_symbol(calls: Any, tickers: set[str]) -> bool:
    """Returns whether a frame by date has only the prices' tickers, however few or spelt."""
    if not isinstance(calls, pd.DataFrame) or not isinstance(calls.index, pd.DatetimeIndex):
        return False
    names = [str(name) for name in calls.columns]
    return len(names) > 1 and tickers >= set(map(str.upper, names))


def settings_of(keywords: Mapping[str, Any]) -> dict[Key, Any]:
    """Returns the keywords as settings, by their paths."""
    values: dict[Key, Any] = {}
    for name, value in keywords.items():
        if value is None:
            continue
        if isinstance(value, pd.DataFrame | pd.Series):
            mend = _SEE_SETTINGS
            if name == "benchmark":
                mend = "Add its closes to the prices, and give its ticker."
            raise InputError(f"{name}= is a setting, and takes no frame.", mend)
        if name in _PASSED_WHOLE:
            values[name,] = value
        elif name in _SECTIONS:
            if not isinstance(value, Mapping):
                raise InputError(f"{name}= takes a dict of settings.", _SEE_SETTINGS)
            values |= flat({name: dict(value)})
        else:
            values |= flat({_section_of(name): {name: value}})
    return {
        key: str(value) if isinstance(value, tzinfo) else value for key, value in values.items()
    }


def _section_of(keyword: str) -> str:
    if keyword in _NEED_A_FOLDER:
        raise InputError(f"{keyword}= needs a study's folder.", "Make one with `ambang init`.")
    for section, model in _SECTIONS.items():
        if keyword in model.model_fields:
            return section
    known = [name for model in _SECTIONS.values() for name in model.model_fields]
    hint = suggest(keyword, [*known, *_SECTIONS, *_PASSED_WHOLE])
    mend = hint if hint.endswith("?") else "A keyword is a setting of ambang.toml, such as gate."
    raise InputError(f'There is no setting "{keyword}".', mend)


def study_of(inputs: Inputs, values: Mapping[Key, Any]) -> Study:
    """Returns the study with these settings and no others."""
    try:
        return Study.model_validate(nested(values)).in_memory(inputs)
    except ValidationError as error:
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        where = (
            f"{fault['loc'][1]}={fault['input']!r}" if len(fault["loc"]) == 2 else "The settings"
        )
        raise explain(fault, where, Study) from None


def proposed_study(inputs: Inputs, given: Mapping[Key, Any]) -> Study:
    """Returns the study that `ambang audit` would write, or raises with what is left open.

    Two questions need no answer here. The bars' zone is that of the calls, if that was given. Their
    basis stays unstated, so that a run asks for it only where a price turns on it.
    """
    study_of(inputs, given)
    whole = {key: value for key, value in given.items() if key[0] in _PASSED_WHOLE}
    given = {key: value for key, value in given.items() if key not in whole}
    sections = plan_in_memory(inputs, given)
    asked = _open_in(sections)
    zone = given.get(("signals", "timezone"))
    if zone and any(name == "bars" and "timezone" in line.values for name, line in asked):
        sections = plan_in_memory(inputs, given | {("bars", "timezone"): zone})
        asked = _open_in(sections)
    if asked:
        raise InputError("\n".join(_as_question(*question) for question in asked))
    values: dict[Key, Any] = {}
    for name, lines in sections.items():
        for line in lines:
            values |= flat({name: line.values}) if line.in_force else {}
    return study_of(inputs, values | whole)


def _open_in(sections: Sections) -> list[tuple[str, Setting]]:
    return [(name, line) for name, line in questions(sections) if [*line.values] != ["prices"]]


def _as_question(section: str, line: Setting) -> str:
    keywords = [
        f"{name}={value!r}" if _section_of(name) == section else f"{section}={ ({name: value})!r}"
        for name, value in line.values.items()
    ]
    return f"{line.comment} For example: {', '.join(keywords)}." if keywords else line.comment
