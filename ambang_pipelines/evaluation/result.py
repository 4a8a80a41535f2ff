"""`evaluate`: from a log and its prices to the answer, in one call."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ambang_pipelines.audit.advice.tables import ADVICE
from ambang_pipelines.audit.answer import ANSWERS
from ambang_pipelines.audit.assumptions.tables import ASSUMPTIONS
from ambang_pipelines.audit.golden.tables import GOLDEN_CASES
from ambang_pipelines.audit.reading.tables import READING_CHECKS
from ambang_pipelines.collector import sweeping_rarely
from ambang_pipelines.errors import InputError
from ambang_pipelines.evaluation import arguments
from ambang_pipelines.evaluation.evaluator import Evaluator
from ambang_pipelines.evaluation.keywords import reworded, speaking_of_keywords
from ambang_pipelines.reading.databases import study_rows
from ambang_pipelines.report.catalog import table_named
from ambang_pipelines.report.page import render_first_screen, render_report
from ambang_pipelines.report.run_sections import WARNINGS
from ambang_pipelines.report.terminal import first_screen
from ambang_pipelines.signals.tables import FUNNEL
from ambang_pipelines.store.files import write_atomically
from ambang_pipelines.store.fingerprint import code_version
from ambang_pipelines.store.manifest import Manifest
from ambang_pipelines.store.results import Results
from ambang_pipelines.store.table import Table
from ambang_pipelines.study.audit import NO_BENCHMARK
from ambang_pipelines.study.inputs import log_setting
from ambang_pipelines.study.paths import Inputs
from ambang_pipelines.study.trust import typed_by_the_user

_POINTING_TO_SETTINGS = {
    ANSWERS: ["text", "next_step", "size", "doubt"],
    ASSUMPTIONS: ["remedy"],
    READING_CHECKS: ["text"],
    WARNINGS: ["message"],
}


class Evaluation:
    """What `evaluate` returns. Each table is computed when it is first asked for.

    Printed, it is the terminal's first screen. In a notebook, it shows that screen and its charts.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator

    @property
    def answers(self) -> pd.DataFrame:
        """The table `answers`: a row for each sentence of the first screen, with its next step."""
        return self.table(ANSWERS.name)

    @property
    def advice(self) -> pd.DataFrame:
        """The table `advice`: a row for each source, with what its record supports doing."""
        return self.table(ADVICE.name)

    @property
    def verified(self) -> bool:
        """Whether golden cases vouch for the arithmetic. Otherwise this is a draft."""
        return not self._evaluator.draft

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that were given or proposed, by the sections of `ambang.toml`."""
        return self._evaluator.study.model_dump(exclude_unset=True)

    def table(self, name: str) -> pd.DataFrame:
        """Returns any table of a study by its name, such as "markouts", "edge" or "ic".

        Raises `InputError` for an unknown name.
        """
        table = table_named(name)
        with speaking_of_keywords():
            if table is WARNINGS:
                self._evaluator.read_all(self._evaluator.graph.tables)
            return self._evaluator.read(table)

    def save_report(self, path: str | Path) -> Path:
        """Writes the whole report as one HTML file, and returns its path."""
        evaluator, file = self._evaluator, Path(path).expanduser()
        self.table(WARNINGS.name)
        manifest = Manifest(
            written_at=evaluator.now, code_version=code_version(), draft=evaluator.draft
        )
        write_atomically(file, render_report(self._results(), manifest).encode())
        return file

    @sweeping_rarely()
    def __repr__(self) -> str:
        with speaking_of_keywords():
            return first_screen(self._results())

    def _repr_html_(self) -> str:
        with speaking_of_keywords():
            return render_first_screen(self._results())

    def _results(self) -> Results:
        """Returns the tables to show, with their next steps put in terms of keywords."""

        def load(table: Table) -> pd.DataFrame:
            frame = self._evaluator.read(table)
            for name in _POINTING_TO_SETTINGS.get(table, ()):
                frame[name] = frame[name].map(reworded, na_action="ignore").astype("str")
            return frame

        return replace(self._evaluator.results(), load=load, has_folder=False)


@sweeping_rarely()
def evaluate(
    calls: Any, prices: Any, actions: Any = None, *, golden: Any = None, **settings: Any
) -> Evaluation:
    """Returns the audit of these calls against these prices. Nothing is written.

    Each input is a pandas or Polars frame, or the path of a file, a folder or a glob.

    - `calls` has a row for each call: its time, its symbol, its side and perhaps a confidence and
      a source. It may be a Series of a factor or of sides, indexed by date and asset, or one
      symbol's Series by date, named for its ticker. With `means`, it may have a row for each date
      and a column for each symbol. It may also be in a database: "bot.db", or "env:BOT_DB_URL"
      for a server, with `table=` or `query=`.
    - `prices` has bars in any layout, such as closes with a column for each symbol. It may be a
      dict with a frame for each symbol. Include the benchmark.
    - `actions` lists the splits and dividends, by symbol, ex_date, type and value.
    - `golden` has markouts that you computed yourself. Without it, the result is a draft.

    The settings are proposed as by `ambang audit`, and any of them may be given as a keyword, such
    as `timezone="UTC"`, `horizons=["1d"]` or `cost_bps=5`. A name that several sections have is
    that of the calls. Give another section's as a dict: `bars={"prices": "adjusted"}`. A keyword
    that is None is left to be proposed, but `benchmark=None` subtracts no benchmark.

    No run saw these calls ahead, so the best advice is `promising` unless `logged_live=True`.

    Raises `InputError` for an input or a keyword that can't be used, or a question that the inputs
    leave open. Raises `CheckFailed` if a golden case fails.
    """
    frames: dict[str, Any] = {}
    if isinstance(actions, Mapping):
        settings["actions"] = {name: value for name, value in actions.items() if name != "path"}
        actions = actions.get("path")
    if "benchmark" in settings and settings["benchmark"] is None:
        settings["benchmark"] = NO_BENCHMARK
    stated = arguments.settings_of(settings)
    calls, given = arguments.log_of(calls, prices, stated.get(("signals", "means")))
    if isinstance(calls, str) and not Inputs(Path.cwd()).has(calls):
        given |= log_setting(calls)
    if ("signals", "database_env") not in given:
        given["signals", "path"] = arguments.as_input("calls", calls, frames)
    given["bars", "path"] = arguments.as_input("prices", prices, frames)
    if actions is not None:
        given["actions", "path"] = arguments.as_input("actions", actions, frames)
    if golden is not None:
        given["audit", "golden"] = arguments.as_input("golden", golden, frames)
    for path, frame in frames.items():
        if not len(frame) and path != "<actions>":
            raise InputError(f"{path.strip('<>')} has no rows.", "Check the filter that made it.")

    with speaking_of_keywords(), typed_by_the_user():
        evaluator = Evaluator(
            arguments.proposed_study(Inputs(Path.cwd(), frames, sheets={}), given | stated),
            draft=golden is None,
        )
        if golden is None:
            evaluator.frames[GOLDEN_CASES.name] = GOLDEN_CASES.empty()
        # The inputs are read now, so that a fault in them is raised here and not by a later look.
        study_rows(evaluator.study)
        evaluator.read_all([FUNNEL, ASSUMPTIONS])
    return Evaluation(evaluator)
