"""The settings about a log's number: its column, what it `means`, and its scale."""

from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.proposal import UNKNOWN, Proposal, Setting
from ambang_pipelines.reading import Cells, Column, name_key, says
from ambang_pipelines.signals.numbers import COMMON_NAMES, forecast_scale
from ambang_pipelines.signals.ratings import is_graded
from ambang_pipelines.signals.values import bare_scores, evident_scale, likely_scale
from ambang_pipelines.study.inputs import SignalSettings

_OTHER_MEANINGS = "confidence, chance_up, score, factor, forecast_return or price_target"


def next_setting(
    cells: Cells, found: dict[str, Column], proposal: Proposal, settings: SignalSettings
) -> Setting | None:
    """`found` has the columns that are named for a field, or that `columns` names."""
    is_open = "confidence" not in settings.columns and not proposal.is_given(
        "columns", "confidence"
    )
    line = _column(cells, found, settings) if is_open else None
    if line:
        return line
    if "confidence" not in found:
        return None
    column = found["confidence"]
    is_said = settings.signed or "means" in settings.model_fields_set or proposal.is_given("means")
    line = None if is_said else _means(column, found)
    if line:
        return line
    if settings.means != "confidence" and is_open:
        return Setting("found", "", {"columns": {"confidence": column.name}})
    if settings.signed and "direction" in found and "direction" not in settings.columns:
        return Setting("found", "", {"columns": {"direction": found["direction"].name}})
    is_scaled = settings.confidence_scale or proposal.is_given("confidence_scale")
    return None if is_scaled else _scale(column, found, settings)


def _column(cells: Cells, found: dict[str, Column], settings: SignalSettings) -> Setting | None:
    """A column that only its values point to is put to the user."""
    named = found.get("confidence")
    rest = {field: column for field, column in found.items() if field != "confidence"}
    likely = columns.scores(cells, rest)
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
    if meaning.means == "chance_down" or (meaning.means == "chance_up" and better):
        return f"{meaning.reason} That is no confidence."
    if is_flag and likely:
        return f'"{named.name}" holds only 0 and 1.'
    if columns.holds_outcome(named, cells, found):
        return f'"{named.name}" may hold what came of each call.'
    return ""


def _means(column: Column, found: dict[str, Column]) -> Setting | None:
    meaning = columns.meaning_of(column, found)
    if meaning.means in ("confidence", "chance_down"):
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
