"""What to call a confidence that is derived from another kind of number."""

NO_CONFIDENCE = "The log states no confidence."
EQUAL_WEIGHTS = "Every holding has the same weight."
NO_PROBABILITY = "Most confidences are under a half, so they are no chances of being right."
NOUNS = {
    "weight": "weight",
    "score": "score",
    "factor": "factor",
    "forecast_return": "forecast",
    "price_target": "price target",
}
_SIZE = "The percentile of the {} among its source's calls so far."
DERIVATIONS = {
    "chance_up": "The chance of a rise for a bullish call, and 1 less that for a bearish one.",
    "score": _SIZE.format("score's size"),
    "factor": "Twice the distance from a half of the factor's percentile, among the rows that "
    "share its source and entry.",
    "weight": _SIZE.format("weight's size"),
    "forecast_return": _SIZE.format("forecast's size"),
    "price_target": _SIZE.format("target's distance from the last price,"),
}
