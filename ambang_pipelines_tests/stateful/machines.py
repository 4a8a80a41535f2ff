"""What the state machines share: seeded runs that count what they reach, and interruptions.

python -m ambang_pipelines_tests.stateful.machines 50   # that many lives of each, unseeded
"""

import shutil
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

AMEND_ADVICE = {"rules_unchanged", "history_unchanged"}


class Killed(BaseException):
    """No handler catches it, as none would catch a kill."""


class Life(RuleBasedStateMachine):
    """One study's life, in a folder of its own. `reached` counts the states that matter."""

    def __init__(self, reached):
        super().__init__()
        self.reached, self.folder = reached, Path(tempfile.mkdtemp())

    def end(self):
        """The last steps of every life, so that even a short one is put to the test."""
        raise NotImplementedError

    def teardown(self):
        try:
            if sys.exception() is None:
                self.end()
        finally:
            shutil.rmtree(self.folder)


def live(machine, lives, steps, *, seeded=True):
    """A failure prints its steps. They are not shrunk, which would take an hour."""
    reached = Counter()
    chosen = settings(
        max_examples=lives,
        stateful_step_count=steps,
        derandomize=seeded,
        phases=[Phase.generate],
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: machine(reached), settings=chosen)
    return reached


@contextmanager
def killed_at_sync(n):
    """Stop the block at the `n`th time that it makes a write durable, if it gets that far."""
    syncs = count(1)

    def sync(_):
        if next(syncs) >= n:
            raise Killed

    with mock.patch("os.fsync", sync), suppress(Killed):
        yield


if __name__ == "__main__":
    from ambang_pipelines_tests.stateful.test_curves import CurvesLife, ShutLife
    from ambang_pipelines_tests.stateful.test_forward import ForwardLife
    from ambang_pipelines_tests.stateful.test_signals import SignalsLife

    lives = (CurvesLife, ShutLife, ForwardLife, SignalsLife, partial(SignalsLife, right=False))
    for each in lives:
        print(dict(live(each, int(sys.argv[1]), 20, seeded=False)))
