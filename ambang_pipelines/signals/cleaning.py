"""Signals as they were logged, into rows that are readable and rows that are not."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Cells, Column, Parsed, name_key
from ambang_pipelines.reading.growing import torn_warnings
from ambang_pipelines.reading.open_lines import NOT_READ_YET
from ambang_pipelines.signals import tables
from ambang_pipelines.signals import values as meaning
from ambang_pipelines.signals.closing import action_column, closing_kinds, with_reversals
from ambang_pipelines.signals.holdings import cash_warnings, is_cash, questions_about_omissions
from ambang_pipelines.signals.keys import post_ids, signal_ids
from ambang_pipelines.signals.layouts import (
    a_row_for_each_call,
    net_trade,
    with_chance_of_a_move,
    with_usual_traded,
)
from ambang_pipelines.signals.markets import of_market
from ambang_pipelines.signals.numbers import COMMON_NAMES, Numbers, read_numbers
from ambang_pipelines.signals.own_horizons import read_horizons
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.sources import source_names
from ambang_pipelines.signals.tables import CLOSES, OWN_HORIZON
from ambang_pipelines.signals.terms import EXIT_FIELDS, TRADE_FIELDS, read_terms
from ambang_pipelines.signals.turns import questions_about_turns
from ambang_pipelines.signals.vocabulary import FIELDS, FLAT
from ambang_pipelines.signals.warnings import reading_questions, reading_warnings
from ambang_pipelines.study.audit import CONTINUOUS
from ambang_pipelines.study.inputs import SignalSettings

# The column that a log gains while a file ends in a call with no line end. It is true of that call,
# whose last cell may be cut short: 0.8 of 0.85.
UNENDED = "line_unended"
_DECLARED = (
    *("signal_id", "posted_at", "symbol", "direction", "confidence", "asset_class"),
    *("source_file", "source_line", "funnel_stage"),
)
_GAINED = (
    *(OWN_HORIZON, UNENDED, CLOSES, *tables.TRADE_COLUMNS),
    *(tables.OUTCOME, tables.ENTRY_PRICE, tables.EXIT_PRICE),
)
_CLOCK = r"(?i)\d{1,2}[:.]\d\d([:.]\d\d([.,]\d+)?)? ?([ap]\.?m\.?)? ?([a-z]{1,4}|[-+][\d:]{2,5})?"


@dataclass(frozen=True, eq=False)
class ReadSignals:
    """`raw` and `rejected` are the `raw_signals` and `rejected_rows` tables.

    A run stops at the first of the `questions`.
    """

    raw: pd.DataFrame
    rejected: pd.DataFrame
    filtered: int
    warnings: list[str]
    questions: list[InputError]


def clean_signals(
    cells: Cells, settings: SignalSettings, exchange_zone: str, calendar: str = ""
) -> ReadSignals:
    """Returns every row, parsed. One with a fault is rejected for the first of them."""
    cells = a_row_for_each_call(cells, settings)
    found = match_signals(cells, settings)
    times = found["posted_at"].times(day_ends_in=exchange_zone, midnight=settings.midnight)
    sources = _sources(cells, found, settings)
    number = found.get("confidence", cells.blank())
    numbers = read_numbers(number, settings, times.values.notna(), sources)
    scores = numbers.parsed
    sides, closes = _sides(found, numbers, settings)
    classes = found.get("asset_class", cells.blank()).text
    values = {
        "posted_at": times.values,
        "symbol": meaning.symbols(found["symbol"], calendar),
        "direction": sides.values,
        "confidence": numbers.confidences(sides.values, settings),
        "asset_class": meaning.asset_classes(classes),
    }
    optional = _optional(found, exchange_zone)
    horizons = {OWN_HORIZON: read_horizons(found["horizon"])} if "horizon" in found else {}
    # A row that gets no markout is still counted, so it may lack a symbol or a confidence.
    in_market = of_market(values["asset_class"], values["symbol"], calendar)
    priced = (values["direction"] != "NEUTRAL") & in_market
    says_close = closes.where(closes != FLAT)
    terms = read_terms(found, times.values, priced, settings, exchange_zone)
    symbols = Parsed(found["symbol"], values["symbol"], cells.blank().text)
    # A call that has another way to end needs no horizon.
    has_exits = not found.keys().isdisjoint(EXIT_FIELDS)
    faults = [
        (times.column, times.faults()),
        (sides.column, (sides if "direction" in found else scores).faults().mask(closes.notna())),
        (symbols.column, symbols.faults().where(priced | (says_close.notna() & in_market))),
        (scores.column, scores.faults().where(priced & ("confidence" in found), scores.reasons)),
        *(
            (own.column, (own.reasons if has_exits else own.faults()).where(priced))
            for own in horizons.values()
        ),
        *((parsed.column, parsed.reasons) for parsed in optional.values()),
        *terms.faults,
    ]
    rejected, readable = _rejections(cells, faults)

    known = values | {field: parsed.values for field, parsed in optional.items()}
    # A rating's score depends on the log's other words, and an id must not.
    said = known | ({"confidence": scores.column.text} if numbers.columns else {})
    gained = {**numbers.columns, **{name: own.values for name, own in horizons.items()}}
    gained |= terms.columns
    if closes.notna().any():
        gained[CLOSES] = closes
    ids, repeats = signal_ids(cells, found, said, gained, sources, settings)
    if settings.sells == "reverse":
        # A call keeps its id, whatever it ends.
        gained[CLOSES] = with_reversals(closes, sides.values)
    places = cells.places[["source_file", "source_line"]]
    # A number that is no confidence also keeps its own column.
    consumed = {f: c for f, c in found.items() if f != "confidence" or not numbers.columns}
    others = _others(cells, consumed, known | gained)
    raw = pd.DataFrame({"signal_id": ids, **values, **places, **others}, copy=False)
    unended = cells.on_lines(cells.open_lines)
    if unended[readable].any():
        raw[UNENDED] = unended
    warnings = [*torn_warnings(cells), *numbers.warnings, *terms.warnings, *repeats]
    raw = raw if readable.all() else raw[readable]
    warnings += [*reading_warnings(found, times, raw, settings), *cash_warnings(found, settings)]
    questions = [
        *reading_questions(cells, found, times, raw, settings),
        *questions_about_turns(found, raw, sources, settings),
        *questions_about_omissions(found, raw, sources, settings),
    ]
    return ReadSignals(raw.reset_index(drop=True), rejected, cells.filtered, warnings, questions)


def way_of_cleaning(settings: SignalSettings, exchange_zone: str, calendar: str = "") -> object:
    """Returns all that `clean_signals` depends on, but for the cells."""
    stated = settings.model_fields_set & {"means", "sells"}
    return settings.model_dump(), sorted(stated), exchange_zone, calendar == CONTINUOUS


def match_signals(cells: Cells, settings: SignalSettings) -> dict[str, Column]:
    """Returns the column of each field. A horizon and a trade's terms are only ever named."""
    cells = a_row_for_each_call(cells, settings)
    if settings.means != "confidence":
        found = with_chance_of_a_move(_match_numbers(cells, settings))
    else:
        found = _match_confidences(_with_sides_named(cells, settings), settings)
    if "bought" in found:
        found |= net_trade(found["bought"], found["sold"])
    action = None if "action" in found else action_column(cells, found)
    if action:
        found["action"] = action
    return found | {"posted_at": with_time_of_day(cells, found["posted_at"])}


