"""What to call a confidence that is derived from another kind of number."""

from ambang_pipelines.study.inputs import Means

NO_CONFIDENCE = "The log states no confidence."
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


def ten_points(means: Means) -> str:
    """What a confidence that is higher by 0.1 amounts to, as the subject of a sentence."""
    if means == "factor":
        return "Five percentile points further from the median"
    if means in NOUNS:
        return f"A {NOUNS[means]} ten percentile points bolder"
    return "Ten points more confidence"


def gate_words(means: Means, gate: float) -> str:
    """Which calls are at or above the gate: "at 0.8 or more", or "the outermost 20%"."""
    if means in NOUNS:
        which = "outermost" if means == "factor" else "boldest"
        return f"the {which} {100 * (1 - gate):.4g}%"
    return f"at {gate:g} or more"


def gated_calls(means: Means, gate: float) -> str:
    """Those calls, as the subject of a sentence."""
    return (("those " if means not in NOUNS else "") + gate_words(means, gate)).capitalize()


def followed_calls(means: Means, gate: float) -> str:
    """The same calls, as the object of one."""
    return ("the calls " if means not in NOUNS else "") + gate_words(means, gate)
