"""ρ within each side and each source. Pooled, it also counts the differences between them."""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.analyses.analysis import Analysis, added_to, fold
from ambang_pipelines.audit.answer import ANSWERS, CONFIDENCE
from ambang_pipelines.audit.edge.answers import CLAIMS
from ambang_pipelines.audit.edge.tables import MIXED, NEGATIVE, POSITIVE
from ambang_pipelines.audit.ids import joined
from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.tables import HEADLINE, STATISTICS
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display import grids as g
from ambang_pipelines.display.finding import Finding
from ambang_pipelines.rows import TableRow
from ambang_pipelines.stats.ranks import correlation, rank_products, ranks_within
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table, integer, number, text
from ambang_pipelines.wording import listing

SPLITS = {"side": ["direction"], "source": ["source"], "source_and_side": ["source", "direction"]}
_SIDES = {"BULLISH": "buys", "BEARISH": "sells"}
_BETWEEN = {
    "side": "buys and sells",
    "source": "sources",
    "source_and_side": "sources, and between buys and sells",
}
_RANK_VERDICTS = {labels.SKILL: POSITIVE, labels.REVERSE_SKILL: NEGATIVE, labels.MIXED: MIXED}

STRATA = Table(
    "strata",
    "One row per horizon, way to split the priced signals, and cell: ρ within it.",
    {
        "horizon": text("The horizon."),
        "split": text("What the cells are.", among=SPLITS),
        "cell": text("A side or a source. Null for all cells, each ranked apart.", null=True),
        "n": integer("Its priced signals."),
        "spearman": number("ρ of confidence and adjusted_bps.", low=-1, high=1, null=True),
    },
    key=("horizon", "split", "cell"),
    by_horizon=True,
)


def strata(markouts: pd.DataFrame, sources: pd.DataFrame) -> pd.DataFrame:
    used = markouts[["signal_id", "horizon", "direction", "confidence", "adjusted_bps"]]
    priced = joined(used.dropna(subset="adjusted_bps"), sources, "source")
    return STRATA.stack(
        found.assign(horizon=horizon, split=split)
        for horizon, rows in priced.groupby("horizon", sort=False)
        for split, columns in SPLITS.items()
        for found in _within(rows.dropna(subset=columns), columns)
    )


def _within(rows: pd.DataFrame, columns: list[str]) -> Iterator[pd.DataFrame]:
    if rows.empty:
        return
    ranks = ranks_within(rows[["confidence", "adjusted_bps"]], rows.groupby(columns).ngroup())
    terms = rank_products(*ranks).assign(n=1)
    sums = [terms.sum().to_frame().T.assign(cell=None)]
    if len(columns) == 1:
        sums.append(terms.groupby(rows[columns[0]].rename("cell")).sum().reset_index())
    for total in sums:
        yield total.assign(spearman=correlation(total["xy"], total["xx"], total["yy"]))


def _findings(results: Results) -> Iterator[Finding]:
    """Yields why the rank test, or a ρ that looks clear of zero, differs from the edge test."""
    answers, headline, statistics, strata = map(
        results.read, (ANSWERS, HEADLINE, STATISTICS, STRATA)
    )
    verdict = answers.loc[answers["question"] == CONFIDENCE, "verdict"].iloc[0]
    if labels.WITHHELD in (verdict, headline["verdict"].item()):
        return
    ranked = _RANK_VERDICTS.get(headline["verdict"].item())
    claimed = verdict if verdict in (*CLAIMS, MIXED) else None
    rho = statistics[statistics["estimand"] == labels.RHO]
    if ranked:
        rho = rho[rho["horizon"] == headline["horizon"].item()]
    else:
        rho = rho[(rho["cluster_low"] > 0) | (rho["cluster_high"] < 0)]
    shown = max(rho.itertuples(), key=lambda row: abs(row.estimate), default=None)
    between = shown and _between(shown, strata[strata["horizon"] == shown.horizon])

    if between and not claimed:
        short, why = between
    elif ranked and ranked != claimed:
        assert shown
        short = f"{_seeming(shown.estimate)} in a second test, but that one can mislead."
        why = (
            f"It finds a ρ of {figure(shown.estimate, labels.RHO)} at {shown.horizon}, but it "
            "holds for one look alone, and counts a lasting taste for a symbol as confidence."
        )
    elif claimed and not ranked:
        short = "A second test, which ranks the calls, does not confirm that confidence matters."
        why = (
            "It weighs every symbol alike, across sources and sides, so it can miss a real edge."
            if headline["verdict"].item() == labels.NO_EVIDENCE
            else "That takes about 100 days, and bars enough for a placebo."
        )
    else:
        return
    yield Finding("Rank test", short, f"{why} Go by the edge test, and not by ρ.", tone="unknown")


def _between(pooled: TableRow, strata: pd.DataFrame) -> tuple[str, str] | None:
    """Returns the first split within whose cells under half of the pooled ρ remains."""
    within = strata[strata["cell"].isna()].set_index("split")["spearman"].reindex(list(_BETWEEN))
    explaining = within[labels.is_halved(within, pooled.estimate)]
    if explaining.empty:
        return None
    split, cells = explaining.index[0], strata[strata["split"] == "side"].dropna()
    parts = [f"{figure(explaining.iloc[0], labels.RHO)} within them"]
    if split == "side":
        rho = cells.set_index("cell")["spearman"]
        parts = [f"{figure(rho[s], labels.RHO)} within {n}" for s, n in _SIDES.items() if s in rho]
    whole = f"{figure(pooled.estimate, labels.RHO)} pooled"
    return (
        f"{_seeming(pooled.estimate)}, but most of that comes from differences between "
        f"{_BETWEEN[split]}.",
        f"At {pooled.horizon}, ρ is {listing([whole, *parts])}.",
    )


def _seeming(rho: float) -> str:
    return f"Surer calls seem to do {'better' if rho > 0 else 'worse'}"


_FOLD = fold(
    "ρ within sides and sources",
    STRATA,
    g.HORIZON,
    g.word("Split by", "split"),
    g.of_all("Cell", "cell"),
    g.whole("n", "n"),
    g.decimal("ρ", "spearman", "+.3f"),
    about="A bolder source, or bolder buys in a rising market, can make a pooled ρ that is not "
    "there within any of them. These have no intervals.",
)

ANALYSIS = Analysis(strata, [STRATA], added_to("ranking", _findings, _FOLD), _findings)
