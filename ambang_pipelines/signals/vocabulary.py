"""The usual names of a log's columns, and its words for a side. This imports no library."""

import re
from collections.abc import Mapping
from typing import TypeVar

from ambang_pipelines.names import plain

T = TypeVar("T")

FIELDS = {
    "posted_at": [
        "timestamp datetime ts published published_at publish_time time_published created_at "
        "created created_utc posted signal_time decision_time generated_at issued_at as_of "
        "timestamp_utc datetime_utc time_utc",
        "date day signal_date decision_date trade_date",
        "time",
        "index column1",
    ],
    "symbol": ["ticker", "sym stock stock_symbol ticker_symbol", "asset instrument security code"],
    "direction": [
        "side action signal decision recommendation call stance prediction predicted_direction",
        "sentiment sentiment_label rating bias view label",
    ],
    "confidence": [
        "conf confidence_score confidence_level confidence_pct conviction certainty",
        "probability prob score sentiment_score strength",
    ],
    "asset_class": ["asset_type"],
    "platform": [],
    "post_external_id": [],
    "updated_at": [],
    "text": [],
}
# The names of a trade's levels, best first. They are only read once `columns` names them.
LEVEL_NAMES = {
    # Beside the first stop, any other is where it had trailed to.
    "stop": "initial_stop initial_stop_loss initial_sl original_stop "
    "stop stop_loss sl stop_price stop_loss_price sl_price stop_level",
    "take_profit": "take_profit tp take_profit_price tp_price profit_target tp1",
    "stop_pct": "stop_pct stop_loss_pct sl_pct stop_percent stop_loss_percent stop stop_loss sl",
    "take_profit_pct": "take_profit_pct tp_pct take_profit_percent take_profit tp",
    "limit": "limit limit_price entry_limit buy_at",
}
# The field that gives a level as a distance from the entry.
DISTANCES = {"stop": "stop_pct", "take_profit": "take_profit_pct"}
SIZE_NAMES = "quantity qty shares units contracts lots size position_size"
# The columns that name a source, the best first.
USUAL_COLUMNS = ("model", "source", "agent", "analyst", "strategy")

# What a closing row ends. `flat` ends anything too, but may also be said with nothing open.
LONGS, SHORTS, ANY, FLAT = "long", "short", "any", "flat"

_SIDES = {
    "BULLISH": "bullish bull buy long up 1 positive overweight outperform "
    "openlong enterlong golong longentry buytoopen buytoenter",
    "BEARISH": "bearish bear sell short down -1 negative underweight underperform sellshort "
    "openshort entershort goshort shortentry selltoopen selltoenter",
    "NEUTRAL": "neutral hold flat 0 none notrade noaction wait abstain skip pass sideways mixed "
    "review underreview notrated unrated",
}
SIDE_WORDS = {word: side for side, words in _SIDES.items() for word in words.split()}
_CLOSING = {
    ANY: "close exit closeposition exitposition",
    LONGS: "closelong exitlong longexit selltoclose",
    SHORTS: "closeshort exitshort shortexit cover buytocover buytoclose",
    FLAT: "flat",
}
CLOSING_WORDS = {word: kind for kind, words in _CLOSING.items() for word in words.split()}
DEGREE = re.compile(r"^(strong|weak|very|somewhat|slight|moderate|mild)(ly)?")
# In the key of a word that sells, this says that it opens a short, whatever `sells` is.
OPENS_A_SHORT = "short|toopen|toenter"
ARROW = " *(?:--?>|==?>|[→⟶⇒⇨➔➜➝➞➡»]) *"
_WHOLE = re.compile(r"\+?(-?\d+)([.,]0*)?")
_ENUM = re.compile(r"^[A-Za-z]*(Side|Direction|Action|Signal|Decision)(Type)?\.(?=[A-Za-z_]+$)")


def word_key(text: str) -> str:
    """Returns `strongbuy` for `Strong_Buy`, `1` for `+1.0`, and `hold→buy` for `Hold -> Buy`.

    Python prints a member of an enum as `OrderSide.BUY`, which is `buy`.
    """
    text = _ENUM.sub("", plain(text).strip().replace("−", "-"))
    steps = re.split(ARROW, text)
    if len(steps) > 1 and steps[-1]:
        return "→".join(map(word_key, steps))
    whole = _WHOLE.fullmatch(text)
    if whole:
        return "0" if whole[1] == "-0" else whole[1]
    return text if text[-1:].isdigit() else re.sub(r"[\W_]+", "", text).casefold() or text


def latest(word: str) -> str:
    """Returns the grade after the last arrow of a `word_key`, or the word if it has none."""
    return word.rpartition("→")[2] or word


def stated_words(own: Mapping[str, T]) -> dict[str, T]:
    """Returns the user's own words, by their `word_key`."""
    return {word_key(word): meaning for word, meaning in own.items()}


def side_of(word: str, stated: Mapping[str, str]) -> str | None:
    """Returns the side of a word, if it is known. A word that closes calls no side."""
    word = word if word in stated else latest(word)
    if closed_by(word, stated):
        return "NEUTRAL"
    return stated.get(word) or SIDE_WORDS.get(DEGREE.sub("", word))


def closed_by(word: str, stated: Mapping[str, str]) -> str | None:
    """Returns what a word closes, if anything. The user's `stated` words come first."""
    if word in stated and stated[word] != "CLOSE":
        return None
    return CLOSING_WORDS.get(word, ANY if word in stated else None)
