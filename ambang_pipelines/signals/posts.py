"""`[posts]`: everything that was seen, whether or not it became a signal."""

from pathlib import Path

from ambang_pipelines.reading import read_cells
from ambang_pipelines.signals.keys import POST_KEY, key_ids, post_ids, signal_key, whole_row
from ambang_pipelines.study.inputs import InputSettings


def count_posts(folder: Path, settings: InputSettings, key: tuple[str, ...]) -> int:
    """The distinct posts, under the parts of the signals' `key` that a post has.

    A post has no symbol, say, so a key of id and symbol counts posts by their id.
    """
    cells = read_cells(folder, settings.path, settings, "posts")
    if not len(cells):
        return 0
    found = cells.match({name: [] for name in (*POST_KEY, *key, *settings.columns)})
    known = {field: post_ids(column).optional() for field, column in found.items()}
    names = tuple(name for name in key if name in found)
    return key_ids(signal_key(cells, found, known, names), whole_row(cells, found, known)).nunique()
