"""The `[bars]` and `[actions]` sections of a new study."""

from pathlib import Path

from ambang_pipelines.cli.init.text import Setting
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.ingest.inspect import inspect_bars
from ambang_pipelines.study.paths import match_files, shown

_FETCHED = "bars"


def market_lines(
    home: Path, path: str | None, calendar: Calendar
) -> tuple[dict[str, list[Setting]], frozenset[str]]:
    """The sections, and the symbols of the bars if they are known.

    With no `path`, it is the study's own `bars` folder, which may be for `ambang fetch` to fill.
    """
    if path is None and not match_files(home, _FETCHED):
        lines = [
            Setting("found", "`ambang fetch` fills this folder.", {"path": _FETCHED}),
            Setting("option", "Daily bars will do for horizons of days:", {"resolution": "daily"}),
        ]
        return {"bars": lines}, frozenset()
    path = path or _FETCHED
    seen = inspect_bars(home, path, calendar)
    lines = [
        Setting("found", "", {"path": path}),
        *(
            Setting("found", seen.reasons[key], {key: value})
            for key, value in seen.settings.items()
        ),
        *(
            Setting("question", text, {key: seen.guesses[key]})
            for key, text in seen.questions.items()
        ),
    ]
    if seen.problem:
        lines.append(Setting("question", " ".join(str(seen.problem).split())))
    needs_actions = not seen.has_actions and seen.settings.get("prices") != "adjusted"
    actions = {"actions": [_actions(home, path)]} if needs_actions else {}
    return {"bars": lines} | actions, seen.symbols


def _actions(home: Path, bars: str) -> Setting:
    """A file called actions, in the study or beside the bars."""
    for folder in (home, (home / bars).parent):
        if files := match_files(folder, "actions.*"):
            return Setting("found", "Splits and dividends.", {"path": shown(home, files[0])})
    comment = (
        "No splits or dividends were found, so returns across an ex-date would be off. List them "
        "with the columns symbol, ex_date, type (split or dividend) and value."
    )
    return Setting("note", comment, {"path": "actions.csv"})
