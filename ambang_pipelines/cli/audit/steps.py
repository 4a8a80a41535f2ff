"""`ambang audit`: settle the settings, then fetch and run each study."""

import glob
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

from ambang_pipelines.cli.audit.asking import answers, open_in
from ambang_pipelines.cli.audit.overrides import parse_set
from ambang_pipelines.cli.console import err, out
from ambang_pipelines.cli.fetch import fetch_bars
from ambang_pipelines.cli.init.bars import is_fetched
from ambang_pipelines.cli.init.new_study import (
    BARS,
    SIGNALS,
    Plan,
    check_subfolders,
    own_values,
    plan_studies,
    studies_in,
)
from ambang_pipelines.cli.init.proposal import Key, Values
from ambang_pipelines.cli.init.saving import revise, save
from ambang_pipelines.cli.init.text import found_listing
from ambang_pipelines.cli.progress_bar import showing_progress
from ambang_pipelines.cli.run import run_and_report
from ambang_pipelines.errors import AmbangError, InputError
from ambang_pipelines.study import SETTINGS_FILE, Study, load_study
from ambang_pipelines.study.paths import match_files
from ambang_pipelines.study.toml import load_toml


def audit_log(
    file: str, bars: str | None, folder: Path | None, sets: Sequence[str], *, full: bool
) -> None:
    """Nothing is written until every question has its answer."""
    given: dict[Key, Any] = {SIGNALS: file} | ({BARS: bars} if bars else {})
    given |= {key: value for text in sets for key, value in parse_set(text).items()}
    folder = (folder or default_folder(file)).expanduser()
    studies = _studies_of(file, folder)
    while asked := open_in(plans := _plans(folder, studies, given)):
        given |= answers(asked)
    save(plans)
    for plan in plans:
        out.print(f"Wrote {plan.folder / SETTINGS_FILE}.\n{found_listing(plan.sections)}\n")
    _run_each(studies or [plan.folder for plan in plans], may_fetch=bars is None, full=full)


def default_folder(file: str) -> Path:
    """calls.csv.gz has calls-study, in the working folder. A glob goes by its folder."""
    path = Path(file).expanduser().resolve()
    name = next(part for part in reversed(path.parts) if part == glob.escape(part))
    return Path(f"{(path.name if path.exists() else name).strip('./').split('.')[0]}-study")


def _studies_of(file: str, folder: Path) -> list[Path]:
    """The studies of this log that `folder` has. That of another log is never taken over."""

    def has_the_log(study: Path) -> bool:
        signals = load_toml(study / SETTINGS_FILE, Study).signals
        path = own_values(study, {SIGNALS: file})[SIGNALS]
        held, asked = (match_files(study, each or "") for each in (signals and signals.path, path))
        return [*map(Path.resolve, held)] == [*map(Path.resolve, asked)]

    studies = studies_in(folder)
    own = list(filter(has_the_log, studies))
    if studies == [folder] and not own:
        raise InputError(f"{folder} is the study of another log.", "Name a new folder with --out.")
    return own


def _plans(folder: Path, studies: list[Path], given: Values) -> list[Plan]:
    with showing_progress("Reading the files"):
        if not studies:
            return plan_studies(folder, given)
        check_subfolders(given, [study.name for study in studies])
        changes = {key: value for key, value in given.items() if key != SIGNALS}
        return [plan for study in studies if (plan := revise(study, changes))]


def _run_each(studies: list[Path], *, may_fetch: bool, full: bool) -> None:
    """One market's stop does not cost the others their answers."""
    exits = []
    for folder in studies:
        if len(studies) > 1:
            out.print(f"\n{folder}\n{'=' * len(str(folder))}")
        try:
            _run(folder, may_fetch=may_fetch, full=full)
        except AmbangError as stop:
            err.print(str(stop), style="red")
            exits.append(stop.exit_code)
    if exits:
        raise typer.Exit(max(exits))


def _run(folder: Path, *, may_fetch: bool, full: bool) -> None:
    study = load_study(folder)
    if may_fetch and study.bars and is_fetched(study.folder, study.bars.path):
        fetch_bars(folder)
    is_draft = not match_files(study.folder, study.audit.golden)
    run_and_report(folder, draft=is_draft, full=full)
    if is_draft:
        out.print(f"To verify the arithmetic: `ambang golden {shlex.quote(str(folder))}`.")
