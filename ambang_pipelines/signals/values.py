"""What a signal's cells mean: its direction, confidence, symbol and asset class."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.market.symbols import canonical
from ambang_pipelines.reading import Column, Parsed, map_distinct, name_key, plain
from ambang_pipelines.reading.numbers import IN_PARTS
from ambang_pipelines.signals.sides import signs_of
from ambang_pipelines.signals.vocabulary import latest, side_of, stated_words, word_key
from ambang_pipelines.study.inputs import SignalSettings

_NO_WORD = re.compile(r"#.*|.*\d[.,%].*|[-+]?inf(inity)?|.*error.*", re.IGNORECASE | re.DOTALL)
_CHANCE = "(p|prob|proba|probability|chance)"
_MOVE = "(up|rise|bull|bullish|long|down|fall|bear|bearish|short)"
_CHANCE_OF_A_MOVE = re.compile(rf"\b({_CHANCE} ?(of )?(a )?{_MOVE}|{_MOVE} ?{_CHANCE})\b")

_EQUITY = (
    "equity equities stock stocks share shares etf adr reit usequity usstock commonstock cs stk"
)
OTHER_CLASSES = re.compile(
    "crypto|coin|token|forex|fx|currenc|commod|future|option|bond|rate|fixed|index|indices|macro|other|metal|gold|perp|spot"
)


def directions(column: Column, own: Mapping[str, str]) -> Parsed:
    """Returns BULLISH, BEARISH or NEUTRAL, by the user's `own` words and then the common ones."""
    stated = stated_words(own)
    words = {text: word_key(text) for text in column.text.dropna().unique()}
    if {"0", "1"} <= set(words.values()) and "-1" not in words.values() and "0" not in stated:
        raise column.ambiguity(
            (column.text.map(words) == "0").idxmax(),
            "0 and 1 but no -1, so 0 could be a bearish call or no call",
            'Say whether it is "BEARISH" or "NEUTRAL"',
            directions={**own, "0": "BEARISH"},
        )
    sides = map_distinct(column.text, lambda text: side_of(words[text], stated))
    return column.parsed(sides, "is not a known direction")


def states_directions(column: Column, own: Mapping[str, str]) -> bool:
    """Returns whether most cells are directions. Numbers are, only if named direction or side."""
    stated, counts = stated_words(own), column.text.value_counts()
    words = counts.index.map(word_key)
    numbered = name_key(column.name) in ("direction", "side")
    known = [
        bool(side_of(w, stated)) and (numbered or latest(w).isalpha() or w in stated) for w in words
    ]
    return bool(counts[known].sum() > len(column.text) / 2)


def is_word(text: str) -> bool:
    """Returns whether a cell can be given a meaning. `#DIV/0!` can only be mended."""
    return not _NO_WORD.fullmatch(text)


def is_chance_of_a_move(name: str, scores: pd.Series, sides: pd.Series) -> bool:
    """Returns whether scores from 0 to 1 tell the side: one's are mostly below a half, the other's
    above.

    A name such as `prob_up` needs fewer calls to bear it out.
    """
    signs = signs_of(sides.reindex(scores.index))
    leans = scores.to_numpy(float) - 0.5
    below = [pd.Series(leans[(signs == sign) & (abs(leans) > 0)] < 0) for sign in (1, -1)]
    if _CHANCE_OF_A_MOVE.search(re.sub(r"[\W_]+", " ", name.lower())):
        return any(under.mean() > 0.5 for under in below)
    low, high = sorted(under.mean() for under in below)
    return min(map(len, below)) >= 5 and low <= 0.2 and high >= 0.8


def directions_of_signs(scores: pd.Series) -> pd.Series:
    sides: dict[object, str] = {1: "BULLISH", -1: "BEARISH", 0: "NEUTRAL"}
    return map_distinct(np.sign(scores), sides.get)


def symbols(column: Column, calendar: str = "") -> pd.Series:
    return map_distinct(column.text, lambda text: canonical(plain(text), calendar) or None)


def asset_classes(text: pd.Series) -> pd.Series:
    """Returns each row's class. A blank is an equity, and any other class keeps its name."""
    equity = [name for name in text.dropna().unique() if word_key(name) in _EQUITY.split()]
    return text.mask(text.isna() | text.isin(equity), "equity")


def bare_scores(column: Column, settings: SignalSettings) -> pd.Series:
    """Returns the confidences that depend on `confidence_scale`, as they are written."""
    return split_scales(column, settings)[1].dropna()


def split_scales(column: Column, settings: SignalSettings) -> tuple[pd.Series, pd.Series]:
    """Returns the values that carry their own scale, and the bare numbers."""
    stated = stated_words(settings.confidences)
    own = pd.Series(np.nan, column.text.index)
    if stated:
        own = map_distinct(column.text, lambda text: stated.get(word_key(text)), "float64")
    if not column.text.str.contains(f"{IN_PARTS}|/|out of").any():
        return own, column.numbers().values.where(own.isna())
    ratio = column.text.str.fullmatch(r"[-\d.,]+ ?(/|out of) ?(5|10|20|100)")
    top = column.text[ratio].str.replace(".*(/|out of) ?", "", regex=True).astype("float64")
    above = column.text.mask(ratio, column.text.str.replace(" ?(/|out of).*", "", regex=True))
    numbers = replace(column, text=above).numbers().values
    own = own.fillna((numbers / top).round(15)).fillna(numbers[column.text.str.contains(IN_PARTS)])
    return own, numbers.where(own.isna())


def evident_scale(values: pd.Series) -> int | None:
    """Returns 1, 10 or 100 where no other scale fits. A rare stray value decides nothing."""
    values = values.dropna()
    if values.empty or values.max() <= 1:
        return 1
    fractions = (values > 0) & (values < 1)
    if (values > 1).mean() <= 0.05 and fractions.any():
        return 1
    if fractions.any() or (values > 100).mean() > 0.05:
        return None
    if values.max() == 10:
        return 10
    return 100 if values.median() > 20 else None


def likely_scale(values: pd.Series) -> int:
    """Returns the smallest usual scale that holds nearly all the values."""
    top = values.quantile(0.99, interpolation="higher")
    return next((scale for scale in (1, 5, 10, 100, 1000) if top <= scale), int(np.ceil(top)))
