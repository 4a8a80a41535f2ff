"""What a fetch is asked for: symbols and sessions."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Needs:
    """A benchmark is the first of `symbols`. `skipped` says why each other symbol is left out."""

    benchmark: str | None
    symbols: tuple[str, ...]
    skipped: dict[str, str]
    sessions: range
    entries: range
