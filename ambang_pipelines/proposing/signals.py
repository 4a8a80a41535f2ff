"""What a file of signals shows of its settings, and what only its owner knows.

The file is read as a run would read it. Each ambiguity becomes a question, and its likeliest answer
is assumed just long enough to meet the next.
"""

from dataclasses import dataclass, field, replace

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing import fields, fitted_models, numbers, rows, sizes, trades
from ambang_pipelines.proposing.other_sides import other_side
from ambang_pipelines.proposing.other_times import later_time, own_zones
from ambang_pipelines.proposing.proposal import UNKNOWN, Proposal, Setting, Values, problem
from ambang_pipelines.proposing.sources import source_in_column, source_in_files
from ambang_pipelines.proposing.wide import meaning_of_cells
from ambang_pipelines.reading import Ambiguity, Cells, Column
from ambang_pipelines.signals.cleaning import (
    ReadSignals,
    clean_signals,
    match_signals,
    way_of_cleaning,
)
from ambang_pipelines.signals.layouts import a_row_for_each_call
from ambang_pipelines.signals.sources import source_column
from ambang_pipelines.signals.tables import CLOSES, OUTCOME, OWN_HORIZON
from ambang_pipelines.signals.warnings import rejection_warnings
from ambang_pipelines.signals.wide import by_symbol
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.study.toml import from_arguments
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import count, listing

_MOST_ROUNDS = 20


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
        return self.read.raw if self.read else pd.DataFrame(columns=[*fields.CORE, "asset_class"])

    @property
    def others(self) -> pd.DataFrame:
        """The user's own columns."""
        own = self.raw.loc[:, "source_line":].iloc[:, 1:] if self.read else self.raw[[]]
        own = own.drop(columns=[CLOSES, OWN_HORIZON, OUTCOME], errors="ignore")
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
        log.proposal.add(_key(log.found))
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
    log.cells = cells = by_symbol(rows.read_log(inputs, settings), settings)
    if not len(cells):
        if cells.filtered and not log.proposal.is_given("where"):
            # The question that offers this condition stands.
            return None
        if cells.filtered:
            raise InputError(f"where leaves none of the {count(cells.filtered, 'row')}.")
        raise InputError(f"{cells.name} has no rows.", "Give it one row for each call.")
    line = (
        trades.freqtrade(cells, log.proposal)
        or trades.trading_agents(cells, log.proposal)
        or rows.nesting(inputs, cells, settings)
        or rows.per_horizon(cells, log.proposal)
        or later_time(cells, log.proposal)
    )
    if line:
        return line
    log.cells = cells = a_row_for_each_call(cells, settings)
    log.found = found = fields.by_name(cells, settings)
    line = (
        fields.inner_columns(cells, found, log.proposal)
        or trades.trade_columns(cells, found, log.proposal)
        or trades.distance_unit(found, log.proposal)
        or fields.absent(cells, found, "posted_at")
        or fields.midnights(found["posted_at"], log.proposal)
        or own_zones(cells, found, log.proposal)
        or fields.symbol_setting(inputs, cells, found, settings, bars)
        or meaning_of_cells(cells, log.proposal, settings)
        or sizes.shares_traded(cells, found, log.proposal)
        or sizes.weights(cells, found, log.proposal, settings)
        or fields.direction_setting(cells, found, log.proposal, settings)
        or fitted_models.training_rows(cells, found, log.proposal)
        or fitted_models.forecast_elsewhere(cells, found, log.proposal)
        or other_side(cells, found, log.proposal)
        or numbers.next_setting(cells, found, log.proposal, settings)
    )
    if line:
        return line
    log.found = found = match_signals(cells, settings)
    read = clean_signals(cells, settings, exchange_zone)
    line = (
        fields.unknown_words(read.rejected, found, settings)
        or _source(replace(log, read=read))
        or sizes.sales_and_sizes(cells, found, read.raw, log.proposal, log.settings)
    )
    if line:
        return line
    for question in read.questions:
        if isinstance(question, Ambiguity):
            raise question
    log.read = read
    return None


def _ask_about_times(log: Log) -> None:
    """A column that is still to be named need not hold up the questions about the times."""
    for _ in ("date_order", "timezone") if "posted_at" in log.found else ():
        column = log.found["posted_at"]
        try:
            replace(column, reading=log.settings).times(day_ends_in="UTC")
        except Ambiguity as error:
            log.proposal.ask(error)


def _summary(cells: Cells, found: dict[str, Column]) -> Setting:
    named = {name: column.name for name, column in found.items() if column.name not in (name, "")}
    renamed = listing(f'{name} from "{column}"' for name, column in named.items())
    return Setting("note", count(len(cells), "row") + (f", with {renamed}." if named else "."))


def _unreadable(read: ReadSignals) -> list[Setting]:
    n_rows = len(read.raw) + len(read.rejected)
    try:
        notes = rejection_warnings(read.rejected, n_rows, AuditSettings().max_rejected, "signals")
    except InputError as error:
        return [problem(error)]
    return [Setting("note", note) for note in notes]


def _source(log: Log) -> Setting | None:
    """Returns the line for a source by file. One by column is added here, as it changes no row."""
    log.proposal.add(source_in_column(log.others))
    line = source_in_files(log.raw)
    return line if line and log.proposal.lacks(line) else None


def _key(found: dict[str, Column]) -> Setting:
    same = "platform and post_external_id" if "post_external_id" in found else "every column"
    comment = f"Rows that agree in {same} are one call. To go by other columns:"
    return Setting("option", comment, {"key": ["posted_at", "symbol"]})
