"""Versions of what tables are made from: the code, its libraries, the settings and the inputs."""

import hashlib
import platform
import zoneinfo
from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ambang_pipelines.reading.databases import rows_hashes, study_rows
from ambang_pipelines.store.file_hashes import content_hashes
from ambang_pipelines.store.files import digest, sha256_of
from ambang_pipelines.store.records import LOGGED_CALLS_FILE
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown
from ambang_pipelines.study.scopes import OF_AUDIT, OF_STUDY

# Those that read an input, know a calendar or a zone, compute a number, or write a result.
_LIBRARIES = (
    "beautifulsoup4",
    "duckdb",
    "exchange-calendars",
    "jinja2",
    "korean-lunar-calendar",
    "llvmlite",
    "numba",
    "numpy",
    "pandas",
    "pyarrow",
    "pydantic",
    "pyluach",
    "python-calamine",
    "python-dateutil",
    "pytz",
    "scipy",
    "tzdata",
)


@cache
def code_version() -> str:
    """Returns the release, and a hash of the source: two commits can share a release number."""
    package = Path(__file__).parents[1]
    source = hashlib.sha256()
    for file in sorted([*package.rglob("*.py"), *package.glob("report/templates/*")]):
        source.update(file.read_bytes())
    return f"{version('ambang')}+{source.hexdigest()[:12]}"


@cache
def libraries_version() -> str:
    """Returns a hash of the versions of Python, of `_LIBRARIES` and of the system's time zones."""
    zones = [
        sha256_of(file)
        for folder in zoneinfo.TZPATH
        for file in _zone_files(Path(folder))
        if file.is_file()
    ]
    return digest([platform.python_version(), [*map(_installed, _LIBRARIES)], zones])[:12]


def _installed(library: str) -> str | None:
    try:
        return version(library)
    except PackageNotFoundError:
        return None


def _zone_files(folder: Path) -> list[Path]:
    """Returns the one file that tells a release of the zones, or with none, every file."""
    telling = [folder / name for name in ("tzdata.zi", "+VERSION") if (folder / name).is_file()]
    return telling or sorted(folder.rglob("*"))


def files_version(study: Study, name: str) -> str:
    """Returns a hash that changes whenever one of these inputs does.

    A file of bars counts with its time, which tells whether its last bar was over when saved.
    A database counts by the rows that are read from it. Raises `InputError` if it can't be read.
    """
    rows = rows_hashes(study_rows(study, name))
    paths = study.input_paths()[name]
    if name == "signal_files":
        # A call that was logged and then deleted leaves the log as it was.
        paths = [*paths, LOGGED_CALLS_FILE]
    files = [file for path in paths for file in match_files(study.folder, path)]
    files = [file for file in files if shown(study.folder, file) not in dict(rows)]
    hashes = content_hashes(study.bar_files(), study.build) if name == "market_files" else {}
    bars = {shown(study.folder, f): (sha, f.stat().st_mtime_ns) for f, sha in hashes.items()}
    return digest([bars, {shown(study.folder, file): sha256_of(file) for file in files}, rows])


def settings_versions(study: Study, *, draft: bool) -> dict[str, str]:
    """Returns a version for the code, for each scope of settings, and for those in no scope.

    The list of horizons is left out: adding one changes nothing about the others.
    """
    # Stating a default can matter, as it overrules what a vendor's layout implies.
    settings = study.model_dump(mode="json", exclude_unset=True, exclude={"schedule", "compute"})
    audit = settings["audit"] = study.audit.model_dump(mode="json", exclude={"horizons"})
    for name in ("cost_bps", "benchmark"):
        audit[name] = [audit[name], name in study.audit.model_fields_set]
    scoped = {
        scope: digest([section.pop(name, None) for name in names])
        for section, scopes in ((audit, OF_AUDIT), (settings, OF_STUDY))
        for scope, names in scopes.items()
    }
    return {
        "code": f"{code_version()}, {libraries_version()}",
        "draft": str(draft),
        "settings": digest(settings),
        "audit": digest(audit),
        **{f"{scope} settings": version for scope, version in scoped.items()},
    }


def all_versions(study: Study, *, draft: bool) -> dict[str, str]:
    files = {name: files_version(study, name) for name in study.input_paths()}
    return settings_versions(study, draft=draft) | files


def fingerprint(versions: Mapping[str, str]) -> str:
    """Returns one hash of `all_versions`, which tells readers and the sensor of old results."""
    return digest(versions)[:24]
