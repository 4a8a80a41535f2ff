"""Questions about the table that a model was fitted and tested on, which holds the truth too.

Its `direction` may be the move that came, and some of its rows those that the model was trained on.
Either would pass for skill.
"""

import pandas as pd

from ambang_pipelines.names import other_than
from ambang_pipelines.proposing import columns
from ambang_pipelines.proposing.columns import Found
from ambang_pipelines.proposing.proposal import Proposal, Setting
from ambang_pipelines.reading import Cells, Column, name_key, says
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.values import likely_scale
from ambang_pipelines.wording import count

_MAY_BE_THE_TRUTH = ("direction", "label", "signal", "sentiment", "sentimentlabel")
_FORESEEN = f"{columns.FORECAST}|llm|model|ai"
_ORDERS = "(?i)buy|sell|long|short"
_SPLITS = "split|set|dataset|subset|sample|partition|phase|stage|period|fold|type|mode"
_TRAINING = "(?i)train(?:ing)?|in[-_ ]?sample"


def forecast_elsewhere(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns a question if a forecast has little to do with the column that is taken for sides."""
    side = found.get("direction")
    if side is None or name_key(side.name) not in _MAY_BE_THE_TRUTH:
        return None
    forecast = _forecast_in_words(cells, found) or _forecast_in_numbers(cells, found)
    if forecast is None:
        return None
    comment = (
        f'"{side.name}" does not follow "{forecast.name}", so it may hold what came of each call. '
        "Name the column of the calls."
    )
    return proposal.naming(comment, direction=forecast.name)


def _forecast_in_words(cells: Cells, found: Found) -> Column | None:
    """Returns a column of sides that is named as a forecast, and differs in over a few rows."""
    taken = columns.sides_of(found["direction"])
    for column in columns.candidates(cells, found, "direction"):
        if says(column.name, _FORESEEN):
            sides = columns.sides_of(column)
            both_call = taken.isin(DIRECTIONS) & sides.isin(DIRECTIONS)
            if (taken != sides)[both_call].mean() > 0.05:
                return column
    return None


def _forecast_in_numbers(cells: Cells, found: Found) -> Column | None:
    """Returns the log's number, if it calls a side that hardly bears on the one that is taken."""
    side = found["direction"]
    if side.text.str.fullmatch(_ORDERS).any() and name_key(side.name) != "label":
        return None
    rest = {field: column for field, column in found.items() if column is not side}
    number = found.get("confidence") or next(iter(columns.scores(cells, rest)), None)
    lean = _lean_of(number, cells, rest) if number else None
    if lean is None:
        return None
    signs = columns.sides_of(side).map(DIRECTIONS).astype(float).dropna()
    return number if columns.rank_correlation(lean, signs) < 0.5 else None


def _lean_of(number: Column, cells: Cells, found: Found) -> pd.Series | None:
    """Returns numbers that are higher for a more bullish call, if the column calls a side."""
    meaning, numbers = columns.meaning_of(number, found), columns.numbers_of(number)
    if meaning.means == "price_target":
        prices = columns.price_columns(cells)
        return numbers / columns.numbers_of(cells.column(prices[0])) if len(prices) == 1 else None
    if meaning.means == "chance_up" and not meaning.evident:
        # The chance that a label is right is seldom under a half.
        is_chance = says(number.name, columns.CHANCE)
        return numbers if is_chance and (numbers < likely_scale(numbers) / 2).mean() > 0.3 else None
    is_signed = meaning.means in ("score", "forecast_return") and columns.is_signed(numbers)
    return numbers if is_signed or meaning.means == "chance_up" else None


def training_rows(cells: Cells, found: Found, proposal: Proposal) -> Setting | None:
    """Returns a question if a column says that the model was trained on some of the rows."""
    for column in columns.free(cells, found):
        if name_key(column.name) in ("istrain", "istraining", "insample", "isinsample"):
            is_seen = column.flags().values.fillna(False)
        elif says(column.name, _SPLITS):
            is_seen = column.text.str.fullmatch(_TRAINING)
        else:
            continue
        if is_seen.any():
            comment = (
                f'By "{column.name}", the model was trained on {count(int(is_seen.sum()), "row")}, '
                "and so knew how those came out. Leave them out."
            )
            kept_if = other_than(column.name, column.text[is_seen].iloc[0])
            return proposal.leaving_out(comment, kept_if, unless=("trained_until",))
    return None
