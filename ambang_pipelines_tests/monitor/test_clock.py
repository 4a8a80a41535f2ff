"""Two times that the monitors take for the same give the same tables."""

from itertools import pairwise

import pandas as pd
import pytest

from ambang_pipelines.monitor.clock import is_same_time
from ambang_pipelines.study import load_study
from ambang_pipelines_tests.monitor.desk import Desk, equity_frame, returns_with

NO_SIGNALS = pd.Series([], dtype="datetime64[us, UTC]")


@pytest.mark.parametrize(
    ("calendar", "turns"),
    [("XNYS", ["05:00", "10:00", "14:30"]), ("XTKS", ["00:00", "10:00", "15:00"])],
)
def test_the_time_turns_at_midnight_here_and_furthest_east_and_at_the_open(
    tmp_path, calendar, turns
):
    marks = equity_frame(returns_with(1, 40), calendar=calendar)
    desk = Desk(tmp_path).settle(calendar=calendar).mark(marks)
    study, eve = load_study(tmp_path), marks["date"].iloc[-3].tz_localize("UTC")
    times = pd.date_range(eve - pd.Timedelta("30min"), periods=49, freq="30min")
    changes = [b for a, b in pairwise(times) if not is_same_time(study, NO_SIGNALS, a, b)]
    assert [f"{each:%H:%M}" for each in changes] == turns

    def made(at):
        desk.now = at.to_pydatetime()
        return {name: table.to_csv() for name, table in desk.run().items()}, desk.warnings

    made(times[0])
    for start, end in pairwise(changes):
        assert made(start) == made(end - pd.Timedelta("1us"))


def test_a_signal_that_was_yet_to_come_makes_any_later_time_another(tmp_path):
    study, then = load_study(Desk(tmp_path).settle().folder), pd.Timestamp("2025-03-04 20:00Z")
    now = then + pd.Timedelta("1min")
    assert is_same_time(study, pd.Series([then]), then, now)
    assert not is_same_time(study, pd.Series([now]), then, now)
