"""The log's files as a run saw them, which tells a change of settings from a change of the log."""

import hashlib
from typing import TypedDict

import pandas as pd

from ambang_pipelines.reading.databases import as_csv, database_rows
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown


class FileState(TypedDict):
    """`lines` counts the line ends. A database counts as the CSV file of its rows."""

    size: int
    sha256: str
    lines: int


LogState = dict[str, FileState]


def log_state(study: Study) -> LogState:
    """Returns the state of each file of the log. A strategy's calls have none."""
    assert study.signals
    files = match_files(study.folder, study.signals.path) if study.signals.path else []
    databases = database_rows(study.inputs, study.signals)
    names = {shown(study.folder, file): file for file in files}
    states = {name: _state(f.read_bytes()) for name, f in names.items() if name not in databases}
    for name, rows in databases.items():
        states[name] = _state(as_csv(rows))
        states[name]["lines"] = len(rows.lines)
    return states


def was_only_appended_to(then: LogState, study: Study) -> bool:
    """Returns whether each file of `then` is still there, and begins as it did."""
    assert study.signals
    databases = database_rows(study.inputs, study.signals)
    for name, state in then.items():
        if name in databases:
            content = as_csv(databases[name])
        elif (study.folder / name).is_file():
            content = (study.folder / name).read_bytes()
        else:
            return False
        if _state(content[: state["size"]])["sha256"] != state["sha256"]:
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
