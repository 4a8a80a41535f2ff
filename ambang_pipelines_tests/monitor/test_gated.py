from datetime import date

import pandas as pd
import pytest

from ambang_pipelines.market.bars import Bars
from ambang_pipelines.market.calendar import get_calendar
from ambang_pipelines.monitor.gated import gated_marks

CLOSES = pd.DataFrame(
    [
        ("2026-06-02", 0.8, 10.0),
        ("2026-06-02", 0.9, 30.0),
        ("2026-06-02", 0.9, None),
        ("2026-06-02", 0.5, 999.0),
        ("2026-06-03", 0.5, 999.0),
        ("2026-06-04", 0.9, None),
        ("2026-06-08", 0.9, -50.0),
        ("2026-06-09", 0.9, 70.0),
    ],
    columns=["session", "confidence", "adjusted_bps"],
).astype({"session": "datetime64[us]"})


def marks(closes, since, last, column="period_return", price=20.0):
    calendar = get_calendar("XNYS")
    last_session = calendar.session_from([last])[0]
    priced = closes.assign(t0_price_raw=price)
    found = gated_marks(priced, 0.8, calendar, since, last_session, Bars.none("SPY"))
    return dict(zip(found["day"].dt.day, found[column], strict=True))


def test_quiet_sessions_are_flat_and_unpriced_ones_are_left_out():
    found = marks(CLOSES, date(2026, 6, 1), date(2026, 6, 8))
    assert found == {1: 0, 2: 0.002, 3: 0, 5: 0, 8: -0.005}


def test_a_session_pays_one_round_trip_on_its_mean_and_a_flat_one_pays_nothing():
    calendar = get_calendar("XNYS")
    last = calendar.session_from([date(2026, 6, 3)])[0]
    priced = CLOSES.assign(t0_price_raw=20.0)
    found = gated_marks(priced, 0.8, calendar, date(2026, 6, 2), last, Bars.none("SPY"), 12)
    assert found["period_return"].tolist() == pytest.approx([0.0008, 0])


def test_signals_before_since_are_marked_too():
    assert list(marks(CLOSES, date(2026, 6, 8), date(2026, 6, 9))) == [2, 3, 5, 8, 9]


@pytest.mark.parametrize(("price", "bps"), [(20.0, 5.1), (20.125, 0.6), (0.4321, 2.4)])
def test_a_mark_may_be_off_by_half_the_last_digit_of_each_of_its_prices(price, bps):
    found = marks(CLOSES, date(2026, 6, 1), date(2026, 6, 8), "rounding", price)
    assert (found[2] * 1e4, found[3]) == (pytest.approx(bps, abs=0.03), 0)


def test_no_signal_gives_no_mark():
    assert marks(CLOSES[:0], date(2026, 6, 1), date(2026, 5, 1)) == {}