def _with_sides_named(cells: Cells, settings: SignalSettings) -> Cells:
    """Returns the cells, with shares bought and sold as the sides where no column has those."""
    if settings.signed or settings.columns.keys() & {"direction", "bought", "size"}:
        return cells
    if any(map(cells.find, ["direction", *FIELDS["direction"][0].split()])):
        return cells
    return with_usual_traded(cells) or cells


def _match_confidences(cells: Cells, settings: SignalSettings) -> dict[str, Column]:
    """Returns the columns of a log of confidences.

    With `signed`, the score gives the direction, unless `columns` names one.

    A log of bare calls has no confidence.
    """
    fields = FIELDS | _named(cells)
    by_sign = settings.signed and "direction" not in settings.columns
    if by_sign:
        fields["confidence"] = [*FIELDS["confidence"], "signal sentiment"]
    if by_sign or "bought" in fields:
        del fields["direction"]
    required = fields.keys() & set(_DECLARED[1:5])
    found = cells.match(fields, required - {"confidence"})
    stated = "confidence" in found and found["confidence"].text.notna().any()
    expected = settings.signed or settings.confidence_scale or settings.confidences
    if stated or expected or "confidence" in settings.columns:
        return cells.match(fields, required)
    found.pop("confidence", None)
    return found


def _match_numbers(cells: Cells, settings: SignalSettings) -> dict[str, Column]:
    """Returns each field's column. The number gives the direction, unless another states one."""
    fields = {name: common for name, common in FIELDS.items() if name != "direction"}
    fields |= {"confidence": [*COMMON_NAMES[settings.means], "confidence"]}
    fields |= _named(cells, "direction")
    found = cells.match(fields, ("posted_at", "symbol", "confidence"))
    # Under a looser name, such as sentiment or label, a column may hold what came of the call.
    usual = filter(None, map(cells.find, ["direction", *FIELDS["direction"][0].split()]))
    worded = (column for column in usual if meaning.states_directions(column, settings.directions))
    if settings.means == "weight":
        # A `sell` beside a weight of 5% trims a holding. Only `short` says that it is one.
        worded = (column for column in worded if column.text.str.fullmatch("(?i)short").any())
    stated = found.pop("direction", None) or next(worded, None)
    if stated and stated.name != found["confidence"].name:
        found["direction"] = stated
    return found


