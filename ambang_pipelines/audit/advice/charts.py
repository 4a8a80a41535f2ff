"""What following made, the thresholds and the hit rates, for the chosen source and horizon."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal

import pandas as pd

from ambang_pipelines.audit.advice.learning import FEWEST_CALLS
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    FLAT,
    FOLLOW,
    FOLLOWING,
    LEARNED_GATE,
    PORTFOLIO_SESSIONS,
    RECALIBRATION,
    THRESHOLDS,
)
from ambang_pipelines.audit.edge.sections import range_strips, source_labels
from ambang_pipelines.audit.edge.tables import EDGE_CALLS
from ambang_pipelines.audit.markouts.words import benchmark_name
from ambang_pipelines.audit.phrases import Phrases, Scale
from ambang_pipelines.display.blocks import Figure, When
from ambang_pipelines.display.charts import Tag
from ambang_pipelines.display.choices import Choices, source_of
from ambang_pipelines.display.traces import Trace, Traces
from ambang_pipelines.rows import TableRow
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.store.results import Results
from ambang_pipelines.study.horizons import OWN

MOST_SOURCES = 10
_MOST_BANDS = 5
_MOST_DOTS = 15
_CHOICE = ["source", "horizon"]
_NONE_ENDED = "No such call has ended yet."
_DOTS = [Trace("many", "dot"), Trace("few", "dot weak", f"under {FEWEST_CALLS} calls")]


def by_horizon(results: Results, choices: Choices) -> Iterator[When]:
    """Yields each source's chart of what a call made at every horizon, if there are several."""
    places = {horizon: place for place, horizon in enumerate(results.horizons)}
    tests = replace(choices, horizons=results.horizons).among(_every_call(results))
    tests = tests.assign(label=tests["horizon"].map(_label))
    rows = sorted(tests.itertuples(), key=lambda row: (source_of(row), places[row.horizon]))
    title = f"What a call made at each horizon, {Phrases.of(results.study).after_cost}"
    for source, its in groupby(rows if len(places) > 1 else [], source_of):
        yield choices.when([_ranges(title, list(its), "horizon", _label(choices.horizon))], source)


def by_source(results: Results, choices: Choices) -> Iterator[When]:
    """Yields each horizon's chart of what a call of each source made, if there are several.

    Of many sources it has those that are to be followed, and then those with the most calls.
    """
    tests, phrases = _every_call(results).dropna(subset="source"), Phrases.of(results.study)
    tests = tests.assign(label=tests["source"].map(source_labels(results)))
    for horizon, own in tests.groupby("horizon") if choices.sources else ():
        shown = own.sort_values(["is_followed", "n_calls"], ascending=False).head(MOST_SOURCES)
        rows = list(shown.sort_values("net_bps", ascending=False, kind="stable").itertuples())
        title = f"What a call made {phrases.within(str(horizon))}, {phrases.after_cost}"
        figure = _ranges(title, rows, "source")
        if len(rows) < len(own):
            which = f"These are {len(rows)} of {len(own):,}: any to follow, and then the largest."
            figure = replace(figure, caption=f"{figure.caption} {which}")
        yield choices.when([figure], horizon=str(horizon))


def _every_call(results: Results) -> pd.DataFrame:
    """Returns the rows of `following` that take every call, and have a figure."""
    tests, advice = results.read(FOLLOWING), results.read(ADVICE)
    tests = tests[tests["rule"] == FLAT].dropna(subset="net_bps")
    followed = advice.loc[advice["action"] == FOLLOW, "source"].fillna("")
    return tests.assign(is_followed=tests["source"].fillna("").isin(followed))


def _ranges(
    title: str,
    tests: list[TableRow],
    marks: Literal["source", "horizon"],
    chosen: str | None = None,
) -> Figure:
    rows = [(test.label, test.net_bps, test.low_bps, test.high_bps, _tag(test)) for test in tests]
    chart = replace(range_strips(title, rows), marks=marks, chosen=chosen)
    caption = "Each line is a range that allows for luck, and for a look every day."
    if any(row.weak for row in chart.rows):
        caption += " A hollow dot has none yet."
    return Figure([chart], caption)


def _label(horizon: str) -> str:
    return "as traded" if horizon == OWN else horizon


def _tag(test: TableRow) -> Tag:
    """A range above zero is good news only where the advice, which weighs more, is to follow."""
    if test.high_bps < 0:
        return Tag("lost", "bad")
    if test.low_bps > 0:
        return Tag("paid", "good") if test.is_followed else Tag("not proven", "unknown")
    return Tag("not shown", "unknown")


