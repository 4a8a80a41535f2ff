"""A synthetic bot that logs its calls on a moved clock."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import time_machine

from ambang_pipelines import log_call
from ambang_pipelines.store.records import LOGGED_CALLS, Records
from ambang_pipelines_tests.audit.forward.bot import at, note_calls
from ambang_pipelines_tests.planted import Planted, walks
from ambang_pipelines_tests.studies import edit, evaluated


@dataclass
class Logger:
    folder: Path

    @property
    def file(self):
        return self.folder / "calls.jsonl"

    def log(self, session, *call, hour=12.0001, **fields):
        with time_machine.travel(at(session, hour), tick=False):
            return log_call(self.folder, *call, **fields)

    def lines(self):
        return [json.loads(line) for line in self.file.read_text().splitlines()]

    def on_record(self):
        return [row["cells"] for row in Records(self.folder / "records").read(LOGGED_CALLS)]

    def delete(self, place):
        lines = self.file.read_text().splitlines(keepends=True)
        del lines[place]
        self.file.write_text("".join(lines))

    def set(self, old, new):
        edit(self.folder / "ambang.toml", old, new)

    def note(self, session, hour=23):
        """The signals, sightings, former calls and timely calls of a run at that time."""
        return note_calls(self.folder, at(session, hour))[:4]

    def note_now(self):
        return note_calls(self.folder, datetime.now(UTC))[:4]

    def add_bars(self, sessions=40):
        closes = walks(sessions, [1.0, 1.0], seed=3)
        Planted(self.folder).write(closes, closes[:0])
        (self.folder / "signals.csv").unlink()
        self.set('path = "bars"', 'path = "bars.csv"\nresolution = "daily"')
        return closes

    def run(self, session, *tables):
        with time_machine.travel(at(session)):
            return evaluated(self.folder, *tables)


def contents(folder):
    """Every file of the folder, but for locks."""
    files = (file for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock")
    return {file: file.read_bytes() for file in files}
