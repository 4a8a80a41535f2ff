import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ambang_pipelines.monitor.verdict import from_summary, judge
from ambang_pipelines.stats.sharpe import Sharpe, estimate_sharpe
from ambang_pipelines.study.monitor import MonitorSettings
from ambang_pipelines_tests.monitor.desk import SINCE, returns_with


def read(live, reference=1.1, **settings):
    live = live if isinstance(live, Sharpe) else estimate_sharpe(live, 252)
    return judge(live, reference, MonitorSettings(name="a", since=SINCE, **settings))


def test_a_losing_quarter_is_underpowered_not_ok():
    reading = read(returns_with(-1.33, 61, seed=1))
    assert (reading.verdict, reading.n_live) == ("UNDERPOWERED", 61)
    assert reading.live_sharpe == pytest.approx(-1.33)
    assert reading.power == pytest.approx(0.08, abs=0.01)


def test_with_no_bar_on_power_the_same_quarter_is_ok():
    assert read(returns_with(-1.33, 61, seed=1), min_power=0).verdict == "OK"


def test_a_collapse_is_degraded_however_low_the_power():
    reading = read(returns_with(-8, 61))
    assert reading.verdict == "DEGRADED"
    assert reading.power < 0.1


@pytest.mark.parametrize(("n", "verdict"), [(59, "INSUFFICIENT_DATA"), (60, "DEGRADED")])
def test_a_verdict_waits_for_sixty_returns_but_the_sharpe_does_not(n, verdict):
    reading = read(returns_with(-8, n))
    assert (reading.verdict, reading.live_sharpe) == (verdict, pytest.approx(-8))


def test_steady_returns_are_insufficient_data():
    reading = read(np.full(250, 0.001))
    assert (reading.verdict, reading.live_sharpe) == ("INSUFFICIENT_DATA", None)


@pytest.mark.parametrize(("n", "power"), [(61, 0.08), (126, 0.12), (1635, 0.80)])
def test_power_and_the_returns_still_needed(n, power):
    reading = read(from_summary(n, 0.5, 252))
    assert reading.power == pytest.approx(power, abs=0.005)
    assert reading.returns_needed == 1635 - n
    assert reading.verdict == ("OK" if n == 1635 else "UNDERPOWERED")


def test_a_noisier_bootstrap_lowers_the_power_and_lengthens_the_wait():
    reading = read(Sharpe(252, 252, 0.5, -3.4, 4.4, bootstrap_error=2.0))
    assert reading.power == pytest.approx(0.0793, abs=1e-4)
    assert reading.returns_needed == 6539 - 252


def test_an_interval_above_zero_is_ok_without_power():
    assert read(returns_with(8, 61)).verdict == "OK"


def test_with_no_reference_nothing_is_degraded():
    reading = read(returns_with(-8, 100), reference=None, min_power=0)
    assert (reading.verdict, reading.power, reading.returns_needed) == ("UNDERPOWERED", None, None)


@pytest.mark.parametrize("reference", [-0.5, 0, 1e-300])
def test_a_reference_at_or_below_zero_never_has_power(reference):
    reading = read(returns_with(0, 100), reference)
    assert reading.power <= 0.0251
    assert reading.returns_needed is None


def test_a_long_upper_arm_does_not_make_a_loser_ok():
    returns = 0.001 + returns_with(0, 126) / 20
    returns[[20, 60, 100]] = -0.05
    live = estimate_sharpe(returns, 252)
    reference = 0.95 * live.high
    assert live.estimate < 0
    assert reference / live.bootstrap_error > 2.81, "the bootstrap's error alone gives 80% power"
    assert read(live, reference).verdict == "UNDERPOWERED"


@given(
    st.integers(60, 5000),
    st.floats(-10, 0),
    st.floats(0, 50),
    st.floats(0, 20),
    st.floats(-5, 50),
)
def test_ok_never_appears_on_a_negative_sharpe(n, estimate, arm, error, reference):
    live = Sharpe(n, 252, estimate, estimate - 1, estimate + arm, error)
    assert read(live, reference).verdict != "OK"
