"""How often the hit rate's 95% interval, from a few weeks of calls, holds the true hit rate.

The truth is the scenario's mean over all of its studies. A panel has no prices for `close`.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ambang_pipelines.market.stamps import to_dates
from ambang_pipelines.stats.calibration import Calls, Resampling, score
from ambang_pipelines.study.horizons import Horizon
from ambang_pipelines_tests.benchmarks.validity import books, markets
from ambang_pipelines_tests.benchmarks.validity.false_alarms import SCENARIOS
from ambang_pipelines_tests.benchmarks.validity.tables import Rows, markdown, rate

LENGTHS = (15, 20, 40, 60)
BOOKS = ("Independent calls", "Those four together", "Tilt to a sector")


def judge(panel: pd.DataFrame | None, number: int) -> Iterator[pd.DataFrame]:
    rng, sessions = np.random.default_rng(number), LENGTHS[-1] + markets.WEEK.sessions
    if panel is None:
        market = markets.intraday_market(sessions, rng)
    else:
        market = markets.daily_market(markets.daily_closes(panel, sessions, rng))
    for name in BOOKS:
        book = books.draw_book(SCENARIOS[name], market, rng, LENGTHS[-1])
        rows = [row for h in market.markouts if not h.minutes for row in _intervals(book, h)]
        yield pd.DataFrame(rows).assign(scenario=name)


def _intervals(book: books.Book, horizon: Horizon) -> Iterator[dict[str, object]]:
    markouts, returns = book.market.markouts[horizon].take(book.cell), book.adjusted_bps(horizon)
    made_on, ended_on = map(
        to_dates, (markouts["session"], markouts["exit_at"].dt.tz_localize(None))
    )
    day = np.unique(made_on, return_inverse=True)[1]
    for sessions in LENGTHS:
        rows = (day < sessions) & ~np.isnan(returns)
        graded = book.confidence[rows], returns[rows] > 0, made_on[rows], ended_on[rows]
        # Groups this small use no resamples.
        [found] = score([Calls.of(*graded, Resampling(seed=0, resamples=100))])
        ends = {name: found[name] for name in ("hit_rate", "hit_low", "hit_high")}
        yield {"horizon": horizon, "sessions": sessions} | ends


def report(results: pd.DataFrame) -> str:
    truth = results.groupby(["scenario", "horizon"])["hit_rate"].transform("mean")
    results = results.assign(covers=truth.between(results["hit_low"], results["hit_high"]))
    return markdown(
        {"The interval holds the true hit rate": _coverage(results.set_index("number"))}
    )


def _coverage(results: pd.DataFrame) -> Rows:
    yield ["Scenario", "Horizon", *(f"{n} sessions" for n in LENGTHS), f"Width at {LENGTHS[1]}"]
    for (name, horizon), rows in results.groupby(["scenario", "horizon"], sort=False):
        width = (rows["hit_high"] - rows["hit_low"])[rows["sessions"] == LENGTHS[1]].median()
        yield [name, horizon, *rows.groupby("sessions")["covers"].agg(rate), f"{100 * width:.0f}"]
