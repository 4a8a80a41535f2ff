"""A lock: a hypothesis, with the settings that its verdict depends on.

A lock of format 1 binds fewer settings, and the data of its last published run. A run under other
`[signals]` settings than a lock's records nothing of that lock's data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Self

import numpy as np
import pandas as pd

from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE, QUESTIONS
from ambang_pipelines.audit.cells import cells_of, require_columns
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, MEAN, RHO
from ambang_pipelines.market.stamps import Flags
from ambang_pipelines.study.binding import Settings, bound_settings, changed_settings
from ambang_pipelines.study.hypotheses import Hypothesis
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.settings import Study

_RULES = "the strategy's rules"
# These bind only the estimands that read them.
_READ_BY = {"gate": [GATE_MEAN, GATE], "source": [CONFIDENCE]}


@dataclass(frozen=True)
class BoundSettings:
    """A study's bound settings. `stated` leaves out those at their defaults, but for the gate."""

    stated: Settings
    every: Settings

    @classmethod
    def of(cls, study: Study, strategy_version: str | None = None) -> Self:
        """Returns the study's bound settings.

        The settings of [signals] and [audit] go by their bare names.
        """
        stated, every = (
            {
                name.removeprefix("signals.").removeprefix("audit."): value
                for name, value in bound_settings(study, "holdout", defaults=defaults).items()
            }
            for defaults in (False, True)
        )
        rules = {_RULES: strategy_version} if strategy_version else {}
        return cls(stated | rules | {"gate": study.audit.gate}, every)

    def binding(self, estimand: str) -> dict[str, Any]:
        return {n: v for n, v in self.stated.items() if estimand in _READ_BY.get(n, [estimand])}


@dataclass(frozen=True)
class Lock:
    """A hypothesis as it was locked.

    `terms` are the study's settings that its verdict depends on. `shown_through` is the last T0
    session of which any run had shown an outcome by then, and `prices_through` the last session
    that such an outcome took in.
    """

    hypothesis: Hypothesis
    terms: Mapping[str, Any]
    claim_hash: str
    locked_at: datetime
    shown_through: date | None
    prices_through: date | None = None
    format: int = 2

    @property
    def is_running(self) -> bool:
        """Whether it is judged by the edge test, on all that comes after `prices_through`."""
        return self.hypothesis.estimand in QUESTIONS

    @property
    def first_unseen(self) -> pd.Timestamp:
        return pd.Timestamp(self.prices_through or "1900-01-01") + pd.Timedelta(days=1)

    def holds(self, hypothesis: Hypothesis, terms: BoundSettings) -> bool:
        """Returns whether this is the lock of that hypothesis. Its name is no part of the claim."""
        renamed = hypothesis.model_copy(update={"name": self.hypothesis.name})
        return renamed == self.hypothesis and not self.changed_terms(terms, gate=True)

    def changed_terms(self, terms: BoundSettings, *, gate: bool = False) -> list[str]:
        """Returns the names of the settings that have changed since the lock.

        The gate is left out unless asked for, since a verdict can go on using the locked one.
        """
        now = terms.binding(self.hypothesis.estimand)
        if self.format == 1:
            now = {name: terms.every.get(name) for name in self.terms}
        return [name for name in changed_settings(self.terms, now) if gate or name != "gate"]

    def reads_other_calls(self, terms: BoundSettings) -> bool:
        """Returns whether a changed setting may give other calls, and not just other returns."""
        of_calls = {*SignalSettings.model_fields, "start", "calendar"}
        # A strategy's calls follow from the bars too.
        return any(name in of_calls or _RULES in terms.stated for name in self.changed_terms(terms))

    def claimed(self, signals: pd.DataFrame) -> Flags:
        """Returns the signals of its cut and band that pass any gate of its, and any rivals."""
        own = claimed_rows(self.hypothesis, signals) & self.passes_gate(signals)
        return own | self.rivals(signals)

    def rivals(self, signals: pd.DataFrame) -> Flags:
        """Returns the signals that a claim on a pair holds its own against.

        Any other claim has none.
        """
        hypothesis = self.hypothesis
        if not hypothesis.against:
            return np.zeros(len(signals), dtype=bool)
        theirs = hypothesis.model_copy(update={"cut": hypothesis.cut | hypothesis.against})
        return claimed_rows(theirs, signals) & self.passes_gate(signals)

    def passes_gate(self, signals: pd.DataFrame) -> Flags:
        return signals["confidence"].fillna(0).to_numpy() >= self.terms.get("gate", 0)


def claimed_rows(hypothesis: Hypothesis, signals: pd.DataFrame) -> Flags:
    """Returns the signals that the hypothesis is about. Both ends of its band are included."""
    require_columns(signals, hypothesis.cut, f'the cut of "{hypothesis.name}"')
    rows = np.array(
        signals["confidence"].between(*hypothesis.band or (0, 1)) | (not hypothesis.band)
    )
    for column, values in hypothesis.cut.items():
        rows &= cells_of(signals[column]).isin(values).to_numpy()
    return rows


def describe(hypothesis: Hypothesis, gate: float | None) -> str:
    """Returns the claim in words: "ρ at 5d is above 0, where model is gpt"."""
    what = {
        RHO: "ρ",
        GATE_MEAN: f"the mean at a gate of {gate}",
        MEAN: "the mean",
        CONFIDENCE: "what ten points more confidence earn",
        CALLS: "what a call earns",
        GATE: f"what a call at a gate of {gate} earns",
    }
    below = "below −" if hypothesis.min_effect else "below "
    side = "above " if hypothesis.sign == "positive" else below
    unit = "" if hypothesis.estimand == RHO else " bps"
    parts = _cells(hypothesis.cut)
    parts += ["confidence is from {:g} to {:g}".format(*hypothesis.band)] if hypothesis.band else []
    where = f", where {' and '.join(parts)}" if parts else ""
    size = f"{side}{hypothesis.min_effect:g}{unit}"
    subject = f"{what[hypothesis.estimand]} at {hypothesis.horizon}"
    if hypothesis.against:
        rivals = " and ".join(_cells(hypothesis.against))
        return f"{subject}{where}, less the same where {rivals}, is {size}"
    return f"{subject} is {size}{where}"


def _cells(cut: Mapping[str, Sequence[str]]) -> list[str]:
    return [
        f"{column} is {' or '.join(value or 'null' for value in values)}"
        for column, values in cut.items()
    ]


def state_of(lock: Lock, written: Sequence[Hypothesis], terms: BoundSettings) -> tuple[str, str]:
    """Returns the lock's name today, and whether ambang.toml still holds it."""
    for hypothesis in written:
        if lock.holds(hypothesis, terms):
            return hypothesis.name, "locked"
    name = lock.hypothesis.name
    return name, "edited" if any(other.name == name for other in written) else "dropped"
