"""Verifying an evidence package. It is only read, so it may lie anywhere.

1. It must hold the files that it lists and no other, and each must match its hash.
2. Every record must match its chain, and given the inputs, each of those its hash.
3. Every table that can be computed again must agree.
4. All other files are listed as only hashed.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ambang_pipelines.cli.evidence.arguments import PackageEvaluator
from ambang_pipelines.cli.evidence.package import (
    MANIFEST,
    RECORDS,
    Package,
    hash_files,
    hash_inputs,
    load_package,
)
from ambang_pipelines.cli.evidence.recomputing import Recomputation
from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.store.files import sha256_of
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import load_study
from ambang_pipelines.wording import count, listing


def verify(folder: Path, inputs: Path | None = None) -> Iterator[str]:
    """Yields a line for each check as it passes. The first that fails raises `CheckFailed`."""
    package = load_package(folder)
    _require_same(package.files, hash_files(folder), "The package was changed.")
    yield f"{count(len(package.files), 'file')} match their hashes."

    records = Records(folder / RECORDS)
    formats = [row["format"] for kind in records.kinds() for row in records.read(kind)]
    # An older format is excused more, so a forger would claim one.
    if max(formats, default=0) > package.format:
        raise CheckFailed(
            f"{MANIFEST} says format {package.format}, and its records have format {max(formats)}."
        )
    yield f"The records hold {count(len(formats), 'row')}, in unbroken chains."

    try:
        study = load_study(folder)
    except InputError as error:
        raise CheckFailed(f"The package's settings can't be read. {error.problem}") from None
    if package.format < 3:
        # Nothing was approximated then.
        audit = study.audit.model_copy(update={"approximate_above": sys.maxsize})
        study = study.model_copy(update={"audit": audit})
    frames = package.read_tables(folder)
    databases = package.read_databases(folder, study)
    if inputs is not None:
        if not inputs.is_dir():
            raise InputError(f"--inputs: {inputs} is not a folder.", "Name the study's folder.")
        inputs = inputs.resolve()
        found = hash_inputs(study.at(inputs, databases=databases))
        _require_same(package.inputs, found, f"{inputs} does not hold the inputs that were frozen.")
        yield f"{count(len(found), 'input file')} match their hashes."

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        if records.folder.is_dir():
            (scratch / RECORDS).mkdir()
            for file in records.folder.glob("*.json*"):
                shutil.copyfile(file, scratch / RECORDS / file.name)
        evaluator = PackageEvaluator(
            study.at(scratch, databases=databases),
            draft=False,
            records=Records(scratch / RECORDS),
            silent=True,
            frames=frames,
            package=package,
            home=study.folder,
            inputs=inputs,
        )
        done = Recomputation(package, evaluator)
        done.run()
    yield from _account(package, done, has_inputs=inputs is not None)
    but = (
        f", but for {listing(sorted(done.corrected), 60)}. Only the release that froze it, "
        f"{package.code_version}, can tell a correction there from a forgery"
    )
    seal = f"The manifest's SHA-256 is {sha256_of(folder / MANIFEST)}."
    yield f"Verified{but if done.corrected else ''}. {seal}"


def _account(package: Package, done: Recomputation, *, has_inputs: bool) -> Iterator[str]:
    """Every file is either in a table that was checked, or named as only hashed."""

    def files_of(tables: Iterable[str]) -> set[str]:
        return {listed.file for listed in package.tables if listed.table in tables}

    if done.agreed:
        yield f"Recomputed, and the same: {', '.join(sorted(done.agreed))}."
    if done.empty:
        yield f"{count(len(done.empty), 'table')} that the study does not make hold no rows."
    for table, why in done.excused.items():
        yield f"Only hashed: {', '.join(sorted(files_of([table])))}: {why}"
    waiting = set() if has_inputs else files_of(done.need_inputs)
    if waiting:
        yield f"Only hashed, without --inputs STUDY: {', '.join(sorted(waiting))}."
    rest = {*package.files, MANIFEST} - waiting
    rest -= files_of([*done.agreed, *done.empty, *done.excused])
    yield f"Only hashed: {', '.join(sorted(rest))}."


def _require_same(frozen: Mapping[str, str], found: Mapping[str, str], problem: str) -> None:
    faults = {
        "Changed": [name for name in frozen if name in found and found[name] != frozen[name]],
        "Missing": [name for name in frozen if name not in found],
        "Added": [name for name in found if name not in frozen],
    }
    lines = [f"{fault}: {listing(sorted(names), 20)}" for fault, names in faults.items() if names]
    if lines:
        raise CheckFailed("\n".join([problem, *lines]))
