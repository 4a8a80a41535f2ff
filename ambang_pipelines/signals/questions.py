"""Logs that could be read in two ways, one of which gives a wrong answer. The run asks."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.reading import Column, Times
from ambang_pipelines.signals.values import is_chance_of_a_move
from ambang_pipelines.study.inputs import SignalSettings


def reading_questions(
    found: Mapping[str, Column], times: Times, raw: pd.DataFrame, settings: SignalSettings
) -> Iterator[InputError]:
    """Yield an error for each such doubt that the settings leave open. `raw` are the rows read."""
    timed = times.wall[~times.date_only].dropna()
    if not settings.midnight and timed.nunique() > 1 and (timed == timed.dt.normalize()).all():
        yield _about_midnights(times.column, timed.index[0])
    if "means" not in settings.model_fields_set and looks_like_a_chance(found, raw, settings):
        yield found["confidence"].ambiguity(
            raw["confidence"].idxmin(),
            "what looks like the chance of a rise or of a fall, which as a confidence ranks one "
            "side's calls backwards",
            'Say whether it is "chance_up", or the "confidence" that the call is right',
            means="chance_up",
        )


def _about_midnights(column: Column, row: int) -> InputError:
    what = "only midnights, and if they are dates, each call would enter before it was made"
    if not column.section:
        # A frame in memory has no settings.
        answers = "give dates with no time zone, or add a second to true midnights"
        return column.ambiguity(row, what, "Say what they are", answers)
    question = 'Say whether each is a "date", or the "time" of its call'
    return column.ambiguity(row, what, question, midnight="date")


def looks_like_a_chance(
    found: Mapping[str, Column], raw: pd.DataFrame, settings: SignalSettings
) -> bool:
    """Return whether a column that is read as a confidence tells the side of the call."""
    if settings.means != "confidence" or "confidence" not in found:
        return False
    return is_chance_of_a_move(found["confidence"].name, raw["confidence"], raw["direction"])
