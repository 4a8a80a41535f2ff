"""Rows that a file itself says were not live, by a `mode` of backtest or a late `logged_at`."""

import re
from collections.abc import Iterator

import pandas as pd

from ambang_pipelines.names import name_key, says
from ambang_pipelines.reading import Cells

# Matches the `name_key` of a column that says when its row was written.
WRITTEN = re.compile(
    "(time|timestamp)?(logged|recorded|written|sent|received|emitted|generated|created|issued|"
    "decided)(at|on|date|time|timestamp|ts)?(utc)?"
)
# A live row may be dated by Friday's bar, and written after a long weekend.
MOST_LIVE_DELAY = pd.Timedelta(days=4)
_NOT_LIVE = "back[-_ ]?(?:test|fill)(?:ed|ing)?"
_KIND_OF_RUN = "mode|runmode|run|env|environment|type|kind|source|origin|phase|stage|period"


def backtest_cells(texts: pd.DataFrame) -> Iterator[pd.Series]:
    """Yields the cells that say so, for each column that has some."""
    for name in texts:
        if re.fullmatch(f"(is)?{_NOT_LIVE}", name_key(name)):
            is_marked = texts[name].str.fullmatch("true|yes|1", case=False)
        elif says(name, _KIND_OF_RUN):
            is_marked = texts[name].str.fullmatch(_NOT_LIVE, case=False)
        else:
            continue
        if is_marked.any():
            yield texts[name][is_marked]


def late_writings(cells: Cells, times: pd.Series) -> Iterator[pd.Series]:
    """Yields the cells that date a row's writing long after its time, for each such column."""
    for name in (name for name in cells.frame if WRITTEN.fullmatch(name_key(name))):
        column = cells.column(name)
        late = times.index[column.times("UTC").values[times.index] - times > MOST_LIVE_DELAY]
        if len(late):
            yield column.text[late].rename(name)
