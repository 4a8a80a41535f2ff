"""The one symbol of some bars, for a log that names none."""

from collections.abc import Mapping

from ambang_pipelines.errors import InputError
from ambang_pipelines.market.ingest.column_map import map_columns
from ambang_pipelines.market.ingest.in_memory import flat_frame, frame_head
from ambang_pipelines.market.ingest.layouts import holds_no_bars
from ambang_pipelines.reading import read_cells, read_head
from ambang_pipelines.study.bars import BarSettings
from ambang_pipelines.study.inputs import Reading
from ambang_pipelines.study.paths import Inputs, match_files, shown


def lone_symbol(inputs: Inputs, path: str) -> str | None:
    """Returns the symbol of the bars at `path`, if they are one file or frame of only one."""
    try:
        symbols = _symbols(inputs, path)
    except InputError:
        # Reading the bars in earnest will say what is wrong with them.
        return None
    return symbols.pop() if len(symbols) == 1 else None


def _symbols(inputs: Inputs, path: str) -> set[str]:
    frame = inputs.frames.get(path)
    if isinstance(frame, Mapping):
        return set(map(str, frame))
    if frame is not None:
        name, head = path.strip("<>"), frame_head(flat_frame(frame))
    else:
        files = [file for file in match_files(inputs.folder, path) if not holds_no_bars(file.name)]
        if len(files) != 1:
            return set()
        name, head = shown(inputs.folder, files[0]), read_head(files[0])
    mapping = map_columns(name, head, BarSettings(path=path, resolution="daily"), "bars")
    if mapping.symbol is None:
        return {str(series.symbol) for series in mapping.series}
    if head.frame()[mapping.symbol].nunique() > 1:
        return set()
    return set(read_cells(inputs, path, Reading(), "bars").column(mapping.symbol).text.dropna())
