"""What the three answers must be read with: the calls left out, calibration and the rank test."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
from scipy.special import ndtri

from ambang_pipelines.audit.edge.answers import CLAIMS, Answer
from ambang_pipelines.audit.edge.tables import (
    CALIBRATION,
    CALLS,
    COVERAGE,
    MIXED,
    NEGATIVE,
    NOT_ENTERED,
    ON_BENCHMARK,
    POSITIVE,
    RANK_TEST,
    REMEMBERED,
    TAKES_PART,
    WITHHELD,
)
from ambang_pipelines.audit.edge.withholding import SUPPLY_EXITS, edge_doubts
from ambang_pipelines.audit.ranks import labels
from ambang_pipelines.audit.ranks.words import figure
from ambang_pipelines.display.calibration import OVERCONFIDENT, UNDERCONFIDENT, judge_level
from ambang_pipelines.wording import count, listing, share

ENOUGH_COVERAGE = 0.8
MOST_WITHOUT_EXIT = 0.05
_SIDES = {"BULLISH": "buys", "BEARISH": "sells"}
_BETWEEN = {"side": "sides", "source": "sources", "source_and_side": "sources and sides"}
_RANK_VERDICTS = {labels.SKILL: POSITIVE, labels.REVERSE_SKILL: NEGATIVE, labels.MIXED: MIXED}


def skew_warnings(edge: pd.DataFrame) -> list[str]:
    """Of a single source only where it has a verdict: among many, some look skewed by chance."""
    skewed = edge[edge["skewed"] & (edge["source"].isna() | (edge["verdict"] == POSITIVE))]
    tests = [
        f"{row.question} at {row.horizon}" + ("" if pd.isna(row.source) else f" for {row.source}")
        for row in skewed.itertuples()
    ]
    warning = (
        f"The gains may be small wins with rare large losses: {listing(tests, 3)}. "
        "On a short record the edge test flatters such calls."
    )
    return [warning] if tests else []


def coverage_answer(
    calls: pd.DataFrame, benchmark: str, edge: pd.DataFrame | None = None
) -> Iterator[Answer]:
    """Yield one answer if many calls take no part, or if missing exits matter to `edge`."""
    entries = next(_entry_coverage(calls, benchmark), None)
    exits = None if edge is None else _exit_coverage(calls, edge)
    if entries and exits:
        details = [*entries.details, exits.short, *exits.details]
        yield replace(entries, details=details, next_step=f"{entries.next_step} {exits.next_step}")
    else:
        yield from filter(None, [entries, exits])


def _exit_coverage(calls: pd.DataFrame, edge: pd.DataFrame) -> Answer | None:
    """Return an answer if over 5% of the calls have no exit, or if that withholds a verdict."""
    pooled = edge[edge["source"].isna() & (edge["question"] == CALLS)]
    if not pooled["n_no_exit"].any():
        return None
    worst = next(pooled.nlargest(1, "n_no_exit").itertuples())
    entered = int((calls["role"] == TAKES_PART).sum())
    decides = edge_doubts(edge[edge["verdict"] == WITHHELD], None).notna().any()
    if worst.n_no_exit <= MOST_WITHOUT_EXIT * entered and not decides:
        return None
    has = "has" if worst.n_no_exit == 1 else "have"
    short = f"{worst.n_no_exit:,} of {count(entered, 'call')} {has} no exit at {worst.horizon}."
    detail = "They may be the losers, so no yes is given that bad outcomes for them would overturn."
    return Answer(COVERAGE, "partial", short, [detail], SUPPLY_EXITS, horizon=worst.horizon)


def _entry_coverage(calls: pd.DataFrame, benchmark: str) -> Iterator[Answer]:
    """Yield an answer if over a fifth of `edge_calls` take no part."""
    if calls.empty:
        step = "See where the rows went: only bullish and bearish calls of its market are priced."
        yield Answer(COVERAGE, "partial", "There is no signal to price.", [], step)
    roles = calls["role"].value_counts()
    taking, unentered, own = (roles.get(r, 0) for r in (TAKES_PART, NOT_ENTERED, ON_BENCHMARK))
    # Those that a model may remember have an answer of their own.
    if taking + roles.get(REMEMBERED, 0) >= ENOUGH_COVERAGE * len(calls):
        return
    details = [f"{count(own, 'call is', 'calls are')} on {benchmark}, the benchmark."] * bool(own)
    step = 'To judge them by their plain returns, set benchmark = "none" under [audit].'
    if unentered:
        never = (calls["role"] == NOT_ENTERED).groupby(calls["symbol"]).all()
        details.append(f"{count(unentered, 'call has', 'calls have')} no entry bar.")
        if symbols := list(never.index[never]):
            details.append(f"{count(len(symbols), 'symbol')} never had one: {listing(symbols, 3)}.")
        step = step if own > unentered else "Get the missing bars with `ambang fetch`."
    short = (
        f"Only {taking:,} of {count(len(calls), 'call')} ({share(taking / len(calls))}) take part."
        if taking
        else f"None of {count(len(calls), 'call')} takes part."
    )
    yield Answer(COVERAGE, "partial", short, [" ".join(details)], step)


def calibration_answers(totals: pd.DataFrame, by_source: pd.DataFrame) -> Iterator[Answer]:
    """Where confidence is too high or too low, of all sources or of one that differs from that."""
    together = _level(totals)
    levels = {str(name): _level(rows) for name, rows in by_source.groupby("source")}
    if len(levels) == 1:
        levels = {}
    if together:
        alike = [name for name, each in levels.items() if each and each.verdict == together.verdict]
        whom = "each source" if len(alike) == len(levels) else listing(alike, 3)
        also = f"That holds for {whom}." * bool(alike)
        yield replace(together, details=[*together.details, also])

    # Among many sources and horizons, some would fall outside a 95% interval by chance.
    widening = ndtri(1 - 0.025 / max(len(by_source), 1)) / ndtri(0.975)
    rate, low, high = (by_source[name] for name in ("hit_rate", "hit_low", "hit_high"))
    clear = ~by_source["mean_confidence"].between(
        rate + widening * (low - rate), rate + widening * (high - rate)
    )
    for name, rows in by_source[clear].groupby("source") if levels else ():
        if (own := _level(rows)) and not (together and own.verdict == together.verdict):
            yield replace(own, subject=str(name))


def _level(scores: pd.DataFrame) -> Answer | None:
    judged = [(judge_level(row, "call"), row) for row in scores.itertuples()]
    for level in (OVERCONFIDENT, UNDERCONFIDENT):
        if found := [(tone, row) for (answer, tone, _), row in judged if answer == level]:
            tone, row = found[0]
            detail = (
                f"It claimed {share(row.mean_confidence)} and was right {share(row.hit_rate)} of "
                f"the time at {row.horizon} ({share(row.hit_low)} to {share(row.hit_high)})."
            )
            step = "Don't read a confidence as the chance of being right."
            return Answer(CALIBRATION, level[:-1].lower(), level, [detail], step, tone, row.horizon)
    return None


def rank_test_answer(
    confidence: Answer, headline: pd.DataFrame, statistics: pd.DataFrame, strata: pd.DataFrame
) -> Iterator[Answer]:
    """Why the rank test, or a ρ that looks clear of zero, says something else than `confidence`."""
    if labels.WITHHELD in (confidence.verdict, headline["verdict"].item()):
        return
    ranked = _RANK_VERDICTS.get(headline["verdict"].item())
    claimed = confidence.verdict if confidence.verdict in (*CLAIMS, MIXED) else None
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
        short = "The rank test says otherwise."
        why = (
            f"It finds a ρ of {figure(shown.estimate, labels.RHO)} at {shown.horizon}, but it "
            "holds for one look alone, and counts a lasting taste for a symbol as confidence."
        )
    elif claimed and not ranked:
        short = "The rank test does not confirm it."
        why = (
            "It weighs every symbol alike, across sources and sides, so it can miss a real edge."
            if headline["verdict"].item() == labels.NO_EVIDENCE
            else "That takes about 100 sessions, and bars enough for a placebo."
        )
    else:
        return
    step = "Go by the edge test, and not by ρ."
    horizon = shown.horizon if shown else None
    yield Answer(RANK_TEST, "differs", short, [why], step, "neutral", horizon)


def _between(pooled: Any, strata: pd.DataFrame) -> tuple[str, str] | None:
    """The first split within whose cells under half of the pooled ρ remains."""
    within = strata[strata["cell"].isna()].set_index("split")["spearman"].reindex(list(_BETWEEN))
    if (explaining := within[within / pooled.estimate < 0.5]).empty:
        return None
    split, cells = explaining.index[0], strata[strata["split"] == "side"].dropna()
    parts = [f"{figure(explaining.iloc[0], labels.RHO)} within them"]
    if split == "side":
        rho = cells.set_index("cell")["spearman"]
        parts = [f"{figure(rho[s], labels.RHO)} within {n}" for s, n in _SIDES.items() if s in rho]
    whole = f"{figure(pooled.estimate, labels.RHO)} pooled"
    return (
        f"Pooled ρ comes from differences between {_BETWEEN[split]}.",
        f"At {pooled.horizon} it is {listing([whole, *parts])}.",
    )
