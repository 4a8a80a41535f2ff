"""A hash that publishing leaves last. It holds while the report and the views are as written."""

from ambang_pipelines.market.bar_store import CACHE
from ambang_pipelines.market.ingest.cache_index import SECTION
from ambang_pipelines.report.views import DATABASE
from ambang_pipelines.store.files import digest, sha256_of, write_atomically
from ambang_pipelines.store.manifest import PUBLISHED
from ambang_pipelines.store.published import REPORT
from ambang_pipelines.study.settings import SETTINGS_FILE, Study

SEAL = "seal.txt"


def seal(study: Study) -> None:
    write_atomically(study.build / SEAL, _hash(study))


def is_sealed(study: Study) -> bool:
    """Raises `OSError` where a file is missing."""
    return (study.build / SEAL).read_bytes() == _hash(study)


def _hash(study: Study) -> bytes:
    """Returns a hash of what was written, the settings, and the folder that the views name."""
    written = [study.build / name for name in (PUBLISHED, REPORT, DATABASE)]
    # An ingest that is followed by no publishing may take in bars whose time has come.
    indexes = sorted((study.build / CACHE).glob(f"*/{SECTION}"))
    files = [*map(sha256_of, [study.folder / SETTINGS_FILE, *written, *indexes])]
    return digest([study.folder.resolve(), study.model_dump(mode="json"), files]).encode()
