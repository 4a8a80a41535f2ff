"""The log's files as a run saw them, which tells a change of settings from a change of the log."""

import hashlib
from typing import TypedDict

import pandas as pd

from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown


class FileState(TypedDict):
    """`lines` counts the line ends."""

    size: int
    sha256: str
    lines: int


LogState = dict[str, FileState]


def log_state(study: Study) -> LogState:
    """Returns the state of each file of the log. A strategy's calls have none."""
    assert study.signals
    files = match_files(study.folder, study.signals.path) if study.signals.path else []
    return {shown(study.folder, file): _state(file.read_bytes()) for file in files}


def was_only_appended_to(then: LogState, study: Study) -> bool:
    """Returns whether each file of `then` is still there, and begins as it did."""
    for name, state in then.items():
        if not (study.folder / name).is_file():
            return False
        with (study.folder / name).open("rb") as file:
            if _state(file.read(state["size"])) != state:
                return False
    return True


def were_there(signals: pd.DataFrame, then: LogState, now: LogState) -> pd.Series:
    """Returns which signals were in a log `then` that has only been appended to since."""
    kept = [name for name in then if now.get(name) == then[name]]
    lines = signals["source_file"].map({name: state["lines"] for name, state in then.items()})
    return signals["source_file"].isin(kept) | (signals["source_line"] <= lines)


def _state(content: bytes) -> FileState:
    return {
        "size": len(content),
        "sha256": hashlib.sha256(content).hexdigest(),
        "lines": content.count(b"\n"),
    }
