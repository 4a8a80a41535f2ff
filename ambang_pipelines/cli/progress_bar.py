"""A progress bar with the time left: on a terminal in one changing line, else a line at a time."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from rich.status import Status
from rich.text import Text

from ambang_pipelines.cli.console import err, listening, log
from ambang_pipelines.progress import ItemsDone, RunBegun, StepBegun, report
from ambang_pipelines.wording import printable

BAR_WIDTH = 20
# A log file gets a line about the steps this often.
LINE_SECONDS = 10.0


@dataclass
class Pace:
    """The time left is that of the items in hand, and a mean step for each step to come."""

    started: float
    steps: int = 0
    begun: int = 0
    first_step_at: float = math.nan
    step_at: float = math.nan
    items: ItemsDone | None = None
    items_at: float = math.nan

    def note(self, event: RunBegun | StepBegun | ItemsDone, now: float) -> None:
        match event:
            case RunBegun():
                self.steps, self.begun, self.first_step_at = event.total, 0, now
            case StepBegun():
                self.begun, self.step_at, self.items = self.begun + 1, now, None
            case ItemsDone():
                self.items_at = self.items_at if self.items and event.done else now
                self.items = event

    def seconds_left(self, now: float) -> float:
        """Returns NaN until some work is done."""
        done, items = self.begun - 1, self.items
        a_step = (self.step_at - self.first_step_at) / done if done > 0 else math.nan
        this_step = a_step
        if items and items.done:
            this_step = (now - self.items_at) * (items.total - items.done) / items.done
        to_come = self.steps - self.begun
        return this_step + (to_come * a_step if to_come > 0 else 0)

    def line(self, what: str, now: float) -> str:
        spent, left = now - self.started, self.seconds_left(now)
        if math.isnan(left) or not spent:
            return f"{spent:5.1f} s  {what}"
        share = spent / (spent + left)
        bar = "#" * int(BAR_WIDTH * share)
        rest = f"{left / 60:.0f} min" if left > 90 else f"{math.ceil(left)} s"
        return f"{spent:5.1f} s  |{bar:-<{BAR_WIDTH}}| {share:4.0%}  about {rest} left  {what}"


@dataclass(frozen=True)
class ProgressBar:
    status: Status

    def advance(self, name: str, done: int, total: int) -> None:
        """Names piece `done` of `total`, for work that is no run."""
        report(ItemsDone(done, total))
        log.info(name)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Takes the bar off the screen, while results are printed."""
        self.status.stop()
        yield
        self.status.start()


@contextmanager
def showing_progress(first: str) -> Iterator[ProgressBar]:
    pace, what, shown_at = Pace(time.monotonic()), first, time.monotonic()

    with err.status(first) as status:

        def show(record: logging.LogRecord) -> None:
            nonlocal what, shown_at
            now, is_news = time.monotonic(), record.levelno == logging.INFO
            event = getattr(record, "progress", None)
            if event:
                pace.note(event, now)
            what = printable(record.getMessage()) if is_news else what
            if err.is_terminal:
                status.update(Text(pace.line(what, now)))
            elif (is_news and not event) or (event and now > shown_at + LINE_SECONDS):
                err.print(pace.line(what, now))
                shown_at = now

        with listening(show):
            yield ProgressBar(status)
