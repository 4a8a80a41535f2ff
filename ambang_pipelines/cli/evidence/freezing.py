"""Freezing a study's published run into an evidence package."""

import os
import platform
import re
import shutil
import tempfile
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import tomlkit

from ambang_pipelines.cli.evidence.package import (
    DATABASES,
    FORMAT,
    GOLDEN,
    RECORDS,
    STRATEGIES,
    Package,
    RowsFile,
    TableFile,
    hash_files,
    hash_inputs,
    table_file,
)
from ambang_pipelines.errors import CheckFailed, InputError
from ambang_pipelines.reading.databases import database_rows
from ambang_pipelines.report.catalog import all_tables
from ambang_pipelines.store.files import keep_line_endings
from ambang_pipelines.store.lock import study_lock
from ambang_pipelines.store.parts import Tables, load_part
from ambang_pipelines.store.published import (
    REPORT,
    open_published,
    why_behind_records,
    why_out_of_date,
)
from ambang_pipelines.store.records import Records
from ambang_pipelines.study import SETTINGS_FILE, Study
from ambang_pipelines.study.paths import match_files, shown

LIBRARIES = (
    "dagster",
    "duckdb",
    "exchange-calendars",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "scipy",
)
_URL_SECRETS = re.compile(r"(?<=://)[^/\s]*@|\?\S*")


def freeze(study: Study, out: Path) -> Package:
    """Write the package to `out`, whole or not at all."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and evidence is never overwritten.", "Name a new folder.")
    with study_lock(study.folder):
        tables = _verified_tables(study)
        out.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".freezing-") as scratch:
            folder = Path(scratch, "package")
            package = _write(study, tables, folder)
            # An input may have changed while it was being hashed.
            _verified_tables(study)
            if out.exists():
                out.rmdir()
            folder.rename(out)
    return package


def _verified_tables(study: Study) -> Tables:
    tables = open_published(study.folder)
    if tables.manifest.draft:
        raise CheckFailed(
            "The last run was a draft, and a draft is never frozen.",
            f"Add golden cases (`ambang golden {study.folder}`), and run without --draft.",
        )
    if tables.manifest.skipped:
        raise CheckFailed(
            "The last run was a quick one, and a package holds every table.",
            f"Run without --quick first: `ambang run {study.folder}`.",
        )
    why = why_out_of_date(tables) or why_behind_records(tables)
    if why:
        raise CheckFailed(
            f"The tables are out of date: {why}", f"Run first: `ambang run {study.folder}`."
        )
    return tables


def _write(study: Study, tables: Tables, folder: Path) -> Package:
    manifest, records = tables.manifest, Records(study.records)
    for kind in records.kinds():
        records.read(kind)
    for part in manifest.parts.values():
        load_part(tables.folder, part)

    table_files = {
        part.file: TableFile(
            table=part.table,
            horizon=part.horizon,
            file=table_file(part.table, part.horizon),
            rows=part.rows,
            now=part.now,
            method=all_tables()[part.table].method,
        )
        for part in manifest.parts.values()
    }
    golden = match_files(study.folder, study.audit.golden) if study.signals else []
    strategies = match_files(study.folder, study.strategies.path) if study.strategies else []
    copies = {listed.file: tables.folder / file for file, listed in table_files.items()}
    copies |= {REPORT: tables.folder / REPORT}
    copies |= _under(GOLDEN, golden)
    copies |= _under(STRATEGIES, [file for file in strategies if _is_strategy(file)])
    copies |= _under(RECORDS, match_files(records.folder, "."))
    for name, source in copies.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    (folder / SETTINGS_FILE).write_bytes(tomlkit.dumps(_settings(study)).encode())
    databases = _write_rows(study, folder)
    keep_line_endings(folder)

    package = Package(
        format=FORMAT,
        run_id=manifest.run_id,
        run_at=manifest.written_at or datetime.now(UTC),
        frozen_at=datetime.now(UTC),
        code_version=manifest.code_version,
        libraries={"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
        seeds={"cluster": study.audit.cluster_seed, "block": study.audit.block_seed},
        files=dict(sorted(hash_files(folder).items())),
        inputs=hash_inputs(study),
        tables=list(table_files.values()),
        databases=databases,
    )
    package.save(folder)
    return package


def _write_rows(study: Study, folder: Path) -> list[RowsFile]:
    """Returns the files that it wrote, with the rows that the study reads from each database."""
    written: list[RowsFile] = []
    sources = {source.settings.selection: source for source in study.database_inputs()}
    for selection, source in sources.items():
        for name, sheet in database_rows(study.inputs, source.settings, source.section).items():
            file = f"{DATABASES}/{len(written) + 1}-{source.section}.parquet"
            (folder / DATABASES).mkdir(exist_ok=True)
            pq.write_table(pa.table(dict(sheet.columns)), folder / file)
            written.append(RowsFile(**selection._asdict(), name=name, file=file))
    return written


def _under(name: str, files: list[Path]) -> dict[str, Path]:
    """Returns each file by its name in the package.

    Namesakes keep the folders that tell them apart.
    """
    top = Path(os.path.commonpath([file.parent for file in files] or [Path()]))
    return {f"{name}/{shown(top, file)}": file for file in files}


def _is_strategy(file: Path) -> bool:
    return file.suffix.lower() == ".toml" and file.name != SETTINGS_FILE


def _settings(study: Study) -> dict[str, Any]:
    """Returns the settings as they were read, and not their file, whose comments may hold anything.

    The audit's defaults are spelt out, so that the package does not depend on a later release's.
    """
    stated = study.model_dump(
        exclude_unset=True, exclude_none=True, exclude={"compute", "schedule"}
    )
    # A stated benchmark must have bars on 24/7, and a stated cost is no longer called assumed.
    unstated = {"benchmark", "cost_bps"} - study.audit.model_fields_set
    stated["audit"] = study.audit.model_dump(exclude_none=True, exclude=unstated)
    stated["audit"]["horizons"] = study.horizons
    return dict(_without_secrets(stated))


def _without_secrets(value: Any) -> Any:
    """A URL loses its user, password and query."""
    if isinstance(value, dict):
        return {key: _without_secrets(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_secrets(item) for item in value]
    is_url = isinstance(value, str) and re.match(r"\w+://", value)
    return _URL_SECRETS.sub("", value) if is_url else value
