"""The time left, on a clock that the test sets."""

from ambang_pipelines.cli.progress_bar import Pace
from ambang_pipelines.progress import ItemsDone, RunBegun, StepBegun


def after(*events):
    pace = Pace(started=0)
    for now, event in events:
        pace.note(event, now)
    return pace


def test_no_time_is_promised_before_any_work_is_done():
    assert after((5, RunBegun(10)), (5, StepBegun("first"))).line("first", 6) == "  6.0 s  first"


def test_the_steps_to_come_are_taken_to_last_as_long_as_those_done():
    pace = after((0, RunBegun(10)), (0, StepBegun("a")), (3, StepBegun("b")), (4, StepBegun("c")))
    assert pace.line("c", 4) == "  4.0 s  |####----------------|  20%  about 16 s left  c"


def test_a_long_step_adds_the_time_that_its_own_items_will_take():
    steps = (0, RunBegun(3)), (0, StepBegun("a")), (2, StepBegun("b"))
    pace = after(*steps, (2, ItemsDone(0, 100)), (32, ItemsDone(10, 100)))
    assert pace.seconds_left(32) == 270 + 2
    assert "about 5 min left" in pace.line("b", 32)


def test_a_second_lot_of_items_is_timed_from_its_own_start():
    pace = after(
        (0, ItemsDone(0, 2)), (50, ItemsDone(2, 2)), (50, ItemsDone(0, 4)), (51, ItemsDone(1, 4))
    )
    assert pace.seconds_left(51) == 3
