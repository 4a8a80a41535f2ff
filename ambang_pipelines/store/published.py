"""The published tables, and whether they still describe the study."""

import html
import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.store.containment import links_in
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.fingerprint import all_versions, fingerprint
from ambang_pipelines.store.manifest import PUBLISHED, Manifest, load_manifest
from ambang_pipelines.store.parts import UNVERIFIED, Tables
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import load_study
from ambang_pipelines.study.settings import study_folder
from ambang_pipelines.wording import count, listing

REPORT = "report.html"
FAILURE = "failure.txt"
# When a run last found that nothing had changed.
CHECKED = "checked.txt"
INTERRUPTED = "It was interrupted."
# These say how things stood on the day of their run, such as whether the data was fresh.
_OF_THE_DAY = ("gate", "current_readings")
# The report holds this pair of comments, and a failed run writes its notice between them.
_NOTICE = re.compile(r"<!--notice-->.*?<!--/notice-->", re.DOTALL)


def open_published(study: str | Path) -> Tables:
    """Returns the last good tables. They open even if the settings have since been broken."""
    build = study_folder(study) / "build"
    manifest = load_manifest(build / PUBLISHED)
    if manifest is None:
        failure = _failure(build)
        cause = f" The last run stopped: {failure}" if failure else ""
        raise InputError(f"{study} has no results yet.{cause}", f"Run it: `ambang run {study}`.")
    return Tables(build, manifest)


def last_run_at(build: Path) -> datetime | None:
    """Returns when a run last published, or found that nothing had changed. None if none has."""
    times = [(load_manifest(build / PUBLISHED) or Manifest()).written_at]
    with suppress(FileNotFoundError, ValueError):
        times.append(datetime.fromisoformat((build / CHECKED).read_text("utf-8")).astimezone(UTC))
    return max(filter(None, times), default=None)


def record_nothing_changed(build: Path, now: datetime) -> None:
    write_atomically(build / CHECKED, now.isoformat().encode())


def why_out_of_date(tables: Tables) -> str | None:
    """Returns why the published tables no longer describe the study, or None if they do."""
    failure = _failure(tables.folder)
    if failure:
        return f"the last run stopped: {failure}"
    manifest = tables.manifest
    try:
        study = load_study(tables.folder.parent)
        now = (fingerprint(all_versions(study, draft=manifest.draft)), study.horizons)
    except AmbangError as error:
        return error.problem
    if now != (manifest.fingerprint, manifest.horizons):
        return "the inputs, the settings, Ambang itself or its libraries have changed since."
    return None


def why_behind_records(tables: Tables) -> str | None:
    """Returns why the tables no longer describe the records, or None if they do.

    The gate need not ask, as it reads the records themselves.
    """
    records, seen = Records(tables.folder.parent / "records"), defaultdict(set)
    for part in tables.manifest.parts.values():
        for kind, version in part.records.items():
            seen[kind].add(version)
    try:
        # Within a run, one step may append to a kind that an earlier step has read.
        moved = [kind for kind in sorted(seen) if records.version([kind]) not in seen[kind]]
    except AmbangError as error:
        return error.problem
    return f"the records have changed since ({listing(moved)})." if moved else None


def caveats(tables: Tables, names: Collection[str] = ()) -> list[str]:
    """Returns what whoever reads these tables must be told. `names` are those that are read."""
    notes = []
    if tables.manifest.draft:
        notes.append(f"{UNVERIFIED}: these tables come from a draft run.")
    now = datetime.now(UTC)
    written_at = tables.manifest.written_at or now
    age, written = now - written_at, f"{written_at:%Y-%m-%d %H:%M} UTC"
    why = why_out_of_date(tables) or why_behind_records(tables)
    if why:
        notes.append(f"These tables, from {written}, are out of date: {why}")
    dated = [name for name in _OF_THE_DAY if name in names]
    if dated and age >= timedelta(days=1):
        notes.append(
            f"The last run is {count(age.days, 'day')} old: {listing(dated)} can only say how "
            f"things stood on {written}, and the data may be stale by now. For today's answer, "
            f"run `ambang gate {tables.folder.parent}`."
        )
    return notes


def record_failure(build: Path, problem: str) -> None:
    """Leave word for readers that the last run failed. On a full disk, leave what fits."""
    # This alone is written without the lock, and the failure may be the lock's refusal of a link.
    if any(links_in(build.parent, f"{build.name}/{REPORT}")):
        return
    reason = problem.splitlines()[0]
    notice = (
        '<!--notice--><p class="notice" role="alert"><strong>Out of date.</strong> '
        f"A later run stopped: {html.escape(reason)}</p><!--/notice-->"
    )
    with suppress(OSError):
        write_atomically(build / FAILURE, problem.encode())
    with suppress(OSError, UnicodeDecodeError):
        page = (build / REPORT).read_text(encoding="utf-8")
        write_atomically(build / REPORT, _NOTICE.sub(lambda _: notice, page, count=1).encode())


def clear_failure(build: Path) -> None:
    (build / FAILURE).unlink(missing_ok=True)


def _failure(build: Path) -> str | None:
    failure = last_failure(build)
    return failure and failure.splitlines()[0]


def last_failure(build: Path) -> str | None:
    """Returns why the last run stopped, and the remedy."""
    try:
        return (build / FAILURE).read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return None
