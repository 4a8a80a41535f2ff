"""The rank test in the report: its two questions, and the placebo."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.markouts.words import return_words
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.audit.ranks import columns as e
from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip, placebo_histogram
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.tables import HEADLINE_TESTS, PLACEBO, PLACEBO_SHIFTS, STATISTICS
from ambang_pipelines.audit.ranks.words import p_value
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Fold, Section, Text
from ambang_pipelines.display.charts import Strips, Tag
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.horizons import fixed
from ambang_pipelines.wording import count, listing

_VERDICTS = {
    labels.SKILL: Tag("did better", "good"),
    labels.REVERSE_SKILL: Tag("did worse", "bad"),
    labels.NO_EVIDENCE: Tag("no evidence", "unknown"),
}
_CANT_TELL = Tag("can't tell", "unknown")
_TESTS = (
    g.HORIZON,
    *e.INTERVALS,
    g.GridColumn(
        "Placebo",
        lambda row: p_value(row.p_value) if row.n_shifts >= row.shifts_needed else "none",
    ),
    e.measure("Detectable", "detectable"),
    g.whole("Days", "n_sessions"),
    g.whole("Needed", "sessions_needed"),
    g.GridColumn("Verdict", lambda row: _VERDICTS.get(row.verdict, _CANT_TELL), "word"),
)


def rank_sections(results: Results, findings: Sequence[Finding]) -> list[Section]:
    """Returns the two questions' sections. `findings` run from the headline to the threshold's."""
    if not (fixed(results.horizons) and results.read(STATISTICS)["n"].any()):
        return []
    headline, *horizons, threshold = findings
    ranking = Section(
        "ranking",
        "The rank test: does confidence rank outcomes?",
        "This is the test for one look at a finished study: read daily, it would in time claim "
        "something by chance. ρ is the rank correlation between a call's confidence and its "
        f"{return_words(results)}. At zero, the confidence says nothing.",
        [
            headline,
            _intervals(results, RHO),
            Fold("Each horizon", horizons),
            *_tests(results, RHO),
            *_placebo(results, RHO),
        ],
    )
    gate = Section(
        "gate",
        "The rank test: did the threshold earn anything?",
        f"The simple average of the {Phrases.of(results.study).above(results.study.audit.gate)}, "
        f"by their {return_words(results)}, before costs.",
        [
            threshold,
            _intervals(results, GATE_MEAN),
            *_tests(results, GATE_MEAN),
            *_placebo(results, GATE_MEAN),
        ],
    )
    return [ranking, gate]


def intervals_figure(charts: Sequence[Strips], caption: str) -> Figure:
    """Its legend names only the kinds of interval that are drawn."""
    drawn = {row.weak for chart in charts for row in chart.rows if row.spans}
    weak = "" if False in drawn else " weak"
    legend = {f"clusters{weak}": "95% by clusters", f"blocks{weak}": "95% by blocks of days"}
    if True in drawn:
        legend["dot weak"] = "unreliable: too few days or rows"
    return Figure(charts, caption, legend if drawn else {})


def _of(frame: pd.DataFrame, estimand: str) -> pd.DataFrame:
    return frame[frame["estimand"] == estimand]


def _intervals(results: Results, estimand: str) -> Figure:
    horizons, capped = results.charted(24)
    rows = _of(results.read(STATISTICS), estimand)
    rows = rows[rows["horizon"].isin(horizons)]
    verdicts = _of(results.read(HEADLINE_TESTS), estimand).set_index("horizon")["verdict"]
    strips = [
        estimate_strip(row, row.horizon, _VERDICTS.get(verdicts[row.horizon], _CANT_TELL))
        for row in rows.itertuples()
    ]
    return intervals_figure(
        [Strips("", estimate_axis(rows, estimand), strips)],
        "Clear of zero is not enough. A verdict also takes the placebo, enough days, and "
        f"intervals widened for the number of horizons.{capped}",
    )


def _tests(results: Results, estimand: str) -> list[Fold | Text]:
    tests = _of(results.read(HEADLINE_TESTS), estimand)
    about = (
        f"These are {100 * tests['level'].max():.4g}% intervals. With fewer days than needed "
        "they are unreliable. A detectable effect would show four times in five."
    )
    return g.folded("The test behind each verdict", HEADLINE_TESTS, tests, _TESTS, about)


def _placebo(results: Results, estimand: str) -> list[Block]:
    """Returns a histogram for each horizon with enough moved books. Fewer would reassure."""
    horizons, capped = results.charted(8)
    tests = _of(results.read(HEADLINE_TESTS), estimand).set_index("horizon")
    real = _of(results.read(PLACEBO), estimand).set_index("horizon")["estimate"]
    moved = _of(results.read(PLACEBO_SHIFTS), estimand)
    enough = tests["p_value"].notna() & (tests["n_shifts"] >= tests["shifts_needed"])
    plots = [
        placebo_histogram(
            horizon,
            moved.loc[moved["horizon"] == horizon, "estimate"],
            real[horizon],
            estimand,
            f"{p_value(tests.at[horizon, 'p_value'])}, "
            f"among {count(tests.at[horizon, 'n_shifts'], 'other date')}",
        )
        for horizon in horizons
        if enough[horizon]
    ]
    caption = f"A claim takes a p of {1 - tests['level'].max():.3g} or less.{capped}"
    lacking = [horizon for horizon in fixed(results.horizons) if not enough[horizon]]
    if lacking:
        caption += f" The bars allow too few other dates at {listing(lacking)}."
    step = results.read(PLACEBO)["shift_step"].max()
    if step > 1:
        caption += f" These are an even sample of the dates, as few as one in {step}."
    legend = {"area": "moved to other dates", "line accent": "on the real dates"}
    about = (
        "The same calls, moved to other dates, have no timing left. If the real estimate lies "
        "among theirs, chance or a lasting taste for certain symbols could have made it."
    )
    return [Fold("The placebo", [Text(about), Figure(plots, caption, legend)])] if plots else []
