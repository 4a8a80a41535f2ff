"""What the sensitivities take away from a result, and the verdicts on what was preregistered.

No cut is ever a finding: among many cells, one always looks good.
"""

from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.audit.positions.tables import POSITION_RETURNS
from ambang_pipelines.audit.preregistration.findings import hypotheses, tried
from ambang_pipelines.audit.ranks.labels import GATE_MEAN, NEGATIVE, POSITIVE, RHO
from ambang_pipelines.audit.ranks.words import share
from ambang_pipelines.display.finding import Finding, Tone
from ambang_pipelines.market.beta import RETURNS
from ambang_pipelines.report.findings.sensitivities_words import with_intervals, with_unit
from ambang_pipelines.schemas.sensitivities import BETA, BOOK_MIX, PRICE_BASIS, REPEATS, WORTH
from ambang_pipelines.store.parts import Tables
from ambang_pipelines.study import Study
from ambang_pipelines.wording import count, listing

_NAMES = {RHO: "ρ", GATE_MEAN: "gate mean"}


def findings(study: Study, tables: Tables) -> list[Finding]:
    parts = (tried, _repeats, _beta, _no_beta, _pricing, _costs, _positions, hypotheses)
    return [finding for part in parts for finding in part(tables)] if study.signals else []


def _repeats(tables: Tables) -> Iterator[Finding]:
    table = tables.read(REPEATS)
    tripped = table["horizon"][table["tripped"]].unique()
    rho = table[table["estimand"] == RHO].set_index(["horizon", "variant"])["estimate"]
    if len(tripped):
        yield Finding(
            "Repeats",
            f"At {listing(tripped)}, ρ depends on how repeats are counted.",
            "Signals that repeat one bet move it by more than 0.02: ρ per signal is not ρ per bet.",
            tuple(
                f"{horizon}: all rows {with_unit(rho[horizon, 'all_rows'], RHO)}, "
                f"earliest of each cluster {with_unit(rho[horizon, 'earliest_row'], RHO)}, "
                f"cluster means {with_unit(rho[horizon, 'cluster_means'], RHO)}"
                for horizon in tripped
            ),
            "unknown",
        )


def _beta(tables: Tables) -> Iterator[Finding]:
    posing = tables.read(BETA).query("posing")
    if posing.empty:
        return
    unit, fitted = (posing[posing["hedge"] == hedge].itertuples() for hedge in ("unit", "fitted"))
    mix = tables.read(BOOK_MIX).set_index(["horizon", "scope"])
    gate, book = (mix.loc[posing["horizon"].iloc[0], scope] for scope in ("gate", "book"))
    scope, mixed = ("gate", gate) if pd.notna(gate.mean_beta) else ("book", book)
    yield Finding(
        "Beta",
        f"At {listing(posing['horizon'].unique())}, beta is posing as a result.",
        f"The {scope} is {share(mixed.long_share)} long with a mean beta of {mixed.mean_beta:.2f}, "
        f"while the benchmark moved {book.benchmark_span_bps / 1e4:+.0%}. "
        "With each stock's own beta hedged, less than half of the effect is left.",
        tuple(
            f"{one.horizon}: {_NAMES[one.estimand]} {with_unit(one.estimate, one.estimand)}; "
            f"hedged {with_intervals(other)}"
            for one, other in zip(unit, fitted, strict=True)
        ),
        "bad",
    )


def _no_beta(tables: Tables) -> Iterator[Finding]:
    """Silence about beta must not read as a pass where most signals have none."""
    own = tables.read(REPEATS).query("variant == 'all_rows'")
    significant = own["horizon"][own["label"].isin([POSITIVE, NEGATIVE])]
    books = tables.read(BOOK_MIX).query("scope == 'book' and n_no_beta > n / 2")
    for book in books[books["horizon"].isin(significant)].head(1).itertuples():
        yield Finding(
            "Beta",
            "Can't tell how much of this is beta.",
            f"At {book.horizon}, {book.n_no_beta:,} of {count(book.n, 'priced signal')} have no "
            f"beta, and the book is {share(book.long_share)} long. Add bars from the "
            f"{RETURNS + 1} sessions before each signal.",
            tone="unknown",
        )


def _pricing(tables: Tables) -> Iterator[Finding]:
    """A significant result that halves under a convention as good as the study's own."""
    table = tables.read(PRICE_BASIS).query("choice != 'adjustment'")
    own = table[table["in_use"]].drop_duplicates(["horizon", "estimand"])
    own = own.loc[own["label"].isin([POSITIVE, NEGATIVE]), ["horizon", "estimand", "estimate"]]
    both = table.merge(own.rename(columns={"estimate": "own"}))
    halved = both[both["estimate"] / both["own"] < 0.5]
    if len(halved):
        yield Finding(
            "Pricing",
            f"At {listing(halved['horizon'].unique())}, the result hangs on a pricing convention.",
            numbers=tuple(
                f"{row.horizon}: {_NAMES[row.estimand]} {with_unit(row.own, row.estimand)}; "
                f"with {row.choice} {row.variant}, {with_intervals(row)}"
                for row in halved.itertuples()
            ),
            tone="bad",
        )


def _costs(tables: Tables) -> Iterator[Finding]:
    """Costs matter only where the gate earned something before them."""
    worth = tables.read(WORTH)
    gross = worth[(worth["estimand"] == "break_even_cost_bps") & (worth["label"] == POSITIVE)]
    if gross.empty:
        return
    net = worth[(worth["estimand"] == "gate_net_bps") & worth["horizon"].isin(gross["horizon"])]
    cost, eaten = gross["cost_bps"].iloc[0], net["horizon"][net["label"] != POSITIVE]
    answer = f"The gate's mean stays above a cost of {cost:g} bps."
    detail = "Whether that mean is skill is for the headline to say."
    if not cost:
        answer, detail = "None is counted.", "Set cost_bps under [audit] to a round trip's cost."
    elif len(eaten):
        answer = f"At {listing(eaten)}, the gate's mean is not clearly above {cost:g} bps."
        detail = "It is above zero there only before costs."
    numbers = [f"{row.horizon}: breaks even at {with_intervals(row)}" for row in gross.itertuples()]
    yield Finding("Costs", answer, detail, tuple(numbers), "bad" if len(eaten) else "neutral")


def _positions(tables: Tables) -> Iterator[Finding]:
    rows = {row.estimand: row for row in tables.read(POSITION_RETURNS).itertuples()}
    if not rows:
        return
    closed, every, gap = (rows[f"closed{name}_bps"] for name in ("", "_and_open", "_minus_all"))
    detail = f"{every.n:,} of {count(every.n_positions, 'position')} could be priced."
    numbers = (
        f"closed ({closed.n:,}): {with_intervals(closed)}",
        f"closed and open ({every.n:,}): {with_intervals(every)}",
    )
    turns = closed.estimate > 0 >= every.estimate or closed.label == POSITIVE != every.label
    if gap.label == POSITIVE or (gap.estimate > 0 and turns):
        why = "The open ones, marked at the cutoff, did worse."
        yield Finding(
            "Positions", "Closed trades flatter the book.", f"{why} {detail}", numbers, "bad"
        )
        return
    answers: dict[str, tuple[str, Tone]] = {
        POSITIVE: ("They beat the benchmark, before costs and with no placebo test.", "neutral"),
        NEGATIVE: ("They lagged the benchmark.", "bad"),
    }
    answer, tone = answers.get(every.label, ("Can't tell if they beat the benchmark.", "unknown"))
    yield Finding("Positions", answer, detail, numbers, tone)
