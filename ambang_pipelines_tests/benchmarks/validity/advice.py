"""How often a source is told `follow`: with no skill, and with skill only in its surest calls.

Every call is forward and no cost is counted, which makes `follow` as easy as it can be.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ambang_pipelines.audit.advice.deciding import Circumstances, advise, with_findings
from ambang_pipelines.audit.advice.following import find_following, running_following
from ambang_pipelines.audit.advice.learning import learn_gates
from ambang_pipelines.audit.advice.rules import rules_of
from ambang_pipelines.audit.advice.tables import FOLLOW
from ambang_pipelines.audit.edge.calls import taking_part
from ambang_pipelines.audit.edge.tables import EDGE_SESSIONS
from ambang_pipelines.audit.edge.verdicts import judge_edge
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.books import LONG, Book, Habits
from ambang_pipelines_tests.benchmarks.validity.false_alarms import TOGETHER
from ambang_pipelines_tests.benchmarks.validity.markets import AUDIT, DAY, WEEK
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

HORIZONS = (DAY, WEEK)
AT_HORIZONS = AUDIT.model_copy(update={"horizons": HORIZONS})
SESSIONS, TRUE_GATE, STEP = 120, 0.8, 0.05
SIX = Habits(sources=6)
NO_SKILL = {
    "One source": Habits(),
    "Six sources": SIX,
    "Six, with those four together": replace(TOGETHER, sources=6),
    "Six, tilted to beta": replace(SIX, lean=LONG, tilt=books.beta),
    "Six, with rare bold calls": replace(SIX, rarely_bold=True),
}
HIT_RATES = (0.60, 0.65, 0.70, 0.75)
# Neither the boldest source nor the most timid.
SKILLED = 2


def judge_no_skill(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    market = markets.daily_market(markets.daily_closes(panel, markets.THREE_YEARS, rng))
    for name, habits in NO_SKILL.items():
        ever = ever_followed(books.draw_book(habits, market, rng))
        yield pd.DataFrame([{"scenario": name, "followed": ever}])


def judge_skill(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng(number)
    market = markets.daily_market(markets.daily_closes(panel, SESSIONS, rng))
    for hit_rate in HIT_RATES:
        book, skilled = plant_above_gate(books.draw_book(SIX, market, rng), hit_rate, rng)
        advice = advice_on(book).dropna(subset="source").set_index("source")
        figures = {
            "hit_rate": hit_rate,
            "calls": skilled.sum() / SESSIONS,
            "bps": np.nanmean(book.adjusted_bps(DAY)[skilled]),
            "followed": advice.loc[str(SKILLED), "action"] == FOLLOW,
            "at_gate": abs(advice.loc[str(SKILLED), "gate"] - TRUE_GATE) < STEP + 1e-9,
            "others": (advice["action"].drop(str(SKILLED)) == FOLLOW).any(),
        }
        yield pd.DataFrame([figures])


def plant_above_gate(
    book: Book, hit_rate: float, rng: np.random.Generator
) -> tuple[Book, np.ndarray]:
    """Some of one source's surest calls are told the next day's side."""
    skilled = (book.source == SKILLED) & (book.confidence >= TRUE_GATE)
    told = skilled & (rng.random(len(skilled)) < 2 * hit_rate - 1)
    wrong = told & (book.adjusted_bps(DAY) < 0)
    return replace(book, side=np.where(wrong, -book.side, book.side)), skilled


def ever_followed(book: Book) -> bool:
    """Whether any source, or all together, would have been told `follow` on any evening."""
    calls, pieces, markouts = priced(book)
    rules = rules_of(taking_part(calls), learn_gates(calls, markouts, AT_HORIZONS)[0], pieces)
    tests = running_following(taking_part(calls), rules, book.market.earlier, len(HORIZONS), 0)
    return any((sessions["low_bps"] > 0).any() for _, _, sessions in tests)


def advice_on(book: Book) -> pd.DataFrame:
    calls, pieces, markouts = priced(book)
    learned = learn_gates(calls, markouts, AT_HORIZONS)
    following = find_following(
        taking_part(calls), learned, pieces, book.market.earlier, AT_HORIZONS, len(HORIZONS)
    )
    edge = judge_edge(calls, EDGE_SESSIONS.empty(), HORIZONS)
    tests = with_findings(following, edge)
    return advise(edge["source"].drop_duplicates(), tests, tests, Circumstances(AUDIT))


def priced(book: Book) -> tuple[pd.DataFrame, dict, pd.DataFrame]:
    calls, pieces = books.calls_and_pieces(book, HORIZONS)
    return calls, pieces, pd.concat(books.markouts_of(book, horizon) for horizon in HORIZONS)


def report_no_skill(results: pd.DataFrame) -> str:
    results = results.set_index("number")
    scenarios = [*results.groupby("scenario", sort=False), ("**All scenarios**", results)]
    rows = [[name, rate(studies["followed"])] for name, studies in scenarios]
    return markdown({"No skill: follow is ever advised": [["Scenario", "Per cent"], *rows]})


def report_skill(results: pd.DataFrame) -> str:
    return markdown({f"Skill at {TRUE_GATE} or more in one source of six": _by_skill(results)})


def _by_skill(results: pd.DataFrame) -> Rows:
    yield ["Right at 1d", "bps", "Such calls a session", "Followed", "At that gate", "Another is"]
    for hit_rate, rows in results.set_index("number").groupby("hit_rate"):
        rates = (rate(rows[name]) for name in ("followed", "at_gate", "others"))
        yield [
            f"{hit_rate:.0%}",
            f"{rows['bps'].mean():.0f}",
            f"{rows['calls'].mean():.1f}",
            *rates,
        ]
