"""What to call a confidence that is derived from another kind of number."""

from ambang_pipelines.study.inputs import Means

NO_CONFIDENCE = "The log states no confidence."
NOUNS = {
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
    "forecast_return": _SIZE.format("forecast's size"),
    "price_target": _SIZE.format("target's distance from the last price,"),
}


def ten_points(means: Means) -> str:
    """What a confidence that is higher by 0.1 amounts to, as the subject of a sentence."""
    if means == "factor":
        return "Five percentile points further from the median"
    if means in NOUNS:
        return f"A {NOUNS[means]} ten percentile points bolder"
    return "Ten points more confidence"


def gated_calls(means: Means, gate: float) -> str:
    """The calls at or above the gate, as the subject of a sentence."""
    if means in NOUNS:
        which = "outermost" if means == "factor" else "boldest"
        return f"The {which} {100 * (1 - gate):.4g}%"
    return f"Those at {gate:g} or more"


def followed_calls(means: Means, gate: float) -> str:
    """The same calls, as the object of one."""
    return gated_calls(means, gate).lower().replace("those", "the calls")
