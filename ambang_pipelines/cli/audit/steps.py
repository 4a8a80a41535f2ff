"""`ambang audit`: settle the settings, then fetch and run each study."""

import glob
import shlex
import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import typer

from ambang_pipelines.cli.audit.asking import answers, open_in
from ambang_pipelines.cli.audit.overrides import parse_set
from ambang_pipelines.cli.console import err, out
from ambang_pipelines.cli.fetch import fetch_bars
from ambang_pipelines.cli.init.piped import STANDARD_INPUT, as_file
from ambang_pipelines.cli.init.saving import approve_databases, log_and_bars, revise, save
from ambang_pipelines.cli.init.text import found_listing
from ambang_pipelines.cli.json_output import JsonObject, failure_object, print_json, run_object
from ambang_pipelines.cli.progress_bar import showing_progress
from ambang_pipelines.cli.run import run_and_report, run_quietly
from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.proposing.bars import is_fetched
from ambang_pipelines.proposing.new_study import (
    SIGNALS,
    Plan,
    check_subfolders,
    own_values,
    plan_studies,
    studies_in,
)
from ambang_pipelines.proposing.proposal import Values
from ambang_pipelines.study import SETTINGS_FILE, Study, load_study
from ambang_pipelines.study.inputs import ENV
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.study.toml import load_toml
from ambang_pipelines.study.trust import typed_by_the_user


@dataclass(frozen=True)
class Manner:
    """How each study is run, and how its results are printed."""

    may_fetch: bool
    quick: bool
    full: bool
    as_json: bool


def audit_log(
    file: str, bars: str | None, folder: Path | None, sets: Sequence[str], manner: Manner
) -> None:
    """Writes the log's studies, once every question has its answer, and runs them."""
    stated = {key: value for text in sets for key, value in parse_set(text).items()}
    home = (folder or default_folder(file)).expanduser()
    with as_file(file, home, may_replace=folder is not None) as log:
        given = log_and_bars(log, log if bars == file else bars) | stated
        studies = _studies_of(log, home)
        plans = _plans(home, studies, given)
        while asked := open_in(plans):
            given |= answers(asked, may_ask=not manner.as_json)
            plans = _plans(home, studies, given)
        save(plans)
    for plan in plans:
        console = err if manner.as_json else out
        console.print(f"Wrote {plan.folder / SETTINGS_FILE}.\n{found_listing(plan.sections)}\n")
        if not studies:
            approve_databases(plan.folder, console)
    _run_each(studies or [plan.folder for plan in plans], manner)


def default_folder(file: str) -> Path:
    """Returns the study's folder, as calls-study for calls.csv.gz. A glob goes by its folder."""
    if file == STANDARD_INPUT:
        return Path("stdin-study")
    path = Path(file.removeprefix(ENV)).expanduser().resolve()
    name = next(part for part in reversed(path.parts) if part == glob.escape(part))
    return Path(f"{(path.name if path.exists() else name).strip('./').split('.')[0]}-study")


def _studies_of(file: str, folder: Path) -> list[Path]:
    """Returns the studies of this log that `folder` has.

    That of another log is never taken over.
    """

    def has_the_log(study: Path) -> bool:
        signals = load_toml(study / SETTINGS_FILE, Study).signals
        if file.startswith(ENV):
            return bool(signals and signals.path == file)
        path = own_values(study, {SIGNALS: file})[SIGNALS]
        held, asked = (
            match_files(study, named or "") for named in (signals and signals.path, path)
        )
        return [*map(Path.resolve, held)] == [*map(Path.resolve, asked)]

    studies = studies_in(folder)
    own = list(filter(has_the_log, studies))
    if studies == [folder] and not own:
        raise InputError(f"{folder} is the study of another log.", "Name a new folder with --out.")
    return own


def _plans(folder: Path, studies: list[Path], given: Values) -> list[Plan]:
    with showing_progress("Reading the files"):
        if not studies:
            with typed_by_the_user():
                return plan_studies(folder, given)
        check_subfolders(given, [study.name for study in studies])
        changes = {key: value for key, value in given.items() if key != SIGNALS}
        return [plan for study in studies if (plan := revise(study, changes))]


def _run_each(studies: list[Path], manner: Manner) -> None:
    """Runs each study. One market's stop does not cost the others their answers."""
    exits, objects = [], {}
    for folder in studies:
        if len(studies) > 1 and not manner.as_json:
            out.print(f"\n{folder}\n{'=' * len(str(folder))}")
        try:
            objects[str(folder)] = _run(folder, manner)
        except AmbangError as stop:
            err.print(str(stop), style="red")
            exits.append(stop.exit_code)
            objects[str(folder)] = failure_object(stop)
    if manner.as_json:
        first, *others = objects.values()
        print_json(first | {"studies": objects} if others else first)
    if exits:
        raise typer.Exit(max(exits))


def _run(folder: Path, manner: Manner) -> JsonObject:
    """Runs one study. Returns what `--json` is to print, if that was asked for."""
    study = load_study(folder)
    if manner.may_fetch and study.bars and is_fetched(study.folder, study.bars.path):
        # The fetch says what it got, which is no part of the one object.
        with redirect_stdout(sys.stderr) if manner.as_json else nullcontext():
            fetch_bars(folder)
    is_draft = not match_files(study.folder, study.audit.golden)
    if manner.as_json:
        return run_object(run_quietly(folder, draft=is_draft, quick=manner.quick))
    run_and_report(folder, draft=is_draft, quick=manner.quick, full=manner.full)
    if is_draft:
        out.print(f"To verify the arithmetic: `ambang golden {shlex.quote(str(folder))}`.")
    return {}
