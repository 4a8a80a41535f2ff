"""The type of a table's row, as `itertuples` gives it.

Each table whose rows are passed around names their type, and any column that is joined to them:

    AdviceRow = Annotated[TableRow, ADVICE]
    SourceRow = Annotated[AdviceRow, "hit_rate"]

A test holds that a function reads no other column of such a row.
"""

from typing import Any, Protocol


class TableRow(Protocol):
    def __getattr__(self, column: str) -> Any: ...
