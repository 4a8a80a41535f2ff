"""What a file of signals shows of its settings, and what only its owner knows.

The file is read as a run would read it. Each ambiguity becomes a question, and its likeliest answer
is assumed just long enough to meet the next.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing import columns, numbers, trades
from ambang_pipelines.proposing.proposal import UNKNOWN, Proposal, Setting, Values, problem
from ambang_pipelines.proposing.sources import source_in_column, source_in_files
from ambang_pipelines.proposing.symbols import lone_symbol
from ambang_pipelines.reading import (
    Ambiguity,
    Cells,
    Column,
    as_toml,
    name_key,
    quote_name,
    read_cells,
    says,
)
from ambang_pipelines.signals.cleaning import (
    ReadSignals,
    clean_signals,
    match_signals,
    way_of_cleaning,
)
from ambang_pipelines.signals.layouts import by_horizon, horizon_affixes, net_trade
from ambang_pipelines.signals.numbers import COMMON_NAMES
from ambang_pipelines.signals.own_horizons import read_horizons
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.signals.values import is_word
from ambang_pipelines.signals.vocabulary import FIELDS
from ambang_pipelines.signals.warnings import rejection_warnings
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.study.toml import from_arguments
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count, listing

_MOST_ROUNDS = 20
_MOST_WORDS = 8
_CORE = ("posted_at", "symbol", "direction", "confidence")


@dataclass
class Log:
    """`read` is None if no answer that could be assumed got the file through.

    `market` is the condition that picks one market's rows out of a log of several.
    """

    proposal: Proposal
    cells: Cells | None = None
    found: dict[str, Column] = field(default_factory=dict)
    read: ReadSignals | None = None
    market: str | None = None

    @property
    def raw(self) -> pd.DataFrame:
        return self.read.raw if self.read else pd.DataFrame(columns=[*_CORE, "asset_class"])

    @property
    def others(self) -> pd.DataFrame:
        """The user's own columns."""
        own = self.raw.loc[:, "source_line":].iloc[:, 1:] if self.read else self.raw[[]]
        return own.select_dtypes("str")

    @property
    def settings(self) -> SignalSettings:
        return from_arguments(SignalSettings, **self.proposal.settings)


def infer_signals(inputs: Inputs, given: Values, exchange_zone: str) -> Log:
    """`given` has the path."""
    log = Log(Proposal("signals", given))
    with collecting_warnings(silent=True) as notes:
        _settle(inputs, log, exchange_zone, given.get(("bars", "path")))
    log.proposal.add(*(Setting("note", note) for note in notes))
    if log.read and log.cells:
        log.proposal.add(_summary(log.cells, log.found), *_unreadable(log.read))
        log.proposal.add(_own_horizon(log), _key(log.found))
        log.proposal.add(Setting("option", "To keep some rows only:", {"where": "model = 'a'"}))
        # Naming the source that was used anyway changes nothing. A run gives its own warnings.
        named = (getattr(log.cells.reading, "source", None), log.settings.source)
        sources = {source_column(log.cells.frame, source) for source in named}
        if len(sources) == 1 and not (notes or log.cells.open_lines):
            how = way_of_cleaning(log.settings, exchange_zone)
            inputs.hand_over("signals", how, (log.cells, log.read))
    return log


def _settle(inputs: Inputs, log: Log, exchange_zone: str, bars: str | None) -> None:
    """Adds settings until the log is read, or none is known that would get it further."""
    for _ in range(_MOST_ROUNDS):
        before = log.proposal.settings
        try:
            log.proposal.add(_next_setting(inputs, log, exchange_zone, bars))
        except Ambiguity as error:
            log.proposal.ask(error)
            if log.proposal.settings == before:
                log.proposal.add(problem(error))
        after = log.proposal.settings
        if log.read or after == before:
            break
        if UNKNOWN in after.get("columns", {}).values():
            _ask_about_times(log)
            break


