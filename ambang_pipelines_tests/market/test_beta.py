import numpy as np
import pytest
from scipy.stats import linregress

from ambang_pipelines.market.adjustment import Factors
from ambang_pipelines.market.bars import Bars, BarsInMemory
from ambang_pipelines.market.conventions import Conventions
from ambang_pipelines.market.history import History
from ambang_pipelines.market.risk import beta_before
from ambang_pipelines.market.stamps import MINUTE
from ambang_pipelines.study.audit import AuditSettings
from ambang_pipelines_tests.planted import CALENDAR, DAYS, walks

FIRST = int(CALENDAR.session_from(DAYS[0]))
CLOSES = walks(300, [1.7], seed=1)


def history(closes, factors=None):
    """Each session's last regular minute, and a wild print after hours that must not count."""
    closes = closes.dropna()
    close = CALENDAR.closes[CALENDAR.session_from(closes.index)]
    at = np.column_stack([close - MINUTE, close + 239 * MINUTE]).ravel()
    bars = Bars("SPY", at, np.column_stack([closes, np.full(len(closes), 7.0)]).ravel())
    conventions = Conventions.of(AuditSettings(), BarsInMemory({"SPY": bars}))
    return History(bars, factors or Factors.none(), conventions)


def beta(sessions, stock=CLOSES["ZA"], benchmark=CLOSES["SPY"], factors=None):
    return beta_before(FIRST + np.array(sessions), history(stock, factors), history(benchmark))


def slope(closes, before):
    returns = (closes / closes.shift() - 1).iloc[:before].dropna().tail(60)
    return linregress(returns["SPY"], returns["ZA"]).slope


def test_beta_is_the_slope_over_the_sixty_returns_before_the_session():
    assert beta([250, 61, 250]) == pytest.approx([slope(CLOSES, n) for n in (250, 61, 250)])


def test_with_fifty_nine_returns_there_is_no_beta():
    assert np.isnan(beta([0, 60])).all()


def test_nothing_from_the_session_itself_or_later_counts():
    changed = CLOSES["ZA"].mask(np.arange(300) >= 200, 5.0)
    assert beta([200], changed) == beta([200])


def test_a_split_is_no_return():
    raw = CLOSES["ZA"] * np.where(np.arange(300) >= 180, 0.25, 1)
    split = Factors(CALENDAR.day_starts(DAYS[[180]]), np.array([0.25]), np.array([True]))
    assert beta([200], raw, factors=split) == pytest.approx([slope(CLOSES, 200)])


def test_a_missing_close_takes_away_both_its_returns():
    holed = CLOSES.assign(ZA=CLOSES["ZA"].mask(np.arange(300) == 180))
    assert beta([200], holed["ZA"]) == pytest.approx([slope(holed, 200)])


def test_returns_from_long_ago_give_no_beta():
    silent = CLOSES["ZA"].mask((np.arange(300) > 100) & (np.arange(300) < 280))
    assert np.isnan(beta([290], silent)).all()


def test_a_benchmark_with_no_variance_gives_no_beta():
    steady = CLOSES["SPY"] * 0 + 100 * 1.001 ** np.arange(300)
    assert np.isnan(beta([200], benchmark=steady)).all()
