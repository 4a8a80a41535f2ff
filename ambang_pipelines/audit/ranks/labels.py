"""The words that estimates are judged in."""

from typing import Any

RHO = "spearman"
GATE_MEAN = "gate_mean_bps"
MEAN = "mean_bps"
ESTIMANDS = (RHO, GATE_MEAN)
ESTIMANDS_AND_MEAN = (*ESTIMANDS, MEAN)
INTERVAL_ENDS = ("cluster_low", "cluster_high", "block_low", "block_high")

POSITIVE = "significantly_positive"
NEGATIVE = "significantly_negative"
INCONCLUSIVE = "inconclusive"
TOO_FEW_SESSIONS = "too_few_sessions"
UNDEFINED = "undefined"
LABELS = (POSITIVE, NEGATIVE, INCONCLUSIVE, TOO_FEW_SESSIONS, UNDEFINED)

SKILL = "skill"
REVERSE_SKILL = "reverse_skill"
MIXED = "mixed"
WITHHELD = "withheld"
NO_EVIDENCE = "no_evidence"
TOO_SHORT = "too_short"
NO_PLACEBO = "no_placebo"
# From the one that says most to the one that says least.
VERDICTS = (SKILL, REVERSE_SKILL, WITHHELD, NO_EVIDENCE, NO_PLACEBO, TOO_SHORT, UNDEFINED)


def is_halved(other: Any, own: Any) -> Any:
    """Returns whether less than half of an estimate is left when it is taken another way."""
    return other / own < 0.5
