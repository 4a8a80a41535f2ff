"""Ratings as scores, from 2 to −2."""

import re
from collections.abc import Mapping

import pandas as pd

from ambang_pipelines.reading import map_distinct
from ambang_pipelines.signals.sides import DIRECTIONS
from ambang_pipelines.signals.vocabulary import latest, side_of, stated_words, word_key

_STRONG = re.compile("^(strong|very)")
_MILD = re.compile("^(weak|somewhat|slight|moderate|mild)|weight$|perform$|^accumulate$|^reduce$")
_ONLY_RATINGS = {
    "accumulate": "BULLISH",
    "reduce": "BEARISH",
    **dict.fromkeys(["equalweight", "marketweight", "sectorweight", "inline"], "NEUTRAL"),
    **dict.fromkeys(["marketperform", "sectorperform", "peerperform"], "NEUTRAL"),
}


def ratings(text: pd.Series, own: Mapping[str, str]) -> pd.Series:
    """Returns the score of each rating.

    A strong word is 2, and a mild one, such as overweight, 1. An unknown word is null.

    A plain buy is 1 below a strong buy, 2 above an overweight, and 1.5 between the two. The order
    of the steps is the same in each case, so a word that first appears later moves no percentile.
    """
    stated = _ONLY_RATINGS | stated_words(own)
    words = {cell: word_key(cell) for cell in text.dropna().unique()}
    sides = {cell: side for cell, word in words.items() if (side := side_of(word, stated))}
    called = [cell for cell, side in sides.items() if side in DIRECTIONS]
    steps = {cell: 2.0 for cell in called if _STRONG.search(latest(words[cell]))}
    steps |= {cell: 1.0 for cell in called if _MILD.search(latest(words[cell]))}
    plain = 1.0 if 1 not in steps.values() else 1.5 if 2 in steps.values() else 2.0
    scores = {
        cell: DIRECTIONS.get(side, 0) * steps.get(cell, plain) for cell, side in sides.items()
    }
    return map_distinct(text, scores.get, "float64")


def is_graded(text: pd.Series) -> bool:
    """Returns whether these are ratings with more than one step on a side."""
    scores = ratings(text, {})
    return bool(scores.notna().mean() > 0.5 and scores[scores != 0].abs().nunique() > 1)
