"""The usual names of a log's columns, and its words for a side. This imports no library."""

import re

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
# The columns that name a source, the best first.
USUAL_COLUMNS = ("model", "source", "agent", "analyst", "strategy")

# What a closing row ends. `flat` ends anything too, but may also be said with nothing open.
LONGS, SHORTS, ANY, FLAT = "long", "short", "any", "flat"

_SIDES = {
    "BULLISH": "bullish bull buy long up 1 positive overweight outperform "
    "openlong enterlong buytoopen",
    "BEARISH": "bearish bear sell short down -1 negative underweight underperform sellshort "
    "openshort entershort selltoopen",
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
OPENS_A_SHORT = "short|toopen"
