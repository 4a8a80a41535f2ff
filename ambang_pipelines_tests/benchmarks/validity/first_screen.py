"""With no skill, how often a daily reader ever sees good news about any of six sources.

Good news is a `positive` for any question, horizon or source, or a `follow` or `promising` by
either rule. A study has 250 earlier sessions, a year of calls at `1d` and `5d`, and no cost.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.following import running_following
from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import LEARNED_GATE
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.earlier import EARLIER_SESSIONS
from ambang_pipelines.audit.edge.gains import clears_bar, running_tests
from ambang_pipelines.audit.edge.verdicts import has_verdict
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.advice import AT_HORIZONS, HORIZONS, SIX, priced
from ambang_pipelines_tests.benchmarks.validity.tables import markdown, rate

STUDIES_A_ROUND = 10
SESSIONS = 250
COLUMNS = {"good": "Good news", "unguarded": "The same, with no guard", "claim": "Any claim"}


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    length = EARLIER_SESSIONS + SESSIONS - markets.SESSIONS_BEFORE
    market = markets.daily_market(markets.daily_closes(panel, length, rng))
    skipped = max(market.sessions - SESSIONS, 0)
    drawn = (books.draw_book(SIX, market, rng, skipped=skipped) for _ in range(STUDIES_A_ROUND))
    yield pd.DataFrame(map(ever_seen, drawn))


def ever_seen(book: books.Book) -> dict[str, bool]:
    """Returns whether each kind of news in `COLUMNS` was on the screen on any evening."""
    calls, pieces, markouts = priced(book)
    rules = rules_of(taking_part(calls), learn_gates(calls, markouts, AT_HORIZONS)[0], pieces)
    calls, earlier = taking_part(calls), book.market.earlier
    # Following every call is the test of `calls`.
    gated = (rule for rule in rules if rule.name == LEARNED_GATE)
    following = [tests for *_, tests in running_following(calls, gated, earlier, len(HORIZONS), 0)]
    tests = pd.concat([*running_tests(calls, pieces, earlier), *following])
    gains = tests["estimate_bps"].to_numpy() > 0
    return {
        "good": (has_verdict(tests) & gains).any(),
        "unguarded": (clears_bar(tests) & gains).any(),
        "claim": has_verdict(tests).any(),
    }


def report(results: pd.DataFrame) -> str:
    results = results.set_index("number")
    rows = [[*COLUMNS.values()], [rate(results[name]) for name in COLUMNS]]
    return markdown({"Six sources with no skill: ever on the first screen": rows})
