"""What the three answers must be read with: the calls that are left out, or have no exit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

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
from ambang_pipelines.audit.phrases import Phrases
from ambang_pipelines.market.symbols import spelling_advice
from ambang_pipelines.wording import count, listing, share

ENOUGH_COVERAGE = 0.8
MOST_WITHOUT_EXIT = 0.05
# No holiday keeps a call waiting so long for its entry.
_FAR_AHEAD = pd.Timedelta(days=14)


def coverage_answer(
    calls: pd.DataFrame, edge: pd.DataFrame, bar_files: pd.DataFrame, phrases: Phrases, horizon: str
) -> Iterator[Answer]:
    """Yields one answer if many calls can't be judged, or if missing exits matter to `edge`.

    `calls` are the `edge_calls`, with their `first_seen_at`.
    Its horizon is that of the missing exits, where those are all that it tells.
    """
    entries = _entry_coverage(calls, bar_files, phrases)
    entered = int((calls["role"] == TAKES_PART).sum())
    test = _short_of_exits(edge, entered, horizon)
    if test is None:
        yield from filter(None, [entries])
        return
    lack = f"{'has' if test.n_no_exit == 1 else 'have'} no exit price"
    held = f"Held {phrases.held(test.horizon)}, {test.n_no_exit:,} of"
    caution = "They may be the losers, so no yes is given that they could overturn."
    if entries is None:
        short = f"{held} {count(entered, 'call')} {lack}."
        yield Answer(COVERAGE, "partial", short, [caution], SUPPLY_EXITS, horizon=test.horizon)
        return
    short = f"{entries.short} {held} those {lack}."
    yield replace(entries, short=short, details=[*entries.details, caution, SUPPLY_EXITS])


def _short_of_exits(edge: pd.DataFrame, entered: int, horizon: str) -> Any:
    """Returns the test of all calls where over 5% have no exit, or that withholds a verdict.

    Of several, it is the one at `horizon`, or else the worst. With none, it is None.
    """
    withheld = edge[edge["verdict"] == WITHHELD]
    decided = withheld.loc[exits_decide(withheld), "horizon"]
    pooled = edge[edge["source"].isna() & (edge["question"] == CALLS) & (edge["n_no_exit"] > 0)]
    matters = (pooled["n_no_exit"] > MOST_WITHOUT_EXIT * entered) | pooled["horizon"].isin(decided)
    tests: Iterator[Any] = pooled[matters].itertuples()
    return max(tests, key=lambda test: (test.horizon == horizon, test.n_no_exit), default=None)


def _entry_coverage(
    calls: pd.DataFrame, bar_files: pd.DataFrame, phrases: Phrases
) -> Answer | None:
    """Returns an answer if over a fifth of `edge_calls` take no part."""
    if calls.empty:
        step = "See where the rows went: only bullish and bearish calls of its market are priced."
        return Answer(COVERAGE, "partial", "There is no call to price.", [], step)
    roles = calls["role"].value_counts()
    taking, unentered, unfilled, own, remembered = (
        roles.get(role, 0)
        for role in (TAKES_PART, NOT_ENTERED, NOT_FILLED, ON_BENCHMARK, REMEMBERED)
    )
    # Those that a model may remember have an answer of their own.
    if taking + remembered >= ENOUGH_COVERAGE * len(calls):
        return None
    waiting = calls[calls["role"] == NOT_ENTERED]
    is_postdated = waiting["t0"] - _FAR_AHEAD > waiting["first_seen_at"]
    causes = list(_why_not_entered(waiting[~is_postdated], bar_files))
    if is_postdated.any():
        causes.append(f"{count(is_postdated.sum(), 'was', 'were')} dated weeks into the future")
    if own:
        causes.append(f"{count(own, 'is', 'are')} on {phrases.audit.benchmark}, the benchmark")
    if unfilled:
        causes.append(f"{count(unfilled, 'was', 'were')} not filled")
    if unfilled > max(unentered, own):
        step = "See why each was not filled, in the table trades."
    elif is_postdated.sum() > unentered / 2 and unentered >= own:
        step = "Check their dates: the year may be wrong, or the day and the month swapped."
    elif unentered >= own:
        held = set(bar_files["symbol"])
        spelling = spelling_advice(calls["symbol"].unique(), held, phrases.audit.calendar)
        step = spelling or "Get the missing bars with `ambang fetch`."
    else:
        step = 'To judge them by their plain returns, set benchmark = "none" under [audit].'
    of_all = f"of {count(len(calls), 'call')}"
    short = f"Only {taking:,} {of_all} ({share(taking / len(calls))}) can be judged."
    if not taking:
        short = f"None {of_all} can be judged."
    return Answer(COVERAGE, "partial", short, [f"{listing(causes)}."], step)


def _why_not_entered(calls: pd.DataFrame, bar_files: pd.DataFrame) -> Iterator[str]:
    bars = bar_files[bar_files["kind"] == "bars"].set_index("symbol")
    ends = bars["last_at"].reindex(calls["symbol"]).set_axis(calls.index)
    n_without, n_after = int(ends.isna().sum()), int((calls["t0"] > ends).sum())
    if n_without:
        symbols = sorted(calls.loc[ends.isna(), "symbol"].unique())
        on = "on symbols" if len(symbols) > 1 else "on a symbol"
        yield f"{count(n_without, 'is', 'are')} {on} with no bars ({listing(symbols, 3)})"
    if n_after:
        yield f"{n_after:,} came after their bars end"
    n_in_gaps = len(calls) - n_without - n_after
    if n_in_gaps:
        yield f"{count(n_in_gaps, 'has', 'have')} no bar to enter at"