def replay_chart(results: Results, choices: Choices) -> Traces:
    """Returns the account's return so far, by each of the rules that the advice weighs."""
    sessions, keys = results.read(PORTFOLIO_SESSIONS), [*_CHOICE, "session"]
    flat, learned = (choices.among(sessions[sessions["rule"] == r]) for r in (FLAT, LEARNED_GATE))
    rows = flat.merge(learned[[*keys, "equity"]], "left", keys, suffixes=("", "_learned"))
    curves = ["equity", "equity_learned", "benchmark_equity"]
    traces = [
        Trace("equity", "line", "every call"),
        Trace("equity_learned", "line accent", "above a threshold chosen in advance"),
    ]
    if benchmark := benchmark_name(results):
        traces.insert(0, Trace("benchmark_equity", "line weak", benchmark))
    costs = "after costs" if results.study.audit.cost_bps else "with no cost"
    rows = rows[_CHOICE].join(100 * (rows[curves] - 1)).assign(x=rows["session"])
    empty = "No such call has a return yet."
    return Traces(f"An account that followed them, {costs}", rows, traces, choices.horizon, empty)


def threshold_chart(results: Results, choices: Choices) -> Traces:
    """Returns the simple average of the calls at or above each threshold, beside the cost."""
    rows, scale = choices.among(results.read(THRESHOLDS)), Scale.of(results.study)
    mean, cost = rows["mean_bps"] / 100, (rows["mean_bps"] - rows["net_bps"]) / 100
    rows = rows.assign(x=scale.top * rows["gate"], mean=mean, cost=cost, **_dots(mean, rows["n"]))
    is_crowded = rows.groupby(_CHOICE, dropna=False)["n"].transform("size") > _MOST_DOTS
    rows["many"] = rows["many"].mask(is_crowded)
    traces = [Trace("mean", "line", "simple average, before costs"), *_DOTS]
    if results.study.audit.cost_bps:
        traces.append(Trace("cost", "line accent dashed", "the cost"))
    return Traces(
        "What the calls at or above each threshold made",
        rows.sort_values("x", kind="stable"),
        traces,
        choices.horizon,
        _NONE_ENDED,
        x_title=f"least {scale.name.lower()}",
        x_unit=scale.unit,
    )


def hit_rate_chart(results: Results, choices: Choices) -> Traces:
    """Returns the share of calls that were right, by bands of confidence."""
    bands, scale = like_bands(choices.among(results.read(RECALIBRATION))), Scale.of(results.study)
    right, stated = 100 * bands["hit_rate"], bands["confidence"]
    rows = bands.assign(x=scale.top * stated, right=right, claimed=100 * stated)
    traces = [Trace("right", "line", "right"), *_DOTS]
    if claims_probability(results.study.signals, results.read(EDGE_CALLS)):
        traces.insert(1, Trace("claimed", "line accent dashed", "as claimed"))
    return Traces(
        "How often they were right",
        rows.assign(**_dots(right, bands["n"])),
        traces,
        choices.horizon,
        _NONE_ENDED,
        x_title=scale.name.lower(),
        x_unit=scale.unit,
        levels=(50, 40, 60),
    )


def like_bands(levels: pd.DataFrame) -> pd.DataFrame:
    """Returns rows of `recalibration`, joined into bands of about as many calls.

    Each source and horizon has its own bands, and no level is split.
    """
    levels = levels.sort_values("confidence")
    n, sizes = levels["n"], levels.groupby(_CHOICE, dropna=False)["n"]
    total = sizes.transform("sum")
    wanted = (total // FEWEST_CALLS).clip(1, _MOST_BANDS)
    band = (wanted * (sizes.cumsum() - n / 2) / total).astype(int)
    weighted = levels[["confidence", "hit_rate"]].mul(n, axis=0).join(levels[[*_CHOICE, "n"]])
    sums = weighted.groupby([*_CHOICE, band.rename("band")], dropna=False).sum()
    means = sums[["confidence", "hit_rate"]].div(sums["n"], axis=0)
    return means.assign(n=sums["n"]).reset_index()


def _dots(values: pd.Series, n: pd.Series) -> dict[str, pd.Series]:
    return {"many": values.where(n >= FEWEST_CALLS), "few": values.where(n < FEWEST_CALLS)}