def _next_setting(inputs: Inputs, log: Log, exchange_zone: str, bars: str | None) -> Setting | None:
    """Returns the next setting that the file needs. If it needs none, `log` gets what it holds."""
    settings = log.settings
    log.cells = cells = _cells(inputs, settings)
    if not len(cells):
        if cells.filtered:
            raise InputError(f"where leaves none of the {count(cells.filtered, 'row')}.")
        raise InputError(f"{cells.name} has no rows.", "Give it one row for each signal.")
    line = (
        trades.freqtrade(cells, log.proposal)
        or trades.trading_agents(cells, log.proposal)
        or _nesting(inputs, cells, settings)
        or _per_horizon(cells, log.proposal)
    )
    if line:
        return line
    log.cells = cells = by_horizon(cells, settings)
    log.found = found = _by_name(cells, settings)
    line = (
        _inner_columns(cells, found, log.proposal)
        or trades.trade_columns(cells, found, log.proposal)
        or _absent(cells, found, "posted_at")
        or _midnights(found["posted_at"], log.proposal)
        or _symbol(inputs, cells, found, bars)
        or trades.shares_traded(cells, found, log.proposal)
        or trades.weights(cells, found, log.proposal)
        or _direction(cells, found, log.proposal, settings)
        or numbers.next_setting(cells, found, log.proposal, settings)
    )
    if line:
        return line
    log.found = found = match_signals(cells, settings)
    read = clean_signals(cells, settings, exchange_zone)
    line = (
        _words(read.rejected, found, settings)
        or _source(replace(log, read=read))
        or trades.sales_and_sizes(cells, found, read.raw, log.proposal, log.settings)
    )
    if line:
        return line
    log.read = read
    return None


def _cells(inputs: Inputs, settings: SignalSettings) -> Cells:
    return read_cells(
        inputs, str(settings.path), settings, "signals", keep_faults=True, growing=True
    )


def _by_name(cells: Cells, settings: SignalSettings) -> dict[str, Column]:
    """Returns the columns that are named for a field.

    A `signal` of many numbers is no direction.
    """
    fields = {name: FIELDS.get(name, []) for name in (*_CORE[:3], *cells.reading.columns)}
    found = cells.match(fields)
    if "confidence" not in found:
        # Of several that are named alike, the values choose.
        with suppress(Ambiguity):
            found = cells.match(fields | {"confidence": FIELDS["confidence"]})
    stated = "direction" in settings.columns
    if "direction" in found and not stated and columns.numbers_of(found["direction"]).nunique() > 3:
        del found["direction"]
    if "bought" in found:
        found |= net_trade(found["bought"], found["sold"])
    return found


def _ask_about_times(log: Log) -> None:
    """A column that is still to be named need not hold up the questions about the times."""
    for _ in ("date_order", "timezone") if "posted_at" in log.found else ():
        column = log.found["posted_at"]
        try:
            replace(column, reading=log.settings).times(day_ends_in="UTC")
        except Ambiguity as error:
            log.proposal.ask(error)


def _nesting(inputs: Inputs, cells: Cells, settings: SignalSettings) -> Setting | None:
    """Returns the nested list with the most fields of a signal, if the rows have fewer."""
    if settings.records or trades.is_freqtrade(cells):
        return None
    own = _fields_in(cells)
    if own == len(_CORE):
        return None
    nested = cells.nested
    # An object for each ticker has been spread into dotted columns.
    nested += sorted({name.rsplit(".", 2)[0] for name in cells.frame if name.count(".") > 1})
    merits = {}
    for name in nested:
        # A list that some of the files lack can't be the signals of them all.
        with suppress(InputError):
            inner = _cells(inputs, settings.model_copy(update={"records": name}))
            if len(inner) and _fields_in(inner) > own:
                merits[name] = _fields_in(inner), len(inner)
    if not merits:
        return None
    best = max(merits, key=lambda name: merits[name])
    others = [f'"{name}"' for name in merits if name != best and merits[name][0] == merits[best][0]]
    also = f" Signals are also in {listing(others)}." if others else ""
    return Setting(
        "found", f"One signal for each item of this nested list.{also}", {"records": best}
    )


