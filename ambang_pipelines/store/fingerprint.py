"""Versions of what tables are made from: the code, the settings and the user's files."""

import hashlib
from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ambang_pipelines.store.files import digest, sha256_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import match_files, shown


@cache
def code_version() -> str:
    """The release, and a hash of the source: two commits can share a release number."""
    package = Path(__file__).parents[1]
    source = hashlib.sha256()
    for file in sorted([*package.rglob("*.py"), *package.glob("report/templates/*")]):
        source.update(file.read_bytes())
    return f"{version('ambang')}+{source.hexdigest()[:12]}"


def files_version(study: Study, name: str) -> str:
    """Changes whenever one of these inputs does. Bars go by size and time, so none is read."""
    files = [file for path in study.input_paths()[name] for file in match_files(study.folder, path)]
    stats = {file: file.stat() for file in (study.bar_files() if name == "market_files" else [])}
    bars = {shown(study.folder, f): (s.st_size, s.st_mtime_ns) for f, s in stats.items()}
    return digest([bars, {shown(study.folder, file): sha256_of(file) for file in files}])


def settings_versions(study: Study, *, draft: bool) -> dict[str, str]:
    """The list of horizons is left out: adding one changes nothing about the others."""
    # Stating a default can matter, as it overrules what a vendor's layout implies.
    settings = study.model_dump(mode="json", exclude_unset=True, exclude={"schedule", "compute"})
    settings["audit"] = study.audit.model_dump(mode="json", exclude={"horizons"})
    return {
        "code": code_version(),
        "draft": str(draft),
        "settings": digest(settings),
        "audit": digest(settings["audit"]),
    }


def all_versions(study: Study, *, draft: bool) -> dict[str, str]:
    files = {name: files_version(study, name) for name in study.input_paths()}
    return settings_versions(study, draft=draft) | files


def fingerprint(versions: Mapping[str, str]) -> str:
    """One hash for `all_versions`, by which readers and the sensor tell that results are old."""
    return digest(versions)[:24]
