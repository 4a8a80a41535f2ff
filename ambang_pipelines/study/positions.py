"""`[positions]`: what was actually traded."""

from pydantic import Field

from ambang_pipelines.study.bars import PriceBasis
from ambang_pipelines.study.inputs import DatabaseSettings


class PositionSettings(DatabaseSettings):
    """A file of positions, or of fills: its columns tell which.

    `match` names columns that it shares with the signals, such as a model or an account. Each
    combination of their values is a book of its own.
    """

    path: str
    prices: PriceBasis = "raw"
    match: tuple[str, ...] = ()
    match_sessions: int = Field(1, ge=0)
    long_only: bool = False


def match_column(name: str) -> str:
    """Returns a frame's name for a column of `match`, which must not shadow one of ours."""
    return f"match {name}"
