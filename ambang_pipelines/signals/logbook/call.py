"""`log_call`, and the study that it starts."""

from datetime import datetime
from pathlib import Path
from typing import Any

from ambang_pipelines.errors import mendable
from ambang_pipelines.signals.logbook.arguments import Call, checked_call
from ambang_pipelines.signals.logbook.layout import layout_of
from ambang_pipelines.signals.logbook.settings import new_settings
from ambang_pipelines.signals.logbook.writing import append_call
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.lock import logging_lock
from ambang_pipelines.study.settings import SETTINGS_FILE
from ambang_pipelines.study.toml import read_toml_text


def log_call(
    study: str | Path,
    symbol: str,
    side: str,
    confidence: float | None = None,
    source: str | None = None,
    **fields: Any,
) -> datetime:
    """Returns the time of the call, once it is in the study's log, on record and on the disk.

    The call counts as seen from now, so it is forward whenever the next run comes. A folder with no
    study gets one. Any number of threads and processes may log at once, and none waits for a run.

    `side` is a word such as "buy", "sell" or "hold". "close" ends the source's open calls on the
    symbol, or `size` units of them. `confidence` is from 0 to 1: give one with every buy and sell,
    or with none. `stop`, `take_profit` and `limit` are prices, and `stop_pct` and `take_profit_pct`
    are distances such as "2%". If a study's first call has a `horizon`, such as "5d", each is held
    that long. Any other field is kept as a column, and a list or a dict as its JSON. A field that
    is None is left out.

    Raises `InputError`, and writes nothing, if the call or the study's log is not fit for this.
    Raises `CheckFailed` if the record is damaged.
    """
    return log_checked(Path(study), checked_call(symbol, side, confidence, source, fields))


def log_checked(study: Path, call: Call) -> datetime:
    """Returns the time of the call, once it is logged."""
    try:
        folder = folder_of(study)
        file = folder / SETTINGS_FILE
        is_new = not file.exists()
        if is_new:
            # What would be refused must not leave a folder behind.
            layout_of(folder, new_settings(call)).cells_of(call)
            folder.mkdir(parents=True, exist_ok=True)
        with logging_lock(folder):
            # Another writer may have started the study in the meantime.
            if is_new and not file.exists():
                write_atomically(file, new_settings(call).encode(), durable=True)
            layout = layout_of(folder, read_toml_text(file))
            return append_call(folder, layout, layout.cells_of(call))
    except OSError as error:
        raise mendable(error) or error from None


def folder_of(study: Path) -> Path:
    """Returns the study's folder, which may not exist yet."""
    folder = study.expanduser().resolve()
    return folder.parent if folder.name == SETTINGS_FILE else folder
