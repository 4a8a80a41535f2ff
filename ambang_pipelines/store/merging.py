"""Two git branches' records, as one chain again.

Every row must match its hash and follow a row above it, and every row that a head names must be
there. So this joins whole chains, and repairs no damage.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ambang_pipelines.errors import CheckFailed
from ambang_pipelines.store.files import digest
from ambang_pipelines.store.records import (
    CONFLICT_MARKER,
    RESTORE,
    Records,
    Row,
    check_row,
    fact_of,
    parse_row,
    read_lines,
)

SUPERSEDED = "_superseded"


@dataclass(frozen=True)
class Merged:
    """`differing` counts the rows that gave way to another with the same key."""

    kind: str
    rows: int
    differing: int


def merge_records(
    records: Records, keys: Mapping[str, Sequence[str]], prevails: Callable[[Row], bool]
) -> list[Merged]:
    """Keep each fact once, with the time that it was recorded. Hold both of the study's locks.

    Of two rows that agree in the `keys` of their kind, the upper stays, unless only the lower
    `prevails`. The other moves to a kind of its own, so that no row that was seen is lost.
    """
    found = {path.stem: _rows(records, path.stem) for path in records.folder.glob("*.jsonl")}
    held = {row["hash"] for rows in found.values() for row in rows}
    for heads in records.heads_paths:
        if heads.exists() and set(re.findall(r"[0-9a-f]{64}", heads.read_text("latin-1"))) - held:
            raise CheckFailed(f"records/{heads.name} names a row that no file holds.", RESTORE)

    chains, merged = {}, []
    # In this order, a kind's superseded rows are all there when their own turn comes.
    for kind in sorted({*found, *(kind + SUPERSEDED for kind in keys)}):
        kept: dict[str, Row] = {}
        gave_way = []
        for row in found.get(kind, []):
            key = digest([row.get(name) for name in keys[kind]] if kind in keys else fact_of(row))
            loser, winner = row, kept.setdefault(key, row)
            if prevails(row) and not prevails(winner):
                loser, kept[key] = winner, row
            if fact_of(loser) != fact_of(kept[key]):
                gave_way.append(loser)
        if gave_way:
            found.setdefault(kind + SUPERSEDED, []).extend(gave_way)
        if kind in found:
            chains[kind] = list(kept.values())
            merged.append(Merged(kind, len(kept), len(gave_way)))
    records.rewrite(chains)
    return merged


def _rows(records: Records, kind: str) -> list[Row]:
    rows: dict[str, Row] = {}
    for place, line in read_lines(records.folder / f"{kind}.jsonl"):
        if CONFLICT_MARKER.match(line):
            continue
        row = check_row(parse_row(line), place)
        if row["previous_hash"] is not None and row["previous_hash"] not in rows:
            raise CheckFailed(f"{place} follows a row that is not there.", RESTORE)
        rows[row["hash"]] = row
    return list(rows.values())