def _per_horizon(cells: Cells, proposal: Proposal) -> Setting | None:
    """Returns the line for rows that make a call for each of several horizons, as d1_side does."""
    usual = [
        FIELDS["direction"][0],
        *(COMMON_NAMES[n][0] for n in ("chance_up", "forecast_return")),
    ]
    calls = set(map(name_key, ["direction", *" ".join(usual).split()]))

    def has_a_call(affix: str) -> bool:
        names = (name for name in cells.frame if name.startswith(affix) or name.endswith(affix))
        return any(name_key(name.replace(affix, "", 1)) in calls for name in names)

    affixes = {h: affix for h, affix in horizon_affixes(cells.frame).items() if has_a_call(affix)}
    named = proposal.settings.get("columns", {})
    names_one = any(affix in name for affix in affixes.values() for name in named.values())
    if len(affixes) < 2 or names_one or "horizon" in named or "per_horizon" in proposal.settings:
        return None
    comment = "A row makes one call for each of these horizons."
    line = Setting("found", comment, {"per_horizon": affixes})
    if any("h" in horizon for horizon in affixes):
        comment += " Check that h stands for hours."
        line = replace(line, kind="question", comment=comment)
    return line if proposal.lacks(line) else None


def _fields_in(cells: Cells) -> int:
    def present(name: str) -> bool:
        try:
            return name in cells.match({name: FIELDS[name]})
        except InputError:
            return True

    cells = replace(cells, reading=cells.reading.model_copy(update={"columns": {}}))
    return sum(map(present, _CORE))


def _inner_columns(cells: Cells, found: dict[str, Column], proposal: Proposal) -> Setting | None:
    """Returns the line for fields that are in a nested object, such as `order.symbol`."""
    names = {field: f"{field} {FIELDS[field][0]}" for field in _CORE if field not in found}
    inner = {field: columns.named(cells, found, common) for field, common in names.items()}
    named = {field: column.name for field, column in inner.items() if column and "." in column.name}
    side = inner.get("direction")
    if side and columns.numbers_of(side).nunique() > 3:
        named.pop("direction", None)
    line = Setting("found", "", {"columns": named})
    return line if proposal.lacks(line) else None


def _symbol(
    inputs: Inputs, cells: Cells, found: dict[str, Column], bars: str | None
) -> Setting | None:
    """Returns the line for a log with no column of symbols. Bars of only one settle it."""
    line = _absent(cells, found, "symbol")
    if not (line and bars and "constants" in line.values):
        return line
    is_own = inputs.are_the_same(bars, str(getattr(cells.reading, "path", "")))
    symbol = None if is_own else lone_symbol(inputs, bars)
    if symbol is None:
        return line
    comment = "No column holds a ticker, and the bars are of this one alone."
    return Setting("found", comment, {"constants": {"symbol": symbol}})


def _absent(cells: Cells, found: dict[str, Column], name: str) -> Setting | None:
    """Returns a question about a field that no column is named for."""
    if name in found:
        return None
    likely = [column.name for column in columns.candidates(cells, found, name)]
    if name == "symbol" and not likely:
        comment = "No column holds a ticker. Name the one that these signals are about."
        return Setting("question", comment, {"constants": {"symbol": "TICKER"}})
    if name == "symbol" and len(likely) == 1 and likely[0].lower() in ("pair", "coin"):
        return Setting("found", "", {"columns": {name: likely[0]}})
    hint = "Confirm or change this one." if likely else "Name it."
    setting = {"columns": {name: next(iter(likely), UNKNOWN)}}
    return Setting("question", f"{cells.missing(name).problem} {hint}", setting)


def _midnights(column: Column, proposal: Proposal) -> Setting | None:
    """Dates that were saved as midnights are known as such only if no row has a time of day."""
    midnight = column.text.dropna().str.contains(r"[T ]00:00:00(?:\.0+)?$")
    if proposal.is_given("where") or "where" in proposal.settings or not 0.9 < midnight.mean() < 1:
        return None
    comment = (
        f'"{column.name}" is midnight in all but {count(int((~midnight).sum()), "row")}. If these '
        "are dates, the calls would be entered up to a day before they were made. Leave those few "
        "rows out, and the rest are read as dates."
    )
    name = quote_name(column.name)
    return Setting("question", comment, {"where": f"{name} = {name}::DATE"})


