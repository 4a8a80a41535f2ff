"""What a study holds before a fetch: in the user's own files, and from earlier fetches."""

from pathlib import Path
from typing import get_args

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.bar_store import BarStore, Kind
from ambang_pipelines.market.bars import BarSource
from ambang_pipelines.market.calendar import Calendar
from ambang_pipelines.market.fetch.folder import BarFolder
from ambang_pipelines.market.ingest.actions import actions_table, listed_in
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.market.ingest.study import ingest
from ambang_pipelines.market.tables import ACTIONS, BAR_FILES
from ambang_pipelines.reading import read_files
from ambang_pipelines.stats.pool import Pool
from ambang_pipelines.store.files import digest, sha256_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown
from ambang_pipelines.warnings import collecting_warnings
from ambang_pipelines.wording import listing


def open_folders(
    study: Study, calendar: Calendar, pool: Pool
) -> tuple[list[tuple[BarFolder, BarSource]], pd.DataFrame]:
    """Returns each folder with its bars, `[bars]` first, and the actions that the study lists."""
    folders = [BarFolder(study, kind, calendar) for kind in get_args(Kind) if getattr(study, kind)]
    folders[0].note_own_actions(digest([sha256_of(file) for file in _action_files(study)]))
    empty = [folder.kind for folder in folders if not has_bar_files(study, folder)]
    if len(empty) == len(folders):
        bar_files, listed = BAR_FILES.empty(), _own_actions(study, calendar)
    else:
        with collecting_warnings(silent=True):
            bar_files, _, listed = ingest(study.model_copy(update=dict.fromkeys(empty)), pool)
    held = [(folder, BarStore.of(study.build, bar_files).open(folder.kind)) for folder in folders]
    for folder, stored in held:
        _require_plain_reading(folder)
        _require_same_kind(folder, stored)
    return held, listed


def _action_files(study: Study) -> list[Path]:
    files = match_files(study.folder, study.actions.path) if study.actions else []
    return sorted(set(files) - set(study.bar_files())) if files else []


def _own_actions(study: Study, calendar: Calendar) -> pd.DataFrame:
    """Returns the actions of a study that has no bars to ingest yet."""
    folder, settings = study.folder, study.actions
    files = [file for file in _action_files(study) if not holds_no_bars(shown(folder, file))]
    if not (settings and files):
        return ACTIONS.empty()
    listed = listed_in(read_files(folder, files, settings, "actions"), calendar)
    return actions_table(listed, dividends=settings.dividends)[0]


def has_bar_files(study: Study, folder: BarFolder) -> bool:
    others = {*study.other_files(), *(folder.path / name for name in folder.record.action_files)}
    files = set(match_files(study.folder, folder.settings.path)) - others
    return not all(holds_no_bars(shown(study.folder, file)) for file in files)


def _require_plain_reading(folder: BarFolder) -> None:
    """Stop if the section's settings, which apply to all its files, would misread fetched ones."""
    kind, settings = folder.kind, folder.settings
    misreads = {
        "stamp": settings.stamp == "close" and settings.resolution != "daily",
        "ignore_offsets": settings.ignore_offsets,
        "columns": any(field != name.lower() for field, name in settings.columns.items()),
        "constants": settings.constants,
        "records": settings.records,
    }
    names = [name for name, applies in misreads.items() if applies]
    if names:
        raise InputError(
            f"ambang.toml: with {listing(names)} under [{kind}], fetched bars would be misread.",
            f"Remove {listing(names)}, set path to a new folder, and fetch all the bars into it.",
        )


def _require_same_kind(folder: BarFolder, stored: BarSource) -> None:
    kind, settings = folder.kind, folder.settings
    if stored.last_at and stored.prices != settings.prices:
        raise InputError(
            f"The bars in {settings.path} are {stored.prices}, by their layout, and fetched bars "
            "must be the same.",
            f'Set prices = "{stored.prices}" under [{kind}] in ambang.toml.',
        )
    if stored.last_at and stored.resolution == "closes" and kind == "bars":
        raise InputError(
            f"The bars in {settings.path} are closes alone, and fetched bars have opens too. "
            "Signals would be entered in two ways.",
            f"Set path under [{kind}] to a new folder, and fetch them all.",
        )
