"""What is told when a run has ended, by whatever route."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from ambang_pipelines.alerts.conditions import WatchedCondition, failure_condition, run_conditions
from ambang_pipelines.alerts.delivery import (
    ALERTS_VARIABLE,
    HEARTBEAT_VARIABLE,
    call_heartbeat,
    deliver,
)
from ambang_pipelines.alerts.outbox import Outbox
from ambang_pipelines.errors import AmbangError, mendable
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.manifest import PUBLISHED, load_manifest
from ambang_pipelines.store.parts import UNVERIFIED, Tables
from ambang_pipelines.store.published import INTERRUPTED, last_failure, record_failure
from ambang_pipelines.store.results import Results
from ambang_pipelines.study import Study
from ambang_pipelines.warnings import warn


def tell_of_run(study: Study, run_id: str) -> None:
    """A run that published nothing, and did not fail, only sends what was waiting."""
    manifest = load_manifest(study.build / PUBLISHED)
    if not (manifest and manifest.run_id == run_id):
        tell_of_failure(study.folder)
        return
    tell_of_results(Results(study, Tables(study.build, manifest).read, manifest.draft))


def tell_of_results(results: Results) -> None:
    """Send an alert for each change in these results, and then call the heartbeat."""
    stamp = f"{UNVERIFIED}: this comes from a draft run.\n" if results.draft else ""
    is_all_told = tell(
        results.study.folder,
        lambda: (replace(alert, text=stamp + alert.text) for alert in run_conditions(results)),
        complete=True,
    )
    url = os.environ.get(HEARTBEAT_VARIABLE, "").strip()
    # The heartbeat's silence is the only way left to say that alerts don't arrive.
    if url and is_all_told:
        call_heartbeat(url)


def tell_of_failure(folder: Path) -> None:
    """Of the last one that is on file. Whoever interrupts a run knows of it."""
    failure = last_failure(folder / "build")
    if failure != INTERRUPTED:
        tell(folder, lambda: [failure_condition(failure)] if failure else [])


@contextmanager
def telling_of_errors(folder: Path) -> Iterator[None]:
    """For what can stop a run outside its steps."""
    try:
        yield
    except AmbangError as error:
        record_failure(folder / "build", str(error))
        tell_of_failure(folder)
        raise


def tell(
    folder: Path, conditions: Callable[[], Iterable[WatchedCondition]], *, complete: bool = False
) -> bool:
    """Sends an alert for each change, and returns whether none is left waiting.

    With no address nothing is noted, so a run by hand takes no news from the scheduled one.
    """
    urls = os.environ.get(ALERTS_VARIABLE, "").strip()
    if not urls:
        return True

    def save() -> None:
        # A full disk is the very thing to tell of, even if it is told again.
        with suppress(OSError):
            outbox.save(folder)

    try:
        with study_lock(folder):
            outbox = Outbox.load(folder)
            outbox.note(conditions(), folder.name, complete=complete)
            save()
            if outbox.waiting:
                outbox.waiting = deliver(outbox.waiting, urls, save)
                outbox.drop_excess()
                save()
    except (AmbangError, OSError) as error:
        warn(f"No alert could be sent. {mendable(error) or type(error).__name__}")
        return False
    return not outbox.waiting
