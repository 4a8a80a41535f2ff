"""The settings for a log with a column for each symbol."""

from dataclasses import replace

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column
from ambang_pipelines.signals.wide import symbol_columns
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import listing

# Fewer names in capitals may well be indicators, such as RSI and MACD.
_EVIDENT_FROM = 4
_LEAST_SHARE = 0.8


def per_symbol(cells: Cells, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """Returns the line for a table by date and ticker, whose columns would pass for a call's."""
    if found.keys() & {"direction", "confidence"}:
        return None
    free, named_as_tickers = columns.free(cells, found), symbol_columns(cells, settings)
    tickers = [f'"{column.name}"' for column in free if column.name in named_as_tickers]
    if len(tickers) < max(2, _LEAST_SHARE * len(free)):
        return None
    comment = f"Each symbol has a column of its own: {listing(tickers, 3)}."
    if len(tickers) >= _EVIDENT_FROM:
        return Setting("found", comment, {"per_symbol": True})
    comment += " If they are no symbols, name the one that the log is about in constants instead."
    return Setting("question", comment, {"per_symbol": True})


def with_hint(line: Setting, cells: Cells, found: dict[str, Column]) -> Setting:
    """Returns the question for the log's one ticker, with a hint if its columns may be tickers."""
    free = columns.free(cells, found)
    if len(free) < _EVIDENT_FROM or any(columns.numbers_of(column).empty for column in free):
        return line
    hint = "If each column is a symbol's instead, write their names in capitals."
    return replace(line, comment=f"{line.comment} {hint}")


def meaning_of_cells(cells: Cells, proposal: Proposal, settings: SignalSettings) -> Setting | None:
    """Returns the question what the numbers are, as no column's name says so."""
    is_said = proposal.is_given("means") or settings.means != "confidence" or settings.signed
    if is_said or not settings.per_symbol:
        return None
    numbers = columns.numbers_of(cells.column(cells.reading.columns["direction"]))
    if numbers.empty:
        return None
    totals = numbers.abs().groupby(cells.places["source_line"]).sum()
    is_a_book = (numbers == 0).mean() > 0.2 or totals.std() < 0.05 * totals.mean()
    comment = (
        "Each symbol has a column of numbers. Say what they are: weight for holdings, factor for "
        "what is ranked, score if the sign is the side, chance_up, forecast_return or "
        "price_target. If the columns are no symbols, name the log's one symbol in constants."
    )
    return Setting("question", comment, {"means": "weight" if is_a_book else "factor"})
