"""The audit's two questions, with the bands and the placebo that bear on them."""

from collections.abc import Sequence

import pandas as pd

from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.charts import estimate_axis, estimate_strip
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, RHO
from ambang_pipelines.audit.ranks.tables import HEADLINE_TESTS, PLACEBO, PLACEBO_SHIFTS, STATISTICS
from ambang_pipelines.audit.ranks.words import p_value
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Fold, Results, Section, Text
from ambang_pipelines.display.charts import Strips, Tag
from ambang_pipelines.report.charts.audit import band_curves, placebo_histogram
from ambang_pipelines.report.questions import GATE, RANKING, home_of
from ambang_pipelines.schemas.cuts import CUTS
from ambang_pipelines.schemas.sensitivities import WORTH
from ambang_pipelines.wording import count, listing

MOST_BANDS = 14
NOTHING_PRICED = "No signal could be priced, so there is nothing to show."

_VERDICTS = {
    labels.SKILL: Tag("did better", "good"),
    labels.REVERSE_SKILL: Tag("did worse", "bad"),
    labels.NO_EVIDENCE: Tag("no evidence", "unknown"),
}
_CANT_TELL = Tag("can't tell", "unknown")
_TESTS = (
    g.HORIZON,
    *g.INTERVALS,
    g.GridColumn(
        "Placebo",
        lambda row: p_value(row.p_value) if row.n_shifts >= row.shifts_needed else "none",
    ),
    g.measure("Detectable", "detectable"),
    g.whole("Sessions", "n_sessions"),
    g.whole("Needed", "sessions_needed"),
    g.GridColumn("Verdict", lambda row: _VERDICTS.get(row.verdict, _CANT_TELL), "word"),
)


def ranking(results: Results) -> Section:
    found = results.findings
    return Section(
        "ranking",
        RANKING,
        "ρ is the rank correlation between a signal's confidence and its return against the "
        "benchmark. At zero, the confidence says nothing.",
        [
            *found.headline,
            _intervals(results, RHO),
            *(
                found.horizons
                if len(found.horizons) <= 6
                else [Fold("Each horizon", found.horizons)]
            ),
            *_tests(results, RHO),
        ],
    )


def gate(results: Results) -> Section:
    found, placebos = results.findings, _placebos(results, GATE_MEAN)
    return Section(
        "gate",
        GATE,
        f"The gate takes the calls with a confidence of {results.study.audit.gate:g} or more. "
        "This is their mean return against the benchmark. A basis point (bps) is 0.01%.",
        [
            *found.gate,
            _intervals(results, GATE_MEAN),
            *(each for each in found.sensitivities if home_of(each) == "gate"),
            *g.folded(
                "What the gate is worth",
                WORTH,
                results.read(WORTH),
                (g.HORIZON, g.ESTIMAND, *g.ESTIMATE),
                f"A round trip is taken to cost {results.study.audit.cost_bps:g} bps.",
            ),
            *_tests(results, GATE_MEAN),
            *([Fold("The gate's placebo", placebos)] if placebos else []),
        ],
    )


def bands(results: Results) -> Section:
    title, cuts = "Markouts by confidence band", results.read(CUTS)
    means = cuts[(cuts["kind"] == "band") & (cuts["estimand"] == "mean_bps")]
    known = means.dropna(subset=["estimate"])
    if known.empty:
        return Section("bands", title, NOTHING_PRICED)
    # A band of a few rows swings so far that it would flatten all the others.
    sizes = known[~known["small"] | known["small"].all()].groupby("position")["n"].max()
    drawn = known[known["position"].isin(sizes.nlargest(MOST_BANDS).index)]
    caption = "A gap between two lines may be chance: the table has the intervals."
    if left := list(known.loc[~known["position"].isin(drawn["position"]), "cell"].unique()):
        caption += f" Too small to draw: confidence {listing(left)}."
    weak = drawn["small"] | (drawn["label"] == labels.TOO_FEW_SESSIONS)
    legend = {"dot weak": "too few sessions or rows to tell from chance"} if weak.any() else {}
    columns = (g.cell("Confidence", "cell"), g.HORIZON, *g.ESTIMATE)
    return Section(
        "bands",
        title,
        "The mean return against the benchmark, for each band of stated confidence. Where "
        "confidence ranks them, the higher bands, drawn heavier, lie above the lower.",
        [
            Figure([band_curves(drawn, results.horizons)], caption, legend),
            *g.folded("Every band", CUTS, means.sort_values("position", kind="stable"), columns),
        ],
    )


def placebo(results: Results) -> Section:
    title = "The placebo"
    if blocks := _placebos(results, RHO):
        lead = (
            "The same calls, moved to other dates, have no timing left. If the real ρ lies among "
            "theirs, chance or a lasting taste for certain stocks could have made it."
        )
        return Section("placebo", title, lead, blocks)
    if not results.read(STATISTICS)["n"].any():
        return Section("placebo", title, NOTHING_PRICED)
    tests = _of(results.read(HEADLINE_TESTS), RHO)
    if tests["estimate"].isna().all():
        return Section("placebo", title, "ρ is undefined, so there is nothing to compare.")
    why = (
        "The bars are too short for one. It moves the same calls to other dates: a claim takes "
        f"{tests['shifts_needed'].min():,}, and these bars allow {tests['n_shifts'].max():,}. "
        "Bars from before or after the signals would allow more."
    )
    return Section("placebo", title, why)


def intervals_figure(charts: Sequence[Strips], caption: str) -> Figure:
    """Its legend names only the kinds of interval that are drawn."""
    drawn = {row.weak for chart in charts for row in chart.rows if row.spans}
    weak = "" if False in drawn else " weak"
    legend = {f"clusters{weak}": "95% by clusters", f"blocks{weak}": "95% by blocks of sessions"}
    if True in drawn:
        legend["dot weak"] = "too narrow to trust: too few sessions or rows"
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
        "Clear of zero is not enough. A verdict also takes the placebo, enough sessions, and "
        f"intervals widened for the number of horizons.{capped}",
    )


def _tests(results: Results, estimand: str) -> list[Fold | Text]:
    tests = _of(results.read(HEADLINE_TESTS), estimand)
    about = (
        f"These are {100 * tests['level'].max():.4g}% intervals. With fewer sessions than needed "
        "they are too narrow. A detectable effect would show four times in five."
    )
    return g.folded("The test behind each verdict", HEADLINE_TESTS, tests, _TESTS, about)


def _placebos(results: Results, estimand: str) -> list[Block]:
    """A histogram for each horizon with enough moved books. Fewer would only reassure."""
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
    if lacking := [horizon for horizon in results.horizons if not enough[horizon]]:
        caption += f" The bars allow too few other dates at {listing(lacking)}."
    legend = {"area": "moved to other dates", "line accent": "on the real dates"}
    return [Figure(plots, caption, legend)] if plots else []
