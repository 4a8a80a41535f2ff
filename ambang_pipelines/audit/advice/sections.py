"""The advice, the replay, the gates and the recalibration in the report and the terminal."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.advice.answers import WHICH_SOURCE
from ambang_pipelines.audit.advice.charts import (
    REPLAY_LEGEND,
    drawdown_plot,
    map_plot,
    replay_plot,
    sweep_plot,
)
from ambang_pipelines.audit.advice.sources import advice_column, ranked_sources
from ambang_pipelines.audit.advice.tables import (
    ADVICE,
    FLAT,
    FOLLOW,
    LEARNED_GATE,
    PORTFOLIO,
    PORTFOLIO_SESSIONS,
    PROMISING,
    RECALIBRATION,
    RECALIBRATION_SCORES,
    THRESHOLDS,
)
from ambang_pipelines.audit.answer import ANSWERS, WHOM, finding_of
from ambang_pipelines.audit.edge.sections import MOST_SOURCES, SOURCE
from ambang_pipelines.audit.edge.tables import EDGE_CALLS
from ambang_pipelines.audit.edge.words import bps
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.blocks import Block, Figure, Fold, Section, Text
from ambang_pipelines.display.preview import Preview, some_columns, tally
from ambang_pipelines.signals.calls import claims_probability
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.wording import count

MOST_CHARTED = 8
_RETURN = "+.1%"
_REPLAY = (
    g.whole("Calls", "n_taken"),
    g.decimal("Return", "total_return", _RETURN),
    g.decimal("Sharpe", "sharpe"),
    g.decimal("Benchmark", "benchmark_return", _RETURN),
    g.decimal("Its Sharpe", "benchmark_sharpe"),
    g.decimal("Drawdown", "max_drawdown", ".1%"),
    g.decimal("Turnover", "turnover", ".0%"),
    g.whole("Unfunded", "n_unfunded"),
)


def advice_sections(results: Results) -> Iterator[Section]:
    said, ranked = results.read(ANSWERS).query("question == @WHOM"), ranked_sources(results)
    advised = advice_column(results)
    why = g.grid(ADVICE, ranked, (SOURCE, advised, g.text("Why", "reason")), 250, cards=True)
    reasons = (
        [Fold("Each source", [why], open=len(ranked) <= MOST_SOURCES)] if len(ranked) > 1 else []
    )
    yield Section(
        f"edge-{WHOM}",
        WHICH_SOURCE,
        "What a call earned after costs and any benchmark, if all were taken, or only those above "
        "a gate chosen from earlier calls. This is what the record supports, and no promise.",
        [*map(finding_of, said.head(MOST_SOURCES).itertuples()), *reasons],
    )
    shown = ranked[ranked["n_sessions"] > 0].head(MOST_CHARTED)
    if len(shown):
        yield _replay(results, shown)
        # A source that always states one confidence has nothing to draw.
        levels = results.read(THRESHOLDS).groupby(["source", "horizon"], dropna=False).size()
        varied = shown.merge(levels[levels > 1].reset_index()[["source", "horizon"]])
        if len(varied):
            yield _gates(results, varied)
            yield _recalibration(results, varied)


def _claims_probability(results: Results) -> bool:
    return claims_probability(results.study.signals, results.read(EDGE_CALLS))


def _each(results: Results, table: Table, shown: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """The table's rows for each shown source at the horizon of its advice, with a title."""
    rows = shown[["source", "horizon"]].merge(results.read(table))
    titles = rows["source"].fillna("All sources").map(g.shortened) + ", at " + rows["horizon"]
    return [(str(title), its) for title, its in rows.groupby(titles, sort=False)]


def _replay(results: Results, shown: pd.DataFrame) -> Section:
    curves, totals = _each(results, PORTFOLIO_SESSIONS, shown), results.read(PORTFOLIO)
    labels = (SOURCE, g.HORIZON, g.word("Rule", "rule"))
    place = int(shown["action"].isin([FOLLOW, PROMISING]).argmax())
    first = shown.iloc[[place]][["source", "horizon"]].merge(totals)
    drawn = [(title, rows[rows["rule"].isin([FLAT, LEARNED_GATE])]) for title, rows in curves]
    rest = len(ranked_sources(results)) - len(shown)
    caption = f"The charts here and below leave out {count(rest, 'source')}." if rest else ""
    blocks: list[Block] = [
        Figure([replay_plot(*each) for each in drawn], caption, REPLAY_LEGEND),
        Figure([drawdown_plot(*each) for each in drawn[place : place + 1]]),
        g.grid(PORTFOLIO, first, (*labels, *_REPLAY)),
        *g.folded("Every source, horizon and rule", PORTFOLIO, totals, (*labels, *_REPLAY)),
    ]
    cost = results.study.audit.cost_bps
    lead = (
        f"What an account would have made, with no hedge, and {cost:g} bps for a round trip. "
        "A curve has no interval: most of it is the market and luck, so go by the advice."
    )
    return Section("replay", "Replay", lead, blocks)


def _gates(results: Results, shown: pd.DataFrame) -> Section:
    columns = (
        *(SOURCE, g.HORIZON, g.decimal("Gate", "gate", ".2f"), g.whole("Calls", "n")),
        *(g.percent("Share", "share"), g.column("Mean bps", "mean_bps", bps)),
        *(g.column("Net bps", "net_bps", bps), g.flags("", {"chosen": "next"})),
    )
    blocks: list[Block] = [
        Figure(
            [sweep_plot(*each) for each in _each(results, THRESHOLDS, shown)],
            legend={"dot": "30 calls or more", "dot weak": "fewer"},
        ),
        *g.folded("Every gate", THRESHOLDS, results.read(THRESHOLDS), columns),
    ]
    lead = (
        "What the calls at or above each gate earned, net of costs. This is in-sample: the best "
        "gate looks good even with no skill. The advice judges one that was chosen in advance."
    )
    return Section("thresholds", "Which gate?", lead, blocks)


def _recalibration(results: Results, shown: pd.DataFrame) -> Section:
    scores = shown[["source", "horizon"]].merge(results.read(RECALIBRATION_SCORES))
    columns = (
        *(SOURCE, g.HORIZON, g.whole("Unseen calls", "n")),
        g.decimal("Brier, as stated", "brier_stated", ".3f"),
        g.decimal("Recalibrated", "brier_calibrated", ".3f"),
    )
    claims = _claims_probability(results)
    legend = {"line accent": "the chance to use", "dot": "a band of calls"}
    legend |= {"dot weak": "under 30 calls"} | ({"line dashed": "as claimed"} if claims else {})
    plots = [map_plot(*each, claims=claims) for each in _each(results, RECALIBRATION, shown)]
    blocks: list[Block] = [
        Figure(plots, legend=legend),
        *([g.grid(RECALIBRATION_SCORES, scores, columns)] if len(scores) else []),
        Text("To deploy the map, export the table recalibration with `ambang query`."),
    ]
    lead = (
        "The chance that a call beats the benchmark, for each confidence that was stated. The "
        "Brier scores are of calls that the map had not seen. Lower is better: a coin gets 0.25."
    )
    return Section("recalibration", "What each source's confidence is worth", lead, blocks)


PREVIEWS = {
    ADVICE: Preview(tally("action"), some_columns("source", "action", "horizon", "gate", "reason"))
}