def _named(cells: Cells, *more: str) -> dict[str, list[str]]:
    """Returns those fields with no usual names that `columns` names."""
    fields = (*more, "horizon", "action", "bought", "sold", "chance_down", *TRADE_FIELDS)
    return {field: [] for field in fields if field in cells.reading.columns}


def _sources(cells: Cells, found: Mapping[str, Column], settings: SignalSettings) -> pd.Series:
    """Returns each row's source. If that column is absent, the `sources` table will say so."""
    fields = {field: column.text for field, column in found.items() if field in FIELDS}
    rows = cells.frame.assign(**fields, source_file=cells.places["source_file"])
    try:
        return source_names(rows, settings.source)
    except InputError:
        return cells.blank().text


def with_time_of_day(cells: Cells, column: Column) -> Column:
    """Returns a column of dates, joined to the time column beside it if there is one."""
    clock = cells.find("time") or cells.find("time_of_day") or cells.find("tod")
    if clock is None or "posted_at" in cells.reading.columns or clock.name == column.name:
        return column
    timed = column.text.str.contains(r"\d:\d\d") & ~column.text.str.endswith("00:00:00")
    if timed.any() or column.text.str.fullmatch(r"[\d.]{9,}").all():
        return column
    if clock.text.dropna().str.fullmatch(_CLOCK).mean() > 0.5:
        return column.joined(clock)
    return clock if clock.text.str.contains(r"\d:\d\d|^\d{10}").mean() > 0.5 else column


def _sides(
    found: Mapping[str, Column], numbers: Numbers, settings: SignalSettings
) -> tuple[Parsed, pd.Series]:
    """Returns each row's side, and what it closes. A close, or a trade of nothing, has no side."""
    if "direction" in found:
        sides = meaning.directions(found["direction"], settings.directions)
    else:
        sides = replace(numbers.parsed, values=meaning.directions_of_signs(numbers.lean))
    closes = closing_kinds(found, sides.values, settings)
    no_call = closes.notna()
    if "size" in found:
        is_nothing = (found["size"].numbers().values == 0) & sides.values.isin(list(DIRECTIONS))
        no_call |= is_nothing
        if "action" not in found:
            closes = closes.mask(is_nothing)
    if settings.means == "weight":
        no_call |= (numbers.lean == 0) | is_cash(found["symbol"])
    return replace(sides, values=sides.values.mask(no_call, "NEUTRAL")), closes


def _optional(found: Mapping[str, Column], exchange_zone: str) -> dict[str, Parsed]:
    readers = {
        "platform": lambda column: column.parsed(column.text, ""),
        "post_external_id": post_ids,
        "updated_at": lambda column: column.times(day_ends_in=exchange_zone),
        "text": lambda column: column.parsed(column.text, ""),
    }
    return {field: read(found[field]) for field, read in readers.items() if field in found}


def _others(
    cells: Cells, found: Mapping[str, Column], known: Mapping[str, pd.Series]
) -> dict[str, pd.Series]:
    """Returns the user's columns. One with a name of ours that is not that field gains `user_`."""
    others = {field: values for field, values in known.items() if field not in _DECLARED}
    ours = {name_key(name): name for name in (*_DECLARED, *FIELDS, *_GAINED)}
    for name, text in cells.frame.items():
        field = ours.get(name_key(name), "")
        if field in found and name in found[field].sources:
            continue
        while name.lower() in ours.values() or name.lower() in map(str.lower, others):
            name = f"user_{name}"
        others[name] = text
    return others


def _rejections(
    cells: Cells, faults: list[tuple[Column, pd.Series]]
) -> tuple[pd.DataFrame, pd.Series]:
    """Returns the `rejected_rows` table, and which rows are not in it."""
    places = cells.places.rename(columns={"source_file": "file", "source_line": "line"})
    readable = pd.Series(True, index=places.index)
    rows = [cells.faults.assign(field=None, value=cells.faults["value"].astype("str").str[:200])]
    torn = [
        (line.file, line.line, None, line.text[:200], NOT_READ_YET)
        for line in cells.open_lines
        if line.is_torn
    ]
    if torn:
        rows.append(pd.DataFrame(torn, columns=["file", "line", "field", "value", "reason"]))
    for column, reasons in faults:
        if not reasons.count():
            continue
        new = readable & reasons.notna()
        if not new.any():
            continue
        cause = {"field": column.name, "value": column.text[new], "reason": reasons[new]}
        rows.append(places.loc[new, ["file", "line"]].assign(**cause))
        readable &= ~new
    rejected = pd.concat(rows)[["file", "line", "field", "value", "reason"]]
    return rejected.sort_values(["file", "line"], kind="stable", ignore_index=True), readable
