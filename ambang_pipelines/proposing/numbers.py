"""The settings about a log's number: its column, what it `means`, and its scale."""

import pandas as pd

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.proposal import UNKNOWN, Proposal, Setting
from ambang_pipelines.reading import Cells, Column, name_key, quote_name, says
from ambang_pipelines.signals.numbers import COMMON_NAMES, forecast_scale
from ambang_pipelines.signals.ratings import is_graded
from ambang_pipelines.signals.values import bare_scores, evident_scale, likely_scale
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.wording import count

_CODES = (-99, -999, -9999, -99999)
# With fewer, the numbers are steps such as −1, 0, 1 and 2.
_FEWEST_VALUES = 4
_OTHER_MEANINGS = "confidence, chance_up, score, factor, forecast_return, price_target or weight"


def next_setting(
    cells: Cells, found: dict[str, Column], proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """`found` has the columns that are named for a field, or that `columns` names."""
    is_named = "confidence" in cells.reading.columns or proposal.is_given("columns", "confidence")
    line = _two_chances(cells, found, proposal, settings)
    if not (line or is_named):
        line = _column(cells, found, settings)
    if line:
        return line
    if "confidence" not in found:
        return None
    column = found["confidence"]
    is_said = settings.signed or "means" in settings.model_fields_set or proposal.is_given("means")
    line = None if is_said else _code_for_none(column, found, proposal) or _means(column, found)
    if line:
        return line
    if settings.means != "confidence" and not is_named:
        return Setting("found", "", {"columns": {"confidence": column.name}})
    if settings.signed and "direction" in found and "direction" not in settings.columns:
        return Setting("found", "", {"columns": {"direction": found["direction"].name}})
    is_scaled = settings.confidence_scale or proposal.is_given("confidence_scale")
    return None if is_scaled else _scale(column, found, settings)


def _two_chances(
    cells: Cells, found: dict[str, Column], proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """Returns the line for a classifier with three classes: a rise, a fall and neither."""
    has_other_meaning = proposal.is_given("means") and settings.means != "chance_up"
    if has_other_meaning or settings.signed or proposal.is_given("columns", "chance_down"):
        return None
    rest = {field: column for field, column in found.items() if field != "confidence"}
    both = columns.chances_of_each_move(cells, rest)
    if both is None:
        return None
    up, down = (column.name for column in both)
    if "confidence" in found:
        is_the_number = found["confidence"].name == up
    else:
        is_declined = proposal.is_given("columns", "confidence")
        is_the_number = not (is_declined or _sure(columns.scores(cells, found)))
    if not is_the_number:
        return None
    comment = f'"{up}" is weighed against "{down}", since the rest is the chance of no move.'
    named = {"confidence": up, "chance_down": down}
    return Setting("found", comment, {"means": "chance_up", "columns": named})


def _code_for_none(column: Column, found: dict[str, Column], proposal: Proposal) -> Setting | None:
    """Returns a question about a lowest value that a bot may write when it has none.

    Taken as it stands, it would be the boldest call of all.
    """
    numbers = columns.numbers_of(column)
    code = numbers.min()
    coded, others = numbers[numbers == code], numbers[numbers != code]
    if len(coded) < 2 or others.nunique() < _FEWEST_VALUES:
        return None
    if code == 0:
        is_chance = columns.meaning_of(column, found).means == "chance_up"
        stands_apart = is_chance and others.min() > 0.2 * likely_scale(others)
    elif code == -1:
        # Fewer are rejected, as a confidence can't be negative.
        is_lone_negative = others.min() >= 0 and columns.is_signed(numbers)
        stands_apart = is_lone_negative and not _are_sells(coded, found)
    else:
        stands_apart = code in _CODES and -code > 10 * others.abs().max()
    if not stands_apart:
        return None
    comment = (
        f'"{column.name}" is {code:g} in {count(len(coded), "row")}, and otherwise '
        f"{others.min():g} to {others.max():g}. If that stands for none, leave those rows out."
    )
    kept_if = f"{quote_name(column.name)} IS DISTINCT FROM {code:g}"
    return proposal.leaving_out(comment, kept_if, unless=("means",))


def _are_sells(rows: pd.Series, found: dict[str, Column]) -> bool:
    sides = found.get("direction")
    return bool(sides and (columns.sides_of(sides)[rows.index] == "BEARISH").all())


def _column(cells: Cells, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """A column that only its values point to is put to the user."""
    named = found.get("confidence")
    rest = {field: column for field, column in found.items() if field != "confidence"}
    likely = columns.scores(cells, rest)
    if settings.means != "factor":
        likely = [column for column in likely if not columns.is_a_place(column)]
    if named:
        doubt = _doubt(named, likely, cells, rest)
        others = [column for column in likely if column.name != named.name]
        return (
            _question(f"{doubt} Name the one that says how sure a call is.", others)
            if doubt
            else None
        )
    if "direction" in found and is_graded(found["direction"].text) and not _sure(likely):
        return Setting("found", "", {"columns": {"confidence": found["direction"].name}})
    if not likely:
        return None
    meaning = columns.meaning_of(likely[0], rest)
    means = settings.means if "means" in settings.model_fields_set else meaning.means
    usual = COMMON_NAMES.get(means, [""])[0].split()
    if name_key(likely[0].name) in map(name_key, usual):
        return Setting("found", "", {"columns": {"confidence": likely[0].name}})
    reason = f"{meaning.reason} " if meaning.reason else ""
    comment = f"No column is named as the confidence. {reason}If the log has none, leave it out."
    return _question(comment, likely)


def _question(comment: str, likely: list[Column]) -> Setting:
    others = [f'"{column.name}"' for column in likely[1:4]]
    if others:
        comment += f" It could also be {' or '.join(others)}."
    return Setting(
        "question", comment, {"columns": {"confidence": likely[0].name if likely else UNKNOWN}}
    )


def _sure(likely: list[Column]) -> bool:
    return bool(likely) and says(likely[0].name, columns.CONFIDENCE)


def _doubt(named: Column, likely: list[Column], cells: Cells, found: dict[str, Column]) -> str:
    """Returns why a column with a confidence's name may not be the one."""
    if says(named.name, columns.CONFIDENCE):
        likely, is_flag = likely if _sure(likely) else [], False
    else:
        is_flag = columns.is_flag_or_count(named)
    meaning = columns.meaning_of(named, found)
    better = _sure(likely) and likely[0].name != named.name
    if meaning.means == columns.UNUSABLE or (meaning.means == "chance_up" and better):
        return f"{meaning.reason} That is no confidence."
    if is_flag and likely:
        return f'"{named.name}" holds only 0 and 1.'
    if columns.holds_outcome(named, cells, found):
        return f'"{named.name}" may hold what came of each call.'
    return ""


def _means(column: Column, found: dict[str, Column]) -> Setting | None:
    meaning = columns.meaning_of(column, found)
    if meaning.means in ("confidence", columns.UNUSABLE):
        return None
    if meaning.evident:
        return Setting("found", meaning.reason, {"means": meaning.means})
    comment = f"{meaning.reason} Say what it is: {_OTHER_MEANINGS}."
    return Setting("question", comment, {"means": meaning.means})


def _scale(column: Column, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """The scale is written down even where it is evident, so that new rows can't change it."""
    bare = bare_scores(column, settings)
    if bare.empty or settings.means in ("score", "factor", "price_target", "weight"):
        return None
    runs = f'"{column.name}" runs from {bare.min():g} to {bare.max():g}.'
    if settings.means == "forecast_return":
        scale = forecast_scale(column.name, bare)
        is_named = scale != forecast_scale("", bare) or says(column.name, "pct|bps|percent")
        evident = is_named or (scale == 1 and bare.abs().median() < 0.1)
        comment = f"What stands for a return of 100%: 1, 100 or 10000. {runs}"
        return Setting("found" if evident else "question", comment, {"confidence_scale": scale})
    scale = evident_scale(bare.abs()) or 0
    if settings.means == "chance_up" and "direction" in found and likely_scale(bare) == 100:
        # The side changes at the scale's middle.
        scale = 100
    if not scale or (settings.means == "chance_up" and scale == 10):
        return None
    return Setting("found", f"Full confidence. {runs}", {"confidence_scale": scale})
