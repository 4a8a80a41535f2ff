"""Who made each call: a column that is named for it, or the file that the call is in."""

import pandas as pd

from ambang_pipelines.errors import InputError
from ambang_pipelines.proposing.proposal import Setting
from ambang_pipelines.reading import says
from ambang_pipelines.reading.path_sources import PATH_SOURCE, pattern_of, source_in_path
from ambang_pipelines.wording import listing

_MOST_SOURCES = 50
_SOURCES = "model|source|agent|analyst|strategy|platform|author|llm|provider|broker|firm|trader"
_NO_SOURCE = (
    "version|url|file|score|signal|prediction|output|confidence|return|pnl|sentiment|action|"
    "decision|direction|label"
)


def source_columns(others: pd.DataFrame) -> list[str]:
    """Returns those of a log's own columns that are named for a source, and have a few values."""
    most = min(_MOST_SOURCES, max(2, len(others) // 2))
    names = [name for name in sorted(others, key=len) if not says(name, _NO_SOURCE)]
    named = dict.fromkeys(
        name for word in _SOURCES.split("|") for name in names if says(name, word)
    )
    return [name for name in named if 1 < others[name].nunique() <= most]


def source_in_column(others: pd.DataFrame) -> Setting | None:
    """Returns the line for the likeliest such column."""
    for name in source_columns(others):
        if name != PATH_SOURCE:
            comment = f"Who made each call: {listing(others[name].dropna().unique(), most=6)}."
            return Setting("found", comment, {"source": name})
    return None


def source_in_files(raw: pd.DataFrame) -> Setting | None:
    """Returns the line that takes each call's source from its path, if the files are rivals."""
    files = list(raw["source_file"].unique())
    pattern = pattern_of(files) if len(files) > 1 else None
    if pattern is None:
        return None
    try:
        names = {file: source_in_path(pattern, file) for file in files}
    except InputError:
        return None
    sources = raw["source_file"].map(names)
    if not 1 < sources.nunique() <= _MOST_SOURCES or not _are_rivals(raw, sources):
        return None
    comment = f"Who made each call, by its file: {listing(sources.unique(), most=6)}."
    return Setting("found", comment, {"source": pattern})


def _are_rivals(raw: pd.DataFrame, sources: pd.Series) -> bool:
    """Returns whether these make different calls at the same time.

    One log is also saved in pieces: by period, by symbol, by side, or in exports that overlap.
    """
    for column in ("symbol", "direction"):
        values = raw[column].groupby(sources)
        if (values.nunique() == 1).all() and values.first().is_unique:
            return False
    spans = raw["posted_at"].groupby(sources).agg(["min", "max"])
    n_at_work: pd.Series = sum(
        raw["posted_at"].between(*span) for span in spans.itertuples(index=False)
    )
    overlaps = n_at_work > 1
    is_copied = sources.groupby(raw["signal_id"]).transform("nunique") > 1
    return bool(overlaps.mean() > 0.2 and is_copied[overlaps].mean() < 0.95)
