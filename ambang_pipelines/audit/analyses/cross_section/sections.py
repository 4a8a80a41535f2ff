"""The cross-section in words and pictures."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import fold
from ambang_pipelines.audit.analyses.cross_section.tables import (
    FEWEST_SYMBOLS,
    IC,
    IC_SUMMARY,
    IC_WITHIN,
    QUANTILES,
    IcRow,
)
from ambang_pipelines.audit.edge.main_horizon import main_horizon
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.axis import dates, spanning
from ambang_pipelines.display.blocks import Block, Figure, Section
from ambang_pipelines.display.charts import Chart, Line, Plot, Span, Strip, Strips, line_over_time
from ambang_pipelines.display.choices import Choices
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.display.preview import Preview, chart_each, some_columns
from ambang_pipelines.store.results import Results
from ambang_pipelines.wording import count, listing, share, signed

TITLE = "Did higher scores pick better symbols?"
SMOOTHED_SESSIONS = 20


def findings(results: Results) -> Iterator[Finding]:
    """Never a verdict: these intervals hold for one look, and for one horizon."""
    summary = results.read(IC_SUMMARY)
    ranked = summary[summary["n_sessions"] > 0]
    if ranked.empty:
        return
    sides = {"better": ranked["low"] > 0, "worse": ranked["high"] < 0}
    claims = [
        f"{word} at {listing(ranked['horizon'][at], 10)}" for word, at in sides.items() if at.any()
    ]
    answer = "No evidence that higher scores picked better symbols."
    if claims:
        answer = f"Higher scores did {', and '.join(claims)}."
    elif ranked["low"].isna().all():
        answer = "Too few days to tell whether higher scores picked better symbols."
    detail = "That is for one look, and before costs: the edge test has the last word."
    yield Finding("IC", answer, detail if claims else "", tuple(map(_line, ranked.itertuples())))


def _line(row: IcRow) -> str:
    ends = f" ({signed(row.low, 3)} to {signed(row.high, 3)})" if pd.notna(row.low) else ""
    spread = (
        f"; top fifth less bottom {signed(row.spread_bps)} bps" if pd.notna(row.spread_bps) else ""
    )
    days = f"above zero on {share(row.share_positive)} of {count(row.n_sessions, 'day')}"
    return f"{row.horizon}: IC {signed(row.mean_ic, 3)}{ends}, {days}{spread}"


def sections(results: Results) -> Iterator[Section]:
    found = [*findings(results)]
    if not found:
        yield from _why_none(results)
        return
    lead = (
        "The information coefficient (IC) is the rank correlation, within a day, of each "
        "symbol's signed score and its return. It is of all sources, with neutral rows too. "
        "The intervals are 95% each."
    )
    blocks = [*found, *_figures(results), *(b for folded in _FOLDS for b in folded(results))]
    yield Section("cross-section", TITLE, lead, blocks)


def _why_none(results: Results) -> Iterator[Section]:
    """Yields why there is no cross-section, for a log of scores, whose author would expect one."""
    summary, signals = results.read(IC_SUMMARY), results.study.signals
    if summary.empty or not signals or signals.means not in ("factor", "score"):
        return
    most = summary["most_symbols"].max()
    why = (
        f"A cross-section takes {FEWEST_SYMBOLS} priced symbols in one day, and the most "
        f"here is {most}. Log a score for every symbol that was considered, neutral ones too."
    )
    if most >= FEWEST_SYMBOLS:
        why = "No day has scores that differ, so there is nothing to rank."
    yield Section("cross-section", TITLE, blocks=[Finding("", "Can't tell.", why, tone="unknown")])


def _figures(results: Results) -> Iterator[Block]:
    summary, ic, quantiles = map(results.read, (IC_SUMMARY, IC, QUANTILES))
    summary = summary[summary["n_sessions"] > 0]
    decay = _strips("Mean IC, by horizon", summary, "horizon", ["mean_ic", "low", "high"], 3)
    legend = {
        "line faint": "each day",
        "line accent": f"the mean of the last {SMOOTHED_SESSIONS}",
    }
    choices = Choices((), results.horizons, main_horizon(results))
    for horizon in summary["horizon"]:
        charts: list[Chart] = [
            ic_plot(ic[ic["horizon"] == horizon], f"IC at {horizon}"),
            quintile_strips(
                quantiles[quantiles["horizon"] == horizon], f"Each fifth at {horizon}, in bps"
            ),
        ]
        caption = "A fifth's return is less that of all symbols that day. 5 has the top scores."
        yield choices.when([Figure(charts, caption, legend)], horizon=horizon)
    if len(summary) > 1:
        yield Figure([replace(decay, marks="horizon", chosen=choices.horizon)])


def ic_plot(sessions: pd.DataFrame, title: str = "") -> Plot:
    days, ic = sessions["session"], sessions["ic"]
    x, y = dates(days), spanning([0, ic.min(), ic.max()])
    lines = [
        Line([(x.low, 0), (x.high, 0)], "rule"),
        line_over_time(days, ic, "line faint"),
        line_over_time(
            days, ic.dropna().rolling(SMOOTHED_SESSIONS).mean().reindex(ic.index), "line accent"
        ),
    ]
    return Plot(title, "The information coefficient of each day.", x, y, lines)


def quintile_strips(quantiles: pd.DataFrame, title: str = "") -> Strips:
    return _strips(title, quantiles[::-1], "quantile", ["excess_bps", "low_bps", "high_bps"], 0)


def _strips(title: str, rows: pd.DataFrame, label: str, figures: list[str], digits: int) -> Strips:
    """`figures` name an estimate and its ends."""
    strips = [
        Strip(
            str(name),
            signed(value, digits),
            [Span(low, high, "whisker")] if low < high else [],
            value,
        )
        for name, value, low, high in rows[[label, *figures]].itertuples(index=False)
    ]
    return Strips(title, spanning([0, *rows[figures].to_numpy(float).ravel()]), strips)


_MEAN_IC = (
    g.whole("Days", "n_sessions"),
    g.decimal("Mean IC", "mean_ic", "+.3f"),
    g.between("Interval", "low", "high", "{:+.3f}".format),
    g.decimal("Mean / deviation", "ic_ratio"),
)
_FOLDS = (
    fold(
        "The quintiles",
        QUANTILES,
        g.HORIZON,
        g.whole("Quintile", "quantile"),
        g.whole("n", "n"),
        g.decimal("Mean, bps", "mean_bps", "+,.1f"),
        g.decimal("Over all symbols", "excess_bps", "+,.1f"),
        g.percent("Turnover", "turnover"),
    ),
    fold(
        "Within each group and source",
        IC_WITHIN,
        g.HORIZON,
        g.word("Split by", "split"),
        g.of_all("Cell", "cell"),
        g.whole("Most symbols", "most_symbols"),
        *_MEAN_IC,
        about=f"A cell has an IC on the days when it has {FEWEST_SYMBOLS} symbols.",
    ),
    fold(
        "Each horizon, and where its rows went",
        IC_SUMMARY,
        g.HORIZON,
        *_MEAN_IC,
        g.decimal("Score's autocorrelation", "autocorrelation"),
        g.whole("Rows", "n_rows"),
        g.whole("Later that day", "n_later"),
        g.whole("Unpriced", "n_unpriced"),
        g.whole("On a thin day", "n_thin"),
    ),
)
PREVIEWS = {
    IC: Preview(charts=chart_each(["horizon"], ic_plot)),
    QUANTILES: Preview(charts=chart_each(["horizon"], quintile_strips)),
    IC_SUMMARY: Preview(summary=some_columns("horizon", "n_sessions", "mean_ic", "low", "high")),
}
