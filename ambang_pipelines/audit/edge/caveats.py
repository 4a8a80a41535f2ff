"""What the three answers must be read with: the calls that are left out, or have no exit."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from ambang_pipelines.audit.answer import CALLS, COVERAGE, Answer
from ambang_pipelines.audit.edge.tables import (
    NOT_ENTERED,
    NOT_FILLED,
    ON_BENCHMARK,
    REMEMBERED,
    TAKES_PART,
    WITHHELD,
)
from ambang_pipelines.audit.edge.withholding import SUPPLY_EXITS, exits_decide
from ambang_pipelines.wording import count, listing, share

ENOUGH_COVERAGE = 0.8
MOST_WITHOUT_EXIT = 0.05


def coverage_answer(
    calls: pd.DataFrame,
    benchmark: str,
    edge: pd.DataFrame | None = None,
    spelling: str | None = None,
) -> Iterator[Answer]:
    """Yield one answer if many calls take no part, or if missing exits matter to `edge`.

    `spelling` is the advice for symbols that the bars may have under another name.
    """
    entries = next(_entry_coverage(calls, benchmark, spelling), None)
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
    decides = exits_decide(edge[edge["verdict"] == WITHHELD]).any()
    if worst.n_no_exit <= MOST_WITHOUT_EXIT * entered and not decides:
        return None
    has = "has" if worst.n_no_exit == 1 else "have"
    short = f"{worst.n_no_exit:,} of {count(entered, 'call')} {has} no exit at {worst.horizon}."
    detail = "They may be the losers, so no yes is given that bad outcomes for them would overturn."
    return Answer(COVERAGE, "partial", short, [detail], SUPPLY_EXITS, horizon=worst.horizon)


def _entry_coverage(calls: pd.DataFrame, benchmark: str, spelling: str | None) -> Iterator[Answer]:
    """Yield an answer if over a fifth of `edge_calls` take no part."""
    if calls.empty:
        step = "See where the rows went: only bullish and bearish calls of its market are priced."
        yield Answer(COVERAGE, "partial", "There is no signal to price.", [], step)
    roles = calls["role"].value_counts()
    taking, unentered, own = (roles.get(r, 0) for r in (TAKES_PART, NOT_ENTERED, ON_BENCHMARK))
    # Those that a model may remember have an answer of their own.
    if taking + roles.get(REMEMBERED, 0) >= ENOUGH_COVERAGE * len(calls):
        return
    details = (
        [f"{count(own, 'call is', 'calls are')} on {benchmark}, the benchmark."] if own else []
    )
    step = 'To judge them by their plain returns, set benchmark = "none" under [audit].'
    if unentered:
        never = (calls["role"] == NOT_ENTERED).groupby(calls["symbol"]).all()
        details.append(f"{count(unentered, 'call has', 'calls have')} no entry bar.")
        if symbols := list(never.index[never]):
            details.append(f"{count(len(symbols), 'symbol')} never had one: {listing(symbols, 3)}.")
        if unentered >= own:
            step = spelling or "Get the missing bars with `ambang fetch`."
    unfilled = roles.get(NOT_FILLED, 0)
    if unfilled:
        details.append(f"{count(unfilled, 'call was', 'calls were')} not filled.")
    if unfilled > max(unentered, own):
        step = "See why each was not filled, in the table trades."
    short = (
        f"Only {taking:,} of {count(len(calls), 'call')} ({share(taking / len(calls))}) take part."
        if taking
        else f"None of {count(len(calls), 'call')} takes part."
    )
    yield Answer(COVERAGE, "partial", short, [" ".join(details)], step)