def _direction(
    cells: Cells, found: dict[str, Column], proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """Returns a question about the direction, unless a column or a number plainly gives it."""
    if "direction" in settings.columns:
        return None
    grades = None if proposal.is_given("columns", "direction") else columns.new_grades(cells, found)
    if grades:
        comment = f'"{found["direction"].name}" only says how a rating changed.'
        return Setting("found", comment, {"columns": {"direction": grades.name}})
    doubted = found.pop("direction") if _may_be_outcome(cells, found) else None
    number = found.get("confidence") or next(iter(columns.scores(cells, found)), None)
    meaning = number and columns.meaning_of(number, found)
    leans = meaning and meaning.evident and meaning.means not in ("confidence", "chance_down")
    if "direction" in found or leans or settings.signed or settings.means != "confidence":
        return None
    others = columns.candidates(cells, found, "direction")
    if doubted:
        name = next((column.name for column in others if column.name != doubted.name), UNKNOWN)
        comment = f'"{doubted.name}" may hold what came of each call. Name the column of the calls.'
        return Setting("question", comment, {"columns": {"direction": name}})
    if meaning and meaning.means in ("factor", "chance_up", "price_target") and not others:
        return None
    return None if proposal.is_given("columns", "direction") else _absent(cells, found, "direction")


def _may_be_outcome(cells: Cells, found: dict[str, Column]) -> bool:
    """In a table that a model was tested on, a `label` of 0 and 1 is the truth."""
    column = found.get("direction")
    if column is None:
        return False
    is_label = column.name.lower() == "label" and len(columns.numbers_of(column)) > 0
    return is_label or columns.is_filled_later(column, found)


def _words(
    rejected: pd.DataFrame, found: dict[str, Column], settings: SignalSettings
) -> Setting | None:
    """Returns a question about a few words of a direction or confidence that are unknown."""
    cases = {
        "directions": (
            "known direction|known rating",
            '"BULLISH", "BEARISH" or "NEUTRAL"',
            "NEUTRAL",
        ),
        "confidences": ("is not a number", "a value from 0 to 1", 0.5),
    }
    for key, (reason, answers, example) in cases.items():
        rows = rejected[rejected["reason"].str.contains(reason)]
        words = sorted(
            set(filter(is_word, rows["value"].str.lower())) - set(getattr(settings, key))
        )
        if 0 < len(words) <= _MOST_WORDS and len(rows) > 0.01 * len(found["symbol"].text):
            comment = f'Give each of these words of "{rows["field"].iloc[0]}" {answers}.'
            return Setting("question", comment, {key: dict.fromkeys(words, example)})
    return None


def _summary(cells: Cells, found: dict[str, Column]) -> Setting:
    named = {name: column.name for name, column in found.items() if column.name not in (name, "")}
    renamed = listing(f'{name} from "{column}"' for name, column in named.items())
    return Setting("note", count(len(cells), "row") + (f", with {renamed}." if named else "."))


def _unreadable(read: ReadSignals) -> list[Setting]:
    rows = len(read.raw) + len(read.rejected)
    try:
        notes = rejection_warnings(read.rejected, rows, AuditSettings().max_rejected, "signals")
    except InputError as error:
        return [problem(error)]
    return [Setting("note", note) for note in notes]


def _source(log: Log) -> Setting | None:
    """Returns the line for a source by file. One by column is added here, as it changes no row."""
    log.proposal.add(source_in_column(log.others))
    line = source_in_files(log.raw)
    return line if line and log.proposal.lacks(line) else None


def _own_horizon(log: Log) -> Setting | None:
    """Only offered: how long a trade was held may be a result of the trade."""
    if log.cells is None or "horizon" in log.found:
        return None
    for name in log.cells.frame:
        is_named = says(name, "horizon|holding|timeframe")
        if is_named and read_horizons(log.cells.column(name)).values.notna().mean() > 0.8:
            setting = as_toml({"columns": {"horizon": name}})
            return Setting("note", f"To judge each call at its own horizon, set {setting}.")
    return None


def _key(found: dict[str, Column]) -> Setting:
    same = "platform and post_external_id" if "post_external_id" in found else "every column"
    comment = f"Rows that agree in {same} are one signal. To go by other columns:"
    return Setting("option", comment, {"key": ["posted_at", "symbol"]})
