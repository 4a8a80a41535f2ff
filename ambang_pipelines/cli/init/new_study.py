"""`ambang init`: look at the user's files, and write a commented `ambang.toml`."""

import os
from pathlib import Path

import pandas as pd

from ambang_pipelines.cli.init.bars import market_lines
from ambang_pipelines.cli.init.signals import infer_signals
from ambang_pipelines.cli.init.text import Setting, settings_text
from ambang_pipelines.errors import InputError
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.market.symbols import FOREIGN, screen
from ambang_pipelines.reading import name_key
from ambang_pipelines.study import SETTINGS_FILE
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.paths import match_files, shown
from ambang_pipelines.wording import count

_SOURCES = {"model", "modelkey", "modelname", "platform", "source", "strategy", "agent", "author"}
_MOST_CELLS = 12


def init_study(folder: Path, signals: str, bars: str | None = None) -> dict[str, list[Setting]]:
    """Write a new study's settings file, and return its sections. No input is moved."""
    folder = folder.expanduser()
    file = folder / SETTINGS_FILE
    if os.path.lexists(file):
        raise InputError(f"{file} exists already.", "Edit it, or move it away and start again.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Name a folder for the study, new or not.")
    home = folder.resolve()
    paths = _from(home, signals, "--signals"), bars and _from(home, bars, "--bars")
    # A path such as ../signals.csv leads nowhere until the folder exists.
    made = [each for each in (home, *home.parents) if not each.exists()]
    try:
        home.mkdir(parents=True, exist_ok=True)
        sections = _sections(home, *paths)
        with file.open("x", encoding="utf-8") as settings:
            settings.write(settings_text(sections))
    except OSError as error:
        raise InputError(f"{file} can't be written: {error.strerror}.") from None
    except InputError:
        for each in made:
            each.rmdir()
        raise
    return sections


def _from(home: Path, path: str, option: str) -> str:
    """`path` as the study will find it. It is given from the working folder, or from the study."""
    base = next((base for base in (Path.cwd(), home) if match_files(base, path)), None)
    if base is None:
        raise InputError(f"{option} {path}: there is no such file.", "Give a file, folder or glob.")
    named = Path(os.path.normpath(base / Path(path).expanduser()))
    named = named.parent.resolve() / named.name
    outside = Path(path).expanduser().is_absolute() and not named.is_relative_to(home)
    return named.as_posix() if outside else shown(home, named)


def _sections(home: Path, signals: str, bars: str | None) -> dict[str, list[Setting]]:
    defaults = AuditSettings()
    inference = infer_signals(home, signals, get_calendar(defaults.calendar).zone)
    unread = pd.DataFrame(columns=["symbol", "direction", "confidence"])
    raw = inference.read.raw if inference.read else unread
    exchange = _exchange(raw["symbol"].dropna(), defaults.calendar)
    market, held = market_lines(home, bars, get_calendar(exchange))
    audit = [
        _benchmark(exchange, held, set(raw["symbol"]), defaults),
        _calendar(exchange, defaults),
        Setting("option", "When each signal is marked:", {"horizons": defaults.horizons}),
        _gate(raw["confidence"][raw["direction"] != "NEUTRAL"].dropna(), defaults.gate),
        _cuts(raw.loc[:, "source_line":].iloc[:, 1:] if inference.read else unread, inference.used),
    ]
    return {"signals": inference.lines, **market, "audit": audit}


def _exchange(symbols: pd.Series, default: str) -> str:
    """The calendar on which most of the symbols are at home, by suffixes such as BARC.L's."""
    from exchange_calendars import get_calendar_names

    counts = symbols.value_counts()
    foreign = counts[[screen(symbol, default) == FOREIGN for symbol in counts.index]]
    if 2 * foreign.sum() <= counts.sum():
        return default
    names = get_calendar_names(include_aliases=False)
    return next((name for name in names if screen(foreign.index[0], name) != FOREIGN), default)


def _benchmark(
    exchange: str, held: frozenset[str], called: set[str], defaults: AuditSettings
) -> Setting:
    """A symbol that has bars and no calls is the likely one."""
    if exchange == defaults.calendar and (not held or defaults.benchmark in held):
        return Setting("found", "", {"benchmark": defaults.benchmark})
    question = "Name the symbol to take returns net of, such as an index fund of that exchange."
    if exchange == defaults.calendar:
        question = f"The bars have no {defaults.benchmark}. Add them, or name another benchmark."
    return Setting("question", question, {"benchmark": min(held - called, default="TICKER")})


def _calendar(exchange: str, defaults: AuditSettings) -> Setting:
    if exchange == defaults.calendar:
        return Setting("option", "For another exchange, its ISO 10383 code:", {"calendar": "XLON"})
    return Setting("found", "From the suffix of the symbols.", {"calendar": exchange})


def _gate(confidence: pd.Series, gate: float) -> Setting:
    """Only the confidences are looked at. A gate fitted to outcomes would prove nothing."""
    comment = "The least confidence that you would act on, from 0 to 1. Settle it before a run."
    if len(confidence):
        admitted = int((confidence >= gate).sum())
        comment += f" This admits {admitted:,} of {count(len(confidence), 'call')}"
        lower = confidence.quantile(0.8, interpolation="lower")
        other = f"; {lower:g} would admit {(confidence >= lower).sum():,}." if lower < gate else "."
        comment += other
    return Setting("found", comment, {"gate": gate})


def _cuts(others: pd.DataFrame, used: set[str]) -> Setting:
    """A column that says who made the call is cut by. Others with few values are offered."""
    few = [name for name, n in others.nunique().items() if 1 < n <= _MOST_CELLS]
    comment = "Results for each value of these columns."
    if sources := [name for name in few if name_key(name) in _SOURCES]:
        return Setting("found", comment, {"cuts": sources})
    return Setting(
        "option", comment, {"cuts": [name for name in few if name not in used][:3] or ["model"]}
    )
