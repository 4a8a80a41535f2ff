"""Look at the user's files, and propose a study for each market in them. No input is moved."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ambang_pipelines.errors import InputError, suggest
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.proposing.audit import audit_lines, monitor_lines
from ambang_pipelines.proposing.bars import market_sections
from ambang_pipelines.proposing.horizons import with_own_horizons
from ambang_pipelines.proposing.markets import DEFAULT_CALENDAR, LogMarket, condition_of, markets_of
from ambang_pipelines.proposing.proposal import Proposal, Sections, Setting, Values
from ambang_pipelines.proposing.signals import Log, infer_signals
from ambang_pipelines.study import SETTINGS_FILE, Study
from ambang_pipelines.study.paths import Inputs, match_files, shown
from ambang_pipelines.wording import listing

SIGNALS, BARS, WHERE = ("signals", "path"), ("bars", "path"), ("signals", "where")


@dataclass(frozen=True)
class Plan:
    """`rows` is the condition that picks this study's market out of a log of several."""

    folder: Path
    sections: Sections
    rows: str | None = None


def plan_studies(folder: Path, given: Values) -> list[Plan]:
    """Returns one study in `folder`, or one in a subfolder for each market.

    Nothing is left on disk.

    `given` has the paths as they were typed. A key that starts with a subfolder is for that study.
    """
    with _existing(folder):
        whole = own_values(folder, given)
        home = Inputs(folder.resolve(), sheets={})
        log = infer_signals(home, whole, get_calendar(DEFAULT_CALENDAR).zone)
        markets = markets_of(log, home, whole.get(BARS))
        if ("audit", "calendar") in given and not markets[0].prices:
            markets = markets[:1]
        check_subfolders(given, [market.name for market in markets] if len(markets) > 1 else [])
        if len(markets) == 1:
            return [Plan(folder, _sections(home, whole, log, markets[0]))]
        return [_share(folder / market.name, given, log, market, markets) for market in markets]


def plan_in_memory(inputs: Inputs, given: Values) -> Sections:
    """Returns the settings of one study of these inputs, which has no folder."""
    log = infer_signals(inputs, given, get_calendar(DEFAULT_CALENDAR).zone)
    first, *others = markets_of(log, inputs, given.get(BARS))
    if others and ("audit", "calendar") not in given and ("bars", "columns", "close") not in given:
        names = listing(market.name for market in (first, *others))
        raise InputError(
            f"The calls are of several markets ({names}), and a study has one.",
            'Pass the calls and the prices of one, or name its calendar, as in calendar="24/7".',
        )
    return _sections(inputs, given, log, first)


def plan_again(folder: Path, values: Values, rows: str | None) -> Sections:
    """Returns what the files add to the `values` of a study that exists."""
    home = Inputs(folder.resolve(), sheets={})
    log = replace(infer_signals(home, values, get_calendar(DEFAULT_CALENDAR).zone), market=rows)
    return _sections(home, values, log, markets_of(log, home, values.get(BARS))[0])


def own_values(folder: Path, given: Values) -> Values:
    """Returns what `given` says to the study in `folder`, with paths as it will find them."""
    values = {key: value for key, value in given.items() if key[0] in Study.model_fields}
    values |= {
        key[1:]: v for key, v in given.items() if key not in values and key[0] == folder.name
    }
    paths = {key: path for key, path in values.items() if key[1:] == ("path",) and path}
    return values | {key: _from(folder.resolve(), path, key[0]) for key, path in paths.items()}


def check_subfolders(given: Values, names: list[str]) -> None:
    for first, *_ in given:
        if first not in (*Study.model_fields, *names):
            raise InputError(f'There is no study "{first}" here to set.', suggest(first, names))


def studies_in(folder: Path) -> list[Path]:
    """Returns the study that is `folder`, or else those in its subfolders."""
    if os.path.lexists(folder / SETTINGS_FILE):
        return [folder]
    return sorted(file.parent for file in folder.glob(f"*/{SETTINGS_FILE}"))


def both(rows: str | None, where: str | None) -> str | None:
    return f"({where}) AND {rows}" if rows and where else rows or where


def _share(
    folder: Path, given: Values, log: Log, market: LogMarket, markets: list[LogMarket]
) -> Plan:
    """The whole log's settings hold for each market, so that all of them read it alike."""
    with _existing(folder):
        values, rows = own_values(folder, given), condition_of(market, markets, log)
        others = [f"../{other.name}" for other in markets if other is not market]
        signals = Proposal("signals", {**values, WHERE: None})
        where = {"where": both(rows, values.get(WHERE, log.settings.where))}
        asked = [s for s in log.proposal.lines if s.kind == "question" and "where" in s.values]
        line = (
            asked[0] if asked and WHERE not in values else Setting("given", "This study's market.")
        )
        signals.lines += [
            replace(line, values=where),
            Setting("given", "The studies that have the other rows.", {"other_markets": others}),
        ]
        signals.add(*(line for line in log.proposal.lines if line.kind != "given"))
        read = log.read and replace(log.read, raw=log.raw[market.rows].reset_index(drop=True))
        own = replace(log, proposal=signals, read=read, market=rows)
        return Plan(folder, _sections(Inputs(folder.resolve()), values, own, market), rows)


def _sections(home: Inputs, given: Values, log: Log, market: LogMarket) -> Sections:
    audit = Proposal("audit", given)
    audit.add(market.calendar)
    calendar = get_calendar(audit.settings.get("calendar", DEFAULT_CALENDAR))
    bars, seen = market_sections(home, given, log, market, calendar)
    log = with_own_horizons(log, seen, calendar.name, audit)
    sections = {"signals": log.proposal.lines, **bars}
    sections["audit"] = audit_lines(audit, log, seen, calendar.name)
    sections |= {key[0]: Proposal(key[0], given).lines for key in given if key[0] not in sections}
    sections.setdefault("monitor", monitor_lines(log, sections["audit"]))
    return {name: lines for name, lines in sections.items() if lines}


@contextmanager
def _existing(folder: Path) -> Iterator[None]:
    """A path such as ../signals.csv leads nowhere until the folder exists."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file.", "Name a folder for the study, new or not.")
    home = folder.resolve()
    made = [path for path in (home, *home.parents) if not path.exists()]
    try:
        home.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for path in made:
                path.rmdir()


def _from(home: Path, path: str, section: str) -> str:
    """Returns `path` as the study will find it.

    It is given from the working folder, or from the study.
    """
    base = next((base for base in (Path.cwd(), home) if match_files(base, path)), None)
    if base is None:
        raise InputError(
            f"{path}: there is no such file.", f"Give the {section} as a file, a folder or a glob."
        )
    named = Path(os.path.normpath(base / Path(path).expanduser()))
    named = named.parent.resolve() / named.name
    outside = Path(path).expanduser().is_absolute() and not named.is_relative_to(home)
    return named.as_posix() if outside else shown(home, named)
