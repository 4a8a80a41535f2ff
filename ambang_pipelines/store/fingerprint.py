"""The one fingerprint: inputs, settings, draft or not, and the code's version."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ambang_pipelines.store.files import digest, sha256_of
from ambang_pipelines.study import Study
from ambang_pipelines.study.paths import shown


@cache
def code_version() -> str:
    """The release, and a hash of the source: two commits can share a release number."""
    package = Path(__file__).parents[1]
    source = hashlib.sha256()
    for file in sorted(package.rglob("*.py")):
        source.update(file.read_bytes())
    return f"{version('ambang')}+{source.hexdigest()[:12]}"


def inputs_version(study: Study) -> str:
    """Changes whenever an input does. Bars go by size and time, so that none is read."""
    stats = {file: file.stat() for file in study.bar_files()}
    bars = {shown(study.folder, f): (s.st_size, s.st_mtime_ns) for f, s in stats.items()}
    others = {shown(study.folder, file): sha256_of(file) for file in study.other_files()}
    return digest([bars, others])


def fingerprint(study: Study, *, draft: bool) -> str:
    """The list of horizons is left out: adding one changes nothing about the others."""
    # Stating a default can matter, as it overrules what a vendor's layout implies.
    settings = study.model_dump(mode="json", exclude_unset=True, exclude={"schedule", "compute"})
    settings["audit"] = study.audit.model_dump(mode="json", exclude={"horizons"})
    return digest([inputs_version(study), settings, draft, code_version()])[:24]
