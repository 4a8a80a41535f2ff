"""With no skill, how often a daily reader ever sees good news about any of six sources.

Good news is a `positive` for any question, horizon or source, or a `follow` or `promising` by
either rule. That one source beat another is counted before the guards, so at its most. A habit is
no good news. A study has 250 earlier sessions, a year of calls at `1d` and `5d`, and no cost.
The studies of a round share a market, and go through the product's test at once.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.answer import CALLS, CONFIDENCE, GATE
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.gains import (
    ALPHA,
    ALPHA_SHARES,
    FEWEST_SESSIONS,
    clears_bar,
    guarded_tests,
)
from ambang_pipelines.audit.edge.guards import EARLIER_SESSIONS
from ambang_pipelines.audit.edge.verdicts import has_verdict
from ambang_pipelines.audit.why.pairs import pair_alpha
from ambang_pipelines.audit.why.rivals import Gains
from ambang_pipelines.stats.anytime import GainSums, anytime_bar
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.advice import AT_HORIZONS, HORIZONS, SIX, priced
from ambang_pipelines_tests.benchmarks.validity.tables import markdown, rate

STUDIES_A_ROUND = 20
SESSIONS = 250
COLUMNS = {
    "good": "Good news",
    "unguarded": "The same, with no guard",
    "pair": "One beat another",
    "either": "Good news, or that",
    "claim": "Any verdict on a source",
}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    length = EARLIER_SESSIONS + SESSIONS - markets.SESSIONS_BEFORE
    market = markets.daily_market(markets.daily_closes(panel, length, rng))
    skipped = max(market.sessions - SESSIONS, 0)
    drawn = [books.draw_book(SIX, market, rng, skipped=skipped) for _ in range(STUDIES_A_ROUND)]
    yield ever_seen(drawn)


def ever_seen(drawn: Sequence[books.Book]) -> pd.DataFrame:
    """Returns, for each book, whether each kind of news in `COLUMNS` was ever on its screen."""
    book = books.side_by_side(drawn, SIX.sources)
    calls, pieces, markouts = priced(book)
    source, calls = book.source[books.rows_taking_part(calls)], taking_part(calls)
    seen = []
    # All of a study's sources together are one group, and then each is its own.
    for n_groups in (1, SIX.sources):
        group = source * n_groups // SIX.sources
        gates = learn_gates(calls.assign(source=group.astype(str)), markouts, AT_HORIZONS)[0]
        for horizon, cut in pieces.items():
            gate = gates.loc[gates["horizon"] == horizon, "gate"].to_numpy()
            above_it = calls.assign(gated=calls["confidence"].to_numpy() >= gate)
            # Following every call is the test of `calls`.
            asked = [(CONFIDENCE, calls), (CALLS, calls), (GATE, calls), (GATE, above_it)]
            for question, its_calls in asked:
                alpha = ALPHA * ALPHA_SHARES[question] / len(HORIZONS) / n_groups
                tests = guarded_tests(
                    its_calls, cut, horizon, question, group, book.market.earlier, alpha
                )
                seen.append(_news(tests).groupby(tests["group"].to_numpy() // n_groups).any())
                if question == CALLS and n_groups > 1:
                    seen.append(_pairs_apart(tests, horizon, len(drawn)))
    ever = pd.concat(seen).eq(True).groupby(level=0).any()
    return ever.assign(either=ever["good"] | ever["pair"])


def _pairs_apart(tests: pd.DataFrame, horizon: Horizon, n_studies: int) -> pd.DataFrame:
    """Returns, for each study, whether the gap between two of its sources ever cleared its bar."""
    pairs = np.array(list(combinations(range(SIX.sources), 2))).T
    first, second = (np.add.outer(SIX.sources * np.arange(n_studies), one).ravel() for one in pairs)
    p, d = Gains.of(tests, SIX.sources * n_studies, horizon).gaps(first, second)
    sums = GainSums(
        *(np.cumsum(x, axis=1, dtype=float) for x in (d > 0, p, d, p * p, p * d, d * d))
    )
    with np.errstate(all="ignore"):
        is_beyond = np.abs(sums.t()) > anytime_bar(sums.n, pair_alpha(SIX.sources, len(HORIZONS)))
    cleared = is_beyond & (sums.n >= FEWEST_SESSIONS)
    return pd.DataFrame({"pair": cleared.reshape(n_studies, -1).any(axis=1)})


def _news(tests: pd.DataFrame) -> pd.DataFrame:
    gains, claims = tests["estimate_bps"].to_numpy() > 0, has_verdict(tests)
    return pd.DataFrame(
        {"good": claims & gains, "unguarded": clears_bar(tests) & gains, "claim": claims}
    )


def report(results: pd.DataFrame) -> str:
    results = results.set_index("number")
    rows = [[*COLUMNS.values()], [rate(results[name]) for name in COLUMNS]]
    return markdown({"Six sources with no skill: ever on the first screen": rows})
