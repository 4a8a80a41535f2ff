"""A study's own words: for its days, its horizons, its costs and its scale of confidence."""

import math
from dataclasses import dataclass, replace

from ambang_pipelines.signals.words import NOUNS
from ambang_pipelines.study.audit import CONTINUOUS, AuditSettings
from ambang_pipelines.study.horizons import OWN, Horizon
from ambang_pipelines.study.inputs import SignalSettings
from ambang_pipelines.study.settings import Study
from ambang_pipelines.wording import count, listing, percent


@dataclass(frozen=True)
class Phrases:
    """With no `signals`, the log is taken to state confidences from 0 to 1."""

    audit: AuditSettings
    signals: SignalSettings | None = None
    traded_share: float = 1.0

    @classmethod
    def of(cls, study: Study) -> "Phrases":
        return cls(study.audit, study.signals)

    @property
    def day(self) -> str:
        """The word for a session."""
        return "day" if self.audit.calendar == CONTINUOUS else "trading day"

    def days(self, n: int) -> str:
        """Returns "3 trading days", or "3 days" in a market that never closes."""
        return count(n, self.day)

    def more_days(self, n: int) -> str:
        return count(n, f"more {self.day}")

    def length(self, horizon: str) -> str:
        """Returns "an hour" or "5 trading days", for a horizon other than `own` and `close`."""
        read = Horizon(horizon)
        if read.minutes is None:
            return "a day" if read.sessions == 1 else self.days(read.sessions)
        hours, minutes = divmod(read.minutes, 60)
        if minutes:
            return count(read.minutes, "minute")
        return "an hour" if hours == 1 else count(hours, "hour")

    def held(self, horizon: str) -> str:
        """Returns what follows "held": "for a day", "until the close" or "as traded"."""
        special = {OWN: "as traded", "close": "until the close"}
        return special.get(horizon) or f"for {self.length(horizon)}"

    def within(self, horizon: str) -> str:
        """Returns what follows a return: "in a day", "by the close" or "as traded"."""
        special = {OWN: "as traded", "close": "by the close"}
        return special.get(horizon) or f"in {self.length(horizon)}"

    @staticmethod
    def at(*horizons: str) -> str:
        """Returns "at 1h and 1d", "as traded", or both."""
        named = [horizon for horizon in horizons if horizon != OWN]
        said = ["as traded"] if OWN in horizons else []
        return " and ".join([*said, f"at {listing(named, 10)}"] if named else said)

    def trading(self, share: float) -> "Phrases":
        """Returns the words for a test whose calls trade this share. An unknown share is all."""
        return replace(self, traded_share=1.0 if math.isnan(share) else share)

    @property
    def cost_bps(self) -> float:
        """What a call pays."""
        return self.audit.cost_bps * self.traded_share

    @property
    def cost(self) -> str:
        cost = "an assumed cost" if self.audit.assumes_cost else "a cost"
        said = f"{cost} of {percent(self.audit.cost_bps, exact=True)}"
        if self.traded_share < 1:
            return f"{said} on the {max(self.traded_share, 0.01):.0%} that changed"
        return said

    @property
    def before_cost(self) -> str:
        return f"before {self.cost}" if self.audit.cost_bps else "with no cost counted"

    @property
    def after_cost(self) -> str:
        return f"after {self.cost}" if self.audit.cost_bps else "with no cost counted"

    def confidence(self, fraction: float) -> str:
        """Returns a confidence from 0 to 1 as the log would write it: "8" on a scale of 10."""
        return f"{fraction * (self._scale or 1):.4g}"

    def above(self, threshold: float) -> str:
        """Returns the calls that reach a threshold: "calls rated 8 or more", or "boldest 20%"."""
        if self._means in NOUNS:
            which = "outermost" if self._means == "factor" else "boldest"
            return f"{which} {100 * (1 - threshold):.4g}%"
        if self._means == "chance_up":
            return f"calls at least {100 * threshold:.4g}% sure"
        return f"calls rated {self.confidence(threshold)} or more"

    @property
    def surer_call(self) -> str:
        """A call whose confidence is higher by 0.1, as the subject of a sentence."""
        if self._means == "factor":
            return "A call five percentile points further from the median"
        if self._means in NOUNS:
            return f"A {NOUNS[self._means]} ten percentile points bolder"
        if self._means == "chance_up":
            return "A call ten percentage points surer"
        if self._scale in (None, 1):
            return "A call surer by a tenth of the scale"
        points = {10: "one point", 100: "ten points"}.get(int(self._scale))
        return f"A call {points or f'{self._scale / 10:g} points'} surer"

    @property
    def _means(self) -> str:
        return self.signals.means if self.signals else "confidence"

    @property
    def _scale(self) -> float | None:
        """The top of the log's scale, if it is stated and every source shares it."""
        if self.signals is None or self.signals.source_scales or self._means != "confidence":
            return None
        return self.signals.confidence_scale


@dataclass(frozen=True)
class Scale:
    """In the report's charts and tables, a confidence of 1 is shown as `top`, and then `unit`."""

    name: str
    top: float
    unit: str = ""

    @classmethod
    def of(cls, study: Study, source: str = "") -> "Scale":
        """Returns the scale that the log or this source writes, or per cent for what is derived."""
        signals = study.signals
        assert signals
        if signals.means != "confidence":
            return cls("Boldness" if signals.means in NOUNS else "Confidence", 100, "%")
        # Sources with scales of their own are only alike from 0 to 1.
        if signals.source_scales and not source:
            return cls("Confidence", 1)
        return cls("Confidence", signals.source_scales.get(source, signals.confidence_scale or 1))

    def words(self, confidence: float) -> str:
        return f"{self.top * confidence:.4g}{self.unit}"
