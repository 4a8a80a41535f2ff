"""The time left, on a clock that the test sets."""

from ambang_pipelines.cli.progress_bar import Pace
from ambang_pipelines.progress import Items, Step, Steps


def after(*events):
    pace = Pace(started=0)
    for now, event in events:
        pace.note(event, now)
    return pace


def test_no_time_is_promised_before_any_work_is_done():
    assert after((5, Steps(10)), (5, Step("first"))).line("first", 6) == "  6.0 s  first"


def test_the_steps_to_come_are_taken_to_last_as_long_as_those_done():
    pace = after((0, Steps(10)), (0, Step("a")), (3, Step("b")), (4, Step("c")))
    assert pace.line("c", 4) == "  4.0 s  |####----------------|  20%  about 16 s left  c"


def test_a_long_step_adds_the_time_that_its_own_items_will_take():
    steps = (0, Steps(3)), (0, Step("a")), (2, Step("b"))
    pace = after(*steps, (2, Items(0, 100)), (32, Items(10, 100)))
    assert pace.seconds_left(32) == 270 + 2
    assert "about 5 min left" in pace.line("b", 32)


def test_a_second_lot_of_items_is_timed_from_its_own_start():
    pace = after((0, Items(0, 2)), (50, Items(2, 2)), (50, Items(0, 4)), (51, Items(1, 4)))
    assert pace.seconds_left(51) == 3
