"""What the audit's tables hold on one horizon and estimand, put into words."""

from dataclasses import dataclass, replace

from ambang_pipelines.audit.markouts.entries import on_benchmark
from ambang_pipelines.audit.markouts.tables import MARKOUTS
from ambang_pipelines.audit.ranks import labels, words
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.statistics import by_horizon_and_estimand
from ambang_pipelines.audit.ranks.tables import (
    HEADLINE_TESTS,
    PLACEBO,
    STATISTICS,
    HeadlineRow,
    PlaceboRow,
    StatisticRow,
)
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.horizons import OWN
from ambang_pipelines.wording import count, share

# With a larger share of calls on the benchmark, the rank test is not put into words.
MOST_ON_BENCHMARK = 0.2


@dataclass(frozen=True)
class Evidence:
    """Its rows of `headline_tests`, `statistics` and `placebo`, and the horizon's T0 sessions.

    `n_on_benchmark` of its calls earn zero by construction. The tables count them.
    """

    test: HeadlineRow
    statistic: StatisticRow
    placebo: PlaceboRow
    sessions: int
    n_on_benchmark: int = 0

    @property
    def is_diluted(self) -> bool:
        return self.n_on_benchmark > MOST_ON_BENCHMARK * self.test.n

    def unless_diluted(self) -> "Evidence":
        """Returns this with no verdict and no figure, where they would rest on such calls."""
        if not self.is_diluted:
            return self
        test = self.test._replace(verdict=labels.UNDEFINED)
        return replace(self, test=test, statistic=self.statistic._replace(label=labels.UNDEFINED))

    @property
    def is_short(self) -> bool:
        return self.sessions < self.test.sessions_needed

    @property
    def has_placebo(self) -> bool:
        """Returns whether there are moved books enough for a claim.

        A p-value that could not have been small would only read as reassurance.
        """
        return self.test.n_shifts >= self.test.shifts_needed

    def detectable(self) -> str:
        size = words.figure(self.test.detectable, self.test.estimand, sign="")
        effect = f"a ρ of {size}" if self.test.estimand == RHO else f"a mean of {size} bps"
        return f"{effect} would have shown four times in five"

    def near_miss(self) -> list[str]:
        """Returns why a significant label in `statistics` is no claim."""
        test = self.test
        if self.statistic.label not in (labels.POSITIVE, labels.NEGATIVE):
            return []
        if test.cluster_low * test.cluster_high > 0 and test.block_low * test.block_high > 0:
            return [
                "Both intervals exclude zero, but the same calls moved to other days can do as "
                "much: it may be a lasting taste for certain symbols, or chance."
            ]
        return ["Both 95% intervals exclude zero, but not once corrected for the other horizons."]

    def obstacles(self) -> list[str]:
        """Returns what stands in the way of a verdict."""
        test = self.test
        if test.horizon == OWN:
            return [
                "The rank test does not apply to calls held as traded: it would leave out the "
                "open trades, and a trade's terms can't be moved to other dates."
            ]
        if self.is_diluted:
            own = f"{self.n_on_benchmark:,} of {count(test.n, 'priced call')}"
            return [f"The benchmark itself, which earns zero against itself, accounts for {own}."]
        if test.verdict == labels.WITHHELD:
            return ["The result can't be trusted yet.", test.withheld]
        if test.verdict == labels.UNDEFINED:
            if test.n < 2:
                return ["Too few calls could be priced to rank them."]
            return ["Every confidence is the same, or every return, so there is nothing to rank."]
        too_short = test.verdict == labels.TOO_SHORT
        cases = (
            (
                self.is_short,
                f"The sample is too short: it has {count(self.sessions, 'day')}, "
                f"and ruling out chance takes about {test.sessions_needed:,}.",
            ),
            (
                too_short and not self.is_short and test.estimand == RHO,
                "Too few days have any confidence but the commonest one.",
            ),
            (
                too_short and not self.is_short and test.estimand == GATE_MEAN,
                f"They fall on {count(test.n_sessions, 'day')}: too few, or too close "
                "together, to rule out chance.",
            ),
            (
                not self.has_placebo,
                "The bars are too short for a placebo: their "
                f"{count(self.placebo.span_sessions, 'day')} let the calls be moved to "
                f"{count(test.n_shifts, 'other date')}, and a claim takes {test.shifts_needed:,}.",
            ),
            (
                test.verdict == labels.NO_PLACEBO,
                "Add bars from before or after the calls, and fill any gaps in them."
                if self.placebo.shift_step == 1
                else "Raise approximate_above under [audit], so that every date is tried.",
            ),
        )
        return [text for applies, text in cases if applies]

    def numbers(self) -> tuple[str, ...]:
        row, placebo = self.statistic, self.placebo
        if row.label == labels.UNDEFINED or row.horizon == OWN:
            return ()
        value = words.figure(row.estimate, row.estimand)
        weak = " (unreliable)" if row.label == labels.TOO_FEW_SESSIONS else ""
        both = f"95% intervals{weak}: {words.intervals(row, row.estimand)}"
        tested = f"placebo {words.p_value(self.test.p_value)}" if self.has_placebo else "no placebo"
        if row.estimand == GATE_MEAN:
            others = row.n - self.n_on_benchmark
            won = f"{share(round(row.win_rate * row.n) / others)} of {others:,} won"
            coverage = f"coverage {share(row.coverage)}"
            return f"{row.horizon}: {value} bps a call, {won}; {coverage}; {tested}", f"  {both}"
        if not self.has_placebo:
            return (f"ρ {value}; {both}",)
        low, high = (words.figure(end, RHO) for end in (placebo.placebo_low, placebo.placebo_high))
        moved = f"moved to {placebo.n_shifts:,} other dates, ρ was mostly {low}…{high}"
        return f"ρ {value}; {both}", f"{tested}; {moved}"


def read_evidence(results: Results) -> list[Evidence]:
    """Returns the evidence in the order of the study's horizons."""
    tests, statistics, placebo = (
        by_horizon_and_estimand(results.read(table))
        for table in (HEADLINE_TESTS, STATISTICS, PLACEBO)
    )
    audit, markouts = results.study.audit, results.read(MARKOUTS)
    own = markouts[on_benchmark(markouts, audit) & markouts["adjusted_bps"].notna()]
    counted = {RHO: own, GATE_MEAN: own[own["confidence"] >= audit.gate]}
    return [
        Evidence(
            test,
            statistics[key],
            placebo[key],
            tests[test.horizon, RHO].n_sessions,
            int((counted[test.estimand]["horizon"] == test.horizon).sum()),
        ).unless_diluted()
        for key, test in tests.items()
    ]
